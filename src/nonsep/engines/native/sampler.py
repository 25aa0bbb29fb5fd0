"""The native engine."""

from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nonsep.data.containers import Votes
from nonsep.engines.interface import Sampler, Spread, one_by_one
from nonsep.engines.mode import find_mode
from nonsep.engines.native import chain
from nonsep.engines.native.state import target_of
from nonsep.engines.native.valleys import explore
from nonsep.engines.native.warmup import warm_up
from nonsep.model.compiled import Floats
from nonsep.model.specification import Draws, Specification

# Iterations × cells in one task: a second or two, so that an interrupt is soon obeyed.
_TASK_SIZE = 100_000_000


class Chain(Protocol):
    def run(self, draws: int, every: int) -> Draws: ...


def _advance[Each: Chain](chain: Each, draws: int, every: int) -> tuple[Each, Draws]:
    return chain, chain.run(draws, every)


def _side_by_side(chains: list[NDArray[Any]]) -> NDArray[Any]:
    """Sums depend on an array's layout, which a trip to another process can change. So fix it."""
    return np.concatenate([np.ascontiguousarray(each.mT) for each in chains]).mT


class Chains[Each: Chain]:
    """Warmed-up chains, for a model of so many `cells` of votes."""

    def __init__(self, chains: list[Each], cells: int, spread: Spread) -> None:
        self._chains, self._cells, self._spread = chains, cells, spread
        self._cost = 1

    def extend(self, draws: int, every: int = 1) -> Draws:
        most = max(1, _TASK_SIZE // (self._cells * self._cost * every))
        pieces = []
        for done in range(0, draws, most):
            advance = partial(_advance, draws=min(most, draws - done), every=every)
            advanced = self._spread(advance, self._chains)
            self._chains = [chain for chain, _ in advanced]
            drawn = [piece for _, piece in advanced]
            pieces.append(drawn[0].combine(_side_by_side, drawn))
        return pieces[0].joined(pieces)

    def retune(self, draws: Draws) -> int | None:
        return None


class _SessionChains(Chains[chain.Chain]):
    def retune(self, draws: Draws) -> int:
        self._chains, cost = explore(self._chains, draws, self._spread)
        self._cost = cost
        return cost


def native_sampler(
    votes: Votes,
    specification: Specification,
    seeds: list[np.random.SeedSequence],
    spread: Spread = one_by_one,
    guess: Floats | None = None,
) -> Sampler:
    """One warmed-up chain for each of the `seeds`."""
    [mode] = spread(partial(find_mode, dims=specification.dims, guess=guess), [votes])
    start = partial(warm_up, target_of(votes, specification), specification, mode)
    return _SessionChains(spread(start, map(np.random.default_rng, seeds)), votes.size, spread)
