"""The moves that a link needs: of spans of slices, of ω, and of the chambers' frames."""

import math
from typing import Any

import numpy as np

from nonsep.arrays import Flags, Floats, Integers
from nonsep.inference.sampler.chambers import (
    change_frames,
    item_precisions,
    log_frame_prior,
    log_volume,
    ties_of,
)
from nonsep.inference.sampler.frame import COVARIANCE, MAP, SQUARES, VECTORS, compose, set_unmapped
from nonsep.inference.sampler.metropolis import accept, jump, redrawn_spread, retuned
from nonsep.inference.sampler.state import State, Target, adopt, copied, padded, stacked
from nonsep.inference.sampler.tree import tension
from nonsep.likelihoods.slices import Slices
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.matrices import inverse, paste, product, transposed

# A span's first position, the one after its last, the one after the last that is tied to those,
# and its first slice and the one after its last.
FIRST, LAST, REACH, FIRST_SLICE, LAST_SLICE = range(5)
# About so many of the spans that run to the last slice are tried in an iteration.
_TAILS = 10


@helper
def _item_points(link: Any, state: State) -> Floats:
    """For each slice's own items, the point of `frame` at which nothing is mapped."""
    size = len(state.items)
    points = np.zeros((len(link.chambers), VECTORS + 1, size, size))
    for t in range(len(points)):
        items = state.items[:, link.items[t] : link.items[t + 1]]
        set_unmapped(points[t], items.copy(), state.covariance)
    return points


@helper
def _item_tension(chambers: Integers, points: Floats, precisions: Floats) -> float:
    """Minus the log prior of some slices' items, but for its constant."""
    twice, size = 0.0, points.shape[2]
    for t, chamber in enumerate(chambers):
        for a in range(size):
            for c in range(size):
                twice += precisions[chamber, a, c] * points[t, SQUARES, a, c]
    return twice / 2


@helper
def _map(
    positions: Floats, points: Floats, span: Integers, d: int, e: int, factor: float, shear: float
) -> None:
    for n in range(span[FIRST], span[LAST]):
        positions[d, n] = factor * positions[d, n] + shear * positions[e, n]
    for t in range(span[FIRST_SLICE], span[LAST_SLICE]):
        compose(points[t], d, e, (factor, shear, 0.0, 1.0), COVARIANCE)


@kernel
def map_spans(
    rng: np.random.Generator, target: Target, state: State, widths: Floats, rate: float
) -> None:
    """Shift, shear, stretch or flip each span of slices, which changes no vote's probability.

    Positions move at once. Roll calls, whose prior needs only cross-products, move last.
    """
    link, positions, dims = target.link, state.positions, len(state.covariance)
    ties, precisions = ties_of(target, state, np.identity(dims + 1)), item_precisions(target, state)
    points = _item_points(link, state)

    def span_tension(span: Integers) -> float:
        own = slice(span[FIRST_SLICE], span[LAST_SLICE])
        of_items = _item_tension(link.chambers[own], points[own], precisions)
        return of_items + tension(ties, positions, span[FIRST], span[REACH], positions[:0])

    for k, span in enumerate(link.spans):
        if span[LAST_SLICE] == len(points) and rng.random() * len(link.spans) > 2 * _TAILS:
            continue
        items = link.items[span[LAST_SLICE]] - link.items[span[FIRST_SLICE]]
        before = span_tension(span)
        # Dimension d is sheared by e, which shifts it if e is the row of ones.
        for d, e in np.ndindex(dims, dims + 1):
            which = d * (dims + 1) + e
            size = jump(rng, widths[k, which])
            flips = d == e and rng.random() < 0.2
            factor = -1.0 if flips else math.exp(size * (d == e))
            other, shear = (dims, 0.0) if d == e else (e, size)
            _map(positions, points, span, d, other, factor, shear)
            after, volume = span_tension(span), math.log(abs(factor))
            accepted = accept(rng, before - after + (span[LAST] - span[FIRST] - items) * volume)
            if accepted:
                before = after
            else:
                _map(positions, points, span, d, other, 1 / factor, -shear)
            widths[k, which] = retuned(widths[k, which], accepted, 0.0 if flips else rate)
    for t in range(len(points) if len(link.spans) else 0):
        own = state.items[:, link.items[t] : link.items[t + 1]]
        paste(own, product(transposed(inverse(points[t, MAP])), own.copy()))


@helper
def _log_likelihood(target: Target, state: State, counted: Flags) -> float:
    """Of the votes of some seats."""
    cells, starts, owners, shares, layer, _ = target.votes
    votes = Slices(cells, starts, owners, shares, layer, counted)
    point = padded(state.positions, len(state.covariance)), stacked(state.items, state.further)
    return float(target.likelihood.log_total(votes, *point))


@helper
def _position_tension(target: Target, state: State) -> float:
    ties = ties_of(target, state, np.identity(len(state.positions)))
    return tension(ties, state.positions, 0, len(ties.gaps), state.positions[:0])


@helper
def _rescaled(link: Any, state: State, kind: int, d: int, factor: float) -> State:
    """With one ω stretched, and its steps too. Each career keeps its mean place."""
    trial = copied(state)
    change_frames(link, trial, True)
    theta, moves = trial.positions[d], np.zeros(len(link.previous))
    drifts = np.zeros(len(moves))
    for n, before in enumerate(link.previous):
        if before >= 0:
            moves[n] = moves[before] + (link.kinds[n] == kind) * (theta[n] - theta[before])
            drifts[link.careers[n]] += link.weights[n, kind] * moves[n]
    for n, career in enumerate(link.careers):
        theta[n] += (factor - 1) * (moves[n] - drifts[career])
    trial.omega[kind, d] *= abs(factor)
    change_frames(link, trial, False)
    return trial


@helper
def move_omega(
    rng: np.random.Generator,
    target: Target,
    priors: Target,
    state: State,
    likelihood: float,
    widths: Floats,
    rate: float,
) -> float:
    """Draw each ω given its steps. It can then hardly move, so also stretch it with them.

    The steps' Jacobian cancels the constant of their prior. A stretch adds to ω, and past 0 it
    reverses the steps. One in log ω would linger near 0. Returns the new log-likelihood.
    """
    link, omega, own = target.link, state.omega, copied(state)
    change_frames(link, own, True)
    squares = link.step_squares(own.positions, len(omega))
    for k, d in np.ndindex(omega.shape):
        old, steps = float(omega[k, d]), squares[k, -1, -1]
        omega[k, d] = redrawn_spread(rng, old, squares[k, d, d], steps, link.scale)
    tense = _position_tension(priors, state)
    for k in range(len(omega)):
        seats = link.stepping[k]
        before = likelihood if seats.all() else _log_likelihood(target, state, seats)
        for d in range(omega.shape[1]):
            trial = _rescaled(link, state, k, d, 1 + jump(rng, widths[k, d]) / omega[k, d])
            after, tenser = _log_likelihood(target, trial, seats), _position_tension(priors, trial)
            gain = (omega[k, d] ** 2 - trial.omega[k, d] ** 2) / (2 * link.scale**2)
            accepted = accept(rng, gain + after - before + tense - tenser)
            if accepted:
                likelihood, before, tense = likelihood + after - before, after, tenser
                adopt(state, trial)
            widths[k, d] = retuned(widths[k, d], accepted, rate)
    return likelihood


@helper
def _log_priors(target: Target, state: State, points: Floats, c: int) -> float:
    """Of the positions and the items, as far as it depends on chamber c's frame."""
    link, count = target.link, 0
    for t, chamber in enumerate(link.chambers):
        count += (chamber == c) * (link.items[t + 1] - link.items[t])
    for home in link.homes:
        count -= home == c
    of_items = _item_tension(link.chambers, points, item_precisions(target, state))
    return count * log_volume(state.frames[c]) - of_items - _position_tension(target, state)


@helper
def move_frames(
    rng: np.random.Generator,
    target: Target,
    priors: Target,
    state: State,
    likelihood: float,
    widths: Floats,
    rate: float,
) -> float:
    """Move each entry of each T in two ways. Returns the new log-likelihood.

    With the common frame held, only the priors change. With the chamber's own held, it moves as a
    whole, and only the votes of bridges change.
    """
    link, dims = target.link, len(state.covariance)
    for row in range(2, 2 * len(state.frames)):
        c, whole, points = row // 2, row % 2, _item_points(link, state)
        before = first = (
            _log_likelihood(target, state, link.bridging)
            if whole
            else _log_priors(priors, state, points, c)
        )
        for which in range(dims * (dims + 1)):
            trial = copied(state)
            if whole:
                change_frames(link, trial, True)
            trial.frames[c].flat[which] += jump(rng, widths[row, which])
            if whole:
                change_frames(link, trial, False)
                after = _log_likelihood(target, trial, link.bridging)
            else:
                after = _log_priors(priors, trial, points, c)
            gain = log_frame_prior(trial.frames[c], link.shift_scale)
            gain -= log_frame_prior(state.frames[c], link.shift_scale)
            accepted = accept(rng, gain + after - before)
            if accepted:
                before = after
                adopt(state, trial)
            widths[row, which] = retuned(widths[row, which], accepted, rate)
        likelihood += whole * (before - first)
    return likelihood
