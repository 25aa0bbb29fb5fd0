"""NOMINATE's estimates, Nokken-Poole scores, and the parametric bootstrap."""

from dataclasses import replace

import numpy as np

from nonsep.arrays import Floats, Votes
from nonsep.data.careers import Careers
from nonsep.inference.mode import common_space
from nonsep.models.nominate.climb import Climbed, climb, into_ball
from nonsep.models.nominate.kernels import MEMBERS, ROLL_CALLS
from nonsep.models.nominate.loss import Objective, Point
from nonsep.models.nominate.utility import sharpness
from nonsep.numerics.alignment import rigid_map

_SETTLING_ROUNDS = 6


def _first_items(votes: Votes, positions: Floats, steepness: Floats) -> Floats:
    """From a linear regression of each roll call's votes on the positions.

    Near its midpoint, a roll call's margin has the slope −`steepness` × s.
    """
    design = np.column_stack([positions, np.ones(len(votes))]).astype(np.float32)
    size = design.shape[1]
    squares = np.abs(votes.T) @ (design[:, :, None] * design[:, None]).reshape(len(votes), -1)
    squares = squares.reshape(-1, size, size) + 0.1 * np.eye(size)
    planes = np.linalg.solve(squares, (votes.T @ design)[..., None])[..., 0]
    slopes, heights = planes[:, :-1], planes[:, -1:]
    midpoints = into_ball(-heights * slopes / ((slopes**2).sum(axis=1, keepdims=True) + 1e-9))
    return np.hstack([0.8 * midpoints, -2.5 * slopes / steepness])


def _first_point(objective: Objective) -> Point:
    careers, scales = objective.careers, np.exp(objective.customary[0])
    x = common_space(careers, objective.dims)
    x = x / np.maximum(x.std(axis=0), 1e-9)
    x = into_ball(x / np.quantile(np.linalg.norm(x, axis=1), 0.95))
    steepness = 4 * scales[-1] * (scales[:-1] * sharpness(objective.probit)) ** 2
    items = [
        _first_items(votes, x[careers.owners[seats]], steepness)
        for votes, seats in zip(careers.votes, careers.seats, strict=True)
    ]
    trends = np.hstack([x, np.zeros((len(x), objective.dims * objective.trend))])
    return Point(trends, np.vstack(items), objective.customary)


def estimate(objective: Objective, cap: int) -> Climbed:
    """Start from the probit model's mode, on its principal axes."""
    start = climb(objective, _first_point(objective), _SETTLING_ROUNDS, (ROLL_CALLS,))
    return climb(objective, start.point, cap)


def facing(point: Point, signs: Floats) -> Point:
    """The same fit, with the dimensions whose `signs` are −1 reversed."""
    trends, items = (blocks * np.resize(signs, blocks.shape[1]) for blocks in point[:2])
    return Point(trends, items, point.scales)


def nokken_poole(objective: Objective, point: Point, cap: int) -> Climbed:
    """Fit each seat by itself, with the roll calls held. Its `trends` are the (M, D) scores."""
    positions = into_ball(objective.positions(point))
    seats = Careers(objective.careers.votes, np.arange(len(positions)))
    alone = Objective(seats, objective.dims, objective.probit)
    return climb(alone, point._replace(trends=positions), cap, (MEMBERS,))


def resampled(
    objective: Objective, point: Point, cap: int, seed: np.random.SeedSequence
) -> Climbed:
    """Fit votes drawn from `point`, and lay the result rigidly over it."""
    rng, careers, dims = np.random.default_rng(seed), objective.careers, objective.dims
    pairs = zip(objective.sessions(point), careers.votes, strict=True)
    drawn = replace(careers, votes=tuple(each.draw_votes(rng, cast) for each, cast in pairs))
    refit = climb(Objective(drawn, dims, objective.probit, objective.trend), point, cap)
    linear, offset = rigid_map(objective.positions(refit.point), objective.positions(point))
    trends, items = ((b.reshape(-1, dims) @ linear).reshape(b.shape) for b in refit.point[:2])
    for blocks in (trends, items):
        blocks[:, :dims] += offset
    return replace(refit, point=Point(trends, items, refit.point.scales))
