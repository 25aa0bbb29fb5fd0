"""One definition of a chart, for the page and for print."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import altair as alt
import polars as pl
import polars.selectors as cs
import vl_convert

from nonsep.files import write_files
from nonsep.plots.style import CONFIG

FORMATS = ("pdf", "svg", "png")
# A chart names its data, which `Figure.spec` then attaches. Altair would check it row by row.
ROWS = alt.NamedData("rows")

_DECIMALS = 3
_PNG = {"scale": 1, "ppi": 300}


@dataclass(frozen=True)
class Picker:
    """A menu that sets a chart's `parameter` to the position of the chosen option.

    If it lies `within` another picker, it has a list of options for each of that one's.
    """

    parameter: str
    label: str
    options: list[str] | list[list[str]]
    start: int = 0
    within: str | None = None

    def parameters(self) -> list[dict[str, Any]]:
        titles = [] if self.within else [f"{self.label}: {option}" for option in self.options]
        values = {self.parameter: self.start, f"{self.parameter}_titles": titles}
        return [{"name": name, "value": value} for name, value in values.items()]


@dataclass(frozen=True, eq=False)
class Figure:
    """`chart` draws on `ROWS`, and on the tables in `more` by their names."""

    name: str
    title: str
    caption: str
    chart: Any
    rows: pl.DataFrame
    more: dict[str, pl.DataFrame] = field(default_factory=dict)
    pickers: tuple[Picker, ...] = ()

    def spec(self) -> dict[str, Any]:
        """As Vega-Lite."""
        tables = {"rows": self.rows, **self.more}
        rounded = cs.float().cast(pl.Float64).round(_DECIMALS).fill_nan(None)
        spec: dict[str, Any] = self.chart.to_dict(validate=False)
        if self.pickers:
            # A saved chart must say what was picked.
            titles = (f"{p.parameter}_titles[{p.parameter}]" for p in self.pickers if not p.within)
            spec["title"] = {"text": {"expr": " + ' · ' + ".join(titles)}}
        data = {name: table.with_columns(rounded).to_dicts() for name, table in tables.items()}
        return spec | {
            "config": CONFIG,
            "params": [each for picker in self.pickers for each in picker.parameters()],
            "datasets": spec.get("datasets", {}) | data,
        }


def rendered(figures: Iterable[Figure], folder: Path, formats: Iterable[str]) -> dict[Path, bytes]:
    """The files of each figure, as it stands before anything is picked, in all the `formats`."""
    files = {}
    for figure in figures:
        svg = vl_convert.vegalite_to_svg(figure.spec(), allowed_base_urls=[])
        for kind in formats:
            if kind == "png":
                content = vl_convert.svg_to_png(svg, **_PNG)
            else:
                content = vl_convert.svg_to_pdf(svg) if kind == "pdf" else svg.encode()
            files[folder / f"{figure.name}.{kind}"] = content
    return files


def save(figures: Iterable[Figure], folder: Path, formats: Iterable[str]) -> list[Path]:
    return write_files(rendered(figures, folder, formats))
