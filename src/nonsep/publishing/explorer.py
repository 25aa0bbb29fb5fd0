"""The data behind the page's charts, search and views, packed as text."""

import base64
import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from nonsep.data.columns import SEAT, TEXTS
from nonsep.models import find
from nonsep.plots.figure import ESTIMATE, Figure, for_vega, titles
from nonsep.plots.roll_calls import BALLOTS
from nonsep.plots.space import placed
from nonsep.runs.run import Run
from nonsep.runs.spectrum import held

_ABOUT = (*SEAT, "national_party")
_USUAL = {"model": "Model", "series": "Series", "group": "Group", "panel": "Of", **ESTIMATE}


def _members(run: Run) -> pl.DataFrame:
    """A row for each member of each session, in the order of the roll calls' letters."""
    parts = []
    for label in run.labels:
        members = run.members(label)
        known = [pl.col(name).cast(pl.String) for name in _ABOUT if name in members.columns]
        known = [each.replace("0", None) for each in known]  # A senator's district.
        about = pl.concat_str(*known, pl.lit(None, pl.String), separator=", ", ignore_nulls=True)
        texts = pl.col("person_id", "name", "party").cast(pl.String)
        parts.append(members.select(texts, about=about, session=pl.lit(label), i=pl.row_index()))
    return placed(run, pl.concat(parts)).drop("session")


def _positions(run: Run) -> pl.DataFrame:
    """Of the member at row `i` of session `s`, on each `scale`, with their `rank` there."""
    names = {
        f"{m.name} {d}": title + f", {find(m.name).title.lower()}" * (len(run.models) > 1)
        for m in run.models
        for d, title in titles(run, m.name).items()
    }
    scale = pl.format("{} {}", "model", "dim").replace_strict(names)
    parts = [run.ideal_points.select("session", *ESTIMATE, scale=scale)]
    if (spectrum := held(run)) is not None:
        parts.insert(0, spectrum.select("session", *ESTIMATE, scale=pl.lit("The spectrum")))
    rows, each = placed(run, pl.concat(parts, how="vertical_relaxed")), ("s", "scale")
    rank = pl.col("mean").rank("min").over(each)
    return rows.with_columns(i=pl.int_range(pl.len()).over(each), rank=rank).drop("session")


def _by_column(tables: dict[str, pl.DataFrame]) -> dict[str, Any]:
    return {name: table.to_dict(as_series=False) for name, table in tables.items()}


def _chart(run: Run, figure: Figure) -> dict[str, Any]:
    columns = {"session": run.unit, **_USUAL} if figure.columns is None else figure.columns
    return {
        "spec": figure.bare().to_dict(validate=False),
        "tables": _by_column(figure.tables()),
        "pickers": list(map(asdict, figure.pickers)),
        "columns": {k: v for k, v in columns.items() if k in figure.rows.columns},
        "view": figure.view,
    }


def packed(run: Run, figures: Sequence[Figure]) -> str:
    """JSON, compressed and in base 64, so no user's text can stand in the page as markup."""
    people = {"rows": for_vega(_members(run)), "positions": for_vega(_positions(run))}
    data = {
        "unit": run.unit,
        "sessions": list(map(str, run.labels)),
        "ballots": BALLOTS,
        "texts": TEXTS,
        "estimate": ESTIMATE,
        "members": _by_column(people),
        "charts": {each.name: _chart(run, each) for each in figures},
    }
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()
