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

from nonsep.arrays import Floats
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, load, store, total

Places = NDArray[np.uint64]

_CHUNK = 64  # Parameters at a time, so that their draws stay in the processor's cache.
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
def _centre(chains: Floats, present: Floats, length: int) -> tuple[float, float]:
    """Centre each chain in place. Returns the within-chain and the pooled variance."""
    count, means, mean_squares = len(chains), 0.0, 0.0
    for c in range(count):
        sums = doubles(0)
        for t in range(0, length, WIDTH):
            sums = sums + load(chains, c, t)
        mean = total(sums) / length
        for t in range(0, length, WIDTH):
            store(chains, c, t, load(chains, c, t) - load(present, 0, t) * mean)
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
def _score_ranks(values: Floats, places: Places, scores: Floats, out: Floats) -> None:
    """Give each of the sorted `values` the normal score of its rank. Ties share their mean rank."""
    first = 0
    for k in range(len(values)):
        out[places[k]] = scores[2 * k]
        if values[k] != values[first]:
            first = k
        elif first < k and (k + 1 == len(values) or values[k + 1] != values[k]):
            for tied in range(first, k + 1):
                out[places[tied]] = scores[first + k]


@helper
def _fold(values: Floats, places: Places, distances: Floats, merged: Places) -> None:
    """Sort an even count of values by their distance from the median, by merging the two halves."""
    half = len(values) // 2
    median = (values[half - 1] + values[half]) / 2
    # From the ends and from the middle at once, with no branch, since none could be predicted.
    low, high, below, above = 0, 2 * half - 1, half - 1, half
    for k in range(half):
        outer = int(median - values[np.uint64(low)] > values[np.uint64(high)] - median)
        inner = int(median - values[np.uint64(below)] <= values[np.uint64(above)] - median)
        far, near = high + outer * (low - high), above + inner * (below - above)
        low, high, below, above = low + outer, high - 1 + outer, below - inner, above + 1 - inner
        for rank, taken in ((2 * half - 1 - k, far), (k, near)):
            distances[rank], merged[rank] = abs(values[taken] - median), places[taken]


@helper
def _quantile(ordered: Floats, probability: float) -> float:
    place = probability * (len(ordered) - 1)
    below = int(place)
    return float(ordered[below] + (place - below) * (ordered[below + 1] - ordered[below]))


@kernel
def _diagnose(draws: Floats, orders: Places, scores: Floats, halves: int) -> Floats:
    """(5, parameters): the last fields of a `Summary`, from one row of draws per parameter."""
    result, size = np.empty((5, len(draws))), draws.shape[1]
    length, ordered, distances = size // halves, np.empty(size), np.empty(size)
    chains = aligned_zeros(halves + 1, (length // WIDTH + 2) * WIDTH, np.float64)
    chains, present = chains[:halves], chains[halves:]
    flat, (homes, places, merged) = chains.reshape(-1), np.empty((3, size), np.uint64)
    for k in range(size):
        homes[k], present[0, k % length] = k // length * chains.shape[1] + k % length, 1
    for p in range(len(draws)):
        for k in range(size):
            value, rank = draws[p, orders[p, k]], k
            while rank and ordered[rank - 1] > value:  # They differ only in their last bits.
                ordered[rank], places[rank] = ordered[rank - 1], places[rank - 1]
                rank -= 1
            ordered[rank], places[rank] = value, homes[orders[p, k]]
        result[0, p], result[1, p] = _quantile(ordered, 0.025), _quantile(ordered, 0.975)
        _score_ranks(ordered, places, scores, flat)
        within, pooled = _centre(chains, present, length)
        result[2, p], ratio = _ess(chains, length, within, pooled), pooled / within
        _fold(ordered, places, distances, merged)
        _score_ranks(distances, merged, scores, flat)
        within, pooled = _centre(chains, present, length)
        result[3, p], result[4, p] = math.inf, math.sqrt(max(ratio, pooled / within))
        for upper in range(2):
            flat.fill(0)
            edge, k = _quantile(ordered, 0.95 if upper else 0.05), upper * (size - 1)
            while 0 <= k < size and (ordered[k] > edge) == upper:
                flat[places[k]], k = 1, k + 1 - 2 * upper
            within, pooled = _centre(chains, present, length)
            result[3, p] = min(result[3, p], _ess(chains, length, within, pooled))
    return result


def _orders(rows: Floats) -> Places:
    """Nearly an argsort of finite rows, but faster: values carry their index in their last bits."""
    last = np.uint64((1 << rows.shape[1].bit_length()) - 1)
    tagged = rows.view(np.uint64) & ~last
    tagged |= np.arange(rows.shape[1], dtype=np.uint64)
    tagged.view(float).sort(axis=1)
    tagged &= last
    return tagged


def summarise(draws: NDArray[Any]) -> Summary:
    """Summarise (chain, draw, ...) `draws`. The results have the shape of one draw."""
    halves, length = 2 * len(draws), draws.shape[1] // 2
    flat = draws[:, draws.shape[1] % 2 :].reshape(halves * length, -1)
    scores = ndtri((np.arange(2 * len(flat) - 1) / 2 + 0.625) / (len(flat) + 0.25))
    table = np.empty((7, flat.shape[1]))
    for first in range(0, flat.shape[1], _CHUNK):
        chunk = slice(first, first + _CHUNK)
        rows = np.array(flat[:, chunk].T, float, order="C")
        table[0, chunk] = means = rows.mean(axis=1)
        gaps = rows - means[:, None]
        table[1, chunk] = np.sqrt(np.vecdot(gaps, gaps) / (len(flat) - 1))
        rows[~np.isfinite(means)] = 0
        found = _diagnose(rows, _orders(rows), scores, halves)
        table[2:, chunk] = np.where(np.isfinite(means), found, np.nan)
    return Summary(*table.reshape(7, *draws.shape[2:]))
