"""A starting point for a chain: near the mode, in the frame that the poles favour."""

import numpy as np

from nonsep.engines.mode import Mode
from nonsep.engines.native.chain import Tuning, reframe
from nonsep.engines.native.frame import frame_steps
from nonsep.engines.native.interweave import loose_steps
from nonsep.engines.native.paths import FIRST_STEP
from nonsep.engines.native.state import State, Target
from nonsep.model.specification import Specification

_FRAME_STEPS = 60
_FRAME_STARTS = 8


def first_tuning(spec: Specification) -> Tuning:
    steps = frame_steps(spec)
    return Tuning(
        np.array([FIRST_STEP]),
        1,
        steps,
        np.full(len(steps), 0.2),
        max(1, _FRAME_STEPS // len(steps)),
        loose_steps(spec, 0),
        np.empty(0),
    )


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


def find_frame(rng: np.random.Generator, target: Target, spec: Specification, mode: Mode) -> State:
    """Scatter the mode, settle its frame from several rotations and reflections, keep the best."""
    dims, terms, members = target.design.shape
    scattered = mode.positions + 0.1 * rng.standard_normal(mode.positions.shape)
    items = mode.items + 0.1 * rng.standard_normal(mode.items.shape)
    tuning, candidates = first_tuning(spec)._replace(sweeps=10), []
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
            reframe(rng, target, state, tuning, 0.3)
        candidates.append(state)
    return max(candidates, key=lambda state: _log_prior(target, state))
