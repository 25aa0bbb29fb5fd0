"""The prior of the positions, which is a regression and then a random walk, and its parameters."""

import math

import numpy as np

from nonsep.engines.dynamic.state import State, Target, joint_likelihood
from nonsep.engines.native.metropolis import accept, jump, retuned
from nonsep.model.compiled import Floats, helper
from nonsep.model.specification import POLE

_TRIES = 100


@helper
def departure(target: Target, state: State, d: int, seat: int) -> tuple[float, float]:
    """How far θ is from what its prior expects, and that prior's precision."""
    gap, before = state.positions[d, seat], target.previous[seat]
    if before >= 0:
        return gap - state.positions[d, before], 1 / (target.gaps[seat] * state.omega[d] ** 2)
    for term in range(len(target.scales)):
        gap -= state.coefficients[d, term] * target.design[d, term, seat]
    return gap, 1.0


@helper
def log_walk(target: Target, state: State, d: int) -> float:
    """The log prior of dimension d's positions, coefficients and ω."""
    twice, steps = state.omega[d] ** 2, 0
    for seat in range(len(target.previous)):
        gap, precision = departure(target, state, d, seat)
        twice += precision * gap * gap
        steps += target.previous[seat] >= 0
    for term in range(len(target.scales)):
        twice += (state.coefficients[d, term] / target.scales[term]) ** 2
    return float(-twice / 2 - steps * math.log(state.omega[d]))


@helper
def redraw_coefficients(rng: np.random.Generator, target: Target, state: State, d: int) -> None:
    """Each in turn, from its normal conditional. The pole's is tried until it is positive."""
    terms = len(target.scales)
    for term in range(terms):
        precision = 1 / target.scales[term] ** 2
        pull = -precision * state.coefficients[d, term]
        for seat in range(len(target.previous)):
            if target.previous[seat] < 0:
                precision += target.design[d, term, seat] ** 2
                pull += target.design[d, term, seat] * departure(target, state, d, seat)[0]
        mean = state.coefficients[d, term] + pull / precision
        for _ in range(_TRIES):
            value = mean + rng.standard_normal() / math.sqrt(precision)
            if value > 0 or term != terms + POLE:
                state.coefficients[d, term] = value
                break


@helper
def redraw_omega(rng: np.random.Generator, target: Target, state: State, d: int) -> None:
    """Propose ω from its conditional under the prior 1/ω, and correct for that."""
    squares, steps, old = 0.0, 0, state.omega[d]
    for seat in range(len(target.previous)):
        if target.previous[seat] >= 0:
            squares += departure(target, state, d, seat)[0] ** 2 / target.gaps[seat]
            steps += 1
    new = math.sqrt(squares / rng.chisquare(steps))
    if accept(rng, math.log(new / old) - (new * new - old * old) / 2):
        state.omega[d] = new


@helper
def _rescale_careers(target: Target, row: Floats, factor: float) -> int:
    """Stretch each career about its own mean, and return the dimension of that stretch."""
    order, first, stretched = target.order, 0, 0
    for last in range(1, len(order) + 1):
        if last == len(order) or target.previous[order[last]] < 0:
            mean = 0.0
            for k in range(first, last):
                mean += row[order[k]] / (last - first)
            for k in range(first, last):
                row[order[k]] = mean + factor * (row[order[k]] - mean)
            first, stretched = last, stretched + last - first - 1
    return stretched


@helper
def loosen_omega(
    rng: np.random.Generator,
    target: Target,
    state: State,
    d: int,
    likelihood: float,
    widths: Floats,
    rate: float,
) -> float:
    """Move ω with all the steps that it scales, since given them it can hardly move.

    Returns the new log-likelihood.
    """
    size, before = jump(rng, widths[d]), log_walk(target, state, d)
    row, old = state.positions[d].copy(), state.omega[d]
    jacobian = size * (_rescale_careers(target, state.positions[d], math.exp(size)) + 1)
    state.omega[d] *= math.exp(size)
    proposed = joint_likelihood(target, state)
    accepted = accept(rng, proposed - likelihood + log_walk(target, state, d) - before + jacobian)
    widths[d] = retuned(widths[d], accepted, rate)
    if accepted:
        return proposed
    state.omega[d] = old
    for seat in range(len(row)):
        state.positions[d, seat] = row[seat]
    return likelihood
