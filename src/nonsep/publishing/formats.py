"""A table as CSV or as a Stata file."""

from io import BytesIO

import polars as pl
import polars.selectors as cs

# A spreadsheet runs a cell that starts so, unless the cell is a number.
_FORMULA, _NUMBER = r"^\s*[=+\-@]|^[\t\r]", r"^[+-]?\d+(\.\d+)?$"


def as_csv(table: pl.DataFrame) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs. Text like a formula gets a leading '."""
    text = cs.string()
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    safe = pl.when(runs).then(text.str.replace("^", "'")).otherwise(text).name.keep()
    buffer = BytesIO()
    table.with_columns(safe).write_csv(buffer, include_bom=True)
    return buffer.getvalue()


def as_stata(table: pl.DataFrame) -> bytes:
    """For Stata 14 and later, which has no booleans, and whose missing text is empty."""
    plain = table.with_columns(cs.boolean().cast(pl.Int8), cs.string().fill_null(""))
    buffer = BytesIO()
    plain.to_pandas().to_stata(buffer, write_index=False, version=118)
    return buffer.getvalue()
