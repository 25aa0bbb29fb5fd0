"""Affine maps of a run of sessions, which change no vote's probability.

Only the walk ties one session's frame to the next, so without these a whole session, or all that
follow it, would drift slowly. Each step maps one dimension in one range of sessions. The positions
move at once, and the roll calls, of which the priors need only cross-products, move at the end.
"""

import math

import numpy as np

from nonsep.engines.dynamic.state import ROLL_CALL, SEAT, State, Target, part, put
from nonsep.engines.dynamic.walk import log_walk
from nonsep.engines.native.layers import (
    COVARIANCE,
    DEVIATES,
    MAP,
    SQUARES,
    VALUES,
    VECTORS,
    compose,
    layers_of,
)
from nonsep.engines.native.metropolis import accept, jump, retuned
from nonsep.engines.native.salience import log_prior, redraw_covariance
from nonsep.engines.small import cross, inverse, paste, product, transposed
from nonsep.model.compiled import Floats, Integers, helper
from nonsep.model.dynamic import Dynamics
from nonsep.model.specification import INTERCEPT, POLE

# A shear by the row of ones is a shift.
_SHEAR, _STRETCH, _FLIP = range(3)
_TURNS_FOR_ALL = 4


def frame_steps(model: Dynamics) -> Integers:
    """Rows of (kind, d, e, first session, session after the last)."""
    dims, count = model.pooled.dims, len(model.times)
    ranges = [(t, t + 1) for t in range(count)] + [(t, count) for t in range(1, count - 1)]
    steps = []
    for first, last in [*ranges, *[(0, count)] * _TURNS_FOR_ALL]:
        for d in range(dims):
            kinds = [(_SHEAR, e) for e in range(dims + 1) if e != d] + [(_STRETCH, dims)]
            # With no pole, the mirror image of the whole is the same fit, and would spoil the mass.
            if last - first < count or model.pooled.present[d, POLE]:
                kinds.append((_FLIP, dims))
            steps += [(kind, d, e, first, last) for kind, e in kinds]
    return np.array(steps, np.int64)


@helper
def _roll_calls(target: Target, t: int) -> int:
    return int(target.starts[t + 1, ROLL_CALL] - target.starts[t, ROLL_CALL])


@helper
def _log_items(target: Target, point: Floats, t: int) -> float:
    """The log prior of a session's b and α, and its share of Σ's."""
    dims, values, vectors = point.shape[1] - 1, point[VALUES], point[VECTORS]
    paste(values, point[COVARIANCE])
    result = log_prior(values, vectors, dims, target.separable, target.salience_scale)
    result /= len(target.starts) - 1
    twice = point[SQUARES, dims, dims] / target.difficulty_scale**2
    for k in range(dims):
        twice += _roll_calls(target, t) * math.log(values[k, k])
        for d in range(dims):
            for e in range(dims):
                twice += vectors[d, k] * point[SQUARES, d, e] * vectors[e, k] / values[k, k]
    return float(result - twice / 2)


@helper
def _follow(target: Target, state: State, d: int, e: int, factor: float, shear: float) -> int:
    """Take the coefficients and ω along with a map of all sessions. Returns how many it scales."""
    terms = len(target.scales)
    state.coefficients[d, INTERCEPT] *= factor
    state.coefficients[d, INTERCEPT] += shear * (e == len(state.omega))
    for term in range(1, terms):
        state.coefficients[d, term] *= abs(factor) if term == terms + POLE else factor
    if not target.fixed_omega:
        state.omega[d] *= abs(factor)
    return terms + (not target.fixed_omega)


@helper
def _propose(target: Target, state: State, points: Floats, step: Integers, size: float) -> float:
    """Take one step, in `state` and in `points`, and return the log of its Jacobian."""
    kind, d, e, first, last = step[0], step[1], step[2], step[3], step[4]
    dims, whole = len(state.omega), last - first == len(points)
    factor = 1.0 if kind == _SHEAR else math.exp(size) if kind == _STRETCH else -1.0
    shear = size * (kind == _SHEAR)
    seats = range(target.starts[first, SEAT], target.starts[last, SEAT])
    for seat in seats:
        state.positions[d, seat] = (
            factor * state.positions[d, seat] + shear * state.positions[e, seat]
        )
    exponent = len(seats) + (_follow(target, state, d, e, factor, shear) if whole else 0)
    # Σ follows a map of all the sessions, unless that would make it less separable.
    follows = whole and not (kind == _SHEAR and (target.separable or e == dims))
    for t in range(first, last):
        compose(points[t], d, e, (factor, shear, 0.0, 1.0), DEVIATES if follows else COVARIANCE)
        exponent -= _roll_calls(target, t)
    if follows:
        exponent -= 2 if target.separable else dims + 1
    return float(exponent * size * (kind == _STRETCH))


@helper
def frame_move(
    rng: np.random.Generator,
    target: Target,
    state: State,
    steps: Integers,
    widths: Floats,
    rate: float,
) -> None:
    """Draw Σ afresh, and then take each of the `steps` once."""
    count, dims = len(target.starts) - 1, len(state.omega)
    squares, roll_calls = cross(state.items[:-1], state.items[:-1]), state.items.shape[1]
    redraw_covariance(
        rng, state.covariance, squares, roll_calls, target.separable, target.salience_scale
    )
    points = np.empty((count, VECTORS + 1, dims + 1, dims + 1))
    flat = points.reshape((count, points.size // count))
    for t in range(count):
        own = layers_of(part(target, state.items, ROLL_CALL, t), state.covariance)
        paste(flat[t : t + 1], own.reshape((1, own.size)))
    walks, items, moved = np.empty(dims), np.empty(count), np.empty(count)
    for d in range(dims):
        walks[d] = log_walk(target, state, d)
    for t in range(count):
        items[t] = _log_items(target, points[t], t)

    saved, row, coefficients = flat.copy(), state.positions[:1].copy(), state.coefficients.copy()
    for k in range(len(steps)):
        d, first, last = steps[k, 1], steps[k, 3], steps[k, 4]
        paste(saved[first:last], flat[first:last])
        paste(row, state.positions[d : d + 1])
        paste(coefficients, state.coefficients)
        omega = state.omega[d]
        gain = _propose(target, state, points, steps[k], jump(rng, widths[k]))
        walk = log_walk(target, state, d)
        for t in range(first, last):
            moved[t] = _log_items(target, points[t], t)
            gain += moved[t] - items[t]
        accepted = accept(rng, gain + walk - walks[d])
        widths[k] = retuned(widths[k], accepted, rate)
        if accepted:
            walks[d] = walk
            for t in range(first, last):
                items[t] = moved[t]
        else:
            paste(flat[first:last], saved[first:last])
            paste(state.positions[d : d + 1], row)
            paste(state.coefficients, coefficients)
            state.omega[d] = omega
    for t in range(count):
        back = transposed(inverse(points[t, MAP]))
        put(
            target,
            state.items,
            ROLL_CALL,
            t,
            product(back, part(target, state.items, ROLL_CALL, t)),
        )
    paste(state.covariance, points[0, COVARIANCE])
