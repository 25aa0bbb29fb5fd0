"""A run's main tables."""

from collections.abc import Iterator

import polars as pl

from nonsep.peers.comparison import agreement, fit_beside
from nonsep.publishing.table import Table, number, table
from nonsep.runs.run import KEYS, Run
from nonsep.studies.sensitivity import largest_changes


def _estimates(rows: pl.DataFrame) -> pl.DataFrame:
    """A column per parameter, with its mean and interval."""
    cells = [
        number(row["mean"])
        + (f" [{number(row['lower'])}, {number(row['upper'])}]" if row["lower"] is not None else "")
        + "*" * bool(row.get("weakly_anchored"))
        for row in rows.to_dicts()
    ]
    return rows.with_columns(cell=pl.Series(cells)).pivot("parameter", index=KEYS, values="cell")


def weights(run: Run) -> Iterator[Table]:
    rows = run.weights.filter(pl.col("parameter").str.starts_with("A["))
    weak = " (* weakly anchored)" * rows["weakly_anchored"].any()
    if not rows.is_empty():
        title = f"The weight matrix A: posterior means and 95% intervals{weak}"
        yield table(run, "weights", title, _estimates(rows))


def own_weights(run: Run) -> Iterator[Table]:
    """Of the models that have other weights than A."""
    for axes in dict.fromkeys(model.axes for model in run.models if model.axes):
        rows = run.weights.filter(
            pl.col("model").is_in([m.name for m in run.models if m.axes == axes])
        )
        if not rows.is_empty():
            yield table(run, axes.lower(), f"{axes}'s weights and beta", _estimates(rows))


def coefficients(run: Run) -> Iterator[Table]:
    rows = run.coefficients.filter(pl.col("parameter") != "intercept")
    if not rows.is_empty():
        rows = rows.with_columns(parameter=pl.format("{}[{}]", "parameter", "dim"))
        title = "Coefficients by dimension: posterior means and 95% intervals"
        yield table(run, "coefficients", title, _estimates(rows))


def fit(run: Run) -> Table:
    columns = ("members", "roll_calls", "votes", "classification", "apre", "gmp")
    return table(run, "fit", "Size and fit", run.fit.select(*KEYS, *columns))


def convergence(run: Run) -> Table:
    columns = ["converged", "iterations", "least_ess", "greatest_r_hat", "seconds"]
    columns += ["problems"] * (not run.fit["converged"].all())
    return table(run, "convergence", "Convergence", run.fit.select(*KEYS, *columns))


def comparison(run: Run, rows: pl.DataFrame) -> Iterator[Table]:
    title = "Correlations and rank correlations with other tools, by alignment"
    yield table(run, "agreement", title, agreement(rows))
    title = "Each tool's own correlation across dimensions, and its fit"
    yield table(run, "tools", title, fit_beside(run, rows))


def loo(run: Run, rows: pl.DataFrame) -> Table:
    return table(run, "loo", "PSIS-LOO", rows.drop("votes", "k_good"))


def sensitivity(run: Run, rows: pl.DataFrame) -> Table:
    title = "The largest change in each entry of A under other choices, where they converged"
    return table(run, "sensitivity", title, largest_changes(rows))
