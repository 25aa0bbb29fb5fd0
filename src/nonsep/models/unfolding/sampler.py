"""The native sampler, started and switched for the unfolding model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from nonsep.arrays import Floats, Votes
from nonsep.inference.mode import Mode
from nonsep.inference.sampler.chain import Chain
from nonsep.inference.sampler.engine import NativeSampler
from nonsep.inference.sampler.state import Target, target_of
from nonsep.inference.sampler.valleys import explore
from nonsep.inference.sampler.warmup import warm_up
from nonsep.inference.sampling import Retuning
from nonsep.inference.scale import reported_scale
from nonsep.inference.specification import Draws, Specification
from nonsep.likelihoods.statistics import linear_predictor
from nonsep.models.unfolding.flanks import Flanks
from nonsep.models.unfolding.mode import as_mode, line, unfolded
from nonsep.models.unfolding.switches import DISTANCE
from nonsep.numerics.diagnostics import summarise
from nonsep.numerics.lanes import WIDTH, pad

# The gap between two parties moves slowly, and a longer path costs little beside the jumps.
_REACH = 3
# The flanks limit the step, so members can be lighter still than warm-up leaves them.
_MEMBERS_MASS = 0.4
_SETTLING = ((15, 0.15), (25, 0.05))
# Any member leaps this often, beside the mean of the rebels' chances.
_ANYONE = 0.2


def _mode(votes: Votes) -> Mode:
    return as_mode(unfolded(votes, line(votes))[0])


def _rebels(votes: Votes, mode: Mode) -> Floats:
    """Members are picked to leap by how many of their nays a first flank leaves unexplained."""
    yeas = expit(linear_predictor(mode.positions.T, mode.items[:2].T))
    lonely = (yeas**4 * (votes < 0)).sum(axis=1) ** 3
    return np.asarray(np.cumsum(lonely + _ANYONE * lonely.mean() + 1e-9))


def _start(
    target: Target, spec: Specification, mode: Mode, rebels: Floats, rng: np.random.Generator
) -> Chain:
    first, second = (pad(each, float) for each in np.split(mode.items, 2))
    on = (second[0] != 0).astype(float)
    items = np.hstack([first, (second - [[0], [DISTANCE]]) * on])
    flanks = Flanks(on, rebels)
    chain = warm_up(target._replace(likelihood=flanks), spec, replace(mode, items=items), rng)
    chain.tuning = chain.tuning._replace(reach=_REACH)
    chain.metric.members[:] *= _MEMBERS_MASS
    for iterations, rate in _SETTLING:
        chain.run(1, iterations, rate)
    return chain


class UnfoldingSampler(NativeSampler):
    _cost = 4
    retunings = (Retuning(500, 0.08), Retuning(1_500, 0.04), Retuning(6_000, 0.025))

    def mode(self, guess: Floats | None) -> Mode:
        return self.parallel(_mode, self.slices)[0]

    def _blank_likelihood(self) -> Flanks:
        return Flanks(np.empty(0), np.empty(0))

    def starter(self, mode: Mode) -> Callable[[np.random.Generator], Chain]:
        target, rebels = target_of(self.slices, self.spec), _rebels(self.slices[0], mode)
        return partial(_start, target, self.spec, mode, rebels)

    def extend(self, draws: int, every: int) -> Draws:
        drawn, count = super().extend(draws, every), self.slices[0].shape[1]
        first, second = (each[:, :, :count].copy() for each in np.split(drawn.items, 2, axis=2))
        return replace(drawn, items=first, second=second)

    def _favour_the_slow(self, draws: Draws) -> None:
        """Half of the leaps go to the members whose places are least sure."""
        found = summarise(reported_scale(draws).positions()[..., 0])
        slow = np.cumsum((found.sd**2 / found.ess_bulk) ** 2)
        for chain in self.chains:
            flanks = chain.target.likelihood
            rebels = flanks.rebels / flanks.rebels[-1] + slow / slow[-1]
            chain.target = chain.target._replace(likelihood=flanks._replace(rebels=rebels))

    def retune(self, draws: Draws) -> int | None:
        self._favour_the_slow(draws)
        padding = [(0, 0), (0, 0), (0, -draws.items.shape[2] % WIDTH), (0, 0)]
        both = [np.pad(each, padding) for each in np.split(draws.all_items, 2, axis=-1)]
        whole = replace(draws, items=np.concatenate(both, axis=2), second=None)
        self.chains, cost = explore(self.chains, whole, self.parallel, _REACH)
        return cost // _REACH
