"""Where the parties stand in a joint model, draw by draw."""

import numpy as np
import polars as pl

from nonsep.numerics.diagnostics import summarise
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
    labels = run.fit.filter(model=model)["session"]
    seats = run.ideal_points.filter(model=model, dim=1).drop_nulls("party")
    sizes = seats.group_by("party").len().sort("len", "party", descending=[True, False])
    largest, rows = sizes["party"][:_MOST_PARTIES].to_list(), []
    for label in labels:
        [theta] = run.arrays(label, model, "theta")
        masks = {p: run.panel[label].members["party"].eq_missing(p).to_numpy() for p in largest}
        medians = {
            p: np.median(theta[:, :, mask], axis=2) for p, mask in masks.items() if mask.any()
        }
        if len(largest) > 1 and set(largest[:2]) <= medians.keys():
            medians[None] = medians[largest[1]] - medians[largest[0]]
        for party, draws in medians.items():
            found = summarise(draws)
            rows += [
                (label, party, d + 1, *map(float, values))
                for d, values in enumerate(zip(found.mean, found.lower, found.upper, strict=True))
            ]
    columns = ["session", "party", "dim", "mean", "lower", "upper"]
    table = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    if table.is_empty():
        return table
    reverse = pl.col("party").is_null() & (pl.col("mean").sum().over("party", "dim") < 0)
    mirrors = {"mean": "mean", "lower": "upper", "upper": "lower"}
    return table.with_columns(
        pl.when(reverse).then(-pl.col(other)).otherwise(own).alias(own)
        for own, other in mirrors.items()
    )
