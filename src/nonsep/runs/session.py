"""Fitting one model to one session."""

from collections.abc import Callable
from dataclasses import dataclass

from nonsep.engines.interface import Engine, Spread, one_by_one
from nonsep.engines.native.sampler import native_sampler
from nonsep.model.compiled import Floats
from nonsep.model.convergence import CHAINS
from nonsep.model.orientation import anchored, voted_on
from nonsep.model.specification import Specification, specify
from nonsep.runs.chaining import Inheritance
from nonsep.runs.posterior import tabulate
from nonsep.runs.preparation import Prepared
from nonsep.runs.results import Result
from nonsep.runs.sampling import Sampled, sample
from nonsep.runs.settings import Settings


def engine(name: str) -> Engine:
    """The engine of that name, ready to run."""
    if name == "native":
        return native_sampler
    # Imported here so that the native engine does not wait for cmdstanpy.
    from nonsep.engines.stan import program
    from nonsep.engines.stan.sampler import StanSampler

    program.compiled(program.source())
    return StanSampler


@dataclass(frozen=True, eq=False)
class Job:
    """All that one fit needs.

    It gives up after `cap` iterations, and may start from a `guess` at the (N, D) positions.
    """

    prepared: Prepared
    model: str
    settings: Settings
    cap: int
    inheritance: Inheritance | None = None
    guess: Floats | None = None

    @property
    def sessions(self) -> tuple[Prepared, ...]:
        return (self.prepared,)

    @property
    def specification(self) -> Specification:
        return specify(
            self.prepared.sides,
            separable=self.model == "separable",
            residuals=self.inheritance.residuals if self.inheritance else None,
            covariates=self.prepared.covariates,
            priors=self.settings.priors,
        )

    def sample(
        self, spread: Spread = one_by_one, tell: Callable[[str], None] = lambda _: None
    ) -> Sampled:
        session, specification = self.prepared.session, self.specification
        seeds = self.settings.seeds(session.label, self.model, CHAINS)
        tell("warming up")
        sampler = engine(self.settings.engine)(
            session.votes, specification, seeds, spread, self.guess
        )
        tell("sampling")
        guide = self.inheritance.positions if self.inheritance else None
        return sample(sampler, specification, self.cap, guide, tell)

    def run(self, spread: Spread, tell: Callable[[str], None]) -> list[Result]:
        sampled, specification = self.sample(spread, tell), self.specification
        before = self.inheritance.anchored if self.inheritance else None
        anchors = anchored(sampled.oriented, specification, before)
        seen = voted_on(sampled.oriented.restated)
        return [tabulate(self.prepared.session, specification, sampled, anchors, seen)]
