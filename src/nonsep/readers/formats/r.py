"""R's `.rds` and `.rda` files: data frames, matrices and pscl's `rollcall` objects."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import polars as pl
import rdata
import xarray

from nonsep.readers.formats.frames import from_array, from_pandas, pandas_columns
from nonsep.readers.grid import Grid, check_shape, from_columns, text_of

_CLASSES = {
    **rdata.conversion.DEFAULT_CLASS_MAP,
    "Date": lambda days, _: pandas.to_datetime(days, unit="D"),
    "POSIXct": lambda seconds, _: pandas.to_datetime(seconds, unit="s"),
}


def read_r(path: Path) -> dict[str, Grid]:
    """A grid for each object that could hold votes."""
    with warnings.catch_warnings():
        # The library remarks on every class that it hands back as a plain list.
        warnings.simplefilter("ignore")
        content = dict(_objects(rdata.parser.parse_file(path).object, path.stem))
    grids = {}
    for name, value in content.items():
        if _is_rollcall(value):
            grids[name] = _from_rollcall(value, path.name)
        elif isinstance(value, np.ndarray) and value.ndim == 2:
            grids[name] = from_array(value, path.name)
        elif getattr(value, "ndim", 0) == 2:
            grids[name] = from_pandas(_frame(value), path.name)
    return grids


def _objects(node: Any, name: str) -> Iterator[tuple[str, Any]]:
    """A file's objects by name. An `.rda` chains them in pairs, and an `.rds` has just one."""
    converter = rdata.conversion.SimpleConverter(_CLASSES, default_encoding="utf-8")
    if node.info.type.name == "LIST":
        yield from _objects(node.value[0], str(converter.convert(node.tag)))
        yield from _objects(node.value[1], "")
        return
    value = converter.convert(node)
    attributes = rdata.conversion.convert_attrs(node, converter.convert)
    if node.info.type.name == "STR" and len(attributes.get("dim", ())) == 2:
        # The library gives a matrix of text as a flat array.
        rows, columns = attributes.get("dimnames") or (None, None)
        value = pandas.DataFrame(value.reshape(attributes["dim"], order="F"), rows, columns)
    if isinstance(value, dict) and not _is_rollcall(value):
        yield from ((str(key), each) for key, each in value.items())
    else:
        yield name, value


def _is_rollcall(value: object) -> bool:
    return isinstance(value, dict) and {"votes", "codes"} <= value.keys()


def _frame(table: Any) -> Any:
    return table.to_pandas() if isinstance(table, xarray.DataArray) else pandas.DataFrame(table)


def _from_rollcall(rollcall: dict[str, Any], name: str) -> Grid:
    votes, members = _frame(rollcall["votes"]), _frame(rollcall.get("legis.data"))
    check_shape(votes.shape, name)
    columns = chain([votes.index], pandas_columns(members), pandas_columns(votes))
    grid = from_columns(columns, ["name", *members.columns, *votes.columns])
    details = _frame(rollcall.get("vote.data"))
    texts = {
        str(heading): [text_of(value) or None for value in column]
        for heading, column in zip(details.columns, pandas_columns(details), strict=True)
    }
    codes = (rollcall["codes"].get(kind) for kind in ("yea", "nay", "notInLegis"))
    return replace(
        grid,
        first_vote=1 + members.shape[1],
        codes=tuple([*map(text_of, np.ravel(each).tolist())] for each in codes),
        roll_calls=pl.DataFrame(texts).cast(pl.String) if texts else None,
    )
