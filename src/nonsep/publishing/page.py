"""The report: one HTML file, with its scripts and data inside."""

import zlib
from contextlib import suppress
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import jinja2
import polars as pl
import vl_convert

from nonsep.arguments import Names, choose
from nonsep.data.columns import column_of, matches
from nonsep.data.poles import describe
from nonsep.data.ranges import span_of
from nonsep.errors import NonsepError
from nonsep.files import atomic_write, write_files
from nonsep.plots.figure import FORMATS, Figure, rendered
from nonsep.publishing.contents import contents
from nonsep.publishing.explorer import packed
from nonsep.publishing.summary import findings
from nonsep.publishing.table import Table
from nonsep.questions.cautions import cautions
from nonsep.runs.run import Run
from nonsep.sources import cache

_EXPOSE = "window.vegaEmbed = vegaEmbed;"


def _poles(run: Run) -> dict[str, list[str]]:
    """The groups at each end. A code of a party is given as the party's name."""
    ends: dict[tuple[int, int], dict[str, None]] = {}
    for session in run.panel:
        for pole in run.settings.poles(session.poles):
            texts = [describe(pole).partition(":")[2]]
            if pole.column.endswith("_code"):
                chosen = matches(column_of(session.members, pole.column), pole.value)
                texts = (
                    session.members["party"].filter(chosen).cast(pl.String).drop_nulls().to_list()
                )
            ends.setdefault((pole.dim, pole.side), {}).update(dict.fromkeys(texts))
    return {
        f"{run.dimensions[dim - 1]}, {'low' if side < 0 else 'high'}": list(ends[dim, side])
        for dim, side in sorted(ends)
    }


def _libraries() -> str:
    """Vega's scripts. They take a second to bundle, so the cache keeps them if it can."""
    file = cache.root() / "report" / f"vega-{version('vl-convert-python')}.zlib"
    with suppress(OSError, zlib.error):  # The format has a checksum.
        return zlib.decompress(file.read_bytes()).decode()
    bundle = vl_convert.javascript_bundle(_EXPOSE)
    with suppress(NonsepError), atomic_write(file) as temporary:
        temporary.write_bytes(zlib.compress(bundle.encode()))
    return bundle


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nonsep.publishing"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.tests["figure"] = lambda part: isinstance(part, Figure)
    return environment.get_template("page.html")


def write_report(
    run: Run, *, figures: Names = (), latex: bool = False, out: str | PathLike[str] | None = None
) -> Path:
    """Write `report.html`, which needs no network, and return its path.

    It includes what `compare`, `loo` and `sensitivity` have kept in the run.

    Args:
        run: From `fit` or `open_run`.
        figures: Any of "pdf", "svg" and "png", in which to save each chart into `figures/`.
        latex: Whether to save each table into `tables/`.
        out: The folder for all of these. By default, the run's.
    """
    formats = choose("format", figures, FORMATS) if figures else ()
    folder, sections = Path(out or run.path).expanduser(), contents(run)
    parts = [part for section in sections.values() for part in section]
    charts = [part for part in parts if isinstance(part, Figure)]
    page = _template().render(
        run=run,
        findings=list(findings(run)),
        cautions=cautions(run),
        sections=sections,
        poles=_poles(run),
        method=dict.fromkeys(
            p for m in run.models for p in m.method(run.settings, len(run.labels))
        ),
        charts=[each.name for each in charts],
        span=span_of(run.labels).replace(",", ", "),
        data=packed(run, charts),
        libraries=_libraries(),
    )
    files = {folder / "report.html": page.encode()}
    if formats:
        files |= rendered(charts, folder / "figures", formats)
    for part in parts if latex else ():
        if isinstance(part, Table):
            files[folder / "tables" / f"{part.name}.tex"] = part.latex().encode()
    return write_files(files)[0]
