"""The native engine."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Votes
from nonsep.data.careers import Careers
from nonsep.inference.mode import common_mode, find_mode
from nonsep.inference.sampler.chain import Chain
from nonsep.inference.sampler.state import target_of
from nonsep.inference.sampler.valleys import explore
from nonsep.inference.sampler.warmup import warm_up
from nonsep.inference.sampling import Parallel, one_by_one
from nonsep.inference.specification import Draws, Specification

# Iterations × cells in one task: a second or two, so that an interrupt is soon obeyed.
_TASK_SIZE = 100_000_000


def _advance(chain: Chain, draws: int, every: int) -> tuple[Chain, Draws]:
    return chain, chain.run(draws, every)


def _side_by_side(chains: list[NDArray[Any]]) -> NDArray[Any]:
    """Sums depend on an array's layout, which a trip to another process can change. So fix it."""
    return np.concatenate([np.ascontiguousarray(each.mT) for each in chains]).mT


class NativeSampler:
    """One warmed-up chain for each of the `seeds`."""

    def __init__(
        self,
        slices: Sequence[Votes],
        spec: Specification,
        seeds: list[np.random.SeedSequence],
        parallel: Parallel = one_by_one,
        guess: Floats | None = None,
    ) -> None:
        model: dict[str, Any] = {"dims": spec.dims, "likelihood": spec.likelihood}
        if spec.link:
            [mode] = parallel(
                partial(common_mode, **model), [Careers(tuple(slices), spec.link.owners)]
            )
        else:
            [mode] = parallel(partial(find_mode, guess=guess, **model), slices)
        start = partial(warm_up, target_of(slices, spec), spec, mode)
        self.chains = parallel(start, map(np.random.default_rng, seeds))
        self._linked = spec.link is not None
        self._cells, self._cost, self._parallel = sum(each.size for each in slices), 1, parallel

    def extend(self, draws: int, every: int = 1) -> Draws:
        most = max(1, _TASK_SIZE // (self._cells * self._cost * every))
        pieces = []
        for done in range(0, draws, most):
            advance = partial(_advance, draws=min(most, draws - done), every=every)
            advanced = self._parallel(advance, self.chains)
            self.chains = [chain for chain, _ in advanced]
            pieces.append(Draws.combine(_side_by_side, [piece for _, piece in advanced]))
        return Draws.joined(pieces)

    def retune(self, draws: Draws) -> int | None:
        if self._linked:  # A link's own moves know nothing of an umbrella.
            return None
        self.chains, self._cost = explore(self.chains, draws, self._parallel)
        return self._cost
