"""Parameters drawn from each model, for an estimator to find again."""

from dataclasses import replace
from typing import Any

import numpy as np

from nonsep.arrays import Floats
from nonsep.inference.simulation import as_draws, draw_items
from nonsep.inference.specification import RESIDUAL, Draws, Specification
from nonsep.likelihoods.ordered import Ordered
from nonsep.likelihoods.unfolding import ABSENT, Unfolding
from nonsep.models.nominate.utility import Nominate, customary_scales
from nonsep.models.responses.parameters import (
    HABIT_SPREAD,
    MEAN,
    PRIOR_MEANS,
    PRIOR_SCALES,
    SCALE,
    SPREAD,
)
from nonsep.models.unfolding.switches import DISTANCE, RARITY


def _frame(rng: np.random.Generator, dims: int, shift_scale: float) -> Floats:
    """A chamber's T, by rejection."""
    while True:
        frame = np.eye(dims + 1)
        frame[:-1] += rng.standard_normal((dims, dims + 1)) * [*[1] * dims, shift_scale]
        back = np.linalg.inv(frame[:-1, :-1]) - np.eye(dims)
        if np.linalg.det(frame) > 0 and rng.standard_exponential() > (back**2).sum() / 2:
            return frame


def draw_from_prior(rng: np.random.Generator, spec: Specification, roll_calls: int) -> Draws:
    """One draw of every parameter."""
    dims, terms, members = spec.design.shape
    # The correlations of a Wishart matrix with D + 1 degrees of freedom are uniform: LKJ(1).
    factor = np.eye(dims) if spec.separable else rng.standard_normal((dims, dims + 1))
    tau = spec.priors.salience * np.abs(rng.standard_normal((dims, 1)))
    factor *= tau / np.linalg.norm(factor, axis=1, keepdims=True)
    weights = factor @ factor.T
    coefficients = spec.scales * rng.standard_normal((dims, terms))
    coefficients[:, RESIDUAL:] = np.abs(coefficients[:, RESIDUAL:])
    means = np.einsum("dp,dpn->nd", coefficients, spec.design)
    items = draw_items(rng, weights, roll_calls)
    items[:, -1] *= spec.priors.difficulty
    positions, omega = means + rng.standard_normal((members, dims)), np.ones((0, dims))
    if link := spec.link:
        omega = link.scale * np.abs(rng.standard_normal((len(link.stepping), dims)))
        omega[:] = link.fixed or omega
        frames = [
            np.eye(dims + 1),
            *(_frame(rng, dims, link.shift_scale) for _ in range(1, link.chamber_count)),
        ]
        for n, (before, home) in enumerate(zip(link.previous, link.homes, strict=True)):
            linear, shift = frames[home][:-1, :-1], frames[home][:-1, -1]
            if before < 0:
                positions[n] = linear @ positions[n] + shift
            else:
                step = np.sqrt(link.gaps[n]) * omega[link.kinds[n]] * rng.standard_normal(dims)
                positions[n] = positions[before] + linear @ step
        for t, chamber in enumerate(link.chambers):
            items[link.items[t] : link.items[t + 1]] @= np.linalg.inv(frames[chamber])
    drawn = replace(as_draws(positions, items, weights, coefficients), omega=omega[None, None])
    if not isinstance(spec.likelihood, Unfolding):
        return _with_responses(rng, spec, drawn, weights)
    second = draw_items(rng, weights, roll_calls) * [1, spec.priors.difficulty] + [0, DISTANCE]
    second[rng.random(roll_calls) > rng.beta(1, RARITY)] = 0, ABSENT
    return replace(drawn, second=second.astype(np.float32)[None, None])


def _with_responses(
    rng: np.random.Generator, spec: Specification, drawn: Draws, weights: Floats
) -> Draws:
    """With any widths, absences and repeats."""
    ordered = isinstance(spec.likelihood, Ordered)
    if not ordered and not spec.absences and spec.series is None:
        return drawn
    members, roll_calls = drawn.positions.shape[2], drawn.items.shape[2]
    own = rng.normal(PRIOR_MEANS, PRIOR_SCALES)
    own[SPREAD:] = np.abs(own[SPREAD:])
    log_widths, rates = rng.normal(own[MEAN:SPREAD], own[SPREAD:HABIT_SPREAD], (roll_calls, 2)).T
    which = np.arange(roll_calls) if spec.series is None else spec.series
    found: dict[str, Any] = {"items": drawn.items[0, 0, which]}
    if ordered:
        found["widths"] = np.exp(log_widths[which, None])
    if spec.absences:
        found["absence"] = own[SCALE] * draw_items(rng, weights, roll_calls)
        found["absence"][:, -1] = spec.priors.difficulty * found["absence"][:, -1] + rates
        found["habits"] = rng.normal(0, own[HABIT_SPREAD], (members, 1))
        found["absence_scale"] = np.full((1, 1), own[SCALE])
    return replace(drawn, **{name: values[None, None] for name, values in found.items()})


def draw_nominate(
    rng: np.random.Generator, positions: Floats, roll_calls: int, *, probit: bool = False
) -> Nominate:
    """Roll calls for members at (N, D) `positions`, with NOMINATE's customary β and weights."""
    shape = roll_calls, positions.shape[1]
    midpoints, spreads = in_ball(rng, *shape) * 0.8, rng.normal(0, 0.15 if probit else 0.4, shape)
    *weights, beta = customary_scales(shape[1], probit)
    return Nominate(positions, midpoints, spreads, np.array(weights), beta, probit)


def in_ball(rng: np.random.Generator, count: int, dims: int) -> Floats:
    """Points spread evenly over the unit ball."""
    sphere = rng.standard_normal((count, dims + 2))
    return np.asarray(sphere[:, :dims] / np.linalg.norm(sphere, axis=1, keepdims=True))
