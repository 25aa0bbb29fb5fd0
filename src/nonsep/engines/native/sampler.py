"""The native engine."""

from functools import partial

import numpy as np

from nonsep.data.containers import Votes
from nonsep.engines.interface import Spread, one_by_one
from nonsep.engines.mode import find_mode
from nonsep.engines.native.chain import Chain
from nonsep.engines.native.state import target_of
from nonsep.engines.native.warmup import warm_up
from nonsep.model.compiled import Floats
from nonsep.model.specification import Draws, Specification

# Iterations × cells in one task: a second or two, so that an interrupt is soon obeyed.
_TASK_SIZE = 100_000_000


def _advance(chain: Chain, draws: int, every: int) -> tuple[Chain, Draws]:
    return chain, chain.run(draws, every)


class NativeSampler:
    """One warmed-up chain for each of the `seeds`."""

    def __init__(
        self,
        votes: Votes,
        specification: Specification,
        seeds: list[np.random.SeedSequence],
        spread: Spread = one_by_one,
        guess: Floats | None = None,
    ) -> None:
        self._spread, self._cells = spread, votes.size
        [mode] = spread(partial(find_mode, dims=specification.dims, guess=guess), [votes])
        start = partial(warm_up, target_of(votes, specification), specification, mode)
        self._chains = spread(start, map(np.random.default_rng, seeds))

    def extend(self, draws: int, every: int = 1) -> Draws:
        most = max(1, _TASK_SIZE // (self._cells * every))
        pieces = []
        for done in range(0, draws, most):
            advance = partial(_advance, draws=min(most, draws - done), every=every)
            advanced = self._spread(advance, self._chains)
            self._chains = [chain for chain, _ in advanced]
            pieces.append(Draws.combine(np.concatenate, [piece for _, piece in advanced]))
        return Draws.joined(pieces)
