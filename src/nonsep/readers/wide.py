"""Tables with a row per member and a column per roll call, or the other way round."""

from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.messages import some
from nonsep.readers import roles, words
from nonsep.readers.codes import decode
from nonsep.readers.grid import Mask
from nonsep.readers.identity import id_column, with_full_names
from nonsep.readers.options import Options
from nonsep.readers.part import Part, sessions_of
from nonsep.readers.table import Table, distinct


def read_wide(table: Table, options: Options) -> list[Part]:
    notes, turned = table.notes, options.members_in_columns
    key = table.name(options.roll_call, "--roll-call") if turned else table.name(options.id, "--id")
    session = table.name(options.session, "--session")
    excluded = table.select(options.exclude, "--exclude")
    codes = roles.likely_codes(table, options)
    barred = {*excluded, *(table.names.index(name) for name in (key, session) if name)}
    columns = _vote_columns(table, options, codes, barred)
    names = [table.names[n] for n in columns]

    described = {}
    if table.grid.first_vote is None:
        described = roles.detail_rows(table, columns, codes, options)
    if described:
        kind = "members" if turned else "roll calls"
        notes.warn(f"rows taken as details of the {kind}, not votes: {some(described.values())}.")
    voting = ~np.isin(np.arange(len(table.cells)), list(described))
    cells = table.cells[np.ix_(voting, np.array(columns))]
    votes = decode(table, cells, names, options)

    side = table.frame(sorted(set(table.used) - set(columns)))
    side = with_full_names(side.filter(voting)) if side.width else side
    free = [name for name in side.columns if name not in {table.names[n] for n in excluded}]
    session = session or words.first_of(words.SESSION, free)
    top = _above(table, columns, described, turned)
    if turned:
        votes, members, roll_calls = votes.T, top, _with_ids(side, key, len(votes))
        key = id_column(members, members.columns, options.id, notes)
    else:
        members, roll_calls = side, top
        key = key or id_column(members, [name for name in free if name != session], None, notes)
        if len(votes) > 10 * len(columns):
            notes.warn("if the columns are members, not roll calls, give --members-in-columns.")
    notes.tell(
        f"a column per {'member' if turned else 'roll call'}: {names[0]} to {names[-1]} "
        f"({len(names):,})." + (f" {session} gives the session." if session else "")
    )
    if not members.width:
        members = pl.DataFrame({"name": [None] * len(votes)}, {"name": pl.String})
    places = roll_calls["roll_call_id"].to_list() == [str(n + 1) for n in range(len(roll_calls))]
    counted = places and (turned or not any(table.headings[n] for n in columns))
    whole = Part(None, votes, members, key, roll_calls, counted)
    if session is None:
        return [whole]
    return _split(whole, side[session], table.grid.vocabulary.filled[cells], turned, table)


def _vote_columns(table: Table, options: Options, codes: Mask, barred: set[int]) -> list[int]:
    if options.votes:
        columns = table.select(options.votes, "--votes")
    elif table.grid.first_vote is not None:
        columns = list(range(table.grid.first_vote, len(table.names)))
    else:
        columns = roles.vote_columns(table, codes, barred)
    columns = sorted(set(columns).intersection(table.used) - barred)
    if len(columns) < 2:
        raise table.notes.error(
            f"found no block of votes among the columns {some(table.names)}. Name it with --votes "
            "FIRST:LAST, or if each row is one vote cast, give --id, --roll-call and --votes."
        )
    headings = [words.fold(table.headings[n]) for n in columns]
    if options.header is None and table.grid.headings is None and any(headings):
        vocabulary = table.grid.vocabulary
        known = {vocabulary.folded[n] for n in np.flatnonzero(codes)}
        if known.issuperset(headings):
            raise table.notes.error(
                "the first row could be a header or votes. Give --header or --no-header."
            )
    return columns


def _above(table: Table, columns: list[int], rows: dict[int, str], turned: bool) -> pl.DataFrame:
    """What the headings and the rows of details say of each vote column."""
    texts = table.grid.vocabulary.series
    headings = [table.headings[n] for n in columns]
    if turned:
        first = pl.Series("name", [heading or None for heading in headings], pl.String)
    else:
        ids = distinct(heading or str(n) for n, heading in enumerate(headings, 1))
        first = pl.Series("roll_call_id", ids)
        if repeats := [old for old, new in zip(headings, ids, strict=True) if old and old != new]:
            table.notes.warn(f"columns that share a name are kept apart: {some(repeats)}.")
    details = [first, *(texts.gather(table.cells[row, columns]).alias(rows[row]) for row in rows)]
    if (own := table.grid.roll_calls) is not None and not turned:
        start = len(table.names) - own.height
        details += own[[n - start for n in columns if n >= start]].get_columns()
    return _side_by_side([each for each in details if len(each) == len(columns)])


def _with_ids(side: pl.DataFrame, key: str | None, count: int) -> pl.DataFrame:
    """The details of roll calls that are rows, after an id for each."""
    if key is None:
        unique = [c.name for c in side if c.n_unique() == count and not c.has_nulls()]
        key = words.first_of((*words.ROLL_CALL, "id", "vote", "column1"), unique)
    given = side[key] if key else [None] * count
    ids = pl.Series("roll_call_id", distinct(text or str(n) for n, text in enumerate(given, 1)))
    return _side_by_side([ids, *(column for column in side if column.name != "roll_call_id")])


def _side_by_side(columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(distinct(each.name for each in columns), columns, strict=True)))


def _split(whole: Part, column: pl.Series, filled: Mask, turned: bool, table: Table) -> list[Part]:
    """A part for each session, without the columns that are blank throughout it."""
    parts = []
    sessions = sessions_of(column, table.notes)
    for label, rows in sessions.items():
        columns = np.flatnonzero(filled[rows].any(axis=0) | (len(sessions) == 1))
        members, roll_calls = (columns, rows) if turned else (rows, columns)
        parts.append(
            replace(
                whole,
                label=label,
                ballots=whole.ballots[np.ix_(members, roll_calls)],
                members=whole.members[members],
                roll_calls=whole.roll_calls[roll_calls],
            )
        )
    return parts
