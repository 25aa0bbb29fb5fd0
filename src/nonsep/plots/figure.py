"""One definition of a chart, for the page and for print, and how charts look.

No colour stands alone: a shape or a dash always says the same.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import Any

import altair as alt
import polars as pl
import polars.selectors as cs
import vl_convert

from nonsep.data.columns import by_size
from nonsep.data.sessions import Pole
from nonsep.files import write_files
from nonsep.messages import some
from nonsep.models import REGISTRY, find
from nonsep.runs.addenda import SPECTRUM
from nonsep.runs.run import Run
from nonsep.sources import registry

FORMATS = ("pdf", "svg", "png")
# A chart names its data, which `Figure.altair` then attaches. Altair would check it row by row.
ROWS = alt.NamedData("rows")

_PNG = {"scale": 3, "ppi": 72}
# Numbers are cut to the middle of so fine a step, so that rounding them again rounds them rightly.
_STEPS = 10_000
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
ESTIMATE = {"mean": "Estimate", "lower": "Lower", "upper": "Upper"}

_PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, WINE, INDIGO, OLIVE)
_SHAPES = ("circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "triangle-left")
_DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])
_MOST_PARTIES = 14
_CUSTOMARY = {
    BLUE: ("epp", "democrat", "democratic", "democrats", "d", "christian democrats"),
    VERMILION: ("s&d", "republican", "republicans", "r", "socialists", "labour"),
    GREEN: ("greens/efa", "greens", "green"),
    ORANGE: ("renew", "liberals", "whig"),
    WINE: ("radical left", "the left"),
    PURPLE: ("italian communists and allies", "independent"),
    SKY: ("british conservatives and allies", "forza europa"),
    INDIGO: ("gaullists and allies",),
    OLIVE: ("regionalists",),
    BLACK: ("radical right",),
    "#44aa99": ("anti-europeans",),
    "#888888": ("non-attached", OTHER.lower()),
}


def for_vega(table: pl.DataFrame) -> pl.DataFrame:
    """With short numbers, and dates as text."""
    numbers = cs.float().cast(pl.Float64)
    cut = (numbers.sign() * ((numbers.abs() * _STEPS).floor() + 0.5) / _STEPS).fill_nan(None)
    return table.with_columns(cut, cs.temporal().cast(pl.String))


@dataclass(frozen=True)
class Picker:
    """A chart's `parameter`, which is the place of one of the `options`, and its rows' `field`."""

    parameter: str
    label: str
    field: str
    options: list[str]
    start: int = 0


@dataclass(frozen=True, eq=False)
class Figure:
    """`chart` draws on `ROWS`, and on the tables in `more` by their names.

    Attributes:
        values: Any further parameters of the chart.
        columns: The headings of those of the `rows`' columns that a table of them shows.
        view: The page's "member" or "vote" view, if it stands there.
    """

    name: str
    title: str
    caption: str
    chart: Any
    rows: pl.DataFrame
    more: dict[str, pl.DataFrame] = field(default_factory=dict)
    pickers: tuple[Picker, ...] = ()
    values: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, str] | None = None
    view: str | None = None

    def picked(self, **places: int) -> Figure:
        """With its pickers at those places, and only the rows that they show."""
        pickers = tuple(replace(p, start=places.get(p.parameter, p.start)) for p in self.pickers)
        rows = self.rows.filter(True, **{p.field: p.start for p in pickers})
        return replace(self, pickers=pickers, rows=rows)

    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: for_vega(each) for name, each in {"rows": self.rows, **self.more}.items()}

    def bare(self) -> Any:
        """As an Altair chart, but for its tables."""
        values = dict(self.values)
        for each in self.pickers:
            values[each.parameter] = each.start
            values[f"{each.parameter}_titles"] = [f"{each.label}: {text}" for text in each.options]
        chart = self.chart.properties(config=CONFIG)
        chart.params = [alt.param(name, value).param for name, value in values.items()]
        # A saved chart must say what was picked.
        if titles := [f"{p.parameter}_titles[{p.parameter}]" for p in self.pickers if p.options]:
            chart.title = {"text": {"expr": " + ' · ' + ".join(titles)}}
        return chart

    def altair(self) -> Any:
        """As it stands with its pickers where they start."""
        chart, tables = self.bare(), self.picked().tables()
        chart.datasets = {name: table.to_dicts() for name, table in tables.items()}
        return chart


def rendered(figures: Iterable[Figure], folder: Path, formats: Iterable[str]) -> dict[Path, bytes]:
    """The files of each figure, as it stands before anything is picked, in all the `formats`."""
    files = {}
    for figure in figures:
        svg = vl_convert.vegalite_to_svg(
            figure.altair().to_dict(validate=False), allowed_base_urls=[]
        )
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


def ends(run: Run, d: int) -> str | None:
    """What the ends of dimension d mean, if it has poles."""
    known = (each for entry in registry.entries().values() for each in entry.dimensions)
    words = next((each.ends for each in known if each.name == run.dimensions[d - 1]), None)
    defaults = (Pole(**pole) for each in run.manifest["sessions"] for pole in each["poles"])
    poles = [pole for pole in run.settings.poles(defaults) if pole.dim == d]
    low, high = words or (some((p.value for p in poles if p.side == side), 2) for side in (-1, 1))
    sides = [f"← {low}"] * bool(low) + [f"{high} →"] * bool(high)
    return " | ".join(sides) if poles else None


def axis_title(run: Run, d: int, model: str | None = None, name: str | None = None) -> list[str]:
    """The dimension's title or another `name`, above what its ends mean."""
    meaning = None if model and find(model).axes else ends(run, d)
    return [name or titles(run, model)[d], *filter(None, [meaning])]


def upright(title: list[str]) -> str:
    """An `axis_title` as one line, above a chart whose vertical axis it describes."""
    return ": ".join(title).replace("←", "↓").replace("→", "↑")


def dimension_title(run: Run) -> pl.Expr:
    """For rows with a `model` and a `dim`."""
    names = {f"{m.name} {d}": axis_title(run, d, m.name) for m in run.models for d in titles(run)}
    names[f"{SPECTRUM} 1"] = axis_title(run, 1, name="Spectrum")
    return pl.format("{} {}", "model", "dim").replace_strict(
        {k: upright(v) for k, v in names.items()}
    )


def named(table: pl.DataFrame) -> pl.DataFrame:
    """With models as a reader knows them, and sessions as text."""
    session = [pl.col("session").cast(pl.String)] if "session" in table.columns else []
    return table.with_columns(
        pl.col("model").replace({n: find(n).title for n in REGISTRY} | {SPECTRUM: "Spectrum"}),
        *session,
    )


def _channel(
    kind: Any, field: str, names: Sequence[str], values: Iterable[Any], /, **legend: Any
) -> Any:
    scale = alt.Scale(domain=list(names), range=[v for v, _ in zip(cycle(values), names)])
    shown = alt.Legend(title=None, **legend) if len(names) > 1 else None
    return kind(f"{field}:N", scale=scale, legend=shown)


class Series:
    """The channels that tell apart the values of one `field`, and any parameters' `values`."""

    def __init__(self, rows: pl.DataFrame, field: str = "model") -> None:
        names = rows[field].unique(maintain_order=True).to_list()
        self.names, self.field = names, field
        self.values: dict[str, Any] = {}
        self.colour = _channel(alt.Color, field, names, _PALETTE, columns=4)
        self.shape = _channel(alt.Shape, field, names, _SHAPES, columns=4)
        self.dash = _channel(alt.StrokeDash, field, names, _DASHES).legend(None)


def parties(
    rows: pl.DataFrame, by: str = "party", picker: Picker | None = None
) -> tuple[pl.DataFrame, Series]:
    """`rows` with a `group` that pools the smallest parties or other groups, and its channels.

    The legend lists the groups that a `picker` shows. Each keeps its colour whatever is picked.
    """
    party = pl.col(by).cast(pl.String)
    largest = list(by_size(rows[by]))[:_MOST_PARTIES]
    rows = rows.with_columns(
        group=pl.when(party.is_in(largest)).then(party).otherwise(pl.lit(OTHER))
    )
    names = [name for name in dict.fromkeys([*largest, OTHER]) if name in rows["group"]]
    known = {name: colour for colour, each in _CUSTOMARY.items() for name in each}
    taken = [known.get(name.lower()) for name in names]
    spare = cycle([colour for colour in _PALETTE if colour not in taken] or _PALETTE)
    colours, marks = [colour or next(spare) for colour in taken], Series(rows, "group")
    legend: dict[str, Any] = {"orient": "right"}
    if picker:
        shown = set(rows[picker.field, "group"].rows())
        places = range(len(picker.options))
        marks.values["groups"] = [[name for name in names if (n, name) in shown] for n in places]
        legend["values"] = alt.ExprRef(f"groups[{picker.parameter}]")
    marks.colour = _channel(alt.Color, "group", names, colours, **legend)
    marks.shape = _channel(alt.Shape, "group", names, _SHAPES, **legend)
    return rows, marks


def hover(rows: pl.DataFrame, columns: dict[str, str]) -> list[Any]:
    """The tooltip of those `columns`, under their headings."""
    return [
        alt.Tooltip(f"{name}:Q", title=title, format=".2f")
        if rows[name].dtype.is_float()
        else alt.Tooltip(f"{name}:N", title=title)
        for name, title in columns.items()
        if name in rows.columns and rows[name].count()
    ]


def zero(axis: str = "y", value: float = 0) -> Any:
    """A line of reference."""
    once = alt.Chart(alt.InlineData([{}])).mark_rule(color=GREY, strokeWidth=0.7)
    return once.encode(**{axis: alt.datum(value)})
