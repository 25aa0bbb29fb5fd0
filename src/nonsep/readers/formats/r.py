"""R's `.rds` and `.rda` files: data frames, matrices and pscl's `rollcall` objects."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas
import polars as pl
import xarray

from nonsep.data.ballots import Ballot
from nonsep.r_files import is_rollcall, r_objects
from nonsep.readers.formats.frames import from_array, from_pandas, pandas_columns, without_lists
from nonsep.readers.formats.text import as_utf8
from nonsep.readers.grid import Grid, check_shape, from_columns, text_of
from nonsep.readers.options import Notes
from nonsep.readers.words import fold

_CODES = {
    "missing": Ballot.UNKNOWN,
    "notInLegis": Ballot.NOT_A_MEMBER,
    "yea": Ballot.YEA,
    "nay": Ballot.NAY,
}


def read_r(content: bytes, stem: str, encoding: str | None, notes: Notes) -> dict[str, Grid]:
    """A grid for each object that could hold votes."""
    objects = r_objects(content, stem, lambda text: as_utf8(text, encoding, notes).decode())
    grids = {}
    for name, value in objects.items():
        if is_rollcall(value):
            grids[name] = _from_rollcall(value, notes)
        elif isinstance(value, np.ndarray) and value.ndim == 2:
            grids[name] = from_array(value, notes)
        elif getattr(value, "ndim", 0) == 2:
            grids[name] = from_pandas(_frame(value), notes)
    return grids


def _frame(table: Any) -> Any:
    return table.to_pandas() if isinstance(table, xarray.DataArray) else pandas.DataFrame(table)


def _from_rollcall(rollcall: dict[str, Any], notes: Notes) -> Grid:
    votes, members = _frame(rollcall["votes"]), _frame(rollcall.get("legis.data"))
    members = without_lists(members, notes)
    check_shape(votes.shape, notes)
    columns = chain([votes.index], pandas_columns(members), pandas_columns(votes))
    # pscl makes up names if it is given none.
    unnamed = "name" in members.columns and votes.index[0] == "Legislator 1"
    grid = from_columns(columns, ["" if unnamed else "name", *members.columns, *votes.columns])
    details = without_lists(_frame(rollcall.get("vote.data")), notes)
    texts = {
        str(heading): [text_of(value) or None for value in column]
        for heading, column in zip(details.columns, pandas_columns(details), strict=True)
    }
    codes = {
        fold(text_of(code)): ballot
        for kind, ballot in _CODES.items()
        for code in np.ravel(rollcall["codes"].get(kind)).tolist()
        if text_of(code)
    }
    return replace(
        grid,
        first_vote=1 + members.shape[1],
        codes=codes,
        roll_calls=pl.DataFrame(texts).cast(pl.String) if texts else None,
    )
