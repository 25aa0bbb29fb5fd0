"""One Markov chain for the dynamic model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nonsep.engines.dynamic.frames import frame_move
from nonsep.engines.dynamic.hamiltonian import Metric, hamiltonian_move
from nonsep.engines.dynamic.state import State, Target, joint_likelihood
from nonsep.engines.dynamic.walk import loosen_omega, redraw_coefficients, redraw_omega
from nonsep.engines.native.paths import next_path, retuned_step
from nonsep.engines.small import paste
from nonsep.model.compiled import Floats, Integers, Singles, kernel
from nonsep.model.dynamic import JointDraws


class Tuning(NamedTuple):
    """The Hamiltonian step, as an array of one; the frame steps; and the widths of the rest."""

    step: Floats
    frame_steps: Integers
    frame_widths: Floats
    omega_widths: Floats


@dataclass(eq=False)
class Chain:
    rng: np.random.Generator
    target: Target
    state: State
    metric: Metric
    tuning: Tuning

    def run(self, draws: int, every: int = 1, rate: float = 0.0) -> JointDraws:
        """As the one-session chain's `run`."""
        positions, items, covariance, coefficients, omega = self.state
        kept: tuple[Any, ...] = (
            np.empty((draws, len(omega), positions.shape[1]), np.float32),
            np.empty((draws, *items.shape), np.float32),
            *(np.empty((draws, *each.shape)) for each in (covariance, coefficients, omega)),
        )
        _iterate(self.rng, self.target, self.state, self.metric, self.tuning, every, rate, *kept)
        parts = kept[0].mT, kept[1].mT, *kept[2:]
        return JointDraws(*(each[None] for each in parts))


@kernel
def _iterate(
    rng: np.random.Generator,
    target: Target,
    state: State,
    metric: Metric,
    tuning: Tuning,
    every: int,
    rate: float,
    positions: Singles,
    items: Singles,
    covariances: Floats,
    coefficients: Floats,
    omega: Floats,
) -> None:
    likelihood = joint_likelihood(target, state)
    for draw in range(len(positions)):
        for iteration in range(draw * every, (draw + 1) * every):
            step, steps = next_path(rng, iteration, tuning.step[0])
            likelihood, acceptance = hamiltonian_move(
                rng, target, state, metric, likelihood, step, steps
            )
            tuning.step[0] = retuned_step(tuning.step[0], acceptance, rate)
            for d in range(len(state.omega)):
                redraw_coefficients(rng, target, state, d)
                if not target.fixed_omega:
                    redraw_omega(rng, target, state, d)
                    likelihood = loosen_omega(
                        rng, target, state, d, likelihood, tuning.omega_widths, 2 * rate
                    )
            frame_move(rng, target, state, tuning.frame_steps, tuning.frame_widths, 2 * rate)
        paste(positions[draw], state.positions)
        paste(items[draw], state.items)
        paste(coefficients[draw], state.coefficients)
        paste(covariances[draw], state.covariance)
        for d in range(len(state.omega)):
            omega[draw, d] = state.omega[d]
