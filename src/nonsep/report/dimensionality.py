"""The chart of held-out fit against the number of dimensions."""

from os import PathLike
from pathlib import Path

import altair as alt
import polars as pl

from nonsep.report.figure import FORMATS, ROWS, Figure, save
from nonsep.report.style import BLACK, HEIGHT, Series


def dimensions_figure(table: pl.DataFrame, out: str | PathLike[str]) -> list[Path]:
    """Draw a table from `dimensions` into a folder, as PDF, SVG and PNG, and return the files."""
    rows = table.with_columns(pl.col("session").cast(pl.String), percent=100 * pl.col("gmp"))
    marks = Series(rows, "session")
    base = alt.Chart(ROWS).encode(
        alt.X("dims:O", title="Dimensions (the recommended number is ringed)").axis(labelAngle=0),
        alt.Y("percent:Q", title="Held-out geometric mean probability, %").scale(
            zero=False, padding=10
        ),
    )
    chart = alt.layer(
        base.mark_line().encode(marks.colour, marks.dash),
        base.mark_point().encode(marks.colour, marks.shape),
        base.transform_filter("datum.recommended").mark_point(filled=False, size=220, color=BLACK),
    ).properties(width=400, height=1.2 * HEIGHT)
    return save([Figure("dimensions", "", "", chart, rows)], Path(out).expanduser(), FORMATS)
