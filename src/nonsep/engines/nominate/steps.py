"""Damped Newton steps for many small blocks, whose first coordinates stay in the unit ball."""

import math

import numpy as np

from nonsep.engines.small import diagonalise, inverse
from nonsep.model.compiled import Floats, helper, kernel


@helper
def _pull_back(point: Floats, covariance: Floats, dims: int) -> None:
    """Move a quadratic's minimum to its least in the ball. `covariance` is its inverse Hessian.

    With multiplier μ the ball's part is (I + μ C)⁻¹ times what it was, and Newton's method on the
    reciprocal of its length finds μ from below (Moré and Sorensen, 1983).
    """
    values, axes, along = covariance.copy(), np.empty((dims, dims)), np.zeros(dims)
    diagonalise(values, axes, dims)
    for d in range(dims):
        for e in range(dims):
            along[d] += axes[e, d] * point[e]
    multiplier = 0.0
    for _ in range(30):
        square = slope = 0.0
        for d in range(dims):
            divisor = 1 + multiplier * values[d, d]
            square += (along[d] / divisor) ** 2
            slope += (along[d] / divisor) ** 2 * values[d, d] / divisor
        if square < 1 + 1e-12:
            break
        multiplier += (math.sqrt(square) - 1) * square / slope
    for d in range(dims):
        inside = along[d] / (1 + multiplier * values[d, d])
        for a in range(len(point)):
            for e in range(dims):
                point[a] -= multiplier * covariance[a, e] * axes[e, d] * inside


@kernel
def newton_steps(
    values: Floats, gradient: Floats, curvature: Floats, damping: Floats, dims: int
) -> Floats:
    """Where each row of `values` goes. Its `damping` is added to the diagonal of its curvature."""
    moved, (blocks, size) = values.copy(), values.shape
    for k in range(blocks):
        for a in range(size):
            curvature[k, a, a] += damping[k]
        covariance, square = inverse(curvature[k]), 0.0
        for a in range(size):
            for c in range(size):
                moved[k, a] += covariance[a, c] * gradient[k, c]
            square += moved[k, a] ** 2 * (a < dims)
        if square > 1:
            _pull_back(moved[k], covariance, dims)
    return moved


def into_ball(points: Floats) -> Floats:
    return np.asarray(points / np.sqrt(np.maximum((points**2).sum(axis=-1, keepdims=True), 1)))
