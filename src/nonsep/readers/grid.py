"""A source's cells, before anything is known of what they mean."""

import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.data.sessions import check_size
from nonsep.readers.words import fold

Cells = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", ".")
# A table with a row per vote cast is narrower than this, and its size says little of a session's.
WIDE = 50
_INVISIBLE = str.maketrans("", "", "\0\u200b\ufeff")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The distinct texts of a grid, the empty one first.

    Cells are indices into it, so a rule is applied once to each text, however large the table.
    """

    texts: list[str]

    @cached_property
    def folded(self) -> list[str]:
        return [fold(text) for text in self.texts]

    @cached_property
    def filled(self) -> Mask:
        return ~self.among(NO_VALUE)

    @cached_property
    def series(self) -> pl.Series:
        return pl.Series(self.texts, dtype=pl.String).replace("", None)

    def among(self, words: Iterable[str]) -> Mask:
        """Which texts fold to one of `words`."""
        wanted = set(words)
        return np.array([text in wanted for text in self.folded])


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows and columns of text, with whatever the format itself says of them.

    Attributes:
        headings: The columns' names, or None if the cells may hold titles and a header.
        lengths: How many cells each row was written with.
        first_vote: The column from which on all are roll calls.
        codes: The codes for yea, for nay, and for not being a member.
        roll_calls: A row of details per roll call, as text.
    """

    cells: Cells
    vocabulary: Vocabulary
    headings: Sequence[str] | None = None
    lengths: Cells | None = None
    first_vote: int | None = None
    codes: tuple[Sequence[str], ...] | None = None
    roll_calls: pl.DataFrame | None = None


def text_of(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool | np.bool_) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return " ".join(unicodedata.normalize("NFC", str(value)).translate(_INVISIBLE).split())


class _Indices(dict[object, int]):
    """Looks a value up at a dictionary's speed, and cleans it only when it is first seen."""

    def __init__(self) -> None:
        self.texts = {"": 0}

    def __missing__(self, value: object) -> int:
        # No NaN equals another, so each would be stored.
        if value != value:
            return 0
        self[value] = self.texts.setdefault(text_of(value), len(self.texts))
        return self[value]


def from_rows(rows: Iterable[Iterable[object]]) -> Grid:
    indices, flat, ends = _Indices(), array("I"), array("q")
    for row in rows:
        flat.extend(map(indices.__getitem__, row))
        ends.append(len(flat))
    lengths = np.diff(np.asarray(ends), prepend=0)
    written = np.arange(lengths.max(initial=0)) < lengths[:, None]
    cells = np.zeros(written.shape, np.min_scalar_type(len(indices.texts)))
    cells[written] = np.asarray(flat)
    return Grid(cells, Vocabulary(list(indices.texts)), lengths=lengths)


def from_columns(columns: Iterable[Iterable[object]], headings: Iterable[object] | None) -> Grid:
    grid = from_rows(columns)
    names = None if headings is None else [text_of(heading) for heading in headings]
    return replace(grid, cells=grid.cells.T, headings=names, lengths=None)


def check_shape(shape: Sequence[int], name: str) -> None:
    """Refuse a table that is too large, before its cells are read."""
    rows, columns = shape
    if columns > WIDE:
        check_size(rows, columns, name)
