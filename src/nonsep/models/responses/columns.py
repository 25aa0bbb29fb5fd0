"""The likelihood as the sampler sees it, when a roll call is more than its b and α.

The sampler's *items* all have the usual prior, and a further standard normal e. Each column of a
slice takes its parameters from one item, which repeated roll calls share:

    a vote        the ordered probit, with η = b'θ + α and log δ = μ + σe, or with δ = 0
    an absence    P(absent) = Φ(s (b'θ + α) + μ′ + σ′e + u), where u is the member's habit

So absence has the slopes g = sb, which are N(0, s²A²), and every move of the frame carries over.
"""

from typing import Any, NamedTuple

import numpy as np

from nonsep.arrays import Floats, Integers, Singles
from nonsep.inference.sampler.state import State, Target
from nonsep.likelihoods.gradient import score_apart
from nonsep.likelihoods.ordered import ORDERED
from nonsep.likelihoods.slices import Slices, curvature, summed_logs
from nonsep.models.responses.parameters import (
    ABSENCE,
    SCALE,
    SPREAD,
    as_columns,
    move_own,
)
from nonsep.numerics.compiled import borrowed, method
from nonsep.numerics.lanes import aligned_zeros, pad
from nonsep.numerics.matrices import paste


@borrowed
class Responses(NamedTuple):
    """One chain's likelihood.

    Attributes:
        source: Each column's item.
        kinds: Each item's: `VOTE` or `ABSENCE`.
        middle: Whether abstentions are fitted.
        abstentions: How many there are.
        absences: How many each seat has. It is empty unless they are fitted.
        own: The parameters that `parameters` lists, which the moves change.
    """

    source: Integers
    kinds: Integers
    middle: bool
    abstentions: int
    absences: Floats
    own: Floats

    @method
    def log_total(self, slices: Slices, positions: Singles, items: Singles) -> float:
        return summed_logs(ORDERED, slices, *as_columns(self, positions, items))

    @method
    def gradient(
        self,
        slices: Slices,
        positions: Singles,
        items: Singles,
        on_positions: Singles,
        on_items: Singles,
        shared: bool,
    ) -> None:
        (places, columns), dims = as_columns(self, positions, items), len(positions)
        on_places = aligned_zeros(len(places), places.shape[1], np.float32)
        forces = aligned_zeros(len(columns), columns.shape[1], np.float32)
        score_apart(ORDERED, slices, places, columns, on_places, forces, shared)
        paste(on_positions, on_places)
        on_items.fill(0)
        for j, item in enumerate(self.source):
            kind = self.kinds[item]
            scale = self.own[SCALE] if kind == ABSENCE else 1.0
            for d in range(dims):
                on_items[d, item] += scale * forces[d, j]
            on_items[dims, item] += scale * forces[-2, j]
            on_items[dims + 1, item] += self.own[SPREAD + kind] * forces[-1 - kind, j]

    @method
    def jumps(self, rng: np.random.Generator, target: Target, state: State, was: float) -> float:
        return move_own(rng, target, state, was)

    @method
    def record(self, items: Singles, own: Floats) -> None:
        for k in range(len(own)):
            own[k] = self.own[k]

    def curvature(self, slices: Slices, positions: Singles, items: Singles) -> tuple[Any, Any]:
        """As `slices.curvature`."""
        (places, columns), dims = as_columns(self, positions, items), len(positions)
        on_places, on_columns = curvature(ORDERED, slices, places, columns)
        # The derivatives of a column's parameters in its item's, for each kind.
        slopes = np.zeros((2, len(columns), len(items)), np.float32)
        slopes[:, [*range(dims), -2], range(dims + 1)] = [[1], [self.own[SCALE]]]
        slopes[[0, 1], [-1, -2], -1] = self.own[SPREAD : SPREAD + 2] * [self.middle, 1]
        maps = slopes[self.kinds[self.source]]
        blocks = on_columns.T.reshape(-1, len(columns), len(columns))[: len(maps)]
        on_items = np.zeros((len(self.kinds), len(items) ** 2))
        np.add.at(on_items, self.source, (maps.mT @ blocks @ maps).reshape(len(maps), -1))
        on_members = on_places.reshape(len(places), len(places), -1)[:dims, :dims]
        return pad(on_members.reshape(dims**2, -1)), pad(on_items.T)
