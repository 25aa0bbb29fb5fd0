"""Votes drawn from the model."""

import numpy as np

from nonsep.arrays import Floats, Singles, Votes
from nonsep.data.ballots import Ballot, Ballots
from nonsep.inference.specification import Draws
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.probit import PROBIT


def draw_items(rng: np.random.Generator, weights: Floats, roll_calls: int) -> Floats:
    """(J, D + 1): b = Aβ and α, with β and α standard normal."""
    items = rng.standard_normal((roll_calls, len(weights) + 1))
    items[:, :-1] = items[:, :-1] @ weights
    return items


def draw_votes(
    rng: np.random.Generator,
    positions: Floats,
    items: Floats,
    absence: float = 0.0,
    likelihood: Likelihood = PROBIT,
) -> Votes:
    """(N, J) votes of members at (N, D) `positions`, each missed with probability `absence`."""
    predictor = likelihood.predictors(positions, items)
    votes = likelihood.outcomes(predictor + likelihood.noise(rng, predictor.shape), items)
    votes[rng.random(votes.shape) < absence] = 0
    return votes


def with_absences(
    rng: np.random.Generator,
    votes: Votes,
    positions: Floats,
    items: Floats,
    habits: Floats | Singles,
) -> Ballots:
    """Members miss `votes` by their (N,) `habits`, and by (J, D + 1) `items` for absence."""
    leaning = PROBIT.predictors(positions, items) + habits[:, None]
    return np.where(leaning + PROBIT.noise(rng, leaning.shape) > 0, Ballot.ABSENT.value, votes)


def as_draws(positions: Floats, items: Floats, weights: Floats, coefficients: Floats) -> Draws:
    """One set of parameters, as one chain of one draw."""
    return Draws(
        positions.astype(np.float32)[None, None],
        items.astype(np.float32)[None, None],
        (weights @ weights)[None, None],
        coefficients[None, None],
    )
