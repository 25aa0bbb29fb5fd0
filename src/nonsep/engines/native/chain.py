"""One Markov chain: its iteration, and the record that carries it from call to call."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nonsep.engines.native.frame import frame_move, shift
from nonsep.engines.native.hamiltonian import Metric, hamiltonian_move
from nonsep.engines.native.interweave import loose_move
from nonsep.engines.native.metropolis import accept
from nonsep.engines.native.paths import next_path, retuned_step
from nonsep.engines.native.salience import redraw_covariance
from nonsep.engines.native.state import State, Target, lifted_likelihood, padded
from nonsep.engines.native.stripes import lent
from nonsep.engines.native.umbrella import lift
from nonsep.engines.small import cross, paste
from nonsep.model.compiled import Floats, Integers, Singles, kernel
from nonsep.model.specification import Draws


class Tuning(NamedTuple):
    """What warm-up adapts, besides the metric.

    Attributes:
        step: The size of a Hamiltonian step, as an array of one.
        reach: By how many times each path is lengthened.
        frame_steps, frame_widths: The inner steps of the frame move, and their widths.
        sweeps: How often the frame move goes through its steps.
        loose_steps, loose_widths: The non-centred steps, if any are needed.
    """

    step: Floats
    reach: int
    frame_steps: Integers
    frame_widths: Floats
    sweeps: int
    loose_steps: Integers
    loose_widths: Floats


@dataclass(eq=False)
class Chain:
    rng: np.random.Generator
    target: Target
    state: State
    metric: Metric
    tuning: Tuning

    def run(self, draws: int, every: int = 1, rate: float = 0.0) -> Draws:
        """Make `draws` × `every` iterations and keep the last of each `every`.

        Under an umbrella, only some iterations count. A `rate` above 0 adapts the tuning and counts
        them all, and is for warm-up alone.
        """
        positions, items, covariance, coefficients = self.state
        kept = (
            np.empty((draws, len(covariance), positions.shape[1]), np.float32),
            np.empty((draws, *items.shape), np.float32),
            np.empty((draws, *covariance.shape)),
            np.empty((draws, *coefficients.shape)),
        )
        _iterate(
            self.rng, self.target, self.state, self.metric, self.tuning, every, rate, lent(), kept
        )
        return Draws(kept[0].mT[None], kept[1].mT[None], kept[2][None], kept[3][None])


@kernel
def reframe(
    rng: np.random.Generator, target: Target, state: State, tuning: Tuning, rate: float
) -> None:
    """The moves that leave every vote's probability as it is."""
    squares, roll_calls = cross(state.items[:-1], state.items[:-1]), state.items.shape[1]
    redraw_covariance(
        rng, state.covariance, squares, roll_calls, target.separable, target.salience_scale
    )
    shift(rng, target, state)
    frame_move(rng, target, state, tuning.frame_steps, tuning.frame_widths, tuning.sweeps, rate)


@kernel
def _iterate(
    rng: np.random.Generator,
    target: Target,
    state: State,
    metric: Metric,
    tuning: Tuning,
    every: int,
    rate: float,
    shared: bool,
    kept: tuple[Singles, Singles, Floats, Floats],
) -> None:
    dims, iteration = len(state.covariance), 0
    positions = padded(state.positions, dims)
    likelihood = lifted_likelihood(target, positions, padded(state.items, dims + 1))
    for draw in range(len(kept[0])):
        counted = 0
        while counted < every:
            step, steps = next_path(rng, iteration, tuning.step[0])
            likelihood, acceptance = hamiltonian_move(
                rng, target, state, metric, likelihood, step, tuning.reach * steps, shared
            )
            tuning.step[0] = retuned_step(tuning.step[0], acceptance, rate)
            likelihood = loose_move(
                rng, target, state, likelihood, tuning.loose_steps, tuning.loose_widths, 2 * rate
            )
            reframe(rng, target, state, tuning, rate)
            lifted = lift(target.umbrella, padded(state.positions, dims), positions[:0])
            counted += rate != 0 or lifted == 0 or accept(rng, -lifted)
            iteration += 1
        paste(kept[0][draw], state.positions)
        paste(kept[1][draw], state.items)
        paste(kept[2][draw], state.covariance)
        paste(kept[3][draw], state.coefficients)
