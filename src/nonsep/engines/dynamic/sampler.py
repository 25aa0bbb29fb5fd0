"""Starting and warming up the dynamic model's chains."""

from dataclasses import replace
from functools import partial

import numpy as np

from nonsep.engines.common_space import common_space
from nonsep.engines.dynamic.chain import Chain, Tuning
from nonsep.engines.dynamic.frames import frame_steps
from nonsep.engines.dynamic.hamiltonian import Metric
from nonsep.engines.dynamic.state import State, target_of
from nonsep.engines.interface import Sampler, Spread, one_by_one
from nonsep.engines.mode import Mode, items_at, whitened
from nonsep.engines.native import state as static
from nonsep.engines.native.paths import FIRST_STEP
from nonsep.engines.native.sampler import Chains
from nonsep.engines.native.start import find_frame
from nonsep.engines.native.warmup import mean_curvature, windows
from nonsep.model.compiled import Floats
from nonsep.model.dynamic import Dynamics
from nonsep.model.probit import pad

_FIRST_OMEGA = 0.2


def _still(model: Dynamics) -> Mode:
    """A mode in which nobody moves: a position for each career, and all the roll calls."""
    careers = model.careers
    places = common_space(careers, model.pooled.dims).T
    places = whitened(places, np.zeros((len(places) + 1, 1)))[0]
    pairs = zip(careers.votes, careers.seats, strict=True)
    items = [items_at(votes, places[:, careers.owners[seats]]) for votes, seats in pairs]
    return Mode(places, np.hstack(items), np.nan)


def _first_state(rng: np.random.Generator, model: Dynamics, mode: Mode) -> State:
    """Let the one-session sampler find the frame, as if all careers sat together."""
    together = replace(model.pooled, design=model.pooled.design[:, :, model.previous < 0].copy())
    no_votes = np.zeros((1, 1), np.int8)
    found = find_frame(rng, static.target_of(no_votes, together), together, mode)
    omega = np.full(together.dims, model.omega or _FIRST_OMEGA)
    positions = np.ascontiguousarray(found.positions[:, model.careers.owners])
    positions[:-1] += min(omega[0], _FIRST_OMEGA) / 2 * rng.standard_normal(positions[:-1].shape)
    return State(positions, found.items, found.covariance, found.coefficients, omega)


def _measure(model: Dynamics, positions: Floats, items: Floats) -> Metric:
    """Average the curvature at (draws, D, M) positions and (draws, D + 1, roll calls) items."""
    careers, on_members, on_items = model.careers, [], []
    for votes, i, j in zip(careers.votes, careers.seats, careers.roll_calls, strict=True):
        points = zip(positions[..., i], items[..., j], strict=True)
        members, roll_calls = mean_curvature(pad(votes, np.int8), points)
        on_members.append(members[:, : votes.shape[0]])
        on_items.append(roll_calls[:, : votes.shape[1]])
    return Metric(
        *(np.ascontiguousarray(np.hstack(each), float) for each in (on_members, on_items))
    )


def _warm_up(model: Dynamics, mode: Mode, rng: np.random.Generator) -> Chain:
    state, steps = _first_state(rng, model, mode), frame_steps(model)
    widths = np.full(len(steps), 0.1), np.full(len(state.omega), 0.1)
    metric = _measure(model, state.positions[None, :-1], state.items[None])
    tuning = Tuning(np.array([FIRST_STEP / 2]), steps, *widths)
    chain = Chain(rng, target_of(model), state, metric, tuning)
    for positions, items in windows(chain.run):
        chain.metric = _measure(model, positions, items)
    return chain


def dynamic_sampler(
    model: Dynamics, seeds: list[np.random.SeedSequence], spread: Spread = one_by_one
) -> Sampler:
    """One warmed-up chain for each of the `seeds`."""
    [mode] = spread(_still, [model])
    chains = spread(partial(_warm_up, model, mode), map(np.random.default_rng, seeds))
    return Chains(chains, sum(votes.size for votes in model.careers.votes), spread)
