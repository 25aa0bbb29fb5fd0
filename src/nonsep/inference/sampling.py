"""What every sampling engine offers, the rule of convergence, and sampling until it is met."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from nonsep.arrays import Floats, Votes
from nonsep.inference.common_space import linked_space
from nonsep.inference.mode import Mode, find_mode, joint_mode
from nonsep.inference.orientation import Oriented, orient
from nonsep.inference.quantities import weight_entries
from nonsep.inference.scale import Restatement
from nonsep.inference.specification import POLE, Draws, Specification
from nonsep.numerics.diagnostics import Summary, summarise

CHAINS = 4
LEAST_ESS = 400
MOST_R_HAT, MOST_R_HAT_OF_POSITIONS = 1.01, 1.05
MOST_DISAGREEMENT = 0.1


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


class Retuning(NamedTuple):
    """Chains warm up again if, after `patience` iterations, their least ESS is far too low."""

    patience: int
    ess_per_iteration: float

    def is_due(self, iterations: int, ess: float) -> bool:
        return iterations >= self.patience and ess < min(self.ess_per_iteration * iterations, 250)


class Sampler[Chain](ABC):
    """A chain for each of the `seeds`, warmed up from a mode. `guess` is as for `find_mode`."""

    # The later ones are for chains that come upon a mode which the first did not find.
    retunings = (Retuning(0, 0.4), Retuning(1_500, 0.025), Retuning(6_000, 0.025))

    def __init__(
        self,
        slices: Sequence[Votes],
        spec: Specification,
        seeds: list[np.random.SeedSequence],
        parallel: Parallel = one_by_one,
        guess: Floats | None = None,
    ) -> None:
        self.slices, self.spec, self.parallel = slices, spec, parallel
        self.prepare()
        self.chains = parallel(self.starter(self.mode(guess)), map(np.random.default_rng, seeds))

    def prepare(self) -> None:  # noqa: B027
        """Set off any work that need not wait for the mode."""

    def mode(self, guess: Floats | None) -> Mode:
        """Of the votes, without any absences."""
        model: dict[str, Any] = {"dims": self.spec.dims, "likelihood": self.spec.likelihood}
        slices = tuple(np.hsplit(each, 1 + self.spec.absences)[0] for each in self.slices)
        if link := self.spec.link:
            start, careers = (
                linked_space(slices, self.spec, self.parallel),
                link.careers[link.owners],
            )
            climb = partial(joint_mode, slices, careers, likelihood=self.spec.likelihood)
            return self.parallel(climb, [start.T])[0]
        return self.parallel(partial(find_mode, guess=guess, **model), slices)[0]

    @abstractmethod
    def starter(self, mode: Mode) -> Callable[[np.random.Generator], Chain]:
        """The work of starting one chain near `mode` and warming it up."""

    @abstractmethod
    def extend(self, draws: int, every: int) -> Draws:
        """Run each chain for `draws` × `every` more iterations, and keep the last of `every`."""

    def retune(self, draws: Draws) -> int | None:
        """Warm up again, given `draws` that mixed slowly, or return None if there is no way to.

        Returns how many of the earlier iterations each one now costs.
        """
        return None


@dataclass(frozen=True, eq=False)
class Verdict:
    """The least ESS and the greatest R-hat among all that the rule covers, and what fails it."""

    ess: float
    r_hat: float
    problems: tuple[str, ...]
    positions: Summary


def judge(oriented: Oriented, specification: Specification) -> Verdict:
    """Check A, the coefficients, every ideal point, and that the chains agree on orientations.

    Among dimensions without poles the axes may be arbitrary, so A's eigenvalues stand in for it.
    A link's ω, unless it is fixed, the chambers' means and spreads, and the scale of absence are
    held to A's rule.
    """
    restated, poled = oriented.restated, specification.present[:, POLE]
    free, weights = np.flatnonzero(~poled), restated.weights()
    entries = weight_entries(weights, specification.separable)
    saliences = [entry.values for entry in entries if poled[entry.dims[0]]]
    saliences += list(np.moveaxis(np.linalg.eigvalsh(weights[..., free[:, None], free]), -1, 0))
    positions = summarise(theta := restated.positions())
    link, absence, shared = specification.link, restated.draws.absence_scale, {}
    if link and len(link.stepping) and not link.fixed:
        shared["an issue's spread" if link.shares.shape[1] > 1 else "omega"] = restated.omega()
    if link and link.chamber_count > 1:
        own = [theta[:, :, link.homes == c] for c in range(1, link.chamber_count)]
        moments = [moment(each, axis=2) for each in own for moment in (np.mean, np.std)]
        shared["a chamber's place"] = np.concatenate(moments, axis=-1)
    if absence is not None:
        shared["the scale of absence"] = absence
    checks = (
        ("A", summarise(np.stack(saliences, axis=-1)), MOST_R_HAT),
        (
            "a coefficient",
            summarise(restated.coefficients()[..., specification.present]),
            MOST_R_HAT,
        ),
        *((name, summarise(values), MOST_R_HAT) for name, values in shared.items()),
        ("an ideal point", positions, MOST_R_HAT_OF_POSITIONS),
    )
    problems, sizes, ratios = [], [], []
    for name, summary, limit in checks:
        sizes.append(np.minimum(summary.ess_bulk, summary.ess_tail).min())
        ratios.append(summary.r_hat.max())
        # Written so that NaN fails.
        if not sizes[-1] >= LEAST_ESS:
            problems.append(f"{name} has an ESS of {sizes[-1]:.0f}")
        if not ratios[-1] <= limit:
            problems.append(f"{name} has an R-hat of {ratios[-1]:.3f}")
    for d in np.flatnonzero(np.ptp(oriented.shares, axis=0) > MOST_DISAGREEMENT):
        problems.append(f"the chains disagree on which way dimension {d + 1} points")
    return Verdict(float(np.min(sizes)), float(np.max(ratios)), tuple(problems), positions)


_FIRST_DRAWS = 250
_MOST_HELD = 1000


@dataclass(frozen=True, eq=False)
class Sampled:
    specification: Specification
    oriented: Oriented
    verdict: Verdict
    iterations: int

    @property
    def stored(self) -> Restatement:
        """The evenly spaced draws that a run keeps."""
        restated = self.oriented.restated
        return restated.take(np.linspace(0, len(restated.draws) - 1, _FIRST_DRAWS).astype(int))


def sample(
    sampler: Sampler[Any], cap: int, guide: Floats | None, tell: Callable[[str], None]
) -> Sampled:
    """Extend the chains by half at a time, until they converge or pass `cap` iterations.

    The draws that are held are thinned by half whenever they grow too many. Chains that mix slowly
    are tuned again, and start afresh.
    """
    every, spent, cost, retunings = 1, 0, 1, list(sampler.retunings)
    draws = sampler.extend(_FIRST_DRAWS, every)
    while True:
        oriented = orient(draws, sampler.spec, guide)
        verdict = judge(oriented, sampler.spec)
        iterations = spent + len(draws) * every * cost
        if not verdict.problems or iterations >= cap:
            return Sampled(sampler.spec, oriented, verdict, iterations)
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
