"""The native engine."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nonsep.inference.mode import Mode
from nonsep.inference.sampler.chain import Chain, run_all
from nonsep.inference.sampler.state import target_of
from nonsep.inference.sampler.valleys import explore
from nonsep.inference.sampler.warmup import anticipate, warm_up
from nonsep.inference.sampling import Sampler
from nonsep.inference.specification import Draws

# Iterations × cells in one task: a second or two, so that an interrupt is soon obeyed.
_TASK_SIZE = 100_000_000


class NativeSampler(Sampler[Chain]):
    _cost = 1

    def prepare(self) -> None:
        self.parallel(anticipate, [replace(self.spec, likelihood=self._blank_likelihood())])

    def _blank_likelihood(self) -> Any:
        """A record with the types of the chains' likelihood."""
        return self.spec.likelihood

    def starter(self, mode: Mode) -> Callable[[np.random.Generator], Chain]:
        return partial(warm_up, target_of(self.slices, self.spec), self.spec, mode)

    def extend(self, draws: int, every: int) -> Draws:
        cells = sum(votes.size for votes in self.slices)
        most = max(1, _TASK_SIZE // (cells * self._cost * every))
        sizes = [min(most, draws - done) for done in range(0, draws, most)]
        return Draws.joined([run_all(self.chains, self.parallel, size, every) for size in sizes])

    def retune(self, draws: Draws) -> int | None:
        if self.spec.link:  # A link's own moves know nothing of an umbrella.
            return None
        self.chains, self._cost = explore(self.chains, draws, self.parallel)
        return self._cost
