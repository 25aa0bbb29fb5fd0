"""What the readers of publishers' own layouts share."""

from collections.abc import Collection, Sequence

import polars as pl

from nonsep.data.ranges import format_range, parse_range
from nonsep.readers import words
from nonsep.readers.options import Notes
from nonsep.readers.part import blanked
from nonsep.readers.table import Table


def by_heading(table: Table, headings: Sequence[str]) -> pl.DataFrame:
    """The columns with those `plain` headings, under them, and with null for `NA` and its like."""
    names = words.all_of(headings, table.names)
    frame = table.frame(map(table.names.index, names))[table.above :]
    # Where commas mark decimals, a whole number may be written 1,0.
    frame = frame.with_columns(pl.all().str.replace(r"^(\d+),00?$", "$1"))
    return pl.DataFrame([blanked(column).alias(words.plain(column.name)) for column in frame])


def sessions_asked(held: Collection[int], given: str | None, unit: str, notes: Notes) -> list[int]:
    """In a publisher's layout, `--session` is a range of those `held`, or names their column."""
    asked = sorted(held) if not given or words.plain(given) == unit else parse_range(given)
    if lacking := set(asked) - set(held):
        raise notes.error(f"it has {unit}s {format_range(held)}, not {format_range(lacking)}.")
    return asked
