"""The chart of who departs from their usual position on an issue."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from nonsep.plots.figure import ROWS, SQUARE, WIDTH, Figure, Picker, parties, zero
from nonsep.runs.run import Run


def offsets(run: Run) -> Iterator[Figure]:
    """On the first dimension."""
    issues = run.issue_spreads.filter(dim=1).sort("mean", descending=True)["issue"].to_list()
    keys = ["session", "model", "member_id", "dim"]
    rows = run.issue_offsets.filter(dim=1).join(run.ideal_points.select(*keys, x="mean"), keys)
    rows, marks = parties(rows.unique(["member_id", "issue", "x"], maintain_order=True))
    rows = rows.select(
        "name",
        "group",
        "x",
        "mean",
        "lower",
        "upper",
        k=pl.col("issue").cast(pl.Enum(issues)).to_physical(),
    )
    base = alt.Chart(ROWS).transform_filter("datum.k == issue")
    base = base.encode(
        alt.X("x:Q", title="Usual position"), alt.Y("mean:Q", title="Offset"), marks.colour
    )
    chart = alt.layer(
        zero(),
        base.mark_rule(opacity=0.25).encode(alt.Y("lower:Q", title="Offset"), y2="upper:Q"),
        base.mark_point().encode(marks.shape, tooltip=["name:N", "mean:Q"]),
    ).properties(width=WIDTH - 92, height=SQUARE)
    caption = (
        "Members above 0 stand further toward the high end on this issue than they usually do."
    )
    picker = Picker("issue", "Issue", issues)
    yield Figure("offsets", "Who departs on an issue", caption, chart, rows, pickers=(picker,))
