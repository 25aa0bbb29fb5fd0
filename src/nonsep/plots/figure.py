"""One definition of a chart, for the page and for print, and how charts look.

No colour stands alone: a shape or a dash always says the same.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import Any

import altair as alt
import polars as pl
import polars.selectors as cs
import vl_convert

from nonsep.files import write_files
from nonsep.models import REGISTRY, find
from nonsep.runs.addenda import SPECTRUM
from nonsep.runs.run import Run

FORMATS = ("pdf", "svg", "png")
# A chart names its data, which `Figure.spec` then attaches. Altair would check it row by row.
ROWS = alt.NamedData("rows")

_DECIMALS = 3
_PNG = {"scale": 1, "ppi": 300}
WIDTH, HEIGHT, SQUARE = 560, 220, 420
GREY, FAINT = "#555555", "#bbbbbb"
# Okabe and Ito's palette for colour-blind readers, and then some of Paul Tol's.
BLUE, VERMILION, GREEN, ORANGE, PURPLE = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7"
SKY, BLACK, WINE, INDIGO, OLIVE = "#56b4e9", "#222222", "#882255", "#332288", "#999933"

CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#eeeeee",
        "labelLimit": 260,
    },
    "axisQuantitative": {"tickCount": 6},
    "legend": {
        "labelFontSize": 11,
        "titleFontWeight": "normal",
        "orient": "top",
        "symbolOpacity": 1,
        "labelLimit": 260,
    },
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelLimit": 400},
    "title": {"fontSize": 12, "anchor": "start", "limit": WIDTH},
    "point": {"filled": True, "opacity": 1, "size": 40},
}
OTHER = "Other or none"

_PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, WINE, INDIGO, OLIVE)
_SHAPES = ("circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "triangle-left")
_DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])
_MOST_PARTIES = 14
_CUSTOMARY = {
    BLUE: ("democrat", "democratic", "democrats", "d", "christian democrats"),
    VERMILION: ("republican", "republicans", "r", "socialists", "labour"),
    GREEN: ("greens", "green"),
    ORANGE: ("liberals", "whig"),
    WINE: ("radical left",),
    PURPLE: ("italian communists and allies", "independent"),
    SKY: ("british conservatives and allies", "forza europa"),
    INDIGO: ("gaullists and allies",),
    OLIVE: ("regionalists",),
    BLACK: ("radical right",),
    "#44aa99": ("anti-europeans",),
    "#888888": ("non-attached", OTHER.lower()),
}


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


def save(figures: Iterable[Figure], folder: str | PathLike[str]) -> list[Path]:
    return write_files(rendered(figures, Path(folder).expanduser(), FORMATS))


def titles(run: Run, model: str | None = None) -> dict[int, str]:
    """Of the dimensions, by their numbers. A model may have axes that the poles do not define."""
    axes, names = model and find(model).axes, dict(enumerate(run.dimensions, 1))
    return {
        d: f"{axes} dimension {d}" if axes else name[0].upper() + name[1:]
        for d, name in names.items()
    }


def dimension_title(run: Run) -> pl.Expr:
    """For rows with a `model` and a `dim`."""
    names = {f"{m.name} {d}": title for m in run.models for d, title in titles(run, m.name).items()}
    return pl.format("{} {}", "model", "dim").replace_strict(names | {f"{SPECTRUM} 1": "Spectrum"})


def named(table: pl.DataFrame) -> pl.DataFrame:
    """With models as a reader knows them, and sessions as text."""
    session = [pl.col("session").cast(pl.String)] if "session" in table.columns else []
    return table.with_columns(
        pl.col("model").replace({n: find(n).title for n in REGISTRY} | {SPECTRUM: "Spectrum"}),
        *session,
    )


def _channel(
    kind: Any, field: str, names: Sequence[str], values: Iterable[Any], **legend: Any
) -> Any:
    scale = alt.Scale(domain=list(names), range=[v for v, _ in zip(cycle(values), names)])
    shown = alt.Legend(title=None, **legend) if len(names) > 1 else None
    return kind(f"{field}:N", scale=scale, legend=shown)


class Series:
    """The channels that tell apart the values of one `field`."""

    def __init__(self, rows: pl.DataFrame, field: str = "model") -> None:
        names = rows[field].unique(maintain_order=True).to_list()
        self.names, self.field = names, field
        self.colour = _channel(alt.Color, field, names, _PALETTE, columns=4)
        self.shape = _channel(alt.Shape, field, names, _SHAPES, columns=4)
        self.dash = _channel(alt.StrokeDash, field, names, _DASHES).legend(None)


def parties(rows: pl.DataFrame) -> tuple[pl.DataFrame, Series]:
    """`rows` with a `group` that pools the smallest parties, and its channels."""
    party = pl.col("party").cast(pl.String)
    sizes = rows.group_by(party, maintain_order=True).len().drop_nulls()
    largest = sizes.sort("len", descending=True, maintain_order=True)["party"][:_MOST_PARTIES]
    rows = rows.with_columns(
        group=pl.when(party.is_in(largest.implode())).then(party).otherwise(pl.lit(OTHER))
    )
    names = [name for name in dict.fromkeys([*largest, OTHER]) if name in rows["group"]]
    known = {name: colour for colour, each in _CUSTOMARY.items() for name in each}
    taken = [known.get(name.lower()) for name in names]
    spare = cycle([colour for colour in _PALETTE if colour not in taken] or _PALETTE)
    colours, marks = [colour or next(spare) for colour in taken], Series(rows, "group")
    marks.colour = _channel(alt.Color, "group", names, colours, orient="right")
    marks.shape = _channel(alt.Shape, "group", names, _SHAPES, orient="right")
    return rows, marks


def zero(axis: str = "y", value: float = 0) -> Any:
    """A line of reference."""
    once = alt.Chart(alt.InlineData([{}])).mark_rule(color=GREY, strokeWidth=0.7)
    return once.encode(**{axis: alt.datum(value)})
