"""The random-walk link, after Martin and Quinn (2002).

    θ_it ~ N(θ_i,t−1, g diag(ω²))        ω_d ~ half-N(0, 1), unless it is fixed

where g is the number of sessions since the member last sat. Only the walk ties one slice's frame to
the next. So besides drawing ω, its moves map one slice, or all from one on, at no cost in votes.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nonsep.arrays import Floats, Integers, Singles
from nonsep.data.careers import Careers
from nonsep.inference.sampler.banded import banded
from nonsep.inference.sampler.frame import COVARIANCE, MAP, SQUARES, VECTORS, compose, set_unmapped
from nonsep.inference.sampler.metropolis import accept, jump, redrawn_spread, retuned
from nonsep.inference.sampler.state import State, Target, likelihood_at, without_votes
from nonsep.likelihoods.slices import ROLL_CALL, SEAT
from nonsep.numerics.compiled import helper, method
from nonsep.numerics.matrices import inverse, paste, product, transposed

# A shear by the row of ones is a shift.
_SHEAR, _STRETCH, _FLIP, _OMEGA = range(4)


class RandomWalk(NamedTuple):
    """A link, with the methods that `Independent` describes.

    Attributes:
        owners, order: As in `Careers`.
        previous: (M,), the seat before each in its career, or −1.
        gaps: (M,), g, or 0 for a first seat.
        fixed: ω, or 0 if it is estimated.
        moves: Rows of (kind, d, e, first slice, slice after the last).
        items: (T + 1,), where each slice's own items start, unless each column has its own.
    """

    owners: Integers
    order: Integers
    previous: Integers
    gaps: Integers
    fixed: float
    moves: Integers
    items: Integers

    def sharing(self, sources: Sequence[Integers]) -> RandomWalk:
        """Given the item of each slice's columns. Items are numbered as they first appear.

        A span of slices that shares an item with others cannot be mapped alone, and needs it less.
        """
        starts = np.maximum.accumulate([0, *(int(each.max()) + 1 for each in sources)])
        earliest = np.minimum.accumulate([starts[-1], *(each.min() for each in sources[::-1])])
        apart = (earliest[::-1] >= starts)[self.moves[:, 3:]].all(axis=1)
        return self._replace(moves=self.moves[apart], items=starts)

    @method
    def members(
        self, positions: Floats, mean: Floats, curvature: Singles, axes: Floats, omega: Floats
    ) -> Any:
        dims = len(omega[0])
        band, step = np.zeros((len(self.order) * dims, 2 * dims)), np.zeros((dims, dims))
        for d, e, k in np.ndindex(dims, dims, dims):
            step[d, e] += axes[k, d] * axes[k, e] / omega[0, k] ** 2
        for n in range(len(band)):
            seat, d = self.order[n // dims], n % dims
            if self.previous[seat] < 0:
                band[n, 0] += 1
                continue
            mean[d, seat] = mean[d, self.previous[seat]]
            for e in range(dims):
                band[n, dims + d - e] -= step[d, e] / self.gaps[seat]
                if e <= d:
                    band[n, d - e] += step[d, e] / self.gaps[seat]
                    band[n - dims, d - e] += step[d, e] / self.gaps[seat]
        return banded(positions, mean, self.order, band, curvature)

    @method
    def step_squares(self, positions: Floats) -> Floats:
        """Σ ΔθΔθ' / g. Its last entry, which would be 0, is the number of steps."""
        dims, squares = len(positions) - 1, np.zeros((len(positions), len(positions)))
        for seat, before in enumerate(self.previous):
            squares[dims, dims] += before >= 0
            for d in range(dims if before >= 0 else 0):
                step = (positions[d, seat] - positions[d, before]) / self.gaps[seat]
                for e in range(dims):
                    squares[d, e] += step * (positions[e, seat] - positions[e, before])
        return squares

    @method
    def log_mapped(self, squares: Floats, linear: Floats, omega: Floats, d: int) -> float:
        """A free ω keeps its ratio to the root of its steps' squares."""
        mapped = _mapped(squares, linear, d)
        if self.fixed:
            return -mapped / (2 * self.fixed**2)
        variance = omega[0, d] ** 2 * mapped / squares[d, d]
        return float(-((squares[-1, -1] - 1) * math.log(variance) + variance) / 2)

    @method
    def follow(self, squares: Floats, linear: Floats, omega: Floats) -> None:
        for d in range(0 if self.fixed else len(omega[0])):
            omega[0, d] *= math.sqrt(_mapped(squares, linear, d) / squares[d, d])

    @method
    def own_moves(
        self,
        rng: np.random.Generator,
        target: Target,
        state: State,
        likelihood: float,
        widths: Floats,
        rate: float,
    ) -> float:
        priors = without_votes(target)
        _map_slices(rng, priors, state, widths, rate)
        for k in range(len(self.moves)):
            if self.moves[k, 0] == _OMEGA:
                d = self.moves[k, 1]
                squares, omega = self.step_squares(state.positions), state.omega[0]
                omega[d] = redrawn_spread(rng, omega[d], squares[d, d], squares[-1, -1], 1.0)
                trial = State(
                    state[0].copy(), state[1], state[2], state[3], state[4].copy(), state[5]
                )
                gain = _rescale_steps(self, trial, d, jump(rng, widths[k]))
                gain += _log_prior(priors, trial, d) - _log_prior(priors, state, d)
                proposed = likelihood_at(target, trial)
                accepted = accept(rng, gain + proposed - likelihood)
                if accepted:
                    likelihood, state.omega[0, d] = proposed, trial.omega[0, d]
                    paste(state.positions, trial.positions)
                widths[k] = retuned(widths[k], accepted, rate)
        return likelihood


def random_walk(
    careers: Careers, times: Sequence[int], dims: int, omega: float | None
) -> RandomWalk:
    """For slices that sat at those `times`, counted in sessions."""
    order, previous, count = careers.order, np.full(len(careers.owners), -1), len(times)
    continues = np.diff(careers.owners[order]) == 0
    previous[order[1:][continues]] = order[:-1][continues]
    when = np.repeat(times, [len(votes) for votes in careers.votes])
    moves = [] if omega else [(_OMEGA, d, 0, 0, 0) for d in range(dims)]
    for span in [*pairwise(range(count + 1)), *((t, count) for t in range(1, count - 1))]:
        for d in range(dims):
            moves += [(_SHEAR, d, e, *span) for e in range(dims + 1) if e != d]
            moves += [(kind, d, dims, *span) for kind in (_STRETCH, _FLIP)]
    gaps = np.where(previous < 0, 0, when - when[previous])
    return RandomWalk(
        careers.owners, order, previous, gaps, omega or 0.0, np.array(moves), np.empty(0, int)
    )


@helper
def _mapped(squares: Floats, linear: Floats, d: int) -> float:
    """Dimension d's sum of squared steps, after the map."""
    result = 0.0
    for a, c in np.ndindex(len(linear) - 1, len(linear) - 1):
        result += linear[d, a] * squares[a, c] * linear[d, c]
    return result


@helper
def _log_prior(target: Target, state: State, d: int) -> float:
    """Of dimension d's positions and ω, but for the factor 1/ω of each step."""
    theta, link, omega = state.positions[d], target.link, state.omega[0, d]
    starts = steps = 0.0
    for seat, before in enumerate(link.previous):
        if before >= 0:
            steps += (theta[seat] - theta[before]) ** 2 / link.gaps[seat]
        else:
            gap = theta[seat]
            for term in range(len(target.scales)):
                gap -= state.coefficients[d, term] * target.design[d, term, seat]
            starts += gap * gap
    return float(-(starts + steps / omega**2 + omega**2) / 2)


@helper
def _rescale_steps(link: RandomWalk, state: State, d: int, size: float) -> float:
    """Stretch ω, and each career about its own mean, since given its steps ω can hardly move.

    Returns the log Jacobian of ω. The steps' cancels the factors that `_log_prior` leaves out.
    """
    theta, sums = state.positions[d], np.zeros((2, len(link.owners)))
    for seat, owner in enumerate(link.owners):
        sums[0, owner] += theta[seat]
        sums[1, owner] += 1
    for seat, owner in enumerate(link.owners):
        theta[seat] += math.expm1(size) * (theta[seat] - sums[0, owner] / sums[1, owner])
    state.omega[0, d] *= math.exp(size)
    return size


@helper
def _map(
    starts: Integers,
    positions: Floats,
    points: Floats,
    precision: Floats,
    move: Integers,
    factor: float,
    shear: float,
) -> float:
    """Map a span of slices. Returns the gain in the items' log prior, with the log Jacobian."""
    d, e, first, last, gain = move[1], move[2], move[3], move[4], 0.0
    for seat in range(starts[first, SEAT], starts[last, SEAT]):
        positions[d, seat] = factor * positions[d, seat] + shear * positions[e, seat]
    for t in range(first, last):
        for way in (1, -1):
            for a, c in np.ndindex(precision.shape):
                gain += way * precision[a, c] * points[t, SQUARES, a, c] / 2
            if way == 1:
                compose(points[t], d, e, (factor, shear, 0.0, 1.0), COVARIANCE)
    seats = starts[last, SEAT] - starts[first, SEAT]
    roll_calls = starts[last, ROLL_CALL] - starts[first, ROLL_CALL]
    return float(gain + (seats - roll_calls) * math.log(abs(factor)))


@helper
def _map_slices(
    rng: np.random.Generator, target: Target, state: State, widths: Floats, rate: float
) -> None:
    """Positions move at once. Roll calls, whose prior needs only cross-products, move last."""
    dims, starts, moves = len(state.covariance), target.votes.starts.copy(), target.link.moves
    for t, first in enumerate(target.link.items):
        starts[t, ROLL_CALL] = first
    points = np.zeros((len(starts) - 1, VECTORS + 1, dims + 1, dims + 1))
    for t in range(len(points)):
        items = state.items[:, starts[t, ROLL_CALL] : starts[t + 1, ROLL_CALL]]
        set_unmapped(points[t], items.copy(), state.covariance)
    precision = np.identity(dims + 1)
    precision[dims, dims] /= target.difficulty_scale**2
    paste(precision, inverse(state.covariance))
    priors = np.empty(dims)
    for d in range(dims):
        priors[d] = _log_prior(target, state, d)
    for k in range(len(moves)):
        kind, d, size = moves[k, 0], moves[k, 1], jump(rng, widths[k])
        if kind == _OMEGA:
            continue
        factor = 1.0 if kind == _SHEAR else math.exp(size) if kind == _STRETCH else -1.0
        shear = size * (kind == _SHEAR)
        gain = _map(starts, state.positions, points, precision, moves[k], factor, shear)
        prior = _log_prior(target, state, d)
        accepted = accept(rng, gain + prior - priors[d])
        if accepted:
            priors[d] = prior
        else:
            _map(starts, state.positions, points, precision, moves[k], 1 / factor, -shear)
        widths[k] = retuned(widths[k], accepted, rate)
    for t in range(len(points)):
        items = state.items[:, starts[t, ROLL_CALL] : starts[t + 1, ROLL_CALL]]
        paste(items, product(transposed(inverse(points[t, MAP])), items.copy()))
