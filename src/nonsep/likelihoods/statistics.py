"""How well a model's probabilities account for the votes."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Singles, Votes
from nonsep.data.ballots import MIDDLE, tallies
from nonsep.numerics.chunks import by_chunks

if TYPE_CHECKING:
    from nonsep.likelihoods.interface import Likelihood


@dataclass(frozen=True, eq=False)
class FitStatistics:
    """Each is a number, or an array with one entry per member or per roll call.

    Attributes:
        votes: The yeas and nays cast, and any abstentions that are fitted.
        classification: The share of them that the model finds likeliest.
        apre: The share saved of the errors made by always predicting the majority.
        gmp: The geometric mean probability of the votes cast.
    """

    votes: NDArray[np.int64]
    classification: Floats
    apre: Floats
    gmp: Floats


def linear_predictor(positions: Floats, items: Floats) -> Floats:
    """(..., N, J): b'θ + α, from (..., N, D) `positions` and (..., J, D + 1) `items`."""
    return positions @ items[..., :-1].mT + items[..., None, :, -1]


def mean_predictor(positions: NDArray[Any], items: NDArray[Any]) -> Singles:
    """(N, J): the posterior mean of b'θ + α, which no choice of frame changes.

    `positions` is (chain, draw, N, D) and `items` is (chain, draw, J, D + 1).
    """
    summed = np.zeros((positions.shape[2], items.shape[2]), np.float32)
    for theta, item in zip(positions, items, strict=True):
        summed += np.tensordot(theta, item[..., :-1], axes=([0, 2], [0, 2]))
        summed += item[..., -1].sum(axis=0)
    return np.asarray(summed / (positions.shape[0] * positions.shape[1]), np.float32)


def point_log_probabilities(
    likelihood: Likelihood, votes: Votes, positions: Floats, items: Floats
) -> Singles:
    """(N, J): of each vote cast, at (N, D) `positions` and (J, K) `items`."""

    def logs(rows: slice) -> Floats:
        return likelihood.outcome_logs(
            votes[rows], likelihood.predictors(positions[rows], items), items
        )

    return by_chunks(votes, logs, np.float32)


def fit_statistics(
    votes: Votes,
    log_probabilities: NDArray[Any],
    axis: int | None = None,
    likeliest: Votes | None = None,
) -> FitStatistics:
    """Over all votes, or with `axis` 1 for each member, or 0 for each roll call.

    With three outcomes, the `likeliest` must be given.
    """
    cast = votes != 0
    count = cast.sum(axis=axis)
    wrong = log_probabilities <= np.log(0.5) if likeliest is None else likeliest != votes
    errors = (cast & wrong).sum(axis=axis)
    majority = np.array([1, -1, MIDDLE], np.int8)[tallies(votes).argmax(axis=0)]
    minority = count - (votes == majority).sum(axis=axis)
    total = np.sum(log_probabilities, axis=axis, where=cast, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        apre = np.where(minority > 0, 1 - errors / minority, np.nan)
        return FitStatistics(count, 1 - errors / count, apre, np.exp(total / count))


def at_means(likelihood: Likelihood, positions: Singles, items: Singles) -> tuple[Singles, Floats]:
    """The posterior means of the (N, J) predictors and of the (J, K) items, from draws."""
    return likelihood.mean_predictors(positions, items), items.mean(axis=(0, 1), dtype=float)


def statistics_at(
    likelihood: Likelihood,
    votes: Votes,
    means: tuple[NDArray[Any], Floats],
    axis: int | None = None,
) -> FitStatistics:
    """`fit_statistics`, at some predictors and items."""
    logs = likelihood.outcome_logs(votes, *means)
    return fit_statistics(votes, logs, axis, likelihood.likeliest(*means))


def standard_error(count: int, total: float, squares: float) -> float:
    """Of the `total` of `count` independent terms, given the sum of their `squares`."""
    return math.sqrt(max(count * squares - total**2, 0) / (count - 1))
