"""Rank-normalised effective sample sizes and R-hat, for thousands of parameters at once.

These are the estimators of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as in ArviZ,
which takes longer over a session than the sampler does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from nonsep.arrays import Floats, Integers
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, load, total

_CHUNK = 256
# An estimate that no replicate moves is one that the votes do not touch.
_LEAST_ERROR = 1e-9


@dataclass(frozen=True, eq=False)
class Summary:
    """One value per parameter. `lower` and `upper` bound the equal-tailed 95% interval."""

    mean: Floats
    sd: Floats
    lower: Floats
    upper: Floats
    ess_bulk: Floats
    ess_tail: Floats
    r_hat: Floats

    def __getitem__(self, index: Any) -> Summary:
        return Summary(*(each[index] for each in vars(self).values()))

    def mirrored(self, where: ArrayLike) -> Summary:
        """With the signs of some parameters changed."""
        images = (self.mean, self.mean), (self.lower, self.upper), (self.upper, self.lower)
        mean, lower, upper = (np.where(where, -other, own) for own, other in images)
        return replace(self, mean=mean, lower=lower, upper=upper)


def point_summary(values: Floats, replicates: Sequence[Floats] = ()) -> Summary:
    """Estimates, with errors and intervals only if there are bootstrap `replicates`.

    An error is measured from the estimate, not from the replicates' mean, so it takes in the bias.
    """
    missing = np.full(values.shape, np.nan)
    sd = np.sqrt(np.mean((np.array(replicates) - values) ** 2, axis=0)) if replicates else missing
    sd = np.where(sd > _LEAST_ERROR, sd, np.nan)
    reach = stdtrit(len(replicates), 0.975) * sd
    return Summary(values, sd, values - reach, values + reach, missing, missing, missing)


def normal_summary(mean: float, error: float) -> Summary:
    """Of an estimate with a standard `error`."""
    reach = ndtri(0.975) * error
    return Summary(*np.array([mean, error, mean - reach, mean + reach, *[np.nan] * 3]))


@helper
def _products(chains: Floats, length: int, lag: int) -> float:
    """The sum of each draw times the one `lag` later. Each chain is `length` draws, then zeros."""
    sums = doubles(0)
    for c in range(len(chains)):
        for t in range(0, length - lag, WIDTH):
            sums = sums + load(chains, c, t) * load(chains, c, t + lag)
    return float(total(sums))


@helper
def _centre(chains: Floats, length: int) -> tuple[float, float]:
    """Centre each chain in place. Returns the within-chain and the pooled variance."""
    count, means, mean_squares = len(chains), 0.0, 0.0
    for c in range(count):
        sums = doubles(0)
        for t in range(0, length, WIDTH):
            sums = sums + load(chains, c, t)
        mean = total(sums) / length
        for t in range(length):
            chains[c, t] -= mean
        means += mean
        mean_squares += mean * mean
    within = _products(chains, length, 0)
    between = (mean_squares - means * means / count) / (count - 1)
    return within / (count * (length - 1)), within / (count * length) + between


@helper
def _ess(centred: Floats, length: int, within: float, pooled: float) -> float:
    """Geyer's initial monotone sequence."""
    size = len(centred) * length
    if pooled == 0:
        return float(size)

    def correlation(lag: int) -> float:
        return 1 - (within - _products(centred, length, lag) / size) / pooled

    even, odd = 1.0, correlation(1)
    time, ceiling, lag = -1.0, math.inf, 2
    while lag < length - 2 and even + odd > 0:
        ceiling = min(ceiling, even + odd)
        time += 2 * ceiling
        even, odd, lag = correlation(lag), correlation(lag + 1), lag + 2
    time += even if even > 0 or even + odd >= 0 else 0.0
    return float(size / max(time, 1 / math.log10(size)))


@helper
def _score_ranks(values: Floats, order: Integers, scores: Floats, out: Floats) -> None:
    """Give each of the sorted `values` the normal score of its rank. Ties share their mean rank."""
    first = 0
    while first < len(values):
        last = first
        while last + 1 < len(values) and values[last + 1] == values[first]:
            last += 1
        for k in range(first, last + 1):
            out[order[k]] = scores[first + last]
        first = last + 1


@helper
def _fold(values: Floats, order: Integers) -> tuple[Floats, Integers]:
    """Sorted distances from the median, by merging an even count of values from both ends."""
    distances, merged = np.empty(len(values)), np.empty(len(values), np.int64)
    low, high = 0, len(values) - 1
    median = (values[high // 2] + values[high // 2 + 1]) / 2
    for k in range(high, -1, -1):
        # No branch, since none could be predicted.
        left = int(median - values[low] > values[high] - median)
        taken, low, high = high + left * (low - high), low + left, high - 1 + left
        distances[k], merged[k] = abs(values[taken] - median), order[taken]
    return distances, merged


@kernel
def _diagnose(
    draws: Floats, ordered: Floats, orders: Integers, tails: Floats, scores: Floats, halves: int
) -> Floats:
    """(3, parameters): bulk ESS, tail ESS and R-hat, from one row of draws per parameter."""
    result = np.empty((3, len(draws)))
    length = draws.shape[1] // halves
    chains = aligned_zeros(halves, (length // WIDTH + 2) * WIDTH, np.float64)
    flat, places = chains.ravel(), np.empty(draws.shape[1], np.int64)
    for k in range(len(places)):
        places[k] = k // length * chains.shape[1] + k % length
    for p in range(len(draws)):
        order = orders[p]
        for k in range(len(order)):
            order[k] = places[order[k]]
        _score_ranks(ordered[p], order, scores, flat)
        within, pooled = _centre(chains, length)
        result[0, p], ratio = _ess(chains, length, within, pooled), pooled / within
        distances, merged = _fold(ordered[p], order)
        _score_ranks(distances, merged, scores, flat)
        within, pooled = _centre(chains, length)
        result[1, p], result[2, p] = math.inf, math.sqrt(max(ratio, pooled / within))
        for tail in tails[:, p]:
            for c in range(halves):
                own = draws[p, c * length :]
                for t in range(length):
                    chains[c, t] = own[t] <= tail
            within, pooled = _centre(chains, length)
            result[1, p] = min(result[1, p], _ess(chains, length, within, pooled))
    return result


def _quantiles(ordered: Floats, probabilities: list[float]) -> Floats:
    places = np.array(probabilities) * (ordered.shape[1] - 1)
    below = places.astype(int)
    low, high = ordered[:, below], ordered[:, below + 1]
    return np.ascontiguousarray((low + (places - below) * (high - low)).T)


def summarise(draws: NDArray[Any]) -> Summary:
    """Summarise (chain, draw, ...) `draws`. The results have the shape of one draw."""
    chains, length = draws.shape[:2]
    flat = draws[:, length % 2 :].reshape(chains * (length - length % 2), -1)
    scores = ndtri((np.arange(2 * len(flat) - 1) / 2 + 0.625) / (len(flat) + 0.25))
    table = np.empty((7, flat.shape[1]))
    for first in range(0, flat.shape[1], _CHUNK):
        chunk = slice(first, first + _CHUNK)
        rows = np.array(flat[:, chunk].T, float, order="C")
        orders = np.argsort(rows, axis=1)
        ordered = np.take_along_axis(rows, orders, axis=1)
        quantiles = _quantiles(ordered, [0.025, 0.975, 0.05, 0.95])
        table[:4, chunk] = rows.mean(axis=1), rows.std(axis=1, ddof=1), *quantiles[:2]
        table[4:, chunk] = _diagnose(rows, ordered, orders, quantiles[2:], scores, 2 * chains)
    return Summary(*table.reshape(7, *draws.shape[2:]))
