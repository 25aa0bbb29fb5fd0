"""A source's cells, before anything is known of what they mean."""

import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.data.ballots import Ballot
from nonsep.data.sessions import MOST_CELLS
from nonsep.readers.options import Notes
from nonsep.readers.words import fold

Cells = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

NO_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", ".")
MOST_ROWS = 25_000_000
# A cell with this many digits holds a member's votes, and is no number.
LEAST_DIGITS = 20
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
        codes: What each folded code means.
        roll_calls: A row of details per roll call, as text.
    """

    cells: Cells
    vocabulary: Vocabulary
    headings: Sequence[str] | None = None
    lengths: Cells | None = None
    first_vote: int | None = None
    codes: dict[str, Ballot] | None = None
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


def _indexed(lines: Iterable[Iterable[object]]) -> tuple[Cells, Cells, Vocabulary]:
    """All the cells of rows or columns, end to end, and how many each line has."""
    indices, flat, ends = _Indices(), array("I"), array("q")
    for line in lines:
        flat.extend(map(indices.__getitem__, line))
        ends.append(len(flat))
    cells = np.asarray(flat).astype(np.min_scalar_type(len(indices.texts)))
    return cells, np.diff(np.asarray(ends), prepend=0), Vocabulary(list(indices.texts))


def from_rows(rows: Iterable[Iterable[object]], notes: Notes) -> Grid:
    flat, lengths, vocabulary = _indexed(rows)
    if width := int(lengths.max(initial=0)):
        where = f"row {lengths.argmax() + 1:,} of {len(lengths):,} has {width:,} cells"
        check_extent((len(lengths), width), len(flat), where, notes)
    written = np.arange(width) < lengths[:, None]
    cells = np.zeros(written.shape, flat.dtype)
    cells[written] = flat
    return Grid(cells, vocabulary, lengths=lengths)


def from_columns(columns: Iterable[Iterable[object]], headings: Iterable[object] | None) -> Grid:
    flat, lengths, vocabulary = _indexed(columns)
    names = None if headings is None else [text_of(heading) for heading in headings]
    return Grid(flat.reshape(len(lengths), lengths.max(initial=0)).T, vocabulary, names)


def check_shape(shape: Sequence[int], notes: Notes) -> None:
    """Refuse a table that is too large, before its cells are read."""
    rows, columns = shape
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise notes.error(
            f"it is too large: {rows:,} × {columns:,} is past the limit of {MOST_ROWS:,} rows or "
            f"{MOST_CELLS:,} cells. Split it into sessions, a file for each."
        )


def check_extent(shape: Sequence[int], written: int, where: str, notes: Notes) -> None:
    """Refuse a table that a stray cell makes far larger than what is `written` in it."""
    if shape[0] * shape[1] > max(10_000_000, 50 * written):
        raise notes.error(f"{where}, far beyond the table. Delete what has strayed there.")
    check_shape(shape, notes)
