"""Drawing one more member's position, given draws of the roll calls."""

import math

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.slices import Slices, summed_logs
from nonsep.numerics.compiled import helper, kernel

# For each dimension: steps under the first draw of the roll calls, and under each later one.
_FIRST_STEPS, _STEPS = 200, 5


@helper
def _slice_step(
    rng: np.random.Generator,
    likelihood: Likelihood,
    votes: Slices,
    items: Singles,
    prior: Floats,
    position: Singles,
) -> None:
    """Elliptical slice sampling (Murray, Adams and MacKay, 2010), which needs no tuning."""
    dims = len(position)
    level = summed_logs(likelihood, votes, position, items) - rng.standard_exponential()
    old, other = position.copy(), np.zeros(dims)
    for e in range(dims):
        noise = rng.standard_normal()
        for d in range(dims):
            other[d] += prior[d, e] * noise
    angle = 2 * math.pi * rng.random()
    low, high = angle - 2 * math.pi, angle
    while True:
        for d in range(dims):
            mean = prior[d, dims]
            position[d, 0] = (
                mean + (old[d, 0] - mean) * math.cos(angle) + other[d] * math.sin(angle)
            )
        if summed_logs(likelihood, votes, position, items) >= level or high - low < 1e-9:
            return
        low, high = (angle, high) if angle < 0 else (low, angle)
        angle = low + (high - low) * rng.random()


@kernel
def place(
    rng: np.random.Generator, likelihood: Likelihood, votes: Slices, items: Singles, priors: Floats
) -> Floats:
    """(draws, D): θ for the member with the one row of `votes`.

    `items` is (draws, D + 1, J), padded. Each of the (draws, D, D + 1) normal `priors` is a root
    of its covariance, and then its mean.
    """
    draws, dims, _ = priors.shape
    drawn, position = np.empty((draws, dims)), np.zeros((dims, 1), np.float32)
    for draw in range(draws):
        for _ in range(dims * (_STEPS if draw else _FIRST_STEPS)):
            _slice_step(rng, likelihood, votes, items[draw], priors[draw], position)
        for d in range(dims):
            drawn[draw, d] = position[d, 0]
    return drawn
