"""One definition of a table, for the terminal, the page and LaTeX."""

import textwrap
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from nonsep.models import REGISTRY, find

if TYPE_CHECKING:
    from nonsep.runs.run import Run

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "\n": " "},
    # After the \\ that ends a row, these would be read as its options.
    **{"[": "{[}", "*": "{*}"},
}
_LONGEST_LINE = 20
_HEADERS = {
    "apre": "APRE",
    "gmp": "GMP",
    "least_ess": "Least ESS",
    "greatest_r_hat": "Greatest R-hat",
    "elpd": "elpd",
    "se": "SE",
    "p_loo": "p(LOO)",
    "difference_se": "Its SE",
    "k_bad": "k high, up to 1",
    "k_very_bad": "k above 1",
    "in_sds": "In SDs",
}
_DECIMALS = {"least_ess": 0, "seconds": 1} | dict.fromkeys(
    ["elpd", "se", "p_loo", "difference", "difference_se", "in_sds"], 1
)


def number(value: float, decimals: int = 2) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def interval(row: dict[str, Any]) -> str:
    """A row's mean, with its interval if it has one."""
    bounds = "" if row["lower"] is None else f" [{number(row['lower'])}, {number(row['upper'])}]"
    return number(row["mean"]) + bounds


def _text(value: object, column: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value, _DECIMALS.get(column, 3))
    if column in ("model", "tool") and value in REGISTRY:
        return find(str(value)).title
    return "" if value is None else f"{value:,}" if column == "votes" else str(value)


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[str]]
    numeric: Collection[int] = ()
    name: str = ""
    title: str = ""

    @classmethod
    def of(cls, frame: pl.DataFrame, cell: Callable[[Any, str], str]) -> Self:
        """`cell` turns a value, given its column's name, into text. Blank columns are left out."""
        frame = frame.select(c.name for c in frame if c.count() or frame.is_empty())
        rows = [[cell(value, column) for column, value in row.items()] for row in frame.to_dicts()]
        right = [
            n
            for n, c in enumerate(frame)
            if c.name != "session" and (c.dtype.is_numeric() or "[" in c.name)
        ]
        return cls(frame.columns, rows, right)

    def text(self) -> str:
        """As wide as it must be to lose no digit. A cell may have several lines."""
        above = [*zip_longest(*(each.split("\n")[::-1] for each in self.headers), fillvalue="")][
            ::-1
        ]
        below = [
            line
            for row in self.rows
            for line in zip_longest(*(each.split("\n") for each in row), fillvalue="")
        ]
        widths = [max(map(len, column)) for column in zip(*above, *below, strict=True)]
        forms = [f"{'>' if n in self.numeric else '<'}{width}" for n, width in enumerate(widths)]
        lines = ["  ".join(map(format, cells, forms, strict=True)) for cells in (*above, *below)]
        lines.insert(len(above), "─" * len(lines[0]))
        return "\n".join(line.rstrip() for line in lines)

    def latex(self) -> str:
        """A `longtable`, for the packages booktabs and longtable."""

        def line(cells: Iterable[str]) -> str:
            return " & ".join(cells) + r" \\"

        def column(n: int) -> str:
            wrapped = any(len(row[n]) > _LONGEST_LINE for row in self.rows)
            return "r" if n in self.numeric else r"p{0.2\linewidth}" if wrapped else "l"

        def heading(n: int, text: str) -> str:
            lines = r"\\".join(map(_escaped, textwrap.wrap(text, 8, break_long_words=False)))
            return rf"\shortstack[{'r' if n in self.numeric else 'l'}]{{{lines}}}"

        return "\n".join(
            [
                r"{\footnotesize\setlength{\tabcolsep}{3pt}",
                rf"\begin{{longtable}}{{{''.join(map(column, range(len(self.headers))))}}}",
                rf"\caption{{{_escaped(self.title)}}} \\ \toprule",
                line(heading(*each) for each in enumerate(self.headers)),
                r"\midrule \endhead",
                *(line(map(_escaped, row)) for row in self.rows),
                "\\bottomrule\n\\end{longtable}}\n",
            ]
        )


def table(run: Run, name: str, title: str, frame: pl.DataFrame) -> Table:
    def header(column: str) -> str:
        plain = column if "[" in column else column.replace("_", " ").capitalize()
        return run.unit if column == "session" else _HEADERS.get(column, plain)

    found = Table.of(run.with_names(frame), _text)
    return replace(found, headers=list(map(header, found.headers)), name=name, title=title)
