"""A run's main tables, for the page and for LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from nonsep.analysis.comparison_tables import agreement, fit_beside
from nonsep.analysis.sensitivity import largest_changes
from nonsep.report.style import MODEL_NAMES
from nonsep.runs.run import KEYS, Run
from nonsep.runs.settings import NOMINATE_MODELS

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "\n": " "},
    # After the \\ that ends a row, these would be read as its options.
    **{"[": "{[}", "*": "{*}"},
}
_HEADERS = {
    "apre": "APRE",
    "gmp": "GMP",
    "least_ess": "Least ESS",
    "greatest_r_hat": "Greatest R-hat",
    "elpd": "elpd",
    "se": "SE",
    "p_loo": "p(LOO)",
    "difference_se": "Its SE",
    "k_bad": "k of 0.7 to 1",
    "k_very_bad": "k above 1",
    "in_sds": "In SDs",
}
_DECIMALS = {"least_ess": 0, "seconds": 1} | dict.fromkeys(
    ["elpd", "se", "p_loo", "difference", "difference_se", "in_sds"], 1
)


def number(value: float, decimals: int = 2) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def _text(value: object, column: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value, _DECIMALS.get(column, 3))
    if column in ("model", "tool"):
        return MODEL_NAMES.get(str(value), str(value))
    return "" if value is None else f"{value:,}" if column == "votes" else str(value)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    headers: list[str]
    rows: list[list[str]]
    numeric: list[bool]

    def latex(self) -> str:
        """A `longtable`, for the packages booktabs and longtable."""

        def escaped(text: str) -> str:
            return re.sub("(?s).", lambda found: _LATEX.get(found[0], found[0]), text)

        def line(cells: list[str]) -> str:
            return " & ".join(map(escaped, cells)) + r" \\"

        columns = "".join("r" if right else "l" for right in self.numeric)
        head = [rf"\caption{{{escaped(self.title)}}} \\", r"\toprule", line(self.headers)]
        body = [r"\midrule", r"\endhead", *map(line, self.rows), r"\bottomrule"]
        return "\n".join([rf"\begin{{longtable}}{{{columns}}}", *head, *body, "\\end{longtable}\n"])


def table(run: Run, name: str, title: str, frame: pl.DataFrame) -> Table:
    def header(column: str) -> str:
        plain = column if "[" in column else column.replace("_", " ").capitalize()
        return run.unit if column == "session" else _HEADERS.get(column, plain)

    rows = [[_text(value, column) for column, value in row.items()] for row in frame.to_dicts()]
    numeric = [c.name != "session" and (c.dtype.is_numeric() or "[" in c.name) for c in frame]
    return Table(name, title, list(map(header, frame.columns)), rows, numeric)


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


def nominate(run: Run) -> Iterator[Table]:
    rows = run.weights.filter(pl.col("model").is_in(NOMINATE_MODELS))
    if not rows.is_empty():
        yield table(run, "nominate", "NOMINATE's weights and beta", _estimates(rows))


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
