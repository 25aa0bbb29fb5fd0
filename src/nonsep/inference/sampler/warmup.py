"""From a mode, by way of the frame that the poles favour, to a tuned chain."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Singles
from nonsep.inference.mode import Mode, turned
from nonsep.inference.sampler.chain import Chain, reframe
from nonsep.inference.sampler.frame import frame_steps
from nonsep.inference.sampler.hamiltonian import Metric, frame_of
from nonsep.inference.sampler.noncentred import noncentred_steps
from nonsep.inference.sampler.state import State, Target, Tuning, target_of, without_votes
from nonsep.inference.specification import Specification
from nonsep.likelihoods.slices import curvature
from nonsep.numerics.lanes import pad

_FRAME_STEPS = 60
_FRAME_STARTS = 8
_FIRST_STEP = 0.4
_FIRST_OMEGA = 0.2


def first_tuning(spec: Specification) -> Tuning:
    steps = frame_steps(spec)
    return Tuning(
        np.array([_FIRST_STEP]),
        1,
        steps,
        np.full(len(steps), 0.2),
        max(1, _FRAME_STEPS // len(steps)),
        noncentred_steps(spec, 0),
        np.empty(0),
        np.full((spec.link.move_count if spec.link else 0, spec.dims * (spec.dims + 1)), 0.1),
    )


def _log_prior(target: Target, state: State) -> float:
    """How well a frame suits the poles and residuals, by a measure that no stretch changes."""
    positions, items, _, coefficients, *_ = state
    residuals = positions[:-1] - np.einsum("dp,dpn->dn", coefficients, target.design)
    volume = np.linalg.slogdet(np.atleast_2d(np.cov(positions[:-1]))).logabsdet
    fit = positions.shape[1] * (volume - np.log(np.mean(residuals**2, axis=1)).sum())
    squares = items[:-1] @ items[:-1].T
    if target.separable:
        fit += items.shape[1] * (np.linalg.slogdet(squares)[1] - np.log(np.diag(squares)).sum())
    return float(fit / 2)


def find_frame(rng: np.random.Generator, target: Target, spec: Specification, mode: Mode) -> State:
    """Scatter the mode, settle its frame from several rotations and reflections, keep the best."""
    dims, terms, members = target.design.shape
    scattered = mode.positions + 0.1 * rng.standard_normal(mode.positions.shape)
    items = mode.items + 0.1 * rng.standard_normal(mode.items.shape)
    tuning, candidates = first_tuning(spec)._replace(sweeps=10), []
    for _ in range(_FRAME_STARTS):
        turn = np.linalg.qr(rng.standard_normal((dims, dims))).Q * rng.choice([-1, 1], (dims, 1))
        discriminations = turn @ items[:dims]
        squares = discriminations @ discriminations.T / items.shape[1]
        state = State(
            np.vstack([turn @ scattered, np.ones(members)]),
            np.vstack([discriminations, items[dims]]),
            np.diag(np.diag(squares)) if target.separable else squares,
            np.full((dims, terms), 0.1),
            np.ones((0, dims)),
            items[dims + 1 :],
            np.eye(dims + 1)[None],
        )
        for _ in range(4):
            reframe(rng, without_votes(target), state, tuning, 0.3)
        candidates.append(state)
    return max(candidates, key=lambda state: _log_prior(target, state))


# Iterations between one estimate of the curvature and the next, with their rates of adaptation.
_WINDOWS = ((8, 0.5), (16, 0.3), (36, 0.15))
_SETTLING = ((10, 0.15), (20, 0.05))
# Each vote, however sure, adds this share of an even one to its roll call's mass. A bloc that is
# far from the cut in every draw of warm-up is still a wall, which must not be hit too fast.
_SURE_SHARE = 0.006
# Where walls hold the step under this, members are made lighter, down to that share of their mass.
_FREE_STEP, _LIGHTEST = 0.5, 0.3
# A direction is weak when the votes tell less about a member's place on it than this many times
# what the prior tells.
_WEAK = 3.0


def _orthonormal(positions: Floats) -> Floats:
    """The nearest centred, uncorrelated positions of unit variance, and a row of ones."""
    left, _, right = np.linalg.svd(positions - positions.mean(axis=1, keepdims=True), False)
    return np.vstack([left @ right * np.sqrt(right.shape[1]), np.ones(right.shape[1])])


def _mean_curvature(
    target: Target, points: Iterable[tuple[Floats, Floats]]
) -> tuple[Singles, Singles]:
    """Of the members and of the roll calls, over some positions and items."""
    padded = [(pad(positions), pad(items)) for positions, items in points]
    each = (curvature(target.likelihood, target.votes, *point) for point in padded)
    # A roll call that splits the members cleanly is flat but for a wall, and it is the wall that
    # limits the step. So each draw counts by the square of how sharply it bends.
    on_members: Any = 0
    on_items, weights, count = on_members, on_members, 0
    for members, items in each:
        intercept = len(target.design) * (math.isqrt(len(items)) + 1)
        weight = (items[intercept] + np.float32(1e-6)) ** 2
        on_members, on_items = on_members + members, on_items + items * weight
        count, weights = count + 1, weights + weight
    theta, level = padded[-1]
    level[: len(theta) + 1] = 0
    even = curvature(target.likelihood, target.votes, theta, level)[1]
    on_items = on_items / weights + _SURE_SHARE * even
    return np.asarray(on_members / count, np.float32), np.asarray(on_items, np.float32)


def measure(target: Target, positions: NDArray[Any], items: NDArray[Any]) -> Metric:
    """Average the curvature at (draw, D, N) positions and (draw, K, J) items, in a common frame."""
    reference = _orthonormal(positions[-1].astype(float))
    for last in (False, True):
        regressions = positions @ reference.T / positions.shape[2]
        frames = np.array([frame_of(each) for each in regressions])
        theta = np.linalg.inv(frames)[:, :-1, :-1] @ (positions - frames[:, :-1, -1:])
        reference = reference if last else _orthonormal(theta.mean(axis=0))
    points = zip(theta, map(turned, frames.mT, items, strict=True), strict=True)
    return Metric(reference, *_mean_curvature(target, points))


def _weak_directions(chain: Chain) -> int:
    dims, _, members = chain.target.design.shape
    typical = chain.metric.members[:, :members].mean(axis=1).reshape(dims, dims)
    return int(np.sum(np.linalg.eigvalsh(typical) < _WEAK))


def _first_state(
    rng: np.random.Generator, target: Target, spec: Specification, mode: Mode
) -> State:
    """With a link, the `mode` has a position for each career, and their frame is found first."""
    if not (link := spec.link):
        return find_frame(rng, target, spec, mode)
    together = replace(spec, design=spec.design[:, :, link.firsts], link=None)
    found = find_frame(rng, target_of([np.zeros((1, 1), np.int8)], together), together, mode)
    positions = np.ascontiguousarray(found.positions[:, link.careers])
    scatter = min(link.fixed or _FIRST_OMEGA, _FIRST_OMEGA) / 2 * (link.previous >= 0)
    positions[:-1] += scatter * rng.standard_normal(positions[:-1].shape)
    return found._replace(
        positions=positions,
        omega=np.full((len(link.stepping), spec.dims), link.fixed or _FIRST_OMEGA),
        frames=found.frames.repeat(link.chamber_count, axis=0),
    )


def anticipate(spec: Specification) -> None:
    """Let a second core compile the iteration, while this one compiles the way to its start."""
    blank, singles = np.empty((0, 0)), np.empty((0, 0), np.float32)
    state, metric = State._make([blank] * 6 + [blank[None]]), Metric(blank, singles, singles)
    target = target_of([np.zeros((1, 1), np.int8)], spec)
    Chain(np.random.default_rng(0), target, state, metric, first_tuning(spec)).anticipate()


def warm_up(target: Target, spec: Specification, mode: Mode, rng: np.random.Generator) -> Chain:
    """Start a chain near `mode` and tune it."""
    tuning, state = first_tuning(spec), _first_state(rng, target, spec, mode)
    metric = measure(
        target, state.positions[None, :-1], np.vstack([state.items, state.further])[None]
    )
    chain = Chain(rng, target, state, metric, tuning)
    for iterations, rate in _WINDOWS:
        draws = chain.run(iterations, 1, rate)
        points = (each[0, 1::2].mT for each in (draws.positions, draws.items))
        chain.metric = measure(target, *points)
        steps = noncentred_steps(spec, _weak_directions(chain))
        if len(steps) != len(chain.tuning.noncentred_steps):
            widths = np.full(len(steps), 0.3)
            chain.tuning = tuning._replace(noncentred_steps=steps, noncentred_widths=widths)
    chain.metric.members[:] *= np.clip((chain.tuning.step[0] / _FREE_STEP) ** 2, _LIGHTEST, 1)
    for iterations, rate in _SETTLING:
        chain.run(1, iterations, rate)
    return chain
