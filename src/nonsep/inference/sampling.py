"""What every sampling engine offers, and sampling with one until it has converged."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from nonsep.arrays import Floats, Votes
from nonsep.inference.convergence import Verdict, judge
from nonsep.inference.orientation import Oriented, orient
from nonsep.inference.scale import Restatement
from nonsep.inference.specification import Draws, Specification


class Parallel(Protocol):
    """Like `map`, but free to run the tasks at once and elsewhere, on copies of their inputs."""

    def __call__[Task, Result](
        self, work: Callable[[Task], Result], tasks: Iterable[Task], /
    ) -> list[Result]: ...


def one_by_one[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], /
) -> list[Result]:
    """The `Parallel` that stays in this thread."""
    return [work(task) for task in tasks]


class Sampler(Protocol):
    """Chains that have been warmed up."""

    def extend(self, draws: int, every: int) -> Draws:
        """Run each chain for `draws` × `every` more iterations, and keep the last of `every`."""

    def retune(self, draws: Draws) -> int | None:
        """Warm up again, given `draws` that mixed slowly, or return None if there is no way to.

        Returns how many of the earlier iterations each one now costs.
        """


# Warms up a chain for each seed on some slices of votes, perhaps from a guess at the positions.
Engine = Callable[
    [Sequence[Votes], Specification, list[np.random.SeedSequence], Parallel, Floats | None], Sampler
]

_FIRST_DRAWS = 250
_MOST_HELD = 1000


class _Retuning(NamedTuple):
    """Chains warm up again if, after `patience` iterations, their least ESS is far too low."""

    patience: int
    ess_per_iteration: float

    def is_due(self, iterations: int, ess: float) -> bool:
        return iterations >= self.patience and ess < min(self.ess_per_iteration * iterations, 250)


# The later ones are for chains that come upon a mode which the first did not find.
_RETUNINGS = (_Retuning(0, 0.4), _Retuning(1_500, 0.025), _Retuning(6_000, 0.025))


@dataclass(frozen=True, eq=False)
class Sampled:
    oriented: Oriented
    verdict: Verdict
    iterations: int

    @property
    def stored(self) -> Restatement:
        """The evenly spaced draws that a run keeps."""
        restated = self.oriented.restated
        return restated.take(np.linspace(0, len(restated.draws) - 1, _FIRST_DRAWS).astype(int))


def sample(
    sampler: Sampler,
    specification: Specification,
    cap: int,
    guide: Floats | None = None,
    tell: Callable[[str], None] = lambda _: None,
) -> Sampled:
    """Extend the chains by half at a time, until they converge or pass `cap` iterations.

    The draws that are held are thinned by half whenever they grow too many. Chains that mix slowly
    are tuned again, and start afresh.
    """
    every, spent, cost, retunings = 1, 0, 1, list(_RETUNINGS)
    draws = sampler.extend(_FIRST_DRAWS, every)
    while True:
        oriented = orient(draws, specification, guide)
        verdict = judge(oriented, specification)
        iterations = spent + len(draws) * every * cost
        if not verdict.problems or iterations >= cap:
            return Sampled(oriented, verdict, iterations)
        tell(f"after {iterations:,} iterations {verdict.problems[0]}")
        if retunings and retunings[0].is_due(iterations - spent, verdict.ess):
            del retunings[0]
            if dearer := sampler.retune(draws):
                every, spent, cost = 1, iterations, dearer
                draws = sampler.extend(_FIRST_DRAWS, every)
                continue
        if len(draws) * 1.5 > _MOST_HELD:
            draws, every = draws.take(slice(1, None, 2)), 2 * every
        # A multiple of 4, so that both halving and splitting come out even.
        more = len(draws) // 2
        draws = draws.joined([draws, sampler.extend(more + -(len(draws) + more) % 4, every)])
