"""Point estimates of the unfolding model, by Bock and Aitkin's EM algorithm on a grid of positions.

Each member is weighed at every point of the line in every step, so a rebel whom a monotone model
puts in the middle moves to an end as soon as second flanks there explain their nays.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Flags, Floats, Singles, Votes
from nonsep.inference.mode import Mode, leading_vectors
from nonsep.likelihoods.unfolding import ABSENT, information, nay_odds
from nonsep.models.unfolding.switches import DISTANCE

# The priors' standard deviations of b and α, for positions that are standard normal.
_SLOPE, _INTERCEPT = 5.0, 4.0
_PRIOR_MEANS, _ABSENT = (np.array([[0], [each]], np.float32) for each in (DISTANCE, ABSENT))
# What a second flank must add to the log-likelihood, in place of its switch's prior odds.
_COST = 3.0
_ROUNDS, _STEPS = 3, 6
_COARSE, _FINE, _EDGE = 48, 240, 3.2
_LEAST_MOVE = 0.002
_DIRECTIONS = ((1, 1), (0, 1), (1, -1))
_CLEARLY_BETTER = 0.002  # In log-likelihood, for each vote.


@dataclass(frozen=True, eq=False)
class Estimate:
    """Each member's (N, G) `weights` on the points of the `grid`, and the (2, 2, J) `items`."""

    grid: Singles
    weights: Singles
    items: Singles

    @property
    def positions(self) -> Floats:
        return np.asarray(self.weights @ self.grid, float)

    @property
    def folded(self) -> Flags:
        """(J,): which roll calls have a second flank."""
        return np.asarray(self.items[1, 0] != 0)

    def yea_chances(self) -> Floats:
        """(N, J), averaged over where each member may stand."""
        return np.asarray(self.weights @ (1 / (1 + nay_odds(self.grid, self.items).sum(axis=0))))


def as_mode(found: Estimate) -> Mode:
    return Mode(found.positions[None], found.items.reshape(4, -1).astype(float), np.nan)


def _logs(grid: Singles, items: Singles) -> NDArray[Any]:
    """(G, 2 J): the log probabilities of a yea on each roll call, and then of a nay."""
    odds = nay_odds(grid, items).sum(axis=0)
    yeas = -np.log1p(odds)
    return np.hstack([yeas, yeas + np.log(odds)])


def _refitted(grid: Singles, items: Singles, counts: Singles) -> Singles:
    """A Newton step for each flank, given the (G, 2 J) expected `counts` of yeas and of nays."""
    yeas, nays = np.hsplit(counts, 2)
    odds = nay_odds(grid, items)
    both = odds.sum(axis=0)
    pulls = odds * ((yeas + nays) / (1 + both) - nays / both)
    # Far from its votes a flank has almost no information, and a whole step would overshoot.
    bends = np.maximum((yeas + nays) * information(odds), np.abs(pulls) / 2)
    powers = np.stack([grid**2, grid, np.ones_like(grid)])
    on_b, on_alpha = (powers[1:] @ pulls).swapaxes(0, 1)
    bb, ba, aa = (powers @ bends).swapaxes(0, 1)
    on_b -= items[:, 0] / _SLOPE**2
    on_alpha -= (items[:, 1] - _PRIOR_MEANS) / _INTERCEPT**2
    bb, aa = bb + _SLOPE**-2, aa + _INTERCEPT**-2
    steps = np.stack([aa * on_b - ba * on_alpha, bb * on_alpha - ba * on_b], axis=1)
    steps[1] *= items[1, 0] != 0
    return np.asarray(items + steps / (bb * aa - ba**2)[:, None])


def _weighed(ballots: Singles, grid: Singles, items: Singles) -> Estimate:
    logs = ballots @ _logs(grid, items).T - grid**2 / 2
    weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -30))
    return Estimate(grid, weights / weights.sum(axis=1, keepdims=True), items)


def _climbed(ballots: Singles, found: Estimate, steps: int, held: int = 0) -> Estimate:
    """The first `held` steps move only the items."""
    counts, items = found.weights.T @ ballots, found.items
    for _ in range(held):
        items = _refitted(found.grid, items, counts)
    for _ in range(steps):
        found = _weighed(ballots, found.grid, items := _refitted(found.grid, items, counts))
        counts = found.weights.T @ ballots
    return replace(found, items=items)


def _ballots(votes: Votes) -> Singles:
    return np.hstack([votes > 0, votes < 0]).astype(np.float32)


def _unfolded(items: Singles) -> Singles:
    return np.stack([items[0], np.broadcast_to(_ABSENT, items[1].shape)])


def _pruned(ballots: Singles, found: Estimate) -> Estimate:
    """Without the second flanks that do not earn their place."""
    counts, items = found.weights.T @ ballots, found.items
    single = _refitted(found.grid, _unfolded(items), counts)
    gains = (_logs(found.grid, items) - _logs(found.grid, single)) * counts
    earned = (gains.sum(axis=0).reshape(2, -1).sum(axis=0) > _COST) & (
        items[0, 0] * items[1, 0] < 0
    )
    return replace(found, items=np.where(earned, items, single))


def _in_order(start: Floats, roll_calls: int) -> Estimate:
    """With the members evenly spread in the order of `start`, and blank roll calls."""
    grid = np.linspace(-_EDGE, _EDGE, _COARSE, dtype=np.float32)
    places = (start.argsort().argsort() / (len(start) - 1) - 0.5) * 12**0.5
    weights = np.exp(-(((places[:, None] - grid) / 0.15) ** 2) / 2).astype(np.float32)
    blank = _unfolded(np.zeros((2, 2, roll_calls), np.float32))
    return Estimate(grid, weights / weights.sum(axis=1, keepdims=True), blank)


def line(votes: Votes) -> Estimate:
    """The monotone model."""
    first = _in_order(leading_vectors(votes, 1)[0], votes.shape[1])
    return _climbed(_ballots(votes), first, _STEPS, held=3)


def _offered(ballots: Singles, found: Estimate) -> Estimate:
    """Offer every roll call a second flank at its far end."""
    slopes = np.where(found.items[0, 0] > 0, -_SLOPE, _SLOPE)
    low, high = np.quantile(found.positions, [0.03, 0.97])
    offers = np.stack([found.items[0], [slopes, 1 - slopes * np.where(slopes > 0, low, high)]])
    items = np.where(found.folded, found.items, offers).astype(np.float32)
    return _pruned(ballots, _climbed(ballots, replace(found, items=items), _STEPS, held=2))


def _rivals(votes: Votes, ballots: Singles) -> list[Estimate]:
    plane = leading_vectors(votes, 2)
    plane /= plane.std(axis=1, keepdims=True) + 1e-12
    turned = (_in_order(np.array(each) @ plane, votes.shape[1]) for each in _DIRECTIONS)
    return [_offered(ballots, _climbed(ballots, each, 0, held=5)) for each in turned]


def unfolded(votes: Votes, straight: Estimate, search: bool = True) -> tuple[Estimate, bool]:
    """From the `straight` line, or from a better start. Also whether there was one.

    Where both ends oppose the middle on most roll calls, the straight line runs from the middle to
    the ends. So with `search`, other directions in the plane of the votes compete with it.
    """
    ballots = _ballots(votes)
    starts = [_offered(ballots, straight), *(_rivals(votes, ballots) if search else [])]
    fits = [np.vdot(each.weights.T @ ballots, _logs(each.grid, each.items)) for each in starts]
    fits[0] += _CLEARLY_BETTER * ballots.sum()
    found = starts[best := int(np.argmax(fits))]
    for _ in range(_ROUNDS - 1):
        found = _offered(ballots, found)
    return _weighed(ballots, found.grid, found.items), best > 0


def polished(votes: Votes, found: Estimate, cap: int) -> tuple[Estimate, int, bool]:
    """On a finer grid, until the positions stand still. Also the steps, and whether they do."""
    ballots, grid = _ballots(votes), np.linspace(-2 * _EDGE, 2 * _EDGE, _FINE, dtype=np.float32)
    found = _weighed(ballots, grid, found.items)
    for steps in range(_STEPS, cap + _STEPS, _STEPS):
        before, found = found.positions, _climbed(ballots, found, _STEPS)
        if np.sqrt(2 - 2 * min(np.corrcoef(before, found.positions)[0, 1], 1)) < _LEAST_MOVE:
            return _pruned(ballots, found), steps, True
    return _pruned(ballots, found), steps, False
