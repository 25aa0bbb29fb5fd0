"""Fitting W-NOMINATE to one session, or DW-NOMINATE to several."""

from functools import partial

import numpy as np

from nonsep.arrays import Flags, Floats
from nonsep.data.careers import careers_of
from nonsep.inference.quantities import Quantity, by_dimension
from nonsep.inference.sampling import Parallel
from nonsep.likelihoods.statistics import fit_statistics
from nonsep.models.interface import Fit, Model, Task, Tell
from nonsep.models.nominate.estimator import estimate, facing, nokken_poole, resampled
from nonsep.models.nominate.loss import Objective
from nonsep.numerics.diagnostics import point_summary

# The share of the most that a pole could divide a dimension by, below which it is no guide.
_LEAST_LEAN = 0.1


def _orientation(positions: Floats, sides: Floats) -> tuple[Floats, Flags]:
    """The signs that put high poles high, or else the longer tail, and where the poles decided."""
    positions, sides = positions - positions.mean(axis=0), sides - sides.mean(axis=0)
    lean = (positions * sides).sum(axis=0)
    clear = np.abs(lean) > _LEAST_LEAN * np.abs(sides).sum(axis=0) * positions.std(axis=0)
    lean = np.where(sides.any(axis=0), lean, (positions**3).sum(axis=0))
    return np.where(lean < 0, -1.0, 1.0), clear


def nominate_fits(model: Model, task: Task, parallel: Parallel, tell: Tell) -> list[Fit]:
    options, dims, sessions = (
        task.options,
        task.options.dims,
        [each.session for each in task.sessions],
    )
    careers = careers_of(sessions)
    objective = Objective(careers, dims, model.joint, options.trend * model.joint)
    tell("climbing")
    [fitted] = parallel(partial(estimate, cap=task.cap), [objective])
    sides = np.vstack([each.sides for each in task.sessions])
    signs, anchors = _orientation(objective.positions(fitted.point), sides)
    point = facing(fitted.point, signs)
    scores = [nokken_poole(objective, point, task.cap)] if model.joint else []
    tell("bootstrapping")
    seeds = options.seeds(sessions[0].label, model.name, options.bootstrap * fitted.converged)
    replicates = parallel(partial(resampled, objective, point, task.cap), seeds)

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
