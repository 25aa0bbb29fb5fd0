"""Fitting W-NOMINATE to one session, or DW-NOMINATE to several."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from nonsep.engines.interface import Spread
from nonsep.engines.nominate.climb import Climbed
from nonsep.engines.nominate.estimator import estimate, facing, nokken_poole, resampled
from nonsep.engines.nominate.likelihood import Likelihood, Point
from nonsep.model.compiled import Flags, Floats
from nonsep.runs.joint import careers_of
from nonsep.runs.preparation import Prepared
from nonsep.runs.results import (
    Result,
    fit_row,
    named_rows,
    no_coefficients,
    point_rows,
    point_summary,
    roll_call_rows,
)
from nonsep.runs.settings import Settings

MOST_ROUNDS = 5_000
# The share of the most that a pole could divide a dimension by, below which it is no guide.
_LEAST_LEAN = 0.1


def _orientation(positions: Floats, sides: Floats) -> tuple[Floats, Flags]:
    """The signs that put high poles high, or else the longer tail, and where the poles decided."""
    positions, sides = positions - positions.mean(axis=0), sides - sides.mean(axis=0)
    lean = (positions * sides).sum(axis=0)
    clear = np.abs(lean) > _LEAST_LEAN * np.abs(sides).sum(axis=0) * positions.std(axis=0)
    lean = np.where(sides.any(axis=0), lean, (positions**3).sum(axis=0))
    return np.where(lean < 0, -1.0, 1.0), clear


@dataclass(frozen=True, eq=False)
class NominateJob:
    """Each climb gives up after `cap` rounds."""

    sessions: tuple[Prepared, ...]
    model: str
    settings: Settings
    cap: int

    def run(self, spread: Spread, tell: Callable[[str], None]) -> list[Result]:
        joint, dims = self.model == "dwnominate", self.settings.dims
        likelihood = Likelihood(careers_of(self.sessions), dims, joint, self.settings.trend * joint)
        tell("climbing")
        [fitted] = spread(partial(estimate, cap=self.cap), [likelihood])
        sides = np.vstack([each.sides for each in self.sessions])
        signs, anchors = _orientation(likelihood.positions(fitted.point), sides)
        point = facing(fitted.point, signs)
        scores = nokken_poole(likelihood, point, self.cap) if joint else None
        tell("bootstrapping")
        replicates = self._bootstrap(likelihood, point, spread) if fitted.converged else []

        climbs = {"the estimates": [fitted], "Nokken-Poole scores": [scores] if scores else []}
        climbs["some bootstrap fits"] = replicates
        problems = [
            f"{name} were still improving"
            for name, each in climbs.items()
            if not all(climbed.converged for climbed in each)
        ]
        rounds = self.cap if problems else fitted.rounds
        about = partial(fit_row, iterations=rounds, problems=problems, anchors=anchors)
        results = self._results(likelihood, point, [each.point for each in replicates], about)
        if scores:
            for result, seats in zip(results, likelihood.careers.seats, strict=True):
                column = pl.Series("nokken_poole", scores.point.trends[seats].ravel())
                result.tables["ideal_points"] = result.tables["ideal_points"].with_columns(column)
        return results

    def _bootstrap(self, likelihood: Likelihood, point: Point, spread: Spread) -> list[Climbed]:
        label = self.sessions[0].session.label
        seeds = self.settings.seeds(label, self.model, self.settings.bootstrap)
        return spread(partial(resampled, likelihood, point, self.cap), seeds)

    def _results(
        self,
        likelihood: Likelihood,
        point: Point,
        replicates: list[Point],
        about: Callable[..., pl.DataFrame],
    ) -> list[Result]:
        careers, dims = likelihood.careers, range(1, likelihood.dims + 1)
        scales = point_summary(np.exp(point.scales[0]))
        weights = named_rows([*(f"w[{d}]" for d in dims), "beta"], scales)
        weights = weights.with_columns(weakly_anchored=False)
        names = [f"{name}[{d}]" for name in ("midpoint", "spread") for d in dims]
        moved = [likelihood.positions(each) for each in replicates]
        results = []
        for prepared, fit, i, j in zip(
            self.sessions,
            likelihood.sessions(point),
            careers.seats,
            careers.roll_calls,
            strict=True,
        ):
            session, voted = prepared.session, prepared.session.votes.any(axis=1, keepdims=True)
            positions = point_summary(
                fit.positions, [np.where(voted, each[i], np.nan) for each in moved]
            )
            items = point_summary(point.items[j], [each.items[j] for each in replicates])
            tables = {
                "weights": weights,
                "ideal_points": point_rows(session, positions, prepared.sides),
                "roll_calls": roll_call_rows(session, names, items),
                "coefficients": no_coefficients(),
                "fit": about(session, fit.log_probabilities(session.votes)),
            }
            results.append(Result(tables))
        return results
