"""Fitting W-NOMINATE to one session, or DW-NOMINATE to several, with scores and a bootstrap."""

from dataclasses import replace
from functools import partial

import numpy as np

from nonsep.arrays import Flags, Floats, Votes
from nonsep.data.careers import Careers, careers_of
from nonsep.inference.common_space import common_space
from nonsep.inference.quantities import Quantity, by_dimension
from nonsep.inference.sampling import Parallel
from nonsep.likelihoods.statistics import fit_statistics
from nonsep.models.interface import Fit, Model, Task, Tell
from nonsep.models.nominate.climb import Climbed, climb, into_ball
from nonsep.models.nominate.loss import MEMBERS, ROLL_CALLS, Objective, Point
from nonsep.models.nominate.utility import sharpness
from nonsep.numerics.alignment import rigid_map
from nonsep.numerics.diagnostics import point_summary

_SETTLING_ROUNDS = 6
# The share of the most that a pole could divide a dimension by, below which it is no guide.
_LEAST_LEAN = 0.1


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
    x = common_space(
        careers.votes, [careers.owners[seats] for seats in careers.seats], objective.dims
    )
    x = x / np.maximum(x.std(axis=0), 1e-9)
    x = into_ball(x / np.quantile(np.linalg.norm(x, axis=1), 0.95))
    steepness = 4 * scales[-1] * (scales[:-1] * sharpness(objective.probit)) ** 2
    items = [
        _first_items(votes, x[careers.owners[seats]], steepness)
        for votes, seats in zip(careers.votes, careers.seats, strict=True)
    ]
    trends = np.hstack([x, np.zeros((len(x), objective.dims * objective.trend))])
    return Point(trends, np.vstack(items), objective.customary)


def _estimate(objective: Objective, cap: int) -> Climbed:
    """Start from the probit model's mode, on its principal axes."""
    start = climb(objective, _first_point(objective), _SETTLING_ROUNDS, (ROLL_CALLS,))
    return climb(objective, start.point, cap)


def _facing(point: Point, signs: Floats) -> Point:
    """The same fit, with the dimensions whose `signs` are −1 reversed."""
    trends, items = (blocks * np.resize(signs, blocks.shape[1]) for blocks in point[:2])
    return Point(trends, items, point.scales)


def _nokken_poole(objective: Objective, point: Point, cap: int) -> Climbed:
    """Fit each seat by itself, with the roll calls held. Its `trends` are the (M, D) scores."""
    positions = into_ball(objective.positions(point))
    seats = Careers(objective.careers.votes, np.arange(len(positions)))
    alone = Objective(seats, objective.dims, objective.probit)
    return climb(alone, point._replace(trends=positions), cap, (MEMBERS,))


def _resampled(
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


def _orientation(positions: Floats, sides: Floats) -> tuple[Floats, Flags]:
    """The signs that put high poles high, or else the longer tail, and where the poles decided."""
    positions, sides = positions - positions.mean(axis=0), sides - sides.mean(axis=0)
    lean = (positions * sides).sum(axis=0)
    clear = np.abs(lean) > _LEAST_LEAN * np.abs(sides).sum(axis=0) * positions.std(axis=0)
    lean = np.where(sides.any(axis=0), lean, (positions**3).sum(axis=0))
    return np.where(lean < 0, -1.0, 1.0), clear


def nominate_fits(model: Model, task: Task, parallel: Parallel, tell: Tell) -> list[Fit]:
    options, dims = task.options, task.options.dims
    sessions = [each.session for each in task.sessions]
    careers = careers_of(sessions)
    objective = Objective(careers, dims, model.joint, options.trend * model.joint)
    tell("climbing")
    [fitted] = parallel(partial(_estimate, cap=task.cap), [objective])
    sides = np.vstack([each.sides for each in task.sessions])
    signs, anchors = _orientation(objective.positions(fitted.point), sides)
    point = _facing(fitted.point, signs)
    scores = [_nokken_poole(objective, point, task.cap)] if model.joint else []
    tell("bootstrapping")
    seeds = options.seeds(sessions[0].label, model.name, options.bootstrap * fitted.converged)
    replicates = parallel(partial(_resampled, objective, point, task.cap), seeds)

    climbs = {
        "the estimates": [fitted],
        "Nokken-Poole scores": scores,
        "some bootstrap fits": replicates,
    }
    problems = [
        f"{name} were still improving"
        for name, each in climbs.items()
        if not all(c.converged for c in each)
    ]
    scales, fits = point_summary(np.exp(point.scales[0])), []
    moved = [objective.positions(each.point) for each in replicates]
    for own, votes, i, j in zip(
        objective.sessions(point), careers.votes, careers.seats, careers.roll_calls, strict=True
    ):
        voted = votes.any(axis=1, keepdims=True)
        items = point_summary(point.items[j], [each.point.items[j] for each in replicates])
        fit = Fit(
            point_summary(own.positions, [np.where(voted, each[i], np.nan) for each in moved]),
            by_dimension("midpoint", items, dims) + by_dimension("spread", items[:, dims:], dims),
            fit_statistics(votes, own.log_probabilities(votes)),
            task.cap if problems else fitted.rounds,
            problems,
            anchors,
            [*by_dimension("w", scales, dims, signed=False), Quantity("beta", (), scales[-1])],
            scores={"nokken_poole": scores[0].point.trends[i]} if scores else {},
        )
        fits.append(fit)
    return fits
