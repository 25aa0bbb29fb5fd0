"""From a mode to a tuned chain in the body of the posterior."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.engines.native.chain import Chain, Tuning, reframe
from nonsep.engines.native.frame import frame_steps
from nonsep.engines.native.hamiltonian import Metric, frame_of
from nonsep.engines.native.interweave import loose_steps
from nonsep.engines.native.mode import Mode
from nonsep.engines.native.state import State, Target
from nonsep.model.compiled import Floats
from nonsep.model.probit import curvature, pad
from nonsep.model.specification import Specification

# Iterations between one estimate of the curvature and the next, with their rates of adaptation.
_WINDOWS = ((15, 0.5), (30, 0.3), (60, 0.15))
_SETTLING = ((15, 0.15), (30, 0.04))
_CURVATURE_DRAWS = 15
_PATH_LENGTH = 3.0
_FRAME_STEPS = 60
_FRAME_STARTS = 8
# A direction is weak when the votes tell less about a member's place on it than this many times
# what the prior tells.
_WEAK = 3.0


def _log_prior(target: Target, state: State) -> float:
    """How well a frame suits the poles and residuals, by a measure that no stretch changes."""
    positions, items, _, coefficients = state
    residuals = positions[:-1] - np.einsum("dp,dpn->dn", coefficients, target.design)
    volume = np.linalg.slogdet(np.atleast_2d(np.cov(positions[:-1]))).logabsdet
    fit = positions.shape[1] * (volume - np.log(np.mean(residuals**2, axis=1)).sum())
    squares = items[:-1] @ items[:-1].T
    if target.separable:
        fit += items.shape[1] * (np.linalg.slogdet(squares)[1] - np.log(np.diag(squares)).sum())
    return float(fit / 2)


def _find_frame(rng: np.random.Generator, target: Target, mode: Mode, tuning: Tuning) -> State:
    """Scatter the mode, settle its frame from several rotations and reflections, keep the best."""
    dims, terms, members = target.design.shape
    scattered = mode.positions + 0.1 * rng.standard_normal(mode.positions.shape)
    items = mode.items + 0.1 * rng.standard_normal(mode.items.shape)
    candidates = []
    for _ in range(_FRAME_STARTS):
        turn = np.linalg.qr(rng.standard_normal((dims, dims))).Q * rng.choice([-1, 1], (dims, 1))
        discriminations = turn @ items[:-1]
        squares = discriminations @ discriminations.T / items.shape[1]
        state = State(
            np.vstack([turn @ scattered, np.ones(members)]),
            np.vstack([discriminations, items[-1]]),
            np.diag(np.diag(squares)) if target.separable else squares,
            np.full((dims, terms), 0.1),
        )
        for _ in range(4):
            reframe(rng, target, state, tuning._replace(sweeps=10), 0.3)
        candidates.append(state)
    return max(candidates, key=lambda state: _log_prior(target, state))


def _orthonormal(positions: Floats) -> Floats:
    """The nearest centred, uncorrelated positions of unit variance, and a row of ones."""
    left, _, right = np.linalg.svd(positions - positions.mean(axis=1, keepdims=True), False)
    return np.vstack([left @ right * np.sqrt(right.shape[1]), np.ones(right.shape[1])])


def _measure(target: Target, positions: list[Floats], items: list[Floats]) -> Metric:
    """Average the curvature at some (D, N) positions and (D + 1, J) items, in a common frame."""
    members = positions[0].shape[1]

    def restate(reference: Floats) -> list[tuple[Floats, Floats]]:
        frames = [frame_of(each @ reference.T / members) for each in positions]
        return [
            (np.linalg.inv(frame)[:-1, :-1] @ (theta - frame[:-1, -1:]), frame.T @ item)
            for frame, theta, item in zip(frames, positions, items, strict=True)
        ]

    reference = _orthonormal(positions[-1])
    reference = _orthonormal(np.mean([theta for theta, _ in restate(reference)], axis=0))
    sums: list[NDArray[Any]] = [np.zeros((1, 1), np.float32)] * 2
    for theta, item in restate(reference):
        blocks = curvature(target.votes, pad(theta), pad(item))
        sums = [total + part / len(positions) for total, part in zip(sums, blocks, strict=True)]
    return Metric(reference, *sums)


def _weak_directions(chain: Chain) -> int:
    dims, _, members = chain.target.design.shape
    typical = chain.metric.members[:, :members].mean(axis=1).reshape(dims, dims)
    return int(np.sum(np.linalg.eigvalsh(typical) < _WEAK))


def warm_up(target: Target, spec: Specification, mode: Mode, rng: np.random.Generator) -> Chain:
    """Start a chain near `mode` and tune it."""
    steps = frame_steps(spec)
    tuning = Tuning(
        np.array([0.15, _PATH_LENGTH]),
        steps,
        np.full(len(steps), 0.2),
        max(1, _FRAME_STEPS // len(steps)),
        loose_steps(spec, 0),
        np.empty(0),
    )
    state = _find_frame(rng, target, mode, tuning)
    metric = _measure(target, [state.positions[:-1]], [state.items])
    chain = Chain(rng, target, state, metric, tuning)
    for iterations, rate in _WINDOWS:
        draws = chain.run(_CURVATURE_DRAWS, iterations // _CURVATURE_DRAWS, rate)
        chain.metric = _measure(
            target, list(draws.positions[0].mT.astype(float)), list(draws.items[0].mT)
        )
        loose = loose_steps(spec, _weak_directions(chain))
        if len(loose) != len(chain.tuning.loose_steps):
            chain.tuning = tuning._replace(loose_steps=loose, loose_widths=np.full(len(loose), 0.3))
    for iterations, rate in _SETTLING:
        chain.run(1, iterations, rate)
    return chain
