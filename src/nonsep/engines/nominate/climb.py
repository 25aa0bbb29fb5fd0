"""Maximising NOMINATE's penalised likelihood: roll calls, members and scales in turn."""

from dataclasses import dataclass

import numpy as np

from nonsep.engines.nominate.kernels import MEMBERS, ROLL_CALLS, SCALES
from nonsep.engines.nominate.likelihood import Likelihood, Point
from nonsep.engines.nominate.steps import into_ball, newton_steps
from nonsep.model.compiled import Floats

# A fit has converged when this many rounds together gain less than this for each vote.
_WINDOW, _LEAST_GAIN = 10, 1e-5
# A block's loss is summed in single precision.
_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Climbed:
    point: Point
    rounds: int
    converged: bool


def _step(likelihood: Likelihood, point: Point, by: int, damping: Floats) -> Point:
    """Move each block that gains by it. One that does not is damped more next time."""
    loss, gradient, curvature = likelihood.terms(point, by)
    moved = newton_steps(point[by], gradient, curvature, damping, likelihood.dims * (by != SCALES))
    better = likelihood.loss(point.moved(by, moved), by) <= loss + _ROUNDING
    damping[:] = np.clip(damping * np.where(better, 0.5, 6), 0.1, 1e12)
    return point.moved(by, np.where(better[:, None], moved, point[by]))


def _carried_on(point: Point, before: Point, share: float, dims: int) -> Point:
    ahead = Point(*(now + share * (now - then) for now, then in zip(point, before, strict=True)))
    for blocks in (ahead.trends, ahead.items):
        blocks[:, :dims] = into_ball(blocks[:, :dims])
    return ahead


def climb(
    likelihood: Likelihood,
    point: Point,
    cap: int,
    moving: tuple[int, ...] = (ROLL_CALLS, MEMBERS, SCALES),
) -> Climbed:
    """Make at most `cap` rounds of steps for the kinds of block that are `moving`.

    Taking turns is slow along a ridge, so each round starts some way on in the direction of the
    last. That momentum is dropped whenever a round loses by it.
    """
    damping = [np.ones(len(blocks)) for blocks in point]
    history, before, streak = [likelihood.total(point)], point, 0
    for rounds in range(1, cap + 1):
        trial = _carried_on(point, before, streak / (streak + 3), likelihood.dims)
        for by in moving:
            trial = _step(likelihood, trial, by, damping[by])
        if (loss := likelihood.total(trial)) >= history[-1] and streak:
            streak = 0
            continue
        before, point, streak = point, trial, streak + 1
        history.append(loss)
        if len(history) > _WINDOW and history[-1 - _WINDOW] - loss < _LEAST_GAIN * likelihood.votes:
            return Climbed(point, rounds, True)
    return Climbed(point, cap, False)
