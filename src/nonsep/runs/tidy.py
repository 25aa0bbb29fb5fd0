"""A fit's draws as a long table."""

import math
from pathlib import Path

import h5netcdf
import numpy as np
import polars as pl

from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.messages import listing

_MOST_ROWS = 100_000_000


def tidy_draws(file: Path, session: Session, variable: str, copies: int) -> pl.DataFrame:
    """A column for each axis of the `variable`, of which the caller wants so many `copies`."""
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
    places = np.indices(values.shape, np.int32).reshape(len(labels), -1)
    parts = [
        tables.get(axis, pl.DataFrame({"dim" if axis.endswith("dim") else axis: own}))[rows]
        for (axis, own), rows in zip(labels.items(), places, strict=True)
    ]
    return pl.concat([*parts, pl.DataFrame({variable: values.ravel()})], how="horizontal")
