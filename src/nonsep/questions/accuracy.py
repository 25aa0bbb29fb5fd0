"""How well a run's models account for the votes that they were fitted to."""

from typing import Literal

import polars as pl

from nonsep.errors import NonsepError
from nonsep.questions.lines import warn_of_unconverged
from nonsep.runs.run import KEYS, Run, labelled


def accuracy(run: Run, by: Literal["member", "roll_call"] | None = None) -> pl.DataFrame:
    """`votes`, `classification`, `apre` and `gmp` for each fit, or for its members or roll calls.

    They are measured at the posterior mean of each vote's linear predictor, or at a point estimate.
    A member who always voted with the majority has no APRE.
    """
    warn_of_unconverged(run, slots := run.fit.select(KEYS).rows())
    if by is None:
        return run.fit.select(*KEYS, "votes", "classification", "apre", "gmp")
    if by not in ("member", "roll_call"):
        raise NonsepError(f"Accuracy is by member or by roll_call, not by {by!r}.")
    tables = []
    for label, model in slots:
        session = run.panel[label]
        statistics = run.model(model).statistics(run.stored(label, model), int(by == "member"))
        units = (
            session.members.select("member_id", "name", "party")
            if by == "member"
            else session.roll_calls.select("roll_call_id")
        )
        table = units.with_columns(**vars(statistics)).fill_nan(None)
        tables.append(labelled((label, model), table))
    return pl.concat(tables, how="vertical_relaxed")
