"""Leave-one-out cross-validation by Pareto-smoothed importance sampling.

The method is that of Vehtari, Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance
sampling", JMLR 25, with the draws taken as independent. Each lane is one vote, and only those
votes' draws are ever held.

A draw's importance ratio is 1 / probability = 1 + the odds against the vote. Working with the odds
keeps the tail distinct for votes that are all but certain.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from nonsep.arrays import Floats, Integers, Singles, Votes
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.elementary import exp, log, log1p
from nonsep.numerics.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    doubles,
    if_negative,
    least,
    load,
    maximum,
    minimum,
    pad,
    store,
)


@cache
def _network(count: int, wanted: int) -> Integers:
    """Pairs of places to put in order, after which the `wanted` least of `count` lead, ascending.

    Batcher's bitonic network sorts them a block at a time, and merges each block into the first.
    """
    block = 1 << (wanted - 1).bit_length()

    def cleaning(first: int, size: int) -> list[tuple[int, int]]:
        gaps = [size >> shift for shift in range(1, size.bit_length())]
        return [(first + k, first + k + gap) for gap in gaps for k in range(size) if not k & gap]

    def folding(first: int, second: int, size: int) -> list[tuple[int, int]]:
        return [(first + k, second + size - 1 - k) for k in range(size)]

    def sorting(first: int, size: int) -> list[tuple[int, int]]:
        if not (half := size // 2):
            return []
        halves = sorting(first, half) + sorting(first + half, half)
        merge = folding(first, first + half, half) + cleaning(first, half)
        return halves + merge + cleaning(first + half, half)

    one, merged = np.array(sorting(0, block)), np.array(cleaning(0, block))
    parts = [one]
    for first in range(block, count, block):
        parts += [one + first, np.array(folding(0, first, block)), merged]
    pairs = np.vstack(parts)
    return np.asarray(pairs[pairs[:, 1] < count])


@helper
def _mean_log(excess: Floats, b: Lanes) -> Lanes:
    """The mean of log(1 − b x), with one logarithm for each eight terms."""
    result = doubles(0)
    for first in range(0, len(excess), 8):
        # The product less 1, which keeps its precision when b is near 0.
        product = doubles(0)
        for k in range(first, min(first + 8, len(excess))):
            step = b * load(excess, k, 0)
            product = product * (1 - step) - step
        result = result + log1p(product)
    return result * (1 / len(excess))


@helper
def _fit_pareto(excess: Floats) -> tuple[Lanes, Lanes]:
    """The shape and scale of a generalised Pareto, by Zhang and Stephens's (2009) posterior mean.

    `excess` descends. The shape is drawn toward 0.5 by a prior worth ten draws.
    """
    count = len(excess)
    points, quartile = 30 + int(math.sqrt(count)), load(excess, count - int(count / 4 + 0.5), 0)
    best, total, moment = doubles(-math.inf), doubles(0), doubles(0)
    for point in range(points):
        b = 1 / load(excess, 0, 0) + (1 - math.sqrt(points / (point + 0.5))) / (3 * quartile)
        shape = _mean_log(excess, b)
        profile = count * (log(0 - b / shape) - shape - 1)
        better = maximum(profile, best)
        rescale, weight, best = exp(best - better), exp(profile - better), better
        total, moment = total * rescale + weight, moment * rescale + weight * b
    shape = _mean_log(excess, moment / total)
    return (count * shape + 5) / (count + 10), 0 - shape * total / moment


@helper
def _smooth(excess: Floats, cut: Lanes, levels: Floats) -> tuple[Lanes, Lanes, Lanes]:
    """The tail's sums of smoothed weights and of weighted probabilities, and its Pareto k.

    `excess` holds its odds above those at the `cut`, and `levels` its −log survivals.
    """
    shape, scale = _fit_pareto(excess)
    # This is negative where the fit succeeded. Elsewhere the weights stay as they are.
    fitted = shape * 0 - scale
    weights, weighted, largest = doubles(0), doubles(0), load(excess, 0, 0)
    for k in range(len(excess)):
        quantile, own = scale / shape * (exp(shape * levels[k]) - 1), load(excess, k, 0)
        weight = 1 + cut + if_negative(fitted, minimum(quantile, largest), own)
        weights, weighted = weights + weight, weighted + weight / (1 + cut + own)
    shape = if_negative(fitted, shape, doubles(math.inf))
    # Odds so small are lost when 1 is added. The weights are then equal, and nothing is amiss.
    return weights, weighted, if_negative(cut + largest - 1e-15, doubles(0), shape)


@kernel
def _leave_out(
    likelihood: Any,
    votes: Votes,
    positions: Singles,
    items: Singles,
    network: Integers,
    levels: Floats,
) -> Floats:
    """(3 N, WIDTH): `pointwise_loo` for every cell. The draws stand where seats and lanes would."""
    (members, _, draws), tail = positions.shape, len(levels)
    margins = aligned_zeros(draws, WIDTH, np.float32)
    excess = aligned_zeros(tail, WIDTH, np.float64)
    result = np.zeros((3 * members, WIDTH))
    for i in range(members):
        vote = load(votes, i, 0)
        if least(0 - vote * vote) == 0:
            continue
        own = positions[i]
        for s in range(draws):
            predictor = likelihood.predictor(own, items, s, s * WIDTH)
            last = load(items, len(items) - 1, s * WIDTH)
            store(margins, s, 0, likelihood.margin(vote, predictor, last))
        for k in range(len(network)):
            first, second = network[k, 0], network[k, 1]
            a, b = load(margins, first, 0), load(margins, second, 0)
            store(margins, first, 0, minimum(a, b))
            store(margins, second, 0, maximum(a, b))
        density, body, cut = doubles(0), doubles(0), likelihood.chances(load(margins, tail, 0))[1]
        for s in range(draws):
            probability, odds = likelihood.chances(load(margins, s, 0))
            density = density + probability
            if s < tail:
                store(excess, s, 0, odds - cut)
            else:
                body = body + (1 + odds)
        weights, weighted, shape = _smooth(excess, cut, levels)
        store(result, i, 0, log((weighted + (draws - tail)) / (weights + body)))
        store(result, members + i, 0, log(density / draws))
        store(result, 2 * members + i, 0, shape)
    return result


def greatest_good_k(draws: int) -> float:
    """Above this Pareto k, so many draws are too few for a reliable estimate."""
    return min(1 - 1 / math.log10(draws), 0.7)


def pointwise_loo(likelihood: Any, votes: Votes, positions: Singles, items: Singles) -> Floats:
    """(3, votes cast): the elpd, log predictive density and Pareto k of up to `WIDTH` roll calls.

    `positions` is (N, draws, D), and `items` is (draws, J, K), starting with b and α.
    The `likelihood` gives the `chances` of each margin.
    """
    draws, roll_calls, _ = items.shape
    tail = int(min(draws / 5, 3 * math.sqrt(draws)))  # Rounded down, as in ArviZ 1.
    network, levels = _network(draws, tail + 1), -np.log((np.arange(tail) + 0.5) / tail)
    padded = pad(votes, np.int8)
    rows = pad(items.transpose(2, 0, 1).reshape(-1, roll_calls)).reshape(items.shape[2], -1)
    theta = np.ascontiguousarray(positions.mT)
    layers = _leave_out(likelihood, padded, theta, rows, network, levels)
    return layers.reshape(3, *padded.shape)[:, padded != 0]
