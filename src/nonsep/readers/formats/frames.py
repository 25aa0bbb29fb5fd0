"""Data frames and arrays, and the files that libraries read as frames: Parquet, Stata, Excel."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.errors import NonsepError
from nonsep.readers.grid import Grid, check_shape, from_columns, from_rows


def from_polars(frame: pl.DataFrame, name: str) -> Grid:
    check_shape(frame.shape, name)
    flat = [column for column in frame if not column.dtype.is_nested()]
    return from_columns((column.to_list() for column in flat), (column.name for column in flat))


def from_pandas(frame: Any, name: str) -> Grid:
    check_shape(frame.shape, name)
    headings = list(frame.columns)
    if headings == list(range(len(headings))):
        headings = [""] * len(headings)
    # An index of unnamed numbers only counts the rows.
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [level or "" for level in frame.index.names]
        index = frame.index.to_frame(index=False)
        columns = (column for part in (index, frame) for column in pandas_columns(part))
        return from_columns(columns, [*levels, *headings])
    return from_columns(pandas_columns(frame), headings)


def pandas_columns(frame: Any) -> Iterator[list[object]]:
    for _, column in frame.items():
        values = column.to_numpy(dtype=object, copy=True)
        values[column.isna().to_numpy()] = None
        yield values.tolist()


def from_array(values: NDArray[Any], name: str) -> Grid:
    if values.dtype.names:
        return from_columns((values[n].tolist() for n in values.dtype.names), values.dtype.names)
    if values.ndim != 2:
        raise NonsepError(f"{name} has shape {values.shape}. Give members × roll calls.")
    check_shape(values.shape, name)
    grid = from_rows(row.ravel().tolist() for row in np.ma.asarray(values))
    return grid if values.dtype.kind in "OU" else replace(grid, headings=[""] * values.shape[1])


def read_parquet(path: Path) -> Grid:
    scan = pl.scan_parquet(path, glob=False)
    check_shape((scan.select(pl.len()).collect().item(), len(scan.collect_schema())), path.name)
    return from_polars(scan.collect(), path.name)


def read_stata(path: Path) -> Grid:
    import pandas

    try:
        frame = pandas.read_stata(path)
    except ValueError:
        # Stata lets two codes share a label, and pandas does not.
        frame = pandas.read_stata(path, convert_categoricals=False)
    return from_pandas(frame, path.name)


def read_excel(path: Path) -> dict[str, Grid]:
    import fastexcel

    book, grids = fastexcel.read_excel(path), {}
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        check_shape((sheet.height, sheet.width), path.name)
        grids[name] = from_columns((column.to_list() for column in sheet.to_polars()), None)
    return grids
