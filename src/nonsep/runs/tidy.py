"""A run's contents as long tables, for the sessions that a user asks for."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.arguments import as_texts
from nonsep.data.columns import details
from nonsep.data.ranges import parse_range, span_of
from nonsep.data.sessions import Label, Session
from nonsep.errors import NonsepError
from nonsep.messages import listing
from nonsep.runs.addenda import SPECTRUM
from nonsep.runs.run import KEYS, Run, labelled
from nonsep.runs.spectrum import completed

_MOST_ROWS = 100_000_000


def among(run: Run, sessions: Label | Sequence[Label] | None) -> list[Label]:
    held = run.labels
    labels = {str(label): label for label in held}
    asked = as_texts(sessions) or tuple(labels)
    if len(asked) == 1 and asked[0] not in labels and isinstance(held[0], int):
        asked = tuple(map(str, parse_range(asked[0])))
    if lacking := [text for text in asked if text not in labels]:
        raise NonsepError(f"This run has {run.unit} {span_of(held)}, not {lacking[0]}.")
    return [labels[text] for text in asked]


def with_details(run: Run, table: pl.DataFrame) -> pl.DataFrame:
    parts = [
        details(run.vote_table(label, "roll_calls")).with_columns(session=pl.lit(label))
        for label in table["session"].unique()
    ]
    if not parts:
        return table
    keys = ["session", "roll_call_id"]
    known = pl.concat(parts, how="diagonal_relaxed").cast({key: table[key].dtype for key in keys})
    return table.join(known, keys, "left", maintain_order="left")


def long_form(name: str, values: NDArray[Any], *axes: pl.DataFrame) -> pl.DataFrame:
    """A row for each of the `values`, after the labels of its place along each axis."""
    places = np.indices(values.shape, np.int32).reshape(values.ndim, -1)
    parts = [labels[rows] for labels, rows in zip(axes, places, strict=True)]
    return pl.concat([*parts, pl.DataFrame({name: values.ravel()})], how="horizontal")


def draws(run: Run, variable: str, labels: list[Label], model: str | None) -> pl.DataFrame:
    if variable == SPECTRUM:
        return _of_spectrum(run, labels)
    held = run.sampled.select(KEYS).rows()
    slots, tables = [(t, m) for t, m in held if t in labels and model in (None, m)], []
    for slot in slots or [run.select(labels[0], model)]:
        with run.reading_draws(*slot) as file:
            rows = _of_fit(file, run.session(slot[0]), variable, len(slots))
        tables.append(labelled(slot, rows))
    return pl.concat(tables, how="vertical_relaxed")


def _of_fit(file: Path, session: Session, variable: str, copies: int) -> pl.DataFrame:
    """A column for each axis of the `variable`, of which the caller wants so many `copies`."""
    import h5netcdf  # Here, so that reading tables does not wait for it.

    with h5netcdf.File(file, decode_vlen_strings=True) as opened:
        group = opened["posterior"]
        if variable not in (known := group.variables.keys() - group.dimensions.keys()):
            raise NonsepError(f"There are no draws of {variable!r}. Choose from: {listing(known)}.")
        if copies * math.prod(group[variable].shape) > _MOST_ROWS:
            raise NonsepError(
                f"That would be over {_MOST_ROWS:,} rows. Choose a session or a model."
            )
        values = group[variable][...]
        labels = {axis: group[axis][...].tolist() for axis in group[variable].dimensions}
    tables = {
        "member": session.members.select("member_id", "name", "party"),
        "roll_call": session.roll_calls.select("roll_call_id"),
    }
    axes = (
        tables.get(axis, pl.DataFrame({"dim" if axis.endswith("dim") else axis: own}))
        for axis, own in labels.items()
    )
    return long_form(variable, values, *axes)


def _of_spectrum(run: Run, labels: list[Label]) -> pl.DataFrame:
    rows = completed(run).filter(pl.col("session").is_in(labels), pl.col("sd").is_not_null())
    if rows.is_empty():
        raise NonsepError("This spectrum is a point estimate, and has no posterior draws.")
    length = len(run.arrays(*rows.select(KEYS).row(0), "alpha")[0][0])
    place = pl.int_ranges(pl.col("draws").list.len())
    long = rows.with_columns(place=place).explode("draws", "place")
    order = (pl.col("place") // length).alias("chain"), (pl.col("place") % length).alias("draw")
    return long.select(*KEYS, *order, "member_id", "name", "party", spectrum="draws")
