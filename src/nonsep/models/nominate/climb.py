"""Maximising NOMINATE's penalised likelihood by damped Newton steps, a kind of block at a time."""

import math
from dataclasses import dataclass

import numpy as np

from nonsep.arrays import Floats
from nonsep.models.nominate.loss import MEMBERS, ROLL_CALLS, SCALES, Objective, Point
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.matrices import diagonalise, inverse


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


# A fit has converged when this many rounds together gain less than this for each vote.
_WINDOW, _LEAST_GAIN = 10, 1e-5
# A block's loss is summed in single precision.
_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Climbed:
    point: Point
    rounds: int
    converged: bool


def _step(objective: Objective, point: Point, by: int, damping: Floats) -> Point:
    """Move each block that gains by it. One that does not is damped more next time."""
    loss, gradient, curvature = objective.terms(point, by)
    moved = newton_steps(point[by], gradient, curvature, damping, objective.dims * (by != SCALES))
    better = objective.loss(point.moved(by, moved), by) <= loss + _ROUNDING
    damping[:] = np.clip(damping * np.where(better, 0.5, 6), 0.1, 1e12)
    return point.moved(by, np.where(better[:, None], moved, point[by]))


def _carried_on(point: Point, before: Point, share: float, dims: int) -> Point:
    ahead = Point(*(now + share * (now - then) for now, then in zip(point, before, strict=True)))
    for blocks in (ahead.trends, ahead.items):
        blocks[:, :dims] = into_ball(blocks[:, :dims])
    return ahead


def climb(
    objective: Objective,
    point: Point,
    cap: int,
    moving: tuple[int, ...] = (ROLL_CALLS, MEMBERS, SCALES),
) -> Climbed:
    """Make at most `cap` rounds of steps for the kinds of block that are `moving`.

    Taking turns is slow along a ridge, so each round starts some way on in the direction of the
    last. That momentum is dropped whenever a round loses by it.
    """
    damping = [np.ones(len(blocks)) for blocks in point]
    history, before, streak = [objective.total(point)], point, 0
    for rounds in range(1, cap + 1):
        trial = _carried_on(point, before, streak / (streak + 3), objective.dims)
        for by in moving:
            trial = _step(objective, trial, by, damping[by])
        if (loss := objective.total(trial)) >= history[-1] and streak:
            streak = 0
            continue
        before, point, streak = point, trial, streak + 1
        history.append(loss)
        if len(history) > _WINDOW and history[-1 - _WINDOW] - loss < _LEAST_GAIN * objective.votes:
            return Climbed(point, rounds, True)
    return Climbed(point, cap, False)
