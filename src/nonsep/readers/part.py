"""One session of one source, as it passes from its layout to its members' details."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from nonsep.arrays import Votes
from nonsep.data.ballots import Ballot, Ballots, votes_of
from nonsep.data.sessions import Panel, Pole
from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.codes import Codes
from nonsep.readers.grid import NO_VALUE, Cells, Mask
from nonsep.readers.options import Notes

# Joins the names of the columns that make up a key.
PLUS = " + "


@dataclass(frozen=True, eq=False)
class Part:
    """Ballots, with a row of text for each member and each roll call.

    Attributes:
        label: The value of the session column, if there is one.
        id: The column of `members` that tells them apart, if any does.
        roll_calls: `roll_call_id` comes first.
        counted: Whether the roll calls' ids are only their places.
        legislature: A panel without sessions, if the source shows whose votes these are.
    """

    label: str | None
    ballots: Ballots
    members: pl.DataFrame
    id: str | None
    roll_calls: pl.DataFrame
    codes: Codes = field(default_factory=Codes)
    counted: bool = False
    legislature: Panel | None = None
    chamber: str | None = None
    poles: tuple[Pole, ...] = ()

    @cached_property
    def votes(self) -> Votes:
        return votes_of(self.ballots)

    def keep(self, members: Mask) -> Part:
        return replace(self, ballots=self.ballots[members], members=self.members.filter(members))


def folded(column: pl.Series) -> pl.Series:
    """A column of text as it is compared."""
    texts = column.drop_nulls().unique()
    return column.replace(texts, pl.Series([words.fold(text) for text in texts], dtype=pl.String))


def blanked(column: pl.Series) -> pl.Series:
    """A column of text, with null for `NA` and its like."""
    return column.set(column.str.to_lowercase().is_in(NO_VALUE).fill_null(False), None)


def blank_ids(ids: pl.Series) -> pl.Series:
    """Like `blanked`, but among pairs of capitals NA is somebody's code, such as Namibia's."""
    return ids if ids.str.contains("^[A-Z]{2}$").all() else blanked(ids)


def columns_for(given: str | None, among: Sequence[str]) -> list[str]:
    """The columns that a user listed, in any spelling, if all of them are `among` these."""
    for parts in ([given], given.split(",")) if given else ():
        found = [p if p in among else words.first_of([words.plain(p)], among) for p in parts]
        if all(found):
            return list(filter(None, found))
    return []


def keyed(
    frame: pl.DataFrame, given: str | None, flag: str, notes: Notes
) -> tuple[pl.DataFrame, str | None]:
    """The column that `flag` was given, if any. Several are joined into a new one."""
    if given is None:
        return frame, None
    if not (columns := columns_for(given, frame.columns)):
        raise notes.error(
            f"there is no column {given!r} for {flag}. The columns are {some(frame.columns, 15)}."
        )
    key = pl.concat_str(columns, separator=" ", ignore_nulls=True).replace("", None)
    return frame.with_columns(key.alias(PLUS.join(columns))), PLUS.join(columns)


def sessions_of(column: pl.Series, notes: Notes) -> dict[str, Cells]:
    """The rows that have each value of a session column."""
    if blanks := blanked(column).null_count():
        raise notes.error(
            f"the session column {column.name} is blank in {blanks:,} of its rows. Fill it in, or "
            "--exclude it."
        )
    notes.tell(f"{column.name} gives the session.")
    groups = folded(column).to_frame("key").with_row_index().group_by("key", maintain_order=True)
    return {column[int(rows[0])]: np.asarray(rows) for rows in groups.agg("index")["index"]}


def divided(whole: Part, session: str, notes: Notes) -> list[Part]:
    """A part for each value of a column of the roll calls' table, or else of the members'.

    Each loses the roll calls, or the members, that are blank throughout it.
    """
    by_member = not columns_for(session, whole.roll_calls.columns)
    table = whole.members if by_member else whole.roll_calls
    table, name = keyed(table, session, "--session", notes)
    filled = ~np.isin(whole.ballots, (Ballot.UNKNOWN, Ballot.NOT_A_MEMBER))
    parts, sessions = [], sessions_of(table[str(name)], notes)
    for label, own in sessions.items():
        used = (filled if by_member else filled.T)[own].any(axis=0) | (len(sessions) == 1)
        rows, columns = (own, np.flatnonzero(used))[:: 1 if by_member else -1]
        part = replace(
            whole,
            label=label,
            ballots=whole.ballots[np.ix_(rows, columns)],
            members=whole.members[rows],
            roll_calls=whole.roll_calls[columns],
        )
        parts.append(part)
    return parts
