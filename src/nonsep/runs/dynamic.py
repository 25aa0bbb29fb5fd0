"""Fitting the dynamic model to all of a run's sessions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from nonsep.engines.dynamic.sampler import dynamic_sampler
from nonsep.engines.interface import Spread, one_by_one
from nonsep.model.convergence import CHAINS, Verdict, judge
from nonsep.model.diagnostics import Summary, summarise
from nonsep.model.dynamic import Dynamics, restated_omega
from nonsep.model.orientation import Oriented, anchored, voted_on
from nonsep.model.specification import specify
from nonsep.runs.joint import careers_of
from nonsep.runs.posterior import tabulate
from nonsep.runs.preparation import Prepared
from nonsep.runs.requirements import lack_of_poles
from nonsep.runs.results import Result, named_rows
from nonsep.runs.sampling import Sampled, sample
from nonsep.runs.settings import Settings

# Labels further apart than this, such as dates written as numbers, do not count sessions or years.
_LONGEST_GAP = 50


def _judge(model: Dynamics, oriented: Oriented) -> Verdict:
    """The usual rule, for ω too."""
    more = {} if model.omega else {"omega": restated_omega(oriented.restated)}
    return judge(oriented, model.pooled, more)


@dataclass(frozen=True, eq=False)
class DynamicJob:
    """It gives up after `cap` iterations. It is separable unless all dimensions have poles."""

    sessions: tuple[Prepared, ...]
    model: str
    settings: Settings
    cap: int

    @property
    def dynamics(self) -> Dynamics:
        sessions, settings = self.sessions, self.settings
        pooled = specify(
            np.vstack([each.sides for each in sessions]),
            separable=lack_of_poles(sessions, "") is not None,
            covariates={
                name: np.concatenate([each.covariates[name] for each in sessions])
                for name in settings.covariates
            },
            priors=settings.priors,
        )
        labels = [each.session.label for each in sessions]
        counted = isinstance(labels[0], int) and np.diff(labels).max() <= _LONGEST_GAP
        times = labels if counted else range(len(labels))
        return Dynamics(careers_of(sessions), pooled, np.array(times), settings.omega)

    def sample(
        self, spread: Spread = one_by_one, tell: Callable[[str], None] = lambda _: None
    ) -> Sampled:
        model = self.dynamics
        seeds = self.settings.seeds(self.sessions[0].session.label, self.model, CHAINS)
        tell("warming up")
        sampler = dynamic_sampler(model, seeds, spread)
        tell("sampling")
        return sample(sampler, model.pooled, self.cap, None, tell, partial(_judge, model))

    def run(self, spread: Spread, tell: Callable[[str], None]) -> list[Result]:
        model, whole = self.dynamics, self.sample(spread, tell)
        return [self._result(model, whole, t) for t in range(len(self.sessions))]

    def _result(self, model: Dynamics, whole: Sampled, t: int) -> Result:
        seats = model.careers.seats[t]
        oriented = replace(whole.oriented, restated=model.session(whole.oriented.restated, t))
        positions = Summary(*(each[seats] for each in vars(whole.verdict.positions).values()))
        own = Sampled(oriented, replace(whole.verdict, positions=positions), whole.iterations)
        specification = replace(model.pooled, design=model.pooled.design[..., seats])
        anchors = anchored(oriented, model.pooled, None)
        seen = voted_on(whole.oriented.restated)
        result = tabulate(self.sessions[t].session, specification, own, anchors, seen)

        names = [f"omega[{d + 1}]" for d in range(model.pooled.dims)]
        omega = named_rows(names, summarise(restated_omega(whole.oriented.restated)))
        # The predictors explain only where careers start, so a session has no R².
        weights = result.tables["weights"].filter(~pl.col("parameter").str.starts_with("R2"))
        result.tables["weights"] = weights.vstack(omega.with_columns(weakly_anchored=~anchors))
        return result
