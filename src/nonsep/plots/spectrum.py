"""The chart of who is left of whom."""

from collections.abc import Iterator

import altair as alt
import polars as pl

from nonsep.plots.figure import GREY, ROWS, WIDTH, Figure, parties
from nonsep.plots.space import IN_SESSION, placed, session_picker
from nonsep.runs.run import Run

# So many members are named at each end.
_NAMED = 3
_HEIGHT = 460


def spectrum(run: Run, table: pl.DataFrame) -> Iterator[Figure]:
    rank = pl.col("mean").rank("ordinal").over("session")
    rows, marks = parties(placed(run, table).with_columns(rank=rank, of=pl.len().over("session")))
    rows = rows.select("s", "name", "party", "group", "mean", "lower", "upper", "rank", "of")
    base = alt.Chart(ROWS).transform_filter(IN_SESSION)
    x = alt.X("mean:Q", title="The spectrum")
    y = alt.Y("rank:Q", title="Rank").scale(reverse=True, nice=False, padding=8)
    hover = [f"{column}:N" for column in ("name", "party", "rank", "mean", "lower", "upper")]
    # Names are stacked in the two corners that the points leave empty.
    names = base.transform_calculate(label="datum.rank + '. ' + datum.name")
    first = names.transform_filter(f"datum.rank <= {_NAMED}").transform_calculate(
        at="13 * datum.rank"
    )
    last = names.transform_filter(f"datum.rank > datum.of - {_NAMED}").transform_calculate(
        at=f"{_HEIGHT - 13} - 13 * (datum.of - datum.rank)"
    )
    at = alt.Y("at:Q", scale=None, axis=None)
    chart = alt.layer(
        base.mark_rule(opacity=0.35).encode(
            alt.X("lower:Q", title="The spectrum"), y, marks.colour, x2="upper:Q"
        ),
        base.mark_point(size=22).encode(x, y, marks.colour, marks.shape, tooltip=hover),
        first.mark_text(x=WIDTH - 100, align="right", color=GREY).encode(at, text="label:N"),
        last.mark_text(x=8, align="left", color=GREY).encode(at, text="label:N"),
    ).properties(width=WIDTH - 92, height=_HEIGHT)
    intervals = ", with 95% intervals" * rows["lower"].is_not_null().any()
    caption = f"Every member in order, from the low end to the high end{intervals}."
    pickers = (session_picker(run),)
    yield Figure("spectrum", "Who is left of whom", caption, chart, rows, pickers=pickers)
