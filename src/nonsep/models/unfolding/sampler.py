"""The native sampler, started and switched for the unfolding model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from nonsep.arrays import Floats, Votes
from nonsep.inference.mode import Mode
from nonsep.inference.sampler.chain import Chain
from nonsep.inference.sampler.engine import NativeSampler
from nonsep.inference.sampler.state import Target, target_of
from nonsep.inference.sampler.warmup import warm_up
from nonsep.inference.specification import Draws, Specification
from nonsep.models.unfolding.flanks import DISTANCE, Flanks
from nonsep.models.unfolding.mode import as_mode, line, unfolded
from nonsep.numerics.lanes import pad

# The gap between two parties moves slowly, and a longer path costs little beside the jumps.
_REACH = 2


def _mode(votes: Votes) -> Mode:
    return as_mode(unfolded(votes, line(votes)))


def _start(target: Target, spec: Specification, mode: Mode, rng: np.random.Generator) -> Chain:
    first, second = (pad(each, float) for each in np.split(mode.items, 2))
    on = (second[0] != 0).astype(float)
    items = np.hstack([first, (second - [[0], [DISTANCE]]) * on])
    chain = warm_up(target._replace(likelihood=Flanks(on)), spec, replace(mode, items=items), rng)
    chain.tuning = chain.tuning._replace(reach=_REACH)
    return chain


class UnfoldingSampler(NativeSampler):
    _cost = 4

    def mode(self, guess: Floats | None) -> Mode:
        return self.parallel(_mode, self.slices)[0]

    def starter(self, mode: Mode) -> Callable[[np.random.Generator], Chain]:
        return partial(_start, target_of(self.slices, self.spec), self.spec, mode)

    def extend(self, draws: int, every: int) -> Draws:
        drawn, count = super().extend(draws, every), self.slices[0].shape[1]
        first, second = (each[:, :, :count].copy() for each in np.split(drawn.items, 2, axis=2))
        return replace(drawn, items=first, second=second)

    def retune(self, draws: Draws) -> int | None:
        """The jumps know nothing of an umbrella."""
        return None
