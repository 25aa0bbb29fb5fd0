"""The charts of the Monte Carlo study (the paper's Figures 2 and 3), and of `dimensions`."""

from os import PathLike
from pathlib import Path

import altair as alt
import polars as pl

from nonsep.plots.figure import BLACK, HEIGHT, ROWS, Figure, Series, named, save, zero
from nonsep.studies.montecarlo import BOTH_CONVERGED, ERROR

_DIMENSIONS = ("Primary dimension", "Secondary dimension")


def _figure(
    table: pl.DataFrame, name: str, axis: str, panels: dict[str, str], value: pl.Expr
) -> Figure:
    """Each legislature's `value` against its true non-separability, with a local regression."""
    rows = named(table.filter(pl.col("parameter").is_in(list(panels))).sort("model"))
    rows = rows.select("model", "true_a12", value=value, panel=pl.col("parameter").replace(panels))
    marks = Series(rows)
    base = alt.Chart().encode(
        alt.X("true_a12:Q", title="True non-separability"),
        alt.Y("value:Q", title=axis).scale(zero=False),
        marks.colour,
    )
    smooth = base.transform_loess("true_a12", "value", groupby=["model"], bandwidth=0.4)
    layers = [
        base.mark_point(size=9, opacity=0.25).encode(marks.shape),
        smooth.mark_line(strokeWidth=2.5).encode(marks.dash),
    ]
    layers += [] if "recovery[1]" in panels else [zero()]
    chart = alt.layer(*layers, data=ROWS).properties(width=300, height=HEIGHT)
    column = alt.Column("panel:N", title=None, sort=list(panels.values()))
    return Figure(name, axis, "", chart.facet(column=column), rows)


def montecarlo_figures(table: pl.DataFrame, out: str | PathLike[str]) -> list[Path]:
    """Draw a table from `montecarlo` into a folder, as PDF, SVG and PNG, and return the files."""
    usable = table.filter(BOTH_CONVERGED)

    def each(pattern: str) -> dict[str, str]:
        return {pattern.format(d): name for d, name in enumerate(_DIMENSIONS, 1)}

    across = {"correlation[1,2]": "Correlation of ideal points across dimensions"}
    figures = [
        _figure(usable, "figure-2", "Estimated less true salience", each("A[{0},{0}]"), ERROR),
        _figure(
            usable,
            "figure-3a",
            "Correlation with the true ideal points",
            each("recovery[{}]"),
            pl.col("mean"),
        ),
        _figure(usable, "figure-3b", "Estimated less true correlation", across, ERROR),
    ]
    return save(figures, out)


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
    return save([Figure("dimensions", "", "", chart, rows)], out)
