"""Whom a chart names, and how it colours them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from nonsep.arrays import Flags
from nonsep.data.chambers import presidents_among
from nonsep.data.columns import column_of
from nonsep.plots.figure import BLACK, Picker, Series, parties
from nonsep.questions.names import find_member
from nonsep.runs.run import Run

SURNAME = pl.col("name").str.replace(r",[^(]*", " ").str.strip_chars().str.head(30)
_OUTLIERS = 12
# A numeric column with more values than this is shown by shades.
_MOST_VALUES = 10
# Two names collide if their points are closer than these shares of the chart's width and height.
_ROOM = np.array([0.25, 0.035])


@dataclass(frozen=True)
class Marking:
    """Parts of the names to `label`, or None for the outliers, and the column to `colour` by."""

    label: tuple[str, ...] | None = None
    colour: str = "party"


USUAL = Marking()


def coloured(
    run: Run, rows: pl.DataFrame, by: str, picker: Picker | None = None
) -> tuple[pl.DataFrame, Series]:
    """As `parties`, by any column of the members. Without parties, the poles serve."""
    if by == "party" and not rows["party"].count():
        by = next((p.column for p in run.settings.poles(run.session(run.labels[0]).poles)), by)
    if by == "party":
        return parties(rows, by, picker)
    groups = pl.concat(
        members.select(
            "member_id", session=pl.lit(label), by=column_of(members, by).cast(pl.String)
        )
        for label in run.labels
        for members in [run.members(label)]
    )
    keys = ["session", "member_id"]
    rows = rows.join(groups.cast({k: rows[k].dtype for k in keys}), keys, maintain_order="left")
    numbers = rows["by"].cast(pl.Float64, strict=False)
    if numbers.count() == rows["by"].count() and numbers.n_unique() > _MOST_VALUES:
        marks = Series(rows.with_columns(group=None), "group")
        marks.colour = alt.Color("group:Q", title=by).scale(scheme="viridis").legend(orient="right")
        marks.shape = alt.ShapeValue("circle")
        return rows.with_columns(group=numbers), marks
    return parties(rows, "by", picker)


def chosen(run: Run, rows: pl.DataFrame, label: tuple[str, ...] | None) -> pl.Expr:
    """Whether a row is of one of those people, who are sought in the sessions of the `rows`."""
    rosters = [run.members(each) for each in rows["session"].unique()] if label else []
    people = {
        members["person_id"][row]
        for name in label or ()
        for members, own in zip(rosters, find_member(rosters, name), strict=True)
        for row in own
    }
    return pl.col("person_id").is_in(list(people))


def _outliers(rows: pl.DataFrame, flat: bool) -> Flags:
    """Any president, the ends of each axis, and those far from their groups, where they fit."""
    points = rows["x", "y"].to_numpy()
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    away = rows.select(
        (pl.col("x", "y") - pl.col("x", "y").median().over("party")) / pl.col("x", "y").std()
    )
    distances = np.abs(away["x"].to_numpy()) if flat else np.hypot(*away.to_numpy().T)
    order = [
        *np.flatnonzero(presidents_among(rows)),
        *points.argmin(axis=0),
        *points.argmax(axis=0),
    ]
    named = np.zeros(len(rows), bool)
    for row in [*order, *np.argsort(-distances)[: 2 * _OUTLIERS]]:
        clear = (np.abs(points[named] - points[row]) > _ROOM).any(axis=1).all()
        named[row] |= clear and named.sum() < _OUTLIERS
    return named


def marked(
    run: Run, rows: pl.DataFrame, marking: Marking, pickers: Sequence[Picker], flat: bool
) -> tuple[pl.DataFrame, Series]:
    """With a `group` and a `label`, for points at `x` and `y`.

    The legend follows the first of the `pickers`. A chart is `flat` if its `y` is only a rank.
    """
    rows, marks = coloured(run, rows, marking.colour, pickers[0])
    named: Any = chosen(run, rows, marking.label)
    if marking.label is None:
        named = np.zeros(len(rows), bool)
        for own in rows.with_row_index().partition_by([each.field for each in pickers]):
            named[own["index"]] = _outliers(own, flat)
        named = pl.Series(named)
    return rows.with_columns(label=pl.when(named).then(SURNAME)), marks


def names(base: Any, limits: str) -> Any:
    """A layer of the labels, each on the side of its point toward the middle of the `limits`."""
    low = f"2 * datum.x < {limits}[0] + {limits}[1]"
    return (
        base.transform_filter("datum.label")
        .mark_text(
            align=alt.ExprRef(f"{low} ? 'left' : 'right'"),
            dx=alt.ExprRef(f"{low} ? 6 : -6"),
            fontSize=10,
            color=BLACK,
        )
        .encode(text="label:N")
    )
