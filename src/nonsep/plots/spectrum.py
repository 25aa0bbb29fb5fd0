"""The chart of who is left of whom."""

import altair as alt
import polars as pl

from nonsep.plots.figure import ESTIMATE, ROWS, WIDTH, Figure, axis_title, hover
from nonsep.plots.marking import USUAL, Marking, marked, names
from nonsep.plots.space import IN_SESSION, placed, session_picker
from nonsep.runs.run import Run

_HEIGHT = 460


def spectrum(run: Run, table: pl.DataFrame, marking: Marking = USUAL) -> Figure:
    people = run.ideal_points.select("session", "member_id", "person_id").unique()
    rows = placed(run, table.join(people, ["session", "member_id"], maintain_order="left"))
    rows = rows.with_columns(x="mean", y=pl.col("mean").rank("ordinal").over("s"))
    pickers = (session_picker(run),)
    rows, marks = marked(run, rows, marking, pickers, flat=True)
    columns = {"y": "Rank", "name": "Name", "party": "Party", **ESTIMATE}
    rows = rows.select("s", "person_id", "group", "label", *columns).sort("s", "y")
    base = alt.Chart(ROWS).transform_filter(IN_SESSION)
    title = axis_title(run, 1, name="The spectrum")
    x = alt.X("mean:Q", title=title)
    y = alt.Y("y:Q", title="Rank").scale(reverse=True, nice=False, padding=8)
    # Names stand beyond the intervals, on the side that the points leave empty.
    beside = base.transform_calculate(
        x="datum.mean", at="(datum.mean < 0 ? datum.upper : datum.lower) || datum.mean"
    )
    chart = alt.layer(
        base.mark_rule(opacity=0.35).encode(
            alt.X("lower:Q", title=title), y, marks.colour, x2="upper:Q"
        ),
        base.mark_point(size=22).encode(
            x, y, marks.colour, marks.shape, tooltip=hover(rows, columns)
        ),
        names(beside, "[-1, 1]").encode(alt.X("at:Q", title=title), y),
    ).properties(width=WIDTH - 92, height=_HEIGHT)
    intervals = ", with 95% intervals" * rows["lower"].is_not_null().any()
    caption = f"Every member in order, from the low end to the high end{intervals}."
    about = "spectrum", "Who is left of whom", caption, chart
    return Figure(*about, rows, pickers=pickers, values=marks.values, columns=columns)
