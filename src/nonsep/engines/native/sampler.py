"""The native engine."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nonsep.data.containers import Votes
from nonsep.engines.interface import Spread, one_by_one
from nonsep.engines.mode import find_mode
from nonsep.engines.native.state import target_of
from nonsep.engines.native.warmup import warm_up
from nonsep.model.compiled import Floats
from nonsep.model.specification import Draws, Specification

# Iterations × cells in one task: a second or two, so that an interrupt is soon obeyed.
_TASK_SIZE = 100_000_000


class Chain(Protocol):
    def run(self, draws: int, every: int) -> Draws: ...


def _advance(chain: Chain, draws: int, every: int) -> tuple[Chain, Draws]:
    return chain, chain.run(draws, every)


def _side_by_side(chains: list[NDArray[Any]]) -> NDArray[Any]:
    """Sums depend on an array's layout, which a trip to another process can change. So fix it."""
    return np.concatenate([np.ascontiguousarray(each.mT) for each in chains]).mT


class Chains:
    """Warmed-up chains, for a model of so many `cells` of votes."""

    def __init__(self, chains: Sequence[Chain], cells: int, spread: Spread) -> None:
        self._chains, self._cells, self._spread = chains, cells, spread

    def extend(self, draws: int, every: int = 1) -> Draws:
        most = max(1, _TASK_SIZE // (self._cells * every))
        pieces = []
        for done in range(0, draws, most):
            advance = partial(_advance, draws=min(most, draws - done), every=every)
            advanced = self._spread(advance, self._chains)
            self._chains = [chain for chain, _ in advanced]
            drawn = [piece for _, piece in advanced]
            pieces.append(drawn[0].combine(_side_by_side, drawn))
        return pieces[0].joined(pieces)


def native_sampler(
    votes: Votes,
    specification: Specification,
    seeds: list[np.random.SeedSequence],
    spread: Spread = one_by_one,
    guess: Floats | None = None,
) -> Chains:
    """One warmed-up chain for each of the `seeds`."""
    [mode] = spread(partial(find_mode, dims=specification.dims, guess=guess), [votes])
    start = partial(warm_up, target_of(votes, specification), specification, mode)
    return Chains(spread(start, map(np.random.default_rng, seeds)), votes.size, spread)
