"""Data frames and arrays, and the files that libraries read as frames: Parquet, Stata, Excel."""

import io
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any
from zipfile import ZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.messages import some
from nonsep.readers.grid import Grid, check_extent, check_shape, from_columns, from_rows
from nonsep.readers.options import Notes

# In a sheet's XML: the column of each cell that is not empty, and the row of the last.
_COLUMN = re.compile(rb' r="([A-Z]+)\d+"[^>]*(?<!/)>')
_LAST_ROW = re.compile(rb'.* r="[A-Z]+(\d+)"[^>]*(?<!/)>', re.DOTALL)


def from_polars(frame: pl.DataFrame, notes: Notes) -> Grid:
    check_shape(frame.shape, notes)
    _report_lists([column.name for column in frame if column.dtype.is_nested()], notes)
    flat = [column for column in frame if not column.dtype.is_nested()]
    # A series yields its values in batches, so a long text is not copied for every row at once.
    return from_columns(flat, (column.name for column in flat))


def from_pandas(frame: Any, notes: Notes) -> Grid:
    check_shape(frame.shape, notes)
    frame = without_lists(frame, notes)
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


def without_lists(frame: Any, notes: Notes) -> Any:
    kinds = (set(map(type, c.to_numpy())) if c.dtype == object else () for _, c in frame.items())
    flat = np.array([all(issubclass(kind, Hashable) for kind in each) for each in kinds], bool)
    _report_lists(list(frame.columns[~flat]), notes)
    return frame.loc[:, flat]


def _report_lists(names: list[str], notes: Notes) -> None:
    if names:
        notes.warn(f"left out, as columns of lists: {some(names)}. Give each item a column.")


def pandas_columns(frame: Any) -> Iterator[list[object]]:
    for _, column in frame.items():
        values = column.to_numpy(dtype=object, copy=True)
        values[column.isna().to_numpy()] = None
        yield values.tolist()


def from_array(values: NDArray[Any], notes: Notes) -> Grid:
    if values.dtype.names:
        return from_columns((values[n].tolist() for n in values.dtype.names), values.dtype.names)
    if values.ndim != 2:
        raise notes.error(f"it has shape {values.shape}. Give members × roll calls.")
    check_shape(values.shape, notes)
    grid = from_rows((row.ravel().tolist() for row in np.ma.asarray(values)), notes)
    return grid if values.dtype.kind in "OU" else replace(grid, headings=[""] * values.shape[1])


def read_parquet(content: bytes, notes: Notes) -> Grid:
    from pyarrow.parquet import read_metadata

    shape = read_metadata(io.BytesIO(content))
    check_shape((shape.num_rows, shape.num_columns), notes)
    return from_polars(pl.read_parquet(content), notes)


def read_stata(content: bytes, notes: Notes) -> Grid:
    from pyreadstat import read_dta

    _, shape = read_dta(io.BytesIO(content), metadataonly=True)
    check_shape((shape.number_rows or 0, shape.number_columns or 0), notes)
    frame, _ = read_dta(io.BytesIO(content), apply_value_formats=True, formats_as_category=False)
    return from_pandas(frame, notes)


def check_sheets(workbook: ZipFile, notes: Notes) -> None:
    """The library lays out every cell up to a sheet's furthest, so measure each one first."""
    for name in workbook.namelist():
        sheet = workbook.read(name) if "worksheets/" in name else b""
        if columns := _COLUMN.findall(sheet):
            letters = max(set(columns), key=lambda each: (len(each), each)).decode()
            width = sum(26**n * (ord(c) - ord("@")) for n, c in enumerate(reversed(letters)))
            height = int(last[1]) if (last := _LAST_ROW.match(sheet)) else 0
            where = f"a sheet reaches to column {letters} and row {height:,}"
            check_extent((height, width), len(columns), where, notes)


def read_excel(content: bytes, notes: Notes) -> dict[str, Grid]:
    import fastexcel

    book, grids = fastexcel.read_excel(content), {}
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        check_shape((sheet.height, sheet.width), notes)
        grids[name] = from_columns((column.to_list() for column in sheet.to_polars()), None)
    return grids
