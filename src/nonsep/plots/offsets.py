"""The chart of who departs from their usual position on an issue."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from nonsep.plots.figure import (
    BLACK,
    ESTIMATE,
    ROWS,
    SQUARE,
    WIDTH,
    Figure,
    Picker,
    axis_title,
    hover,
    zero,
)
from nonsep.plots.marking import USUAL, Marking, marked, names
from nonsep.runs.run import Run


def offsets(run: Run, marking: Marking = USUAL) -> Iterator[Figure]:
    """On the first dimension."""
    issues = run.issue_spreads.filter(dim=1).sort("mean", descending=True)["issue"].to_list()
    keys = ["session", "model", "member_id", "dim"]
    rows = run.issue_offsets.filter(dim=1).join(
        run.ideal_points.select(*keys, "person_id", x="mean"), keys
    )
    rows = rows.unique(["member_id", "issue", "x"], maintain_order=True)
    rows = rows.with_columns(y="mean", k=pl.col("issue").cast(pl.Enum(issues)).to_physical())
    pickers = (Picker("issue", "Issue", "k", issues),)
    rows, marks = marked(run, rows, marking, pickers, flat=False)
    rows = rows.select("k", "name", "person_id", "group", "label", "x", *ESTIMATE)
    columns = {"name": "Name", "x": "Usual position", **ESTIMATE, "mean": "Offset"}
    base = alt.Chart(ROWS).transform_filter("datum.k == issue")
    base = base.encode(
        alt.X("x:Q", title=axis_title(run, 1, name="Usual position")),
        alt.Y("mean:Q", title="Offset"),
        marks.colour,
    )
    chart = alt.layer(
        zero(),
        base.mark_rule(opacity=0.25).encode(alt.Y("lower:Q", title="Offset"), y2="upper:Q"),
        base.mark_point().encode(marks.shape, tooltip=hover(rows, columns)),
        names(base, "[-1, 1]").encode(color=alt.value(BLACK)),
    ).properties(width=WIDTH - 92, height=SQUARE)
    caption = (
        "Members above 0 stand further toward the high end on this issue than they usually do."
    )
    yield Figure(
        "offsets",
        "Who departs on an issue",
        caption,
        chart,
        rows,
        pickers=pickers,
        values=marks.values,
        columns=columns,
    )
