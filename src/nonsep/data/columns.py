"""Finding a column, and values in it, as a user would type them."""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.errors import NonsepError
from nonsep.messages import listing

TEXTS = ("bill", "resolution", "question", "description", "result")
# Where a member sits.
SEAT = ("state", "district", "country", "chamber")


def _bare(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())


def column_of(table: pl.DataFrame, name: str) -> pl.Series:
    """The column of that name, in any letter case, and with or without spaces and underscores."""
    found = [column for column in table.columns if _bare(column) == _bare(name)]
    if not found:
        raise NonsepError(f"There is no column {name!r}. The columns are {listing(table.columns)}.")
    return table[name if name in found else found[0]]


def _comparable(values: pl.Series) -> pl.Series:
    text = values.cast(pl.String).str.strip_chars().str.to_lowercase().str.normalize()
    return text.str.replace(r"^(-?\d+)\.0+$", "$1")


def matches(values: pl.Series, value: str) -> NDArray[np.bool_]:
    """Which `values` are `value`, whatever the letter case, and whether 100 or 100.0."""
    return _comparable(values).eq_missing(_comparable(pl.Series([value]))).to_numpy()


def details(roll_calls: pl.DataFrame) -> pl.DataFrame:
    """Their ids, dates and `TEXTS`, as far as they have any."""
    known = [name for name in ("date", *TEXTS) if name in roll_calls.columns]
    if "details" in roll_calls.columns:
        texts = pl.col("^description$", "details").cast(pl.String)
        return details(roll_calls.with_columns(description=pl.coalesce(texts)).drop("details"))
    return roll_calls.select("roll_call_id", *known)


def description(roll_calls: pl.DataFrame) -> pl.Expr:
    """Each roll call's fullest text, if it has any."""
    texts = [name for name in ("description", "details", "question") if name in roll_calls.columns]
    return pl.coalesce(pl.col(texts).cast(pl.String), pl.repeat(None, pl.len(), dtype=pl.String))


def by_size(groups: pl.Series) -> dict[str, int]:
    """Each party's or other group's count, the largest first. Equal ones keep their order."""
    return dict(Counter(groups.drop_nulls().cast(pl.String).to_list()).most_common())
