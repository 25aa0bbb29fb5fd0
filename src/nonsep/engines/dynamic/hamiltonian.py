"""Hamiltonian Monte Carlo on all the positions and all the roll calls at once."""

from typing import NamedTuple

import numpy as np

from nonsep.engines.blocks import Blocks, at_rest, drift, energy, kick, launch, restated
from nonsep.engines.dynamic.banded import mass_factor, push, velocity_of
from nonsep.engines.dynamic.state import (
    ROLL_CALL,
    SEAT,
    State,
    Target,
    joint_likelihood,
    padded_part,
    part,
    put,
    votes_in,
)
from nonsep.engines.dynamic.walk import departure, log_walk
from nonsep.engines.native.paths import acceptance_of, kick_share
from nonsep.engines.native.state import padded
from nonsep.engines.small import diagonalise, identity, paste, product, transposed
from nonsep.model.compiled import Floats, Singles, helper
from nonsep.model.probit import score


class Metric(NamedTuple):
    """The likelihood's curvature: (D², M) and ((D + 1)², all roll calls)."""

    members: Floats
    items: Floats


class _Session(NamedTuple):
    """A session's roll calls on the `axes` of Σ, and room for its members on the same."""

    items: Blocks
    axes: Floats
    positions: Singles
    force: Singles


@helper
def _enter(
    rng: np.random.Generator, target: Target, state: State, metric: Metric, t: int
) -> _Session:
    dims = len(state.omega)
    variances, axes = state.covariance.copy(), identity(dims + 1)
    diagonalise(variances, axes, dims)
    precision = np.full(dims + 1, 1 / target.difficulty_scale**2)
    for d in range(dims):
        precision[d] = 1 / variances[d, d]
    onto, own = transposed(axes), part(target, state.items, ROLL_CALL, t)
    values = padded(product(onto, own), dims + 1)
    curvature = restated(padded_part(target, metric.items, ROLL_CALL, t), onto)
    items = at_rest(values, np.zeros(values.shape, np.float32), precision, curvature)
    launch(rng, items, own.shape[1])
    positions = padded_part(target, state.positions[:-1], SEAT, t)
    return _Session(items, axes, positions, positions.copy())


@helper
def _pull(target: Target, state: State, session: _Session, t: int, force: Floats) -> None:
    """Set the votes' force on a session's roll calls, and on its seats in the (D, M) `force`."""
    dims, first = len(force), target.starts[t, SEAT]
    count = target.starts[t + 1, SEAT] - first
    for d in range(dims):
        for i in range(count):
            value = 0.0
            for e in range(dims):
                value += session.axes[e, d] * state.positions[e, first + i]
            session.positions[d, i] = value
    items = session.items
    score(votes_in(target, t), session.positions, items.values, session.force, items.force)
    for d in range(dims):
        for i in range(count):
            value = 0.0
            for e in range(dims):
                value += session.axes[d, e] * session.force[e, i]
            force[d, first + i] = value


@helper
def _add_prior(target: Target, state: State, force: Floats, result: Floats) -> None:
    """The whole force on the positions, in career order."""
    dims = len(force)
    for place, seat in enumerate(target.order):
        for d in range(dims):
            gap, precision = departure(target, state, d, seat)
            result[place * dims + d] = force[d, seat] - precision * gap
            if target.previous[seat] >= 0:
                result[(place - 1) * dims + d] += precision * gap


@helper
def _energy(target: Target, state: State, sessions: list[_Session], momenta: Floats) -> float:
    """All but the votes' part."""
    result = 0.0
    for momentum in momenta:
        result += momentum * momentum / 2
    for session in sessions:
        result += energy(session.items)
    for d in range(len(state.omega)):
        result -= log_walk(target, state, d)
    return result


@helper
def hamiltonian_move(
    rng: np.random.Generator,
    target: Target,
    state: State,
    metric: Metric,
    likelihood: float,
    step: float,
    steps: int,
) -> tuple[float, float]:
    """Run one path. Returns the new log-likelihood, and the probability of acceptance."""
    dims, count = len(state.omega), len(target.starts) - 1
    trial = State(state.positions.copy(), state.items.copy(), state[2], state[3], state[4])
    sessions = [_enter(rng, target, state, metric, t) for t in range(count)]
    factor = mass_factor(target, state, metric.members)
    momenta, scratch = np.empty(len(factor)), np.empty(len(factor))
    for n in range(len(momenta)):
        momenta[n] = rng.standard_normal()
    force, before = np.empty((dims, len(target.order))), _energy(target, state, sessions, momenta)

    for stage in range(2 * steps + 1):
        time, last = step * kick_share(stage, steps), stage == 2 * steps
        for t in range(count):
            _pull(target, trial, sessions[t], t, force)
            kick(sessions[t].items, time)
            if not last:
                drift(sessions[t].items, step / 2)
        _add_prior(target, trial, force, scratch)
        push(factor, scratch, momenta, time)
        if not last:
            velocity_of(factor, momenta, scratch)
            for place, seat in enumerate(target.order):
                for d in range(dims):
                    trial.positions[d, seat] += step / 2 * scratch[place * dims + d]
    for t in range(count):
        own = part(target, trial.items, ROLL_CALL, t)
        paste(own, sessions[t].items.values)
        put(target, trial.items, ROLL_CALL, t, product(sessions[t].axes, own))

    proposed = joint_likelihood(target, trial)
    loss = _energy(target, trial, sessions, momenta) - proposed - before + likelihood
    acceptance = acceptance_of(loss)
    if rng.random() < acceptance:
        paste(state.positions, trial.positions)
        paste(state.items, trial.items)
        return proposed, acceptance
    return likelihood, acceptance
