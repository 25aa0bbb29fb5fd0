"""Charts of A, of what follows from it, and of how far a run can be trusted, by session."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import polars as pl

from nonsep.peers.comparison import ALIGNMENTS, TOOL_NAMES
from nonsep.plots.figure import Figure, Series, dimension_title, named, titles
from nonsep.plots.series import over_sessions
from nonsep.runs.run import KEYS, Run

_COLUMNS = ("session", "model", "panel", "mean", "lower", "upper", "doubtful")


def _figure(
    run: Run, name: str, title: str, axis: str, caption: str, rows: pl.DataFrame, **options: Any
) -> Iterator[Figure]:
    if rows.is_empty():
        return
    weak = pl.col("weakly_anchored") if "weakly_anchored" in rows.columns else pl.lit(False)
    rows = rows.join(run.fit.select(*KEYS, "converged"), KEYS, maintain_order="left")
    rows = named(rows.with_columns(doubtful=weak | ~pl.col("converged"))).select(_COLUMNS)
    caption += " Points are posterior means, and bars 95% intervals."
    if rows["doubtful"].any():
        caption += " Hollow points are weakly anchored, or did not converge."
    yield Figure(name, title, caption, over_sessions(run, rows, axis, **options), rows)


def _weights(run: Run, panels: dict[str, str]) -> pl.DataFrame:
    """The rows of the parameters that are keys of `panels`."""
    rows = run.weights.filter(pl.col("parameter").is_in(list(panels)))
    return rows.with_columns(panel=pl.col("parameter").replace(panels))


def _by_dimension(run: Run, pattern: str) -> pl.DataFrame:
    return _weights(run, {pattern.format(d): name for d, name in titles(run).items()})


def _by_pair(run: Run, quantity: str) -> pl.DataFrame:
    pairs = combinations(titles(run).items(), 2)
    return _weights(run, {f"{quantity}[{d},{e}]": f"{a} and {b}" for (d, a), (e, b) in pairs})


def non_separability(run: Run) -> Iterator[Figure]:
    caption = (
        "The off-diagonal of A. Above 0 the dimensions are substitutes, and below it complements."
    )
    name = "Non-separability"
    return _figure(run, "non-separability", name, name, caption, _by_pair(run, "A"), reference=0)


def salience(run: Run) -> Iterator[Figure]:
    caption = "The diagonal of A: how much each dimension weighs in members' votes."
    rows = _by_dimension(run, "A[{0},{0}]")
    return _figure(run, "salience", "Salience", "Salience", caption, rows, zero=True)


def correlation(run: Run) -> Iterator[Figure]:
    caption = "Of the ideal points. A separable model turns non-separability into this."
    title, rows = "Correlation across dimensions", _by_pair(run, "correlation")
    return _figure(run, "correlation", title, "Correlation", caption, rows, reference=0)


def coefficients(run: Run) -> Iterator[Figure]:
    caption = "How far the poles, last session's residuals and any covariates move an ideal point."
    dimension = pl.col("dim").replace_strict(titles(run))
    rows = run.coefficients.filter(pl.col("parameter") != "intercept")
    rows = rows.sort("dim", maintain_order=True).with_columns(
        panel=pl.format("{}: {}", dimension, "parameter")
    )
    return _figure(run, "coefficients", "Coefficients", "Coefficient", caption, rows, reference=0)


def explained(run: Run) -> Iterator[Figure]:
    caption = "The share of each dimension's variance that those predictors account for."
    rows = _by_dimension(run, "R2[{}]").filter(pl.col("mean").max() > 0)
    return _figure(run, "r-squared", "R²", "R²", caption, rows, domain=[0, 1])


def dimensionality(run: Run) -> Iterator[Figure]:
    caption = "(tr A)² / tr A². It falls to 1 as one direction comes to decide every vote."
    dims, title = run.settings.dims, "Effective dimensionality"
    rows = _weights(run, {"effective_dimensions": ""}).filter(dims > 1)
    return _figure(run, "dimensionality", title, "Dimensions", caption, rows, domain=[1, dims])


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
