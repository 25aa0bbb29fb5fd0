"""Votes drawn from the model."""

import numpy as np

from nonsep.data.containers import Votes
from nonsep.model.compiled import Floats


def draw_items(rng: np.random.Generator, weights: Floats, roll_calls: int) -> Floats:
    """(J, D + 1): b = Aβ and α, with β and α standard normal."""
    items = rng.standard_normal((roll_calls, len(weights) + 1))
    items[:, :-1] = items[:, :-1] @ weights
    return items


def draw_votes(
    rng: np.random.Generator, positions: Floats, items: Floats, absence: float = 0.0
) -> Votes:
    """(N, J) votes of members at (N, D) `positions`, each missed with probability `absence`."""
    predictor = positions @ items[:, :-1].T + items[:, -1]
    votes = np.where(predictor + rng.standard_normal(predictor.shape) > 0, 1, -1).astype(np.int8)
    votes[rng.random(votes.shape) < absence] = 0
    return votes
