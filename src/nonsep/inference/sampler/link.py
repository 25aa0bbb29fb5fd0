"""How a person's positions in different slices are related.

A career's first position has the usual prior. Each other is a normal *step* from an earlier one,

    θ_n ~ N(θ_previous, g diag(ω²))        ω_d ~ half-N(0, scale²), unless it is fixed

with an ω for each kind of step. In a random walk the steps form a chain, and g is the number of
sessions between. For issues they fan out from the first position. Constant positions take none.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nonsep.arrays import Flags, Floats, Integers, Singles
from nonsep.inference.sampler.chambers import (
    change_frames,
    conjugate,
    item_precisions,
    log_frame_prior,
    log_volume,
    ties_of,
)
from nonsep.inference.sampler.link_moves import FIRST_SLICE, map_spans, move_frames, move_omega
from nonsep.inference.sampler.state import State, Target, without_votes
from nonsep.inference.sampler.tree import tree
from nonsep.numerics.aside import apart
from nonsep.numerics.compiled import borrowed, helper, method
from nonsep.numerics.lanes import padded_zeros
from nonsep.numerics.matrices import cross, paste, product, transposed

_map_spans = apart(map_spans)


@borrowed
class Link(NamedTuple):
    """Has the methods that `Independent` describes. `inference.linking` builds one.

    Attributes:
        owners, shares: As in `Slices`.
        careers, homes: (M,), each position's career and chamber.
        previous, gaps, kinds: (M,), of the step to each. A first position has −1, 1 and −1.
        groups: (M,), a number for each pair of a kind and a chamber.
        weights: (M, K), of the mean that a career keeps when a kind of step is stretched.
        stepping: (K, seats), the seats that then move.
        bridging: (seats,), those whose votes change if one chamber moves as a whole.
        chambers: (T,), each slice's.
        items: (T + 1,), where each slice's own items start.
        spans: Runs of slices that share no position and no item with others. See `link_moves`.
        fixed: ω, or 0 if it is estimated.
        scale, shift_scale: Of the priors of ω, and of a chamber's shift.
    """

    owners: Integers
    shares: Floats
    careers: Integers
    homes: Integers
    previous: Integers
    gaps: Floats
    kinds: Integers
    groups: Integers
    weights: Floats
    stepping: Flags
    bridging: Flags
    chambers: Integers
    items: Integers
    spans: Integers
    fixed: float
    scale: float
    shift_scale: float

    @property
    def firsts(self) -> Integers:
        """Each career's first position."""
        return np.unique(self.careers, return_index=True)[1]

    @property
    def chamber_count(self) -> int:
        return int(self.chambers.max()) + 1

    @property
    def move_count(self) -> int:
        """How many rows of widths `own_moves` takes."""
        return len(self.spans) + len(self.stepping) + 2 * self.chamber_count

    def sharing(self, sources: Sequence[Integers]) -> Link:
        """Given the item of each slice's columns. Items are numbered as they first appear.

        A span of slices that shares an item with others cannot be mapped alone, and needs it less.
        """
        starts = np.maximum.accumulate([0, *(int(each.max()) + 1 for each in sources)])
        earliest = np.minimum.accumulate([starts[-1], *(each.min() for each in sources[::-1])])
        apart = (earliest[::-1] >= starts)[self.spans[:, FIRST_SLICE:]].all(axis=1)
        homes, pairs = (
            self.chambers.repeat(np.diff(starts)),
            zip(sources, self.chambers, strict=True),
        )
        bridged = any((homes[items] != chamber).any() for items, chamber in pairs)
        return self._replace(
            spans=self.spans[apart], items=starts, bridging=self.bridging | bridged
        )

    @method
    def members(
        self, target: Target, state: State, positions: Floats, curvature: Singles, axes: Floats
    ) -> Any:
        return tree(positions[:-1].copy(), ties_of(target, state, axes), curvature)

    @method
    def excess(self, target: Target, state: State, size: int, axes: Floats) -> Singles:
        several, onto = len(state.frames) > 1, transposed(axes)
        excess: Singles = padded_zeros(several * size * size, state.items.shape[1], np.float32)
        precisions = item_precisions(target, state)
        for c in range(len(precisions)):
            paste(precisions[c], cross(product(onto, precisions[c]), onto))
        for t, chamber in enumerate(self.chambers):
            for a, c in np.ndindex(len(axes) if chamber else 0, len(axes)):
                for j in range(self.items[t], self.items[t + 1]):
                    excess[a * size + c, j] = precisions[chamber, a, c] - precisions[0, a, c]
        return excess

    @method
    def in_own_frames(self, state: State, own: bool) -> None:
        change_frames(self, state, own)

    @method
    def step_squares(self, positions: Floats, count: int) -> Floats:
        """Σ ΔθΔθ' / g for each kind. Its last entry, which would be 0, is the number of steps."""
        dims, kinds, gaps = len(positions) - 1, self.kinds, self.gaps
        squares = np.zeros((count, dims + 1, dims + 1))
        for n, before in enumerate(self.previous):
            for d in range(dims if before >= 0 else 0):
                squares[kinds[n], dims, dims] += d == 0
                step = (positions[d, n] - positions[d, before]) / gaps[n]
                for e in range(dims):
                    squares[kinds[n], d, e] += step * (positions[e, n] - positions[e, before])
        return squares

    @method
    def log_mapped(self, squares: Floats, linear: Floats, omega: Floats, d: int) -> float:
        """A free ω keeps its ratio to the root of its steps' squares."""
        twice = 0.0
        for k in range(len(squares)):
            mapped = _mapped(squares, k, linear, d)
            if self.fixed:
                twice += mapped / self.fixed**2
            else:
                variance = omega[k, d] ** 2 * mapped / squares[k, d, d]
                twice += (squares[k, -1, -1] - 1) * math.log(variance) + variance / self.scale**2
        return -twice / 2

    @method
    def follow(self, squares: Floats, linear: Floats, omega: Floats) -> None:
        for k, d in np.ndindex(0 if self.fixed else len(omega), omega.shape[1]):
            omega[k, d] *= math.sqrt(_mapped(squares, k, linear, d) / squares[k, d, d])

    @method
    def log_carried(self, frames: Floats, affine: Floats) -> float:
        result = 0.0
        for c in range(1, len(frames)):
            result += log_frame_prior(conjugate(frames[c], affine), self.shift_scale)
            result += log_volume(cross(affine, affine)) / 2
        return result

    @method
    def carry(self, frames: Floats, affine: Floats) -> None:
        for c in range(1, len(frames)):
            paste(frames[c], conjugate(frames[c], affine))

    @method
    def own_moves(
        self,
        rng: np.random.Generator,
        target: Target,
        state: State,
        likelihood: float,
        widths: Floats,
        rate: float,
    ) -> float:
        priors, rest = without_votes(target), widths[len(self.spans) :]
        _map_spans(rng, priors, state, widths, rate)
        if len(state.omega) and not self.fixed:
            likelihood = move_omega(rng, target, priors, state, likelihood, rest, rate)
        return move_frames(rng, target, priors, state, likelihood, rest[len(state.omega) :], rate)


@helper
def _mapped(squares: Floats, k: int, linear: Floats, d: int) -> float:
    """Dimension d's sum of squared steps of kind k, after the map."""
    result = 0.0
    for a in range(len(linear) - 1):
        for c in range(len(linear) - 1):
            result += linear[d, a] * squares[k, a, c] * linear[d, c]
    return result
