"""The parameters that all roll calls share, the members' habits of absence, and their moves.

Each spread or mean moves in two ways. With the standard normals that it scales held, it pays for a
likelihood, and that suits weak data. With their scaled values held it is free, and suits strong.
"""

import math
from typing import Any

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.inference.sampler.chambers import own_precision
from nonsep.inference.sampler.metropolis import accept, jump, redrawn_spread
from nonsep.inference.sampler.state import State, Target, likelihood_at, padded, stacked
from nonsep.likelihoods.ordered import ORDERED, WIDTH_PRIOR
from nonsep.likelihoods.slices import seat_logs_apart
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.lanes import padded_zeros
from nonsep.numerics.matrices import paste, product, summed

VOTE, ABSENCE = 0, 1
# Places in `Responses.own`: μ and μ′, σ and σ′, the habits' spread, s, and then each seat's habit
# in units of that spread.
MEAN, SPREAD, HABIT_SPREAD, SCALE, HABITS = 0, 2, 4, 5, 6
# Of the normal priors of those before the habits. All but the means are positive.
PRIOR_MEANS = np.array([WIDTH_PRIOR[0], -1.5, 0, 0, 0, 0])
PRIOR_SCALES = np.array([WIDTH_PRIOR[1], 1, WIDTH_PRIOR[2], 1, 1, 0.5])
# The data seldom leave these weak, so an iteration pays for one of them only this often.
_SELDOM = 0.25


@kernel
def as_columns(responses: Any, positions: Singles, items: Singles) -> tuple[Singles, Singles]:
    """Positions and items for the ordered probit. Any habits are a last dimension."""
    dims, own, seats = len(positions), responses.own, len(responses.absences)
    places: Singles = padded_zeros(dims + (seats > 0), positions.shape[1], np.float32)
    paste(places, positions)
    for i in range(seats):
        places[dims, i] = own[HABIT_SPREAD] * own[HABITS + i]
    columns: Singles = padded_zeros(len(places) + 2, len(responses.source), np.float32)
    for j, item in enumerate(responses.source):
        kind = responses.kinds[item]
        scale = own[SCALE] if kind == ABSENCE else 1.0
        further = own[MEAN + kind] + own[SPREAD + kind] * items[dims + 1, item]
        for d in range(dims):
            columns[d, j] = scale * items[d, item]
        columns[-2, j] = scale * items[dims, item] + kind * further
        if kind == ABSENCE:
            columns[dims, j] = 1
        elif responses.middle:
            columns[-1, j] = math.exp(further)
    return places, columns


@helper
def _step(
    rng: np.random.Generator, target: Target, state: State, was: float, k: int, information: float
) -> float:
    """A random-walk step in one of the `own` parameters. Returns the new log-likelihood."""
    own, width = target.likelihood.own, 1.5 * math.exp(rng.standard_normal() / 2)
    old = own[k]
    new = old + jump(rng, width / math.sqrt(information + PRIOR_SCALES[k] ** -2))
    own[k] = abs(new) if k >= SPREAD else new
    gain = ((old - PRIOR_MEANS[k]) ** 2 - (own[k] - PRIOR_MEANS[k]) ** 2) / PRIOR_SCALES[k] ** 2
    proposed = likelihood_at(target, state)
    if accept(rng, gain / 2 + proposed - was):
        return proposed
    own[k] = old
    return was


@helper
def _move_habits(rng: np.random.Generator, target: Target, state: State) -> float:
    """A random-walk step for each seat. Returns the gain in log-likelihood."""
    responses, own = target.likelihood, target.likelihood.own
    positions = padded(state.positions, len(state.covariance))
    places, columns = as_columns(responses, positions, stacked(state.items, state.further))
    before, proposals = seat_logs_apart(ORDERED, target.votes, places, columns), own[HABITS:].copy()
    for i, count in enumerate(responses.absences):
        proposals[i] += jump(rng, 2 / math.sqrt(1 + 3 * count * own[HABIT_SPREAD] ** 2))
        places[-1, i] = own[HABIT_SPREAD] * proposals[i]
    after, gain = seat_logs_apart(ORDERED, target.votes, places, columns), 0.0
    for i, new in enumerate(proposals):
        if accept(rng, after[i] - before[i] + (own[HABITS + i] ** 2 - new**2) / 2):
            own[HABITS + i], gain = new, gain + after[i] - before[i]
    return gain


@helper
def _respread(rng: np.random.Generator, own: Floats, k: int, squares: float, count: int) -> float:
    """Draw a spread, given the `squares` of its standard normals. Returns their factor."""
    old = own[k]
    own[k] = redrawn_spread(rng, old, squares * old**2, float(count), PRIOR_SCALES[k])
    return float(old / own[k])


@helper
def _shift(rng: np.random.Generator, own: Floats, k: int, spread: float, values: Floats) -> None:
    """Draw a mean, and take the change out of the standard normal `values` that it is added to."""
    precision = PRIOR_SCALES[k] ** -2 + len(values) / spread**2
    pull = (PRIOR_MEANS[k] - own[k]) / PRIOR_SCALES[k] ** 2 + summed(values) / spread
    change = pull / precision + rng.standard_normal() / math.sqrt(precision)
    own[k] += change
    for n in range(len(values)):
        values[n] -= change / spread


@helper
def _recentre(rng: np.random.Generator, own: Floats, mean: int, k: int, values: Floats) -> None:
    """Draw a `mean` and the spread k, with what the `values` stand for held."""
    _shift(rng, own, mean, own[k], values)
    squares = 0.0
    for value in values:
        squares += value * value
    factor = _respread(rng, own, k, squares, len(values))
    for n in range(len(values)):
        values[n] *= factor


@helper
def _recentre_items(rng: np.random.Generator, responses: Any, further: Floats, kind: int) -> None:
    values, count = np.empty(len(further)), 0
    for j, own in enumerate(responses.kinds):
        values[count], count = further[j], count + (own == kind)
    _recentre(rng, responses.own, MEAN + kind, SPREAD + kind, values[:count])
    for j in range(len(further) - 1, -1, -1):
        if responses.kinds[j] == kind:
            count -= 1
            further[j] = values[count]


@helper
def _rescale_absences(rng: np.random.Generator, target: Target, state: State) -> None:
    """Draw s, with the absences' probabilities held."""
    items, kinds = state.items, target.likelihood.kinds
    weighted, squares, count = product(own_precision(target, state), items), 0.0, 0
    for a, j in np.ndindex(items.shape):
        if kinds[j] == ABSENCE:
            squares, count = squares + float(weighted[a, j] * items[a, j]), count + 1
    factor = _respread(rng, target.likelihood.own, SCALE, squares, count)
    for a, j in np.ndindex(items.shape):
        items[a, j] *= factor if kinds[j] == ABSENCE else 1.0


@helper
def _typical_square(target: Target, state: State) -> float:
    """Roughly, the mean of (b'θ + α)²."""
    square = target.difficulty_scale**2
    for d, i in np.ndindex(len(state.covariance), state.positions.shape[1]):
        square += state.covariance[d, d] * state.positions[d, i] ** 2 / state.positions.shape[1]
    return float(square)


@helper
def move_own(rng: np.random.Generator, target: Target, state: State, was: float) -> float:
    """Returns the new log-likelihood."""
    responses, own, absences = target.likelihood, target.likelihood.own, 0.0
    if len(responses.absences):
        absences, was = summed(responses.absences), was + _move_habits(rng, target, state)
        for _ in range(2):
            information = 2 * absences * _typical_square(target, state)
            was = _step(rng, target, state, was, SCALE, information)
        _rescale_absences(rng, target, state)
        _recentre(rng, own, MEAN + ABSENCE, HABIT_SPREAD, own[HABITS:])
    for kind in range(not responses.middle, 1 + (len(responses.absences) > 0)):
        if rng.random() < _SELDOM:
            choice = int(rng.random() * (2 + kind))
            k = (MEAN + kind, SPREAD + kind, HABIT_SPREAD)[choice]
            was = _step(rng, target, state, was, k, absences if kind else responses.abstentions)
        _recentre_items(rng, responses, state.further[0], kind)
    return was
