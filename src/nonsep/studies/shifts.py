"""Who moves between the separable and the non-separable model."""

import math

import polars as pl

from nonsep.models import DEFAULTS

ENOUGH_SESSIONS = 4


def least_sessions(points: pl.DataFrame) -> int:
    """How many of the sessions in `points` a member must have sat in: a third, or four."""
    return min(ENOUGH_SESSIONS, math.ceil(points["session"].n_unique() / 3))


def shifts(points: pl.DataFrame, dim: int) -> pl.DataFrame:
    """From rows of `Run.ideal_points`: each person's mean over their sessions, under each model.

    Returns:
        `name`, `party`, a column of means and one of ranks for each model, and the `shift` from
        the separable model, from the most negative up.
    """
    rows = points.filter(pl.col("model").is_in(DEFAULTS), dim=dim)
    rows = rows.filter(pl.col("model").n_unique().over("session") > 1)
    people = rows.group_by("person_id", maintain_order=True).agg(
        pl.col("name", "party").last(),
        *(pl.col("mean").filter(model=model).mean().alias(model) for model in DEFAULTS),
        sessions=pl.col("session").n_unique(),
    )
    return (
        people.filter(pl.col("sessions") >= least_sessions(rows))
        .with_columns(
            pl.col(DEFAULTS).rank("ordinal").name.suffix("_rank"),
            shift=pl.col("nonseparable") - pl.col("separable"),
        )
        .sort("shift")
    )
