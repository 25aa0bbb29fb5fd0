"""Point estimates for one session, by `--engine map`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from nonsep.engines.interface import Spread
from nonsep.engines.point import estimate
from nonsep.model.orientation import anchored, voted_on
from nonsep.model.statistics import (
    point_log_probabilities,
)
from nonsep.runs.results import (
    Result,
    fit_row,
    item_names,
    named_rows,
    no_coefficients,
    point_rows,
    point_summary,
    roll_call_rows,
)
from nonsep.runs.session import Job


class PointJob(Job):
    """A joint mode misstates the discriminations, and so A. That is left out, as are intervals."""

    def run(self, spread: Spread, tell: Callable[[str], None]) -> list[Result]:
        session, spec, before = self.prepared.session, self.specification, self.inheritance
        tell("climbing")
        work = partial(
            estimate, session.votes, spec, self.cap, before.positions if before else None
        )
        [found] = spread(work, self.settings.seeds(session.label, self.model, 1))
        names = item_names("b", spec.dims)
        items = np.hstack([found.items, found.items[:, :-1]])
        weights = named_rows([], point_summary(np.empty(0)))
        tables = {
            "weights": weights.with_columns(weakly_anchored=pl.Series([], dtype=pl.Boolean)),
            "ideal_points": point_rows(
                session, point_summary(found.positions), self.prepared.sides
            ),
            "roll_calls": roll_call_rows(session, names, point_summary(items)),
            "coefficients": no_coefficients(),
            "fit": fit_row(
                session,
                point_log_probabilities(session.votes, found.positions, found.items),
                iterations=found.steps,
                problems=[] if found.converged else ["the estimates were still moving"],
                anchors=anchored(found.frames, spec, before.anchored if before else None),
                seen=voted_on(found.frames.restated),
            ),
        }
        return [Result(tables)]
