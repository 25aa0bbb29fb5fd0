"""One Markov chain: its iteration, and the record that carries it from call to call."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Singles
from nonsep.inference.sampler.frame import frame_move, shift
from nonsep.inference.sampler.hamiltonian import Metric, hamiltonian_move
from nonsep.inference.sampler.metropolis import accept, acceptance_of, next_path
from nonsep.inference.sampler.noncentred import noncentred_move
from nonsep.inference.sampler.salience import redraw_covariance
from nonsep.inference.sampler.state import (
    State,
    Target,
    Tuning,
    likelihood_at,
    padded,
    without_votes,
)
from nonsep.inference.sampler.umbrella import lift
from nonsep.inference.sampling import Parallel
from nonsep.inference.specification import Draws
from nonsep.likelihoods.gradient import lent
from nonsep.numerics.aside import apart, compile_aside
from nonsep.numerics.compiled import default_method, kernel
from nonsep.numerics.matrices import paste

# A path has diverged if its energy rose by this much, as in Stan.
_DIVERGENCE = 1000
_PATH_ACCEPTANCE = 0.88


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
        stored = self._room(draws)
        _iterate(
            self.rng, self.target, self.state, self.metric, self.tuning, every, rate, lent(), stored
        )
        *usual, own = (each[None] for each in (stored[0].mT, stored[1].mT, *stored[2:]))
        return replace(Draws(*usual), own=own)

    def anticipate(self) -> None:
        """Start compiling for chains whose fields have the same types."""
        compile_aside(_iterate, *vars(self).values(), 1, 0.0, False, self._room(0))

    def _room(self, draws: int) -> tuple[Any, ...]:
        positions, items, *others, further, _ = self.state
        return (
            np.empty((draws, *positions[:-1].shape), np.float32),
            np.empty((draws, len(items) + len(further), items.shape[1]), np.float32),
            *(np.empty((draws, *each.shape)) for each in others),
            np.zeros((draws, 1, 2)),
            np.empty((draws, len(getattr(self.target.likelihood, "own", ())))),
        )


def _run(chain: Chain, draws: int, every: int, rate: float) -> tuple[Chain, Draws]:
    return chain, chain.run(draws, every, rate)


def _side_by_side(chains: list[NDArray[Any]]) -> NDArray[Any]:
    """Sums depend on an array's layout, which a trip to another process can change. So fix it."""
    return np.concatenate([np.ascontiguousarray(each.mT) for each in chains]).mT


def run_all(
    chains: list[Chain], parallel: Parallel, draws: int, every: int = 1, rate: float = 0.0
) -> Draws:
    """`Chain.run` for each. It may happen on copies, which then take the places of the `chains`."""
    advanced = parallel(partial(_run, draws=draws, every=every, rate=rate), chains)
    chains[:] = [chain for chain, _ in advanced]
    return Draws.combine(_side_by_side, [drawn for _, drawn in advanced])


@default_method
def jumps(self: Any, rng: np.random.Generator, target: Target, state: State, was: float) -> float:
    """Any moves between modes that the likelihood needs. Returns the new log-likelihood."""
    return was


@default_method
def record(self: Any, items: Singles, own: Floats) -> None:
    """Finish a draw, if its items differ from the sampler's or the likelihood has its `own`."""


@kernel
def reframe(
    rng: np.random.Generator, target: Target, state: State, tuning: Tuning, rate: float
) -> None:
    """The moves that leave every vote's probability as it is."""
    target.link.in_own_frames(state, True)
    redraw_covariance(rng, target, state)
    shift(rng, target, state)
    frame_move(rng, target, state, tuning, rate)
    target.link.in_own_frames(state, False)


_reframe = apart(reframe)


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
    stored: tuple[Any, ...],
) -> None:
    likelihood, iteration, transitions = likelihood_at(target, state), 0, stored[5]
    for draw in range(len(transitions)):
        counted, first = 0, iteration
        while counted < every:
            step, steps = next_path(rng, iteration, tuning.step[0])
            likelihood, loss = hamiltonian_move(
                rng, target, state, metric, likelihood, step, tuning.reach * steps, shared
            )
            tuning.step[0] *= math.exp(rate * (acceptance_of(loss) - _PATH_ACCEPTANCE))
            transitions[draw, 0, 0] += acceptance_of(loss)
            transitions[draw, 0, 1] += not loss < _DIVERGENCE
            likelihood = noncentred_move(rng, target, state, likelihood, tuning, 2 * rate)
            likelihood = target.link.own_moves(
                rng, target, state, likelihood, tuning.link_widths, 2 * rate
            )
            likelihood = target.likelihood.jumps(rng, target, state, likelihood)
            _reframe(rng, without_votes(target), state, tuning, rate)
            positions = padded(state.positions, len(state.covariance))
            lifted = lift(target.umbrella, positions, positions[:0])
            counted += rate != 0 or lifted == 0 or accept(rng, -lifted)
            iteration += 1
        transitions[draw, 0, 0] /= iteration - first
        paste(stored[0][draw], state.positions)
        paste(stored[1][draw], state.items)
        paste(stored[1][draw][len(state.items) :], state.further)
        target.likelihood.record(stored[1][draw], stored[6][draw])
        paste(stored[2][draw], state.covariance)
        paste(stored[3][draw], state.coefficients)
        paste(stored[4][draw], state.omega)
