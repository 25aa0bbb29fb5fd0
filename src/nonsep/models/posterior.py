"""Fitting an item-response model, and naming what its engines return."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from nonsep.arrays import Floats
from nonsep.inference.orientation import anchored, voted_on
from nonsep.inference.point import PointEstimate, point_estimate
from nonsep.inference.quantities import Quantity, by_dimension, derived
from nonsep.inference.sampling import CHAINS, Parallel, Sampled, one_by_one, sample
from nonsep.inference.scale import Restatement
from nonsep.inference.specification import POLE, Specification
from nonsep.likelihoods.statistics import (
    at_means,
    fit_statistics,
    point_log_probabilities,
    statistics_at,
)
from nonsep.models.interface import DIMENSION_AXES, Fit, Task, Tell, Variable
from nonsep.models.item_response import ItemResponse
from nonsep.numerics.diagnostics import Summary, point_summary, summarise


def sample_task(
    model: ItemResponse, task: Task, parallel: Parallel = one_by_one, tell: Tell = lambda _: None
) -> Sampled:
    spec, first = model.specification(task), task.sessions[0].session
    seeds = task.options.seeds(first.label, model.name, CHAINS)
    tell("warming up")
    slices = model.seating(task).votes(spec.absences)
    sampler = model.sampler(task.options, spec)(slices, spec, seeds, parallel, task.guess)
    tell("sampling")
    return sample(sampler, task.cap, task.inheritance.positions if task.inheritance else None, tell)


def parts_of(model: ItemResponse, task: Task, spec: Specification) -> list[tuple[Any, Any]]:
    """Each session's places among the positions and the roll calls of the draws."""
    if not spec.link:
        return [(slice(None), slice(None))]
    seating = model.seating(task)
    return list(zip(seating.by_member(spec.link.owners), seating.items, strict=True))


def summarised(found: Sequence[Quantity[Floats]]) -> list[Quantity[Summary]]:
    summary = summarise(np.stack([each.values for each in found], axis=-1))
    return [Quantity(q.name, q.dims, summary[..., n], q.signed) for n, q in enumerate(found)]


def _roll_calls[Values](
    slope: str, own: Values, alpha: Any, plain: Values, dims: int
) -> list[Quantity[Any]]:
    """The engine's own slopes, then α, then Aβ."""
    return [
        *by_dimension(slope, own, dims),
        Quantity("alpha", (), alpha),
        *by_dimension("discrimination", plain, dims),
    ]


def _kinds(model: ItemResponse, positions: Any, items: Any) -> list[Quantity[Summary]]:
    found = model.kinds(positions, items)
    return [Quantity(name, (), point_summary(chances)) for name, chances in found.items()]


def _absence_draws(stored: Restatement) -> dict[str, Variable]:
    draws, each = stored.draws, ("chain", "draw")
    if draws.absence is None or draws.habits is None or draws.absence_scale is None:
        return {}
    slopes, intercepts = stored.predictor(draws.absence)
    return {
        "absence_slope": ((*each, "roll_call", "second_dim"), slopes),
        "absence_alpha": ((*each, "roll_call"), intercepts),
        "habit": ((*each, "member"), draws.habits[..., 0]),
        "absence_scale": (each, draws.absence_scale[..., 0, 0]),
    }


def _draws(
    stored: Restatement, spec: Specification, further: Sequence[str]
) -> dict[str, dict[str, Variable]]:
    """Each variable has its own name for the model's dimensions.

    With a shared name, ArviZ's summary of several variables puts numbers under the wrong labels:
    it stacks the values in the order of the data set's axes, and the labels in each variable's.
    """
    (beta, alpha), each = stored.items(), ("chain", "draw")
    coefficients = np.where(spec.present, stored.coefficients(), np.nan)
    acceptance, divergences = np.moveaxis(np.asarray(stored.draws.transitions)[:, :, 0], -1, 0)
    return {
        "posterior": {
            "A": ((*each, "row", "column"), stored.weights()),
            "theta": ((*each, "member", "dim"), stored.positions().astype(np.float32)),
            "beta": ((*each, "roll_call", "beta_dim"), beta),
            "alpha": ((*each, "roll_call"), alpha),
            "coefficients": ((*each, "coefficient_dim", "term"), coefficients),
            **{
                name: ((*each, "roll_call", "second_dim")[: values.ndim], values)
                for name, values in zip(further, stored.further(), strict=True)
            },
            **_absence_draws(stored),
        },
        "sample_stats": {
            "acceptance_rate": (each, acceptance),
            "diverging": (each, divergences > 0),
        },
    }


def _overlapping(weights: Sequence[Quantity[Summary]], spec: Specification) -> list[int]:
    """Dimensions without poles whose saliences overlap a neighbour's, so that their axes could
    as well point elsewhere."""
    free = np.flatnonzero(~spec.present[:, POLE]).tolist()
    a = {each.dims: each.values for each in weights if each.name == "A"}
    close = [
        (d, e)
        for d, e in pairwise(free)
        if a[d, d].lower < a[e, e].upper and a[e, e].lower < a[d, d].upper
    ]
    return sorted({d + 1 for pair in close for d in pair})


def sampled_fits(model: ItemResponse, task: Task, parallel: Parallel, tell: Tell) -> list[Fit]:
    """Roll calls are summarised from the draws that are stored, and the rest from all."""
    sampled = sample_task(model, task, parallel, tell)
    spec, before, fits = sampled.specification, task.inheritance, []
    whole, verdict, thinned = sampled.oriented.restated, sampled.verdict, sampled.stored
    slopes, present = whole.coefficients(), np.argwhere(spec.present).tolist()
    coefficients = summarised(
        [Quantity(spec.terms[k], (d,), slopes[..., d, k]) for d, k in present]
    )
    anchors = anchored(sampled.oriented, spec, before.anchored if before else None)
    seen = voted_on(whole)
    axes = dict.fromkeys(DIMENSION_AXES, np.arange(spec.dims) + 1)
    for prepared, part in zip(task.sessions, parts_of(model, task, spec), strict=True):
        restated, stored = whole.within(part[0], slice(0)), thinned.within(*part)
        weights, draws = summarised(derived(restated, spec)), _draws(stored, spec, model.further)
        drawn = {name: values for name, (_, values) in draws["posterior"].items()}
        raw = stored.draws.positions, stored.draws.all_items
        items = map(summarise, (drawn["beta"], drawn["alpha"], stored.discriminations()))
        roll_calls = _roll_calls("beta", next(items), next(items), next(items), spec.dims)
        if model.middle:
            roll_calls.append(Quantity("width", (), summarise(drawn["width"])))
        scores = {}
        if spec.absences:
            roll_calls += by_dimension(
                "absence_slope", summarise(drawn["absence_slope"]), spec.dims
            )
            scores["habit"] = drawn["habit"].mean(axis=(0, 1))[:, None].repeat(spec.dims, axis=1)
        fit = Fit(
            verdict.positions[part[0]],
            roll_calls + _kinds(model, *raw),
            statistics_at(
                spec.likelihood, prepared.session.outcomes, at_means(spec.likelihood, *raw)
            ),
            sampled.iterations,
            verdict.problems,
            anchors,
            weights,
            coefficients,
            scores,
            seen=seen,
            ess=verdict.ess,
            r_hat=verdict.r_hat,
            overlapping=_overlapping(weights, spec),
            draws=draws,
            axes=axes | {"term": list(spec.terms)},
        )
        fits.append(fit)
    return model.completed(task, sampled, fits, parallel, tell)


def _point(
    model: ItemResponse, task: Task, spec: Specification, seed: np.random.SeedSequence
) -> tuple[PointEstimate, int, bool]:
    mode, steps, converged = model.mode(task.sessions[0].session.outcomes, spec.dims, task.cap)
    guide = task.inheritance.positions if task.inheritance else None
    return point_estimate(mode, spec, guide, seed), steps, converged


def point_fits(model: ItemResponse, task: Task, parallel: Parallel, tell: Tell) -> list[Fit]:
    """A joint mode misstates the discriminations, and so A. That is left out, as are intervals."""
    session, spec, before = task.sessions[0].session, model.specification(task), task.inheritance
    tell("climbing")
    seeds = task.options.seeds(session.label, model.name, 1)
    [(found, steps, converged)] = parallel(partial(_point, model, task, spec), seeds)
    items = point_summary(found.items)
    further = [
        Quantity(name, (0,) * name.endswith("discrimination"), items[:, k])
        for k, name in enumerate(model.further, spec.dims + 1)
    ]
    point, likelihood, likeliest = (found.positions, found.items), spec.likelihood, None
    logs = point_log_probabilities(likelihood, session.outcomes, *point)
    if model.middle:
        likeliest = likelihood.likeliest(likelihood.predictors(*point), found.items)
    fit = Fit(
        point_summary(found.positions),
        _roll_calls("b", items, items[:, spec.dims], items, spec.dims)
        + further
        + _kinds(model, found.positions, found.items),
        fit_statistics(session.outcomes, logs, likeliest=likeliest),
        steps,
        [] if converged else ["the estimates were still moving"],
        anchored(found.frames, spec, before.anchored if before else None),
        seen=voted_on(found.frames.restated),
    )
    return [fit]
