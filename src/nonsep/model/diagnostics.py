"""Rank-normalised effective sample sizes and R-hat, for thousands of parameters at once.

These are the estimators of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as in ArviZ,
which takes longer over a session than the sampler does.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from nonsep.model.compiled import Floats, Integers, helper, kernel

_CHUNK = 256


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


@helper
def _centre(chains: Floats) -> tuple[float, float]:
    """Centre each chain in place. Returns the within-chain and the pooled variance."""
    count, length = chains.shape
    within = means = mean_squares = 0.0
    for c in range(count):
        mean = 0.0
        for t in range(length):
            mean += chains[c, t] / length
        for t in range(length):
            chains[c, t] -= mean
            within += chains[c, t] ** 2
        means += mean
        mean_squares += mean * mean
    between = (mean_squares - means * means / count) / (count - 1)
    return within / (count * (length - 1)), within / (count * length) + between


@helper
def _correlation(centred: Floats, lag: int, within: float, pooled: float) -> float:
    covariance = 0.0
    for chain in centred:
        later = chain[lag:]
        for t in range(len(later)):
            covariance += chain[t] * later[t]
    return 1 - (within - covariance / centred.size) / pooled


@helper
def _ess(centred: Floats, within: float, pooled: float) -> float:
    """Geyer's initial monotone sequence."""
    if pooled == 0:
        return float(centred.size)
    even, odd = 1.0, _correlation(centred, 1, within, pooled)
    time, ceiling, lag = -1.0, math.inf, 2
    while lag < centred.shape[1] - 2 and even + odd > 0:
        ceiling = min(ceiling, even + odd)
        time += 2 * ceiling
        even = _correlation(centred, lag, within, pooled)
        odd = _correlation(centred, lag + 1, within, pooled)
        lag += 2
    time += even if even > 0 or even + odd >= 0 else 0.0
    return float(centred.size / max(time, 1 / math.log10(centred.size)))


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
    """Sorted distances from the median, by merging the two halves of an even count of values."""
    distances, merged = np.empty(len(values)), np.empty(len(values), np.int64)
    above = len(values) // 2
    below = above - 1
    median = (values[below] + values[above]) / 2
    for k in range(len(values)):
        if above == len(values) or (below >= 0 and median - values[below] < values[above] - median):
            taken, below = below, below - 1
        else:
            taken, above = above, above + 1
        distances[k], merged[k] = abs(values[taken] - median), order[taken]
    return distances, merged


@kernel
def _diagnose(
    draws: Floats, ordered: Floats, orders: Integers, tails: Floats, scores: Floats, halves: int
) -> Floats:
    """(3, parameters): bulk ESS, tail ESS and R-hat, from one row of draws per parameter."""
    result = np.empty((3, len(draws)))
    flat = np.empty(draws.shape[1])
    chains = flat.reshape(halves, -1)
    for p in range(len(draws)):
        _score_ranks(ordered[p], orders[p], scores, flat)
        within, pooled = _centre(chains)
        result[0, p], ratio = _ess(chains, within, pooled), pooled / within
        distances, merged = _fold(ordered[p], orders[p])
        _score_ranks(distances, merged, scores, flat)
        within, pooled = _centre(chains)
        result[1, p], result[2, p] = math.inf, math.sqrt(max(ratio, pooled / within))
        for side in range(2):
            for k in range(len(flat)):
                flat[k] = draws[p, k] <= tails[side, p]
            within, pooled = _centre(chains)
            result[1, p] = min(result[1, p], _ess(chains, within, pooled))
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
