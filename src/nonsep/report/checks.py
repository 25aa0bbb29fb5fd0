"""Charts of how far a run can be trusted."""

from collections.abc import Iterator

import polars as pl

from nonsep.analysis.comparison_tables import ALIGNMENTS, TOOL_NAMES
from nonsep.report.figure import Figure
from nonsep.report.series import over_sessions
from nonsep.report.style import Series, dimension_title, named
from nonsep.runs.run import Run


def comparison(run: Run, table: pl.DataFrame) -> Iterator[Figure]:
    for tool in table["tool"].unique(maintain_order=True):
        rows = named(table.filter(tool=tool).with_columns(panel=dimension_title(run))).select(
            "session",
            series=pl.format("{}, {}", "model", "alignment"),
            mean="correlation",
            panel="panel",
        )
        chart = over_sessions(run, rows, "Correlation", marks=Series(rows, "series"), reference=1)
        title = f"Against {TOOL_NAMES.get(tool, 'the published scores')}"
        yield Figure(
            f"against-{tool}", title, ALIGNMENTS if tool == table["tool"][0] else "", chart, rows
        )


def loo(run: Run, table: pl.DataFrame) -> Iterator[Figure]:
    gain, error = pl.col("difference"), 2 * pl.col("difference_se")
    rows = named(table.drop_nulls("difference"))
    rows = rows.select("session", "model", mean=gain, lower=gain - error, upper=gain + error)
    if not rows.is_empty():
        caption = (
            f"{' and '.join(rows['model'].unique(maintain_order=True))}: the gain in expected log "
            "predictive density over the separable model, with two standard errors."
        )
        chart = over_sessions(run, rows, "Gain in elpd", reference=0)
        yield Figure("loo", "Leave-one-out comparison", caption, chart, rows)
