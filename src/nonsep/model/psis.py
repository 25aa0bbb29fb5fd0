"""Leave-one-out cross-validation by Pareto-smoothed importance sampling, a vote at a time.

The method is that of Vehtari, Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance
sampling", JMLR 25, with the draws taken as independent. Only one vote's draws are ever held.
"""

import math

import numpy as np

from nonsep.data.containers import Votes
from nonsep.model.compiled import Floats, Singles, helper, kernel

# The layers of what `pointwise_loo` returns.
ELPD, LPD, PARETO_K = range(3)


@helper
def _mean_log(excess: Floats, b: float) -> float:
    """The mean of log(1 − b x), with one logarithm for each eight terms."""
    result = 0.0
    for first in range(0, len(excess), 8):
        # The product less 1, which keeps its precision when b is near 0.
        product = 0.0
        for k in range(first, min(first + 8, len(excess))):
            product -= b * excess[k] * (1 + product)
        result += math.log1p(product)
    return result / len(excess)


@helper
def _fit_pareto(excess: Floats) -> tuple[float, float]:
    """The shape and scale of a generalised Pareto, by Zhang and Stephens's (2009) posterior mean.

    `excess` is sorted. The shape is drawn toward 0.5 by a prior worth ten draws.
    """
    count = len(excess)
    points, quartile = 30 + int(math.sqrt(count)), excess[int(count / 4 + 0.5) - 1]
    best, total, moment = -math.inf, 0.0, 0.0
    for point in range(points):
        b = 1 / excess[-1] + (1 - math.sqrt(points / (point + 0.5))) / (3 * quartile)
        shape = _mean_log(excess, b)
        profile = count * (math.log(-b / shape) - shape - 1)
        if profile > best:
            rescale, best = math.exp(best - profile), profile
            total, moment = total * rescale + 1, moment * rescale + b
        elif profile > best - 36:
            total, moment = total + math.exp(profile - best), moment + b * math.exp(profile - best)
    shape = _mean_log(excess, moment / total)
    return (count * shape + 5) / (count + 10), -shape * total / moment


@helper
def _keep_largest(values: Floats, largest: Floats) -> None:
    """Fill `largest` with the largest `values`, ascending."""
    largest.fill(-1.0)
    for value in values:
        if value > largest[0]:
            k = 1
            while k < len(largest) and largest[k] < value:
                largest[k - 1] = largest[k]
                k += 1
            largest[k - 1] = value


@helper
def _leave_out(odds: Floats, largest: Floats, excess: Floats) -> tuple[float, float]:
    """A vote's elpd and Pareto k, from each draw's `odds` against it.

    A draw's importance ratio is 1 / probability = 1 + odds. Working with the odds keeps the tail
    distinct for votes that are all but certain.
    """
    _keep_largest(odds, largest)
    cut, tail = largest[0], len(excess)
    for k in range(tail):
        excess[k] = largest[k + 1] - cut
    weights, weighted = len(odds) + odds.sum(), float(len(odds))
    # Odds so small are lost when 1 is added. The weights are then equal, and nothing is amiss.
    if largest[-1] < 1e-15:
        return math.log(weighted / weights), 0.0
    shape, scale = _fit_pareto(excess)
    if not (math.isfinite(shape) and scale > 0):
        return math.log(weighted / weights), math.inf
    for k in range(tail):
        quantile = scale * math.expm1(-shape * math.log1p(-(k + 0.5) / tail)) / shape
        change = min(quantile, excess[-1]) - excess[k]
        weights += change
        weighted += change / (1 + largest[k + 1])
    return math.log(weighted / weights), shape


@kernel
def pointwise_loo(votes: Votes, positions: Singles, items: Singles) -> Floats:
    """(3, N, J): each vote's elpd, log predictive density and Pareto k. Other cells are 0.

    `positions` is (N, D, draws), and `items` is (J, D + 1, draws), with b and then α.
    """
    dims, draws = positions.shape[1:]
    tail = int(min(draws / 5, 3 * math.sqrt(draws)))
    odds, largest, excess = np.empty(draws), np.empty(tail + 1), np.empty(tail)
    result = np.zeros((3, votes.shape[0], votes.shape[1]))
    for j in range(votes.shape[1]):
        for i in range(votes.shape[0]):
            if votes[i, j] == 0:
                continue
            for s in range(draws):
                odds[s] = items[j, dims, s]
            for d in range(dims):
                for s in range(draws):
                    odds[s] += np.float64(items[j, d, s]) * positions[i, d, s]
            density = 0.0
            for s in range(draws):
                margin = votes[i, j] * odds[s]
                lesser = max(math.erfc(abs(margin) * math.sqrt(0.5)) / 2, 1e-150)
                probability = lesser if margin < 0 else 1 - lesser
                odds[s] = (1 - lesser if margin < 0 else lesser) / probability
                density += probability
            result[ELPD, i, j], result[PARETO_K, i, j] = _leave_out(odds, largest, excess)
            result[LPD, i, j] = math.log(density / draws)
    return result
