"""The unfolding likelihood as the sampler sees it, with second flanks that switch on and off.

The sampler takes each flank for an item with the usual normal prior: first flanks, padded to whole
lanes, and then second ones. That keeps every move of the frame. The model's second flank is the
item's only while its switch is on, and its intercept is raised by `DISTANCE`.

The slopes' signs are free. A rule that they differ would put a wall in the way of every path.
"""

from typing import Any, NamedTuple

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.inference.sampler.state import State, Target, likelihood_at
from nonsep.likelihoods.slices import Slices, only_slice
from nonsep.likelihoods.unfolding import add_gradient, information, nay_odds, roll_call_logs
from nonsep.models.unfolding.switches import effective, redraw_idle, switch
from nonsep.numerics.compiled import borrowed, method
from nonsep.numerics.lanes import aligned_zeros, pad

# A flank's cut wanders and switches, so its mass is at least that of so many even votes spread over
# the line: a number for a first flank and for a second, and a share of the flank's own curvature.
_LEAST_MASS, _SPREAD_SHARE = np.array([0.1, 0.5])[:, None, None], 0.02
# The two flanks can trade roles, so each also takes this share of the other's mass.
_LENT = np.array([0.2, 0.5])[:, None, None]


def _products(theta: Singles) -> Singles:
    """(4, N): (θ, 1) times itself, flattened."""
    return np.stack([theta**2, theta, theta, np.ones_like(theta)])


@borrowed
class Flanks(NamedTuple):
    """One chain's likelihood.

    Attributes:
        on: A 1 or a 0 for each roll call, which the moves change.
        rebels: As `switch` takes them.
    """

    on: Floats
    rebels: Floats

    @method
    def log_total(self, slices: Slices, positions: Singles, items: Singles) -> float:
        flanks = effective(self.on, items)
        return float(roll_call_logs(only_slice(slices), positions, flanks).sum())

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
        flanks, count = effective(self.on, items), len(self.on)
        forces = aligned_zeros(4, count, np.float32)
        on_positions.fill(0)
        on_items.fill(0)
        add_gradient(only_slice(slices), positions, flanks, on_positions, forces)
        for j in range(count):
            on_items[0, j], on_items[1, j] = forces[0, j], forces[1, j]
            if self.on[j]:
                on_items[0, count + j], on_items[1, count + j] = forces[2, j], forces[3, j]

    @method
    def jumps(self, rng: np.random.Generator, target: Target, state: State, was: float) -> float:
        switch(rng, self.on, self.rebels, only_slice(target.votes), target, state)
        redraw_idle(rng, self.on, target, state)
        return likelihood_at(target, state)

    @method
    def record(self, items: Singles, own: Floats) -> None:
        """Draws hold the model's own second flanks."""
        flanks, count = effective(self.on, items), len(self.on)
        for j in range(count):
            items[0, count + j], items[1, count + j] = flanks[2, j], flanks[3, j]

    def curvature(self, slices: Slices, positions: Singles, items: Singles) -> tuple[Any, Any]:
        """As `slices.curvature`. A second flank has at least that of a vote at its end."""
        votes = only_slice(slices)
        theta, flanks = positions[0, : len(votes)], items.reshape(2, 2, -1).swapaxes(0, 1)
        weights = information(nay_odds(theta, flanks)) * (votes != 0)
        on_members = np.einsum("knj,kj->n", weights, flanks[:, 0] ** 2)
        on_items = _products(theta) @ weights
        ends = np.where(flanks[0, 0] > 0, theta.max(), theta.min())
        on_items[1] += _products(ends) * votes.any(axis=0)
        spread = _products(theta).mean(axis=1, keepdims=True)
        on_items += spread * (_LEAST_MASS + _SPREAD_SHARE * on_items[:, 3:])
        on_items += _LENT * on_items[::-1]
        return pad(on_members[None]), pad(np.hstack(on_items))
