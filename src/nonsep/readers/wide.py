"""Tables with a row per member and a column per roll call, or the other way round."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.readers import roles, words
from nonsep.readers.codes import decode
from nonsep.readers.grid import Mask
from nonsep.readers.identity import id_column, like_names, with_full_names
from nonsep.readers.options import Options
from nonsep.readers.part import Part, columns_for, divided, keyed
from nonsep.readers.table import Table, distinct

_LIKE_A_NAME = re.compile(r"[^\W\d_a-z][^\d_]+")
# No scheme has so many codes, and a long table seldom has so many columns that could be votes.
_MOST_TEXTS, _LEAST_WIDTH = 50, 10
# A bare "id" could be either's.
_OF_MEMBERS = list({*words.ID, *words.NAME, *words.LAST_NAME, *words.PARTY} - {"id"})
_OF_ROLL_CALLS = [*words.ROLL_CALL, *words.SUBJECT, *words.DATE]


def read_wide(table: Table, options: Options) -> list[Part]:
    notes, turned = table.notes, bool(options.members_in_columns)
    key = options.roll_call if turned else options.id
    excluded = [table.names[n] for n in table.select(options.exclude, "--exclude")]
    given = (key, options.session, options.name, options.party)
    barred = {*excluded, *(name for each in given for name in columns_for(each, table.names))}
    codes = roles.likely_codes(table, options)
    columns = _vote_columns(table, options, codes, {table.names.index(name) for name in barred})
    names = [table.names[n] for n in columns]
    side = table.frame(sorted(set(table.used) - set(columns)))
    unsaid = options.members_in_columns is None and not (options.id or options.name)
    if options.members_in_columns is None and not options.votes:
        _check_not_long(table, side, len(columns), options)
    if unsaid and (reason := _like_roll_calls(table, side.drop(excluded, strict=False), columns)):
        raise notes.error(
            f"the rows look like roll calls, since {reason}. If so, give --members-in-columns. If "
            "each row is a member, give --members-in-rows."
        )

    described = {} if table.grid.first_vote else roles.detail_rows(table, columns, codes, turned)
    if described:
        kind = "members" if turned else "roll calls"
        notes.warn(f"rows taken as details of the {kind}, not votes: {some(described.values())}.")
    voting = ~np.isin(np.arange(len(table.cells)), list(described))
    cells = table.cells[np.ix_(voting, np.array(columns))]
    if not options.votes and len(np.unique(cells[:2_000])) > _MOST_TEXTS:
        raise _no_block(table)
    ballots, meanings = decode(table, cells, names, options)
    notes.tell(
        f"a column per {'member' if turned else 'roll call'}: {names[0]} to {names[-1]} "
        f"({len(names):,})."
    )
    side = side.filter(voting) if side.width else side
    free = [name for name in side.columns if name not in excluded]
    top = _above(table, columns, described, turned)
    if turned:
        side, key = keyed(side, key, "--roll-call", notes)
        ballots, members, roll_calls = ballots.T, top, _with_ids(side, key, len(ballots))
    else:
        nameless = pl.DataFrame({"name": [None] * len(ballots)}, {"name": pl.String})
        members, roll_calls = side if side.width else nameless, top
    members, key = keyed(with_full_names(members), options.id, "--id", notes)
    places = roll_calls["roll_call_id"].to_list() == [str(n + 1) for n in range(len(roll_calls))]
    counted = places and (turned or not any(table.headings[n] for n in columns))
    whole = Part(None, ballots, members, key, roll_calls, meanings, counted)

    session = options.session or words.first_of(words.SESSION, free)
    here = columns_for(session, members.columns) or columns_for(session, roll_calls.columns)
    free = [name for name in members.columns if name not in (*excluded, *here)]
    parts = divided(whole, str(session), notes) if here else [whole]
    return [replace(part, id=key or id_column(part.members, free)) for part in parts]


def _vote_columns(table: Table, options: Options, codes: Mask, barred: set[int]) -> list[int]:
    if options.votes:
        columns = table.select(options.votes, "--votes")
    elif table.grid.first_vote is not None:
        columns = list(range(table.grid.first_vote, len(table.names)))
    else:
        columns = roles.vote_columns(table, codes, barred, bool(options.members_in_columns))
    columns = sorted(set(columns).intersection(table.used) - barred)
    if len(columns) < 2:
        raise _no_block(table)
    headings = [words.fold(table.headings[n]) for n in columns]
    if options.header is None and table.grid.headings is None and any(headings):
        vocabulary = table.grid.vocabulary
        known = {vocabulary.folded[n] for n in np.flatnonzero(codes)}
        if known.issuperset(headings):
            raise table.notes.error(
                "the first row could be a header or votes. Give --header or --no-header."
            )
    return columns


def _no_block(table: Table) -> NonsepError:
    return table.notes.error(
        f"found no block of votes among the columns {some(table.names)}. Name it with --votes "
        "FIRST:LAST, or if each row is one vote cast, give --id, --roll-call and --votes."
    )


def _check_not_long(table: Table, side: pl.DataFrame, width: int, options: Options) -> None:
    """Refuse a few flags or ticks beside two columns that cross, as members and roll calls do."""
    if width >= _LEAST_WIDTH or options.session or words.first_of(words.SESSION, side.columns):
        return
    counts = {each.name: each.n_unique() for each in side[:, :15]}
    for pair in combinations([name for name in counts if 5 <= counts[name] <= len(side) / 5], 2):
        if counts[pair[0]] * counts[pair[1]] < 2 * len(side) == 2 * side.n_unique(pair):
            raise table.notes.error(
                f"there is a row for each {pair[0]} and {pair[1]}. If each is one vote cast, give "
                "--id, --roll-call and --votes, or for columns of ticks, give their headings as "
                "--yea and --nay. If each row is a member, give --members-in-rows."
            )


def _like_roll_calls(table: Table, side: pl.DataFrame, columns: list[int]) -> str | None:
    """What suggests that the rows are not members, if anything does."""
    names = [table.headings[n] for n in columns if _LIKE_A_NAME.fullmatch(table.headings[n])]
    named = len(names) > 0.8 * len(columns)
    labels = (text for each in side.head(30) for text in each.drop_nulls())
    if named and (row := words.first_of(words.PARTY, labels)):
        return f"{row} is a row"
    if table.grid.first_vote is not None or words.first_of(words.PARTY, side.columns):
        return None
    if named and (heading := words.first_of(words.DATE, side.columns)):
        return f"there is a column {heading}, and the headings look like names"
    headed = words.first_of(_OF_MEMBERS, side.columns)
    if not headed and (heading := words.first_of(_OF_ROLL_CALLS, side.columns)):
        return f"there is a column {heading}, and none of names"
    people = like_names(side, side.columns)
    # A "name" may be a bill's, such as HB 12.
    unlike = people and 2 * side[people].str.contains(r"\d|^\p{Ll}").sum() > len(side)
    if named and (unlike if people else not headed) and headed in (None, people):
        return f"the headings look like names ({some(names, 3)})"
    if named or (not headed and len(table.cells) > 10 * len(columns)):
        table.notes.warn("if the columns are members, not roll calls, give --members-in-columns.")
    return None


def _above(table: Table, columns: list[int], rows: dict[int, str], turned: bool) -> pl.DataFrame:
    """What the headings and the rows of details say of each vote column."""
    texts = table.grid.vocabulary.series
    headings = [table.headings[n] for n in columns]
    if turned:
        kind = "id" if words.first_of(words.NAME, rows.values()) else "name"
        first = pl.Series(kind, [heading or None for heading in headings], pl.String)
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
