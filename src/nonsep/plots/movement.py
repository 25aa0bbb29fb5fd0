"""Charts of a model whose positions can be compared across sessions."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from nonsep.models import find
from nonsep.plots.figure import ROWS, Figure
from nonsep.plots.series import in_panels, over_sessions, session_axis
from nonsep.plots.style import HEIGHT, WIDTH, Series, parties, titles
from nonsep.questions.parties import moving_model, party_positions
from nonsep.runs.run import Run

_AGENDA = (
    "A shift or a stretch that all members share cannot be told from a change of agenda, so a "
    "trend here may be either."
)


def _careers(run: Run, points: pl.DataFrame) -> Figure:
    rows, marks = parties(points)
    rows = rows.select(
        "session", "panel", "person_id", "name", "party", "group", "mean", "lower", "upper"
    )
    base = alt.Chart().encode(
        session_axis(run),
        alt.Y("mean:Q", title="Ideal point"),
        marks["color"],
        detail=["person_id:N", "party:N"],
    )
    hover = [f"{column}:N" for column in ("name", "party", "session", "mean", "lower", "upper")]
    chart = alt.layer(
        base.mark_line(strokeWidth=0.8, opacity=0.6),
        base.mark_point(size=10).encode(marks["shape"], tooltip=hover),
        data=ROWS,
    ).properties(width=WIDTH, height=1.6 * HEIGHT)
    caption = (
        "Each line is one member in one party. The chart of one member's path has the intervals."
    )
    return Figure("careers", "Careers", caption, in_panels(chart, rows), rows)


def movement(run: Run) -> Iterator[Figure]:
    def labelled(rows: pl.DataFrame) -> pl.DataFrame:
        panel = pl.col("dim").replace_strict(titles(run))
        return rows.with_columns(pl.col("session").cast(pl.String), panel=panel)

    if not (model := moving_model(run)):
        return
    yield _careers(run, labelled(run.ideal_points.filter(model=model)))
    if (table := party_positions(run)).is_empty():
        return
    rows, marks = parties(labelled(table.drop_nulls("party")))
    series = Series(rows, "group")
    series.colour, series.shape = marks["color"], marks["shape"]
    chart = over_sessions(run, rows, "Median ideal point", marks=series, reference=0)
    yield Figure("party-medians", "Party medians", f"With 95% intervals. {_AGENDA}", chart, rows)
    if (gaps := labelled(table.filter(pl.col("party").is_null()))).height:
        gaps = gaps.with_columns(model=pl.lit(find(model).title))
        caption = f"Between the two largest parties' medians, with 95% intervals. {_AGENDA}"
        chart = over_sessions(run, gaps, "Distance", reference=0)
        yield Figure("party-distance", "The distance between the parties", caption, chart, gaps)
