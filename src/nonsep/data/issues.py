"""The issues that roll calls are coded with."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from nonsep.arrays import Floats
from nonsep.data.columns import column_of
from nonsep.errors import NonsepError

# Between the several issues of one roll call. A bar serves too, but many names have a comma.
SEPARATOR = "; "
_FLAGS = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "x"], True)
_FLAGS |= dict.fromkeys(["0", "0.0", "false", "f", "no", "n", ""], False)


def _coded(column: pl.Series, may_be_flag: bool) -> pl.Series:
    """Lists of labels. A column of yes and no is one issue, under its heading."""
    text = column.cast(pl.String).str.strip_chars()
    words = text.str.to_lowercase()
    if may_be_flag and words.is_in(list(_FLAGS)).all():
        text = words.replace_strict({k: column.name * v for k, v in _FLAGS.items()}, default=None)
    return text.cast(pl.String).str.replace_all("|", ";", literal=True).str.split(";")


def issues_of(roll_calls: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """A row for each roll call's place `j` and each `issue` of it, with its `key` for comparing."""
    try:
        found = [column_of(roll_calls, name) for name in columns]
    except NonsepError as error:
        raise NonsepError(
            f"{error} `nonsep fetch` adds a publisher's issue codes to an older cache, and "
            "--roll-calls FILE adds your own."
        ) from None
    coded = (_coded(c, len(columns) > 1 or not c.dtype.is_(pl.String)) for c in found)
    rows = pl.concat(each.alias("issue").to_frame().with_row_index("j") for each in coded)
    issue = pl.col("issue").str.strip_chars().str.replace_all(r"\s+", " ")
    rows = rows.explode("issue").with_columns(issue, key=issue.str.to_lowercase())
    return rows.filter(pl.col("key") != "").unique(["j", "key"], maintain_order=True)


def shares_of(roll_calls: pl.DataFrame, columns: Sequence[str], issues: Sequence[str]) -> Floats:
    """(J, K): each roll call's weight, shared equally among those of the `issues` that it has."""
    places = {issue.lower(): k for k, issue in enumerate(issues)}
    shares = np.zeros((len(roll_calls), len(issues)))
    for j, key in issues_of(roll_calls, columns)["j", "key"].rows():
        if key in places:
            shares[j, places[key]] = 1
    return np.asarray(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1))
