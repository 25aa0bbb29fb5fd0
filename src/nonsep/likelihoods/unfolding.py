"""The logit unfolding likelihood (Lei and Rodriguez, 2024), in which a yea lies between two nays.

A roll call has two *flanks*, each with a linear predictor, η₁ and η₂:

    P(yea) = 1 / (1 + exp(−η₁) + exp(−η₂))

So it is a logit whose predictor is the soft minimum of the two. Its items have four rows: the first
flank's b and α, and then the second's. An ordinary roll call's second flank is `ABSENT`.
Where the slopes have opposite signs, both ends of the line can vote against the middle.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from nonsep.arrays import Flags, Floats, Singles, Votes
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.statistics import linear_predictor
from nonsep.numerics.compiled import helper, kernel, method
from nonsep.numerics.elementary import decay, log, log1p, logistic, wide_exp
from nonsep.numerics.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    doubles,
    if_negative,
    load,
    maximum,
    minimum,
    pad,
    singles,
    store,
    total,
)

# The intercept of a flank that draws no nays. Its slope is 0.
ABSENT = 50.0
# A product of so many of `vote_chances` is still a normal double.
_FACTORS = 21


@helper
def _soft_minimum(one: Lanes, other: Lanes) -> Lanes:
    return minimum(one, other) - log1p(decay(maximum(one - other, other - one)))


@helper
def flanks_at(items: Singles, position: float, first: int) -> tuple[Lanes, Lanes]:
    return (
        load(items, 0, first) * position + load(items, 1, first),
        load(items, 2, first) * position + load(items, 3, first),
    )


class Unfolding(Likelihood):
    @method
    def log_cdf(self, margin: Lanes) -> Lanes:
        return doubles(_soft_minimum(margin, singles(0)))

    @method
    def slope(self, margin: Lanes) -> Lanes:
        return 1 / (1 + wide_exp(margin))

    @method
    def bend(self, margin: Lanes) -> Lanes:
        return self.slope(margin) * (1 - self.slope(margin))

    @method
    def chances(self, margin: Lanes) -> tuple[Lanes, Lanes]:
        return logistic(margin)

    def log_probabilities(self, margins: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(log_expit(margins, out=margins))

    def noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        return rng.logistic(size=shape)

    @method
    def predictor(self, positions: Singles, items: Singles, seat: int, first: int) -> Lanes:
        return _soft_minimum(*flanks_at(items, positions[0, seat], first))

    def predictors(self, positions: NDArray[Any], items: NDArray[Any]) -> Floats:
        one, other = (linear_predictor(positions, each) for each in np.split(items, 2, axis=-1))
        return np.asarray(-np.logaddexp(-one, -other))

    def mean_predictors(self, positions: Singles, items: Singles) -> Singles:
        (*_, members, _), (*_, roll_calls, rows) = positions.shape, items.shape
        theta = np.ascontiguousarray(positions.reshape(-1, members), np.float32)
        padded = pad(items.mT.reshape(-1, roll_calls)).reshape(len(theta), rows, -1)
        return _summed_predictor(theta, padded)[:, :roll_calls] / np.float32(len(theta))


UNFOLDING = Unfolding()


@helper
def vote_chances(votes: Votes, items: Singles, position: float, seat: int, first: int) -> Lanes:
    """The probabilities of some of a member's votes, were they at `position`, and 1 for no vote."""
    vote, (one, other) = load(votes, seat, first), flanks_at(items, position, first)
    odds, certain = wide_exp(0 - one) + wide_exp(0 - other), singles(1)
    return if_negative(0 - vote * vote, if_negative(vote, odds, certain) / (1 + odds), certain)


@helper
def roll_call_logs(votes: Votes, positions: Singles, items: Singles) -> Floats:
    """(1, J): each one's log-likelihood, with one logarithm for many votes."""
    logs: Floats = aligned_zeros(1, votes.shape[1], np.float64)
    for j in range(0, votes.shape[1], WIDTH):
        for first in range(0, len(votes), _FACTORS):
            chance = doubles(1)
            for i in range(first, min(first + _FACTORS, len(votes))):
                chance = chance * vote_chances(votes, items, positions[0, i], i, j)
            store(logs, 0, j, load(logs, 0, j) + log(chance))
    return logs


@helper
def add_gradient(
    votes: Votes, positions: Singles, items: Singles, on_positions: Singles, on_items: Singles
) -> None:
    """Of the log-likelihood. `on_items` has the four rows of `items`."""
    sums = aligned_zeros(len(votes), WIDTH, np.float32)
    for j in range(0, votes.shape[1], WIDTH):
        b1, b2 = load(items, 0, j), load(items, 2, j)
        on_b1 = on_alpha1 = on_b2 = on_alpha2 = singles(0)
        for i in range(len(votes)):
            vote, theta = load(votes, i, j), positions[0, i]
            one, other = flanks_at(items, theta, j)
            one, other = wide_exp(0 - one), wide_exp(0 - other)
            odds = one + other
            pull = vote * if_negative(vote, singles(1), odds) / (odds * (1 + odds))
            one, other = one * pull, other * pull
            on_b1, on_alpha1 = on_b1 + one * theta, on_alpha1 + one
            on_b2, on_alpha2 = on_b2 + other * theta, on_alpha2 + other
            store(sums, i, 0, load(sums, i, 0) + one * b1 + other * b2)
        store(on_items, 0, j, on_b1)
        store(on_items, 1, j, on_alpha1)
        store(on_items, 2, j, on_b2)
        store(on_items, 3, j, on_alpha2)
    for i in range(len(votes)):
        on_positions[0, i] = total(load(sums, i, 0))


@kernel
def _summed_predictor(positions: Singles, items: Singles) -> Singles:
    """(N, J), padded, over the draws of (draws, N) `positions` and (draws, 4, J) `items`."""
    sums: Singles = aligned_zeros(positions.shape[1], items.shape[2], np.float32)
    for draw in range(len(items)):
        own = items[draw]
        for i in range(len(sums)):
            for j in range(0, items.shape[2], WIDTH):
                value = _soft_minimum(*flanks_at(own, positions[draw, i], j))
                store(sums, i, j, load(sums, i, j) + value)
    return sums


def nay_odds(positions: NDArray[Any], items: NDArray[Any]) -> NDArray[Any]:
    """(2, N, J): the odds of a nay on each flank, at (N,) `positions` and (2, 2, J) `items`."""
    predictors = items[:, 0, None] * positions[:, None] + items[:, 1, None]
    return np.asarray(np.exp(np.clip(-predictors, -30, 30)))


def yea_chances(positions: Floats, items: NDArray[Any]) -> Floats:
    """(N, J), at (N,) `positions` and (J, 4) `items`."""
    return np.asarray(1 / (1 + nay_odds(positions, items.T.reshape(2, 2, -1)).sum(axis=0)))


def ends_against_middle(positions: NDArray[Any], items: NDArray[Any]) -> Flags:
    """(..., J): whether a nay is likelier at both ends of the line, and a yea somewhere between.

    `positions` is (..., N, 1), and `items` is (..., J, 4).
    """
    b1, alpha1, b2, alpha2 = np.moveaxis(items, -1, 0)
    low, high = positions.min(axis=-2), positions.max(axis=-2)
    with np.errstate(all="ignore"):  # Without opposite slopes there is no peak, and NaN fails.
        peak = np.clip((np.log(-b1 / b2) + alpha2 - alpha1) / (b1 - b2), low, high)
        left, middle, right = (
            np.exp(-b1 * at - alpha1) + np.exp(-b2 * at - alpha2) for at in (low, peak, high)
        )
        return np.asarray((left > 1) & (middle < 1) & (right > 1))


def information(odds: NDArray[Any]) -> NDArray[Any]:
    """Each vote's Fisher information about each flank's predictor, from `nay_odds`."""
    both = odds[0] + odds[1]
    return np.asarray((odds / (1 + both)) ** 2 / both)
