"""Where the parties stand in a joint model, draw by draw."""

import polars as pl

from nonsep.data.columns import by_size
from nonsep.questions.lines import along_dimensions, sampled_slots
from nonsep.questions.standing import group_medians
from nonsep.runs.run import Run

_MOST_PARTIES = 4


def moving_model(run: Run) -> str | None:
    """The first model with draws of positions that can be compared across sessions."""
    return next((m.name for m in run.models if m.joint and m.name in run.sampled["model"]), None)


def party_positions(run: Run) -> pl.DataFrame:
    """The largest parties' medians, and the gap between the first two, by `session` and `dim`.

    The gap has no `party`, and is signed so that it is positive on average.
    """
    model = str(moving_model(run))
    seats = run.ideal_points.filter(model=model, dim=1)["party"]
    largest = list(by_size(seats.sort()))[:_MOST_PARTIES]
    table = pl.concat(
        group_medians(line, "party").with_columns(dim=d)
        for slot in sampled_slots(run, run.fit.filter(model=model)["session"].to_list(), model)
        for d, line in enumerate(along_dimensions(run, slot), 1)
    ).sort("dim", maintain_order=True)
    group, against = pl.col("group"), pl.col("against")
    gap = group.is_in(largest[:2]) & against.is_in(largest[:2])
    table = table.filter(gap | (group.is_in(largest) & against.is_null()))
    party = pl.when(against.is_null()).then(group).alias("party")
    table = table.select("session", party, "dim", "mean", "lower", "upper")
    if table.is_empty():
        return table
    reverse = pl.col("party").is_null() & (pl.col("mean").sum().over("party", "dim") < 0)
    mirrors = {"mean": "mean", "lower": "upper", "upper": "lower"}
    return table.with_columns(
        pl.when(reverse).then(-pl.col(other)).otherwise(own).alias(own)
        for own, other in mirrors.items()
    )
