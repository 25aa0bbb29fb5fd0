"""The unfolding likelihood as the sampler sees it, with second flanks that switch on and off.

The sampler takes each flank for an item with the usual normal prior: first flanks, padded to whole
lanes, and then second ones. That keeps every move of the frame. The model's second flank is the
item's only while its switch is on, and its intercept is raised by `DISTANCE`.

The slopes' signs are free. A rule that they differ would put a wall in the way of every path.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nonsep.arrays import Floats, Singles, Votes
from nonsep.inference.sampler.metropolis import accept
from nonsep.inference.sampler.salience import redraw_covariance
from nonsep.inference.sampler.state import State, Target, padded
from nonsep.likelihoods.slices import Slices, log_likelihood, slice_of
from nonsep.likelihoods.unfolding import (
    ABSENT,
    UNFOLDING,
    add_gradient,
    information,
    nay_odds,
    vote_logs,
)
from nonsep.numerics.compiled import helper, kernel, method
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, pad, store, total

# By how much a second flank's intercept exceeds a first's, in the prior.
DISTANCE = 6.0
# The share of switches that are on has the prior Beta(1, this).
RARITY = 4.0
_SWITCHES, _LEAPS = 3, 2
# A new flank is often proposed so that its predictor at the end of the line is normal with these.
_AT_END, _AT_END_SD = 1.0, 3.0
# How far beyond the members' prior means a member may leap.
_REACH = 6.0
# A flank's cut wanders and switches, so its mass is at least that of so many even votes spread over
# the line: a number for a first flank and for a second, and a share of the flank's own curvature.
_LEAST_MASS, _SPREAD_SHARE = np.array([0.1, 0.5])[:, None, None], 0.02
# The flanks limit the step, so members can be lighter than their curvature suggests.
_MEMBERS_MASS = 0.15


@kernel
def effective(on: Floats, items: Singles) -> Singles:
    """The likelihood's four rows, from the sampler's two."""
    count = len(on)
    flanks: Singles = aligned_zeros(4, count, np.float32)
    for j in range(count):
        flanks[0, j], flanks[1, j], flanks[3, j] = items[0, j], items[1, j], ABSENT
        if on[j]:
            flanks[2, j], flanks[3, j] = items[0, count + j], items[1, count + j] + DISTANCE
    return flanks


def _products(theta: Singles) -> Singles:
    """(4, N): (θ, 1) times itself, flattened."""
    return np.stack([theta**2, theta, theta, np.ones_like(theta)])


class Flanks(NamedTuple):
    """One chain's likelihood, whose moves change `on`: a 1 or a 0 for each roll call."""

    on: Floats

    @method
    def log_total(self, slices: Slices, positions: Singles, items: Singles) -> float:
        return log_likelihood(UNFOLDING, slices, positions, effective(self.on, items))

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
        add_gradient(slice_of(slices, 0)[0], positions, flanks, on_positions, forces)
        for j in range(count):
            on_items[0, j], on_items[1, j] = forces[0, j], forces[1, j]
            if self.on[j]:
                on_items[0, count + j], on_items[1, count + j] = forces[2, j], forces[3, j]

    @method
    def jumps(self, rng: np.random.Generator, target: Target, state: State, was: float) -> float:
        votes = slice_of(target.votes, 0)[0]
        _switch(rng, self.on, votes, target, state)
        _redraw_idle(rng, self.on, target, state)
        return _leap(rng, effective(self.on, padded(state.items, 2)), votes, target, state)

    @method
    def restate(self, items: Singles) -> None:
        """Draws hold the model's own second flanks."""
        flanks, count = effective(self.on, items), len(self.on)
        for j in range(count):
            items[0, count + j], items[1, count + j] = flanks[2, j], flanks[3, j]

    def curvature(self, slices: Slices, positions: Singles, items: Singles) -> tuple[Any, Any]:
        """As `slices.curvature`. A second flank has at least that of a vote at its end."""
        votes = slice_of(slices, 0)[0]
        theta, flanks = positions[0, : len(votes)], items.reshape(2, 2, -1).swapaxes(0, 1)
        weights = information(nay_odds(theta, flanks)) * (votes != 0)
        on_members = np.einsum("knj,kj->n", weights, flanks[:, 0] ** 2)
        on_items = _products(theta) @ weights
        ends = np.where(flanks[0, 0] > 0, theta.max(), theta.min())
        on_items[1] += _products(ends) * votes.any(axis=0)
        spread = _products(theta).mean(axis=1, keepdims=True)
        on_items += spread * (_LEAST_MASS + _SPREAD_SHARE * on_items[:, 3:])
        return pad(_MEMBERS_MASS * on_members[None]), pad(np.hstack(on_items))


@helper
def _roll_call_logs(votes: Votes, positions: Floats, flanks: Singles) -> Floats:
    logs: Floats = aligned_zeros(1, votes.shape[1], np.float64)
    for j in range(0, votes.shape[1], WIDTH):
        sums = doubles(0)
        for i in range(len(votes)):
            sums = sums + vote_logs(votes, flanks, positions[0, i], i, j)
        store(logs, 0, j, sums)
    return logs


@helper
def _log_excess(b: float, alpha: float, first: float, end: float, scale: float) -> float:
    """The log ratio of the proposal's density to the prior's, for a second flank."""
    if first * b >= 0:
        return math.log(0.5)
    miss = (alpha + DISTANCE + b * end - _AT_END) / _AT_END_SD
    return math.log(0.5 + scale / _AT_END_SD * math.exp(((alpha / scale) ** 2 - miss**2) / 2))


@helper
def _switch(
    rng: np.random.Generator, on: Floats, votes: Votes, target: Target, state: State
) -> None:
    """Propose to turn each second flank off, or on with new values.

    A new flank comes from the prior, or as often, with its cut near the far end of the line.
    """
    count, real, items = len(on), target.votes.starts[1, 1], state.items
    spread, scale = math.sqrt(state.covariance[0, 0]), target.difficulty_scale
    low, high = state.positions[0].min(), state.positions[0].max()
    share = rng.beta(1 + on.sum(), RARITY + real - on.sum())
    single = _roll_call_logs(votes, state.positions, effective(np.zeros(count), padded(items, 2)))
    for _ in range(_SWITCHES):
        for j in range(real):
            if not on[j]:
                b, alpha = spread * rng.standard_normal(), scale * rng.standard_normal()
                if rng.random() < 0.5:
                    b = -math.copysign(b, items[0, j])
                    end = high if items[0, j] > 0 else low
                    alpha = _AT_END + _AT_END_SD * alpha / scale - DISTANCE - b * end
                items[0, count + j], items[1, count + j] = b, alpha
        double = _roll_call_logs(
            votes, state.positions, effective(np.ones(count), padded(items, 2))
        )
        for j in range(real):
            end = high if items[0, j] > 0 else low
            excess = _log_excess(items[0, count + j], items[1, count + j], items[0, j], end, scale)
            gain = double[0, j] - single[0, j] + math.log(share / (1 - share)) - excess
            if accept(rng, -gain if on[j] else gain):
                on[j] = 1 - on[j]


@helper
def _redraw_idle(rng: np.random.Generator, on: Floats, target: Target, state: State) -> None:
    """Draw Σ without the flanks that are off, which would only hold it back, and then those."""
    count, real, items = len(on), target.votes.starts[1, 1], state.items
    used = np.zeros(2 * count, np.bool_)
    slopes, taken = np.zeros((2, real + int(on.sum()))), 0
    for j in range(2 * count):
        used[j] = j < real if j < count else on[j - count]
        if used[j]:
            slopes[0, taken] = items[0, j]
            taken += 1
    redraw_covariance(rng, target, State(state[0], slopes, state[2], state[3], state[4]))
    for j in range(2 * count):
        if not used[j]:
            items[0, j] = math.sqrt(state.covariance[0, 0]) * rng.standard_normal()
            items[1, j] = target.difficulty_scale * rng.standard_normal()


@helper
def _member_log(votes: Votes, flanks: Singles, i: int, position: float) -> float:
    sums = doubles(0)
    for j in range(0, votes.shape[1], WIDTH):
        sums = sums + vote_logs(votes, flanks, position, i, j)
    return float(total(sums))


@helper
def _leap(
    rng: np.random.Generator, flanks: Singles, votes: Votes, target: Target, state: State
) -> float:
    """Propose to move each member anywhere on the line, and return the log-likelihood.

    A rebel's nays may suit both the middle and an end, and a Hamiltonian path would not cross.
    """
    theta, means = state.positions[0], np.zeros(len(votes))
    for k in range(len(target.scales)):
        for i in range(len(votes)):
            means[i] += state.coefficients[0, k] * target.design[0, k, i]
    low, high, summed = means.min() - _REACH, means.max() + _REACH, 0.0
    for i in range(len(votes)):
        own = _member_log(votes, flanks, i, theta[i])
        for _ in range(_LEAPS if low < theta[i] < high else 0):
            there = low + (high - low) * rng.random()
            other = _member_log(votes, flanks, i, there)
            if accept(
                rng, other - own + ((theta[i] - means[i]) ** 2 - (there - means[i]) ** 2) / 2
            ):
                theta[i], own = there, other
        summed += own
    return summed
