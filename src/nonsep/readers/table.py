"""A grid's body under its headings, and how users name its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import polars as pl

from nonsep.messages import some
from nonsep.readers.grid import NO_VALUE, Cells, Grid, Mask
from nonsep.readers.options import Notes
from nonsep.readers.words import fold


@dataclass(frozen=True, eq=False)
class Table:
    """The `cells` of a `grid`'s body, with each one's row in the source, counted from 1.

    A column without a heading has an empty one. The first `above` rows stood above the header.
    The `spent` columns have been replaced, and stay only so that the others keep their numbers.
    """

    grid: Grid
    cells: Cells
    rows: Cells
    headings: Sequence[str]
    notes: Notes
    above: int = 0
    spent: tuple[int, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        # polars would take * or ^...$ for a pattern.
        headings = (re.sub(r"^(\*|\^.*\$)$", "", heading) for heading in self.headings)
        return distinct(heading or f"column_{n}" for n, heading in enumerate(headings, 1))

    @cached_property
    def used(self) -> list[int]:
        """All columns but the empty ones that stray delimiters and spacing leave."""
        kept = np.asarray(self.cells.any(axis=0)) | (self.grid.headings is not None)
        used = (n for n, heading in enumerate(self.headings) if heading or kept[n])
        return [n for n in used if n not in self.spent]

    def kinds(self, column: int) -> int:
        """How many different values a column has."""
        folded = self.grid.vocabulary.folded
        return len({folded[n] for n in np.unique(self.cells[:, column])}.difference(NO_VALUE))

    def keep(self, rows: Mask) -> Table:
        above = int(rows[: self.above].sum())
        return replace(self, cells=self.cells[rows], rows=self.rows[rows], above=above)

    def frame(self, columns: Iterable[int]) -> pl.DataFrame:
        """Those columns as text, with null for an empty cell."""
        texts = self.grid.vocabulary.series
        return pl.DataFrame({self.names[n]: texts.gather(self.cells[:, n]) for n in columns})

    def select(self, patterns: Iterable[str], flag: str) -> list[int]:
        """The columns meant by names, numbers from 1, `FIRST:LAST`, `V*`, or lists of these."""
        chosen: set[int] = set()
        for pattern in patterns:
            for part in [pattern] if self._find(pattern) is not None else pattern.split(","):
                if not (found := self._expand(part.strip())):
                    raise self.notes.error(
                        f"there is no column {part.strip()!r} for {flag}. The columns are "
                        f"{some(self.names, 15)}."
                    )
                chosen.update(found)
        return sorted(chosen)

    def named(self, columns: str | None) -> str | None:
        """A list of columns, with names for numbers. Any that are not here stay as they are."""
        if columns is None:
            return None
        parts = [columns] if self._find(columns) is not None else columns.split(",")
        found = ((self._find(part.strip()), part) for part in parts)
        return ",".join(part if n is None else self.names[n] for n, part in found)

    @cached_property
    def _positions(self) -> dict[str, int]:
        numbers = {str(n + 1): n for n in range(len(self.names))}
        folded = {fold(name): n for n, name in enumerate(self.names)}
        return numbers | folded | {name: n for n, name in enumerate(self.names)}

    def _find(self, name: str) -> int | None:
        return self._positions.get(name, self._positions.get(fold(name)))

    def _expand(self, part: str) -> Sequence[int]:
        if (single := self._find(part)) is not None:
            return [single]
        if ends := re.fullmatch(r"(.*):(.*)", part) or re.fullmatch(r"(.+?)[-–](.*)", part):
            first = self._find(ends[1]) if ends[1] else 0
            last = self._find(ends[2]) if ends[2] else len(self.names) - 1
            if first is not None and last is not None:
                return range(first, last + 1)
        return [n for n, name in enumerate(self.names) if fnmatchcase(fold(name), fold(part))]


def distinct(names: Iterable[str]) -> list[str]:
    """`names`, with a number after each repeat."""
    repeats: Counter[str] = Counter()
    taken: dict[str, None] = {}
    for name in names:
        new = name
        while new in taken:
            repeats[name] += 1
            new = f"{name} ({repeats[name] + 1})"
        taken[new] = None
    return list(taken)
