"""One session of one source, as it passes from its layout to its members' details."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from nonsep.arrays import Votes
from nonsep.data.ballots import Ballots, votes_of
from nonsep.readers.grid import NO_VALUE, Cells, Mask
from nonsep.readers.notes import Notes
from nonsep.readers.words import fold


@dataclass(frozen=True, eq=False)
class Part:
    """Ballots, with a row of text for each member and each roll call.

    Attributes:
        label: The value of the session column, if there is one.
        id: The column of `members` that tells them apart, if any does.
        roll_calls: `roll_call_id` comes first.
        counted: Whether those ids are only their places.
    """

    label: str | None
    ballots: Ballots
    members: pl.DataFrame
    id: str | None
    roll_calls: pl.DataFrame
    counted: bool = False

    @cached_property
    def votes(self) -> Votes:
        return votes_of(self.ballots)

    def keep(self, members: Mask) -> Part:
        return replace(self, ballots=self.ballots[members], members=self.members.filter(members))


def folded(column: pl.Series) -> pl.Series:
    """A column of text as it is compared."""
    texts = column.drop_nulls().unique()
    return column.replace(texts, pl.Series([fold(text) for text in texts], dtype=pl.String))


def blanked(column: pl.Series) -> pl.Series:
    """A column of text, with null for `NA` and its like."""
    return column.set(column.str.to_lowercase().is_in(NO_VALUE).fill_null(False), None)


def sessions_of(column: pl.Series, notes: Notes) -> dict[str, Cells]:
    """The rows that have each value of a session column."""
    if blanks := blanked(column).null_count():
        raise notes.error(
            f"the session column {column.name} is blank in {blanks:,} of its rows. Fill it in, or "
            "--exclude it."
        )
    groups = folded(column).to_frame("key").with_row_index().group_by("key", maintain_order=True)
    return {column[int(rows[0])]: np.asarray(rows) for rows in groups.agg("index")["index"]}
