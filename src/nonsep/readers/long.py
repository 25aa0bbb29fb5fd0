"""Tables with a row per vote cast."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.data.ballots import Ballot, Ballots, votes_of
from nonsep.data.sessions import check_size
from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.chambers import chamber_names
from nonsep.readers.codes import decode
from nonsep.readers.grid import Cells
from nonsep.readers.identity import name_column, with_full_names
from nonsep.readers.keys import Keys, cure_for_clashes, find_keys, finer_than
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import (
    PLUS,
    Part,
    blank_ids,
    blanked,
    columns_for,
    folded,
    keyed,
    sessions_of,
)
from nonsep.readers.table import Table
from nonsep.sources.congress import is_president

# The share of rows that may lack a member or a roll call.
_MOST_BLANK = 0.05
_PART = "session and chamber"


def read_long(table: Table, vote: int, options: Options) -> list[Part]:
    notes, heading = table.notes, table.names[vote]
    table = table.keep(np.arange(len(table.cells)) >= table.above)
    excluded = {vote, *table.select(options.exclude, "--exclude")}
    frame = with_full_names(table.frame(n for n in table.used if n not in excluded))
    frame, member = keyed(frame, options.id, "--id", notes)
    frame, roll_call = keyed(frame, options.roll_call, "--roll-call", notes)
    if member and member == roll_call:
        raise notes.error("--id and --roll-call each need a column of their own.")
    others = frame.drop(filter(None, (member, roll_call))).columns
    session = _column(options.session, words.SESSION, others)
    party = _column(options.party, words.PARTY, others)
    labels, chambers = session, _chambers(frame.select(c for c in others if c != session), table)
    if chambers.count():  # Each chamber numbers its own roll calls, as each session does.
        both = pl.concat_str(*filter(None, [labels]), chambers, separator=" ")
        frame, session = frame.with_columns(both.alias(_PART)), _PART

    ballots, codes = decode(table, table.cells[:, [vote]], [heading], options)
    keys = Keys.of(frame, votes_of(ballots.ravel()), session)
    if (called := roll_call or words.first_of(words.ROLL_CALL, others)) and party:
        party = party if keys.mixed(called, party) or keys.count(called) == len(frame) else None
    member, roll_call = find_keys(keys, member, roll_call, party, notes)
    party = party if keys.mixed(member, party) < 0.9 else None
    if not options.votes and keys.is_outcome(roll_call):
        raise notes.error(
            f"{heading} is the same for everyone on each roll call, as an outcome is. Give --votes "
            "the column of the members' own votes."
        )
    notes.tell(f"a row per vote cast: {heading} is the vote, and {roll_call} the roll call.")
    if not options.id:
        frame, member = _told_apart(frame, keys, member, notes)
    known = _has_keys(frame, (member, roll_call), table)
    frame, ballots = frame.filter(known), ballots[known, 0]
    _check_repeats(Keys.of(frame, votes_of(ballots), session), frame, member, roll_call, notes)

    # Voteview's tables leave a row out only for someone who was not a member.
    unlisted = Ballot.NOT_A_MEMBER if words.plain(heading) == "castcode" else Ballot.UNKNOWN
    parts = sessions_of(frame[labels], notes) if labels else {None: np.arange(len(frame))}
    names, frame = chambers.filter(known), frame.drop(_PART, strict=False)
    return [
        replace(
            pivoted(frame[own], ballots[own], member, roll_call, party, unlisted, notes),
            label=label,
            codes=codes,
            chamber=name,
        )
        for label, rows in parts.items()
        for name in names.gather(rows).unique(maintain_order=True)
        for own in [rows[names.gather(rows).eq_missing(name).to_numpy()]]
    ]


def _chambers(frame: pl.DataFrame, table: Table) -> pl.Series:
    """Each row's chamber if there are several, and otherwise null."""
    names = chamber_names(frame)
    if names is None or names.drop_nulls().n_unique() < 2:
        return pl.repeat(None, len(table.rows), dtype=pl.String, eager=True)
    if len(blank := table.rows[names.is_null().to_numpy()]):
        raise table.notes.error(
            f"row {blank[0]} does not name the chamber that voted. Fill it in, also for a "
            "president, or give --exclude chamber."
        )
    return names


def _column(given: str | None, known: Sequence[str], columns: list[str]) -> str | None:
    """One that was given may be in the members' table instead."""
    found = columns_for(given, columns) if given else words.all_of(known, columns)
    return found[0] if found else None


def _told_apart(
    frame: pl.DataFrame, keys: Keys, member: str, notes: Notes
) -> tuple[pl.DataFrame, str]:
    """Let names stand in for blank ids, and let another column divide namesakes."""
    name = name_column(frame.columns)
    if name and name != member and keys.values[member].has_nulls():
        ids = pl.col(member)
        own = pl.when(ids.drop_nulls().n_unique() == 1).then(ids.max()).otherwise(name).over(name)
        filled = ids.fill_null(pl.when(pl.col(name).is_not_null()).then(own))
        return frame.with_columns(blank_ids(frame[member])).with_columns(filled), member
    if member != name or not (finer := finer_than(keys, member)):
        return frame, member
    group = list(filter(None, (member, keys.session)))
    shared = keys.values.select(pl.col(finer).n_unique().over(group) > 1).to_series()
    notes.warn(
        f"{finer} shows that several people share a name ({some(frame[member].filter(shared))}). "
        f"If each is one person, give --id {member}."
    )
    key = pl.when(shared).then(pl.format("{} ({})", member, finer)).otherwise(member)
    return frame.with_columns(key.alias(f"{member} or {finer}")), f"{member} or {finer}"


def _has_keys(frame: pl.DataFrame, columns: tuple[str, str], table: Table) -> Cells:
    known = np.ones(len(frame), bool)
    for name in columns:
        blank = blank_ids(frame[name]).is_null().to_numpy()
        fault = f"{name} is blank in {blank.sum():,} rows ({some(table.rows[blank][:4], 3)})"
        if blank.mean() > _MOST_BLANK:
            raise table.notes.error(f"{fault}. Fill it in, or name another column.")
        if blank.any():
            table.notes.warn(f"{fault}, which are left out.")
        known &= ~blank
    return known


def _check_repeats(
    keys: Keys, frame: pl.DataFrame, member: str, roll_call: str, notes: Notes
) -> None:
    if len(clashes := keys.clashes(member, roll_call)):
        row = frame.row(clashes[0], named=True)
        raise notes.error(
            f"{row[member]} is listed with conflicting votes on roll call {row[roll_call]} "
            f"({len(clashes):,} rows conflict). {cure_for_clashes(keys, member, roll_call)}"
        )
    distinct = keys.count(member, roll_call)
    for name in words.all_of((*words.DATE, "year", "chamber"), frame.columns):
        again = distinct < len(frame) and keys.count(member, roll_call, name) > distinct
        # Numbers that start afresh need not conflict, if other members vote under them.
        reused = keys.mixed(roll_call, name) > 0.25 and 5 * keys.count(roll_call, name) < len(frame)
        if (again or reused) and not is_president(frame[name]).any():
            both = shlex.quote(f"{name},{roll_call}".replace(PLUS, ","))
            raise notes.error(
                f"one {roll_call} goes with more than one {name}. If those are different roll "
                f"calls, give --roll-call {both}. If not, give --exclude {shlex.quote(name)}."
            )
    if repeats := len(frame) - distinct:
        notes.warn(f"votes listed twice count once ({repeats:,} of them).")


def pivoted(
    frame: pl.DataFrame,
    ballots: Ballots,
    member: str,
    roll_call: str,
    party: str | None,
    unlisted: Ballot,
    notes: Notes,
) -> Part:
    """One session. Each further column goes to the members or the roll calls, if it is steady."""
    seats = pl.DataFrame({"member": folded(frame[member])})
    if party:
        # Each party that a member sat for is a spell of its own. A blank is no change of party.
        known = pl.col("party").forward_fill().backward_fill().over("member")
        seats = seats.with_columns(party=folded(blanked(frame[party]))).with_columns(known)
    rows, first_rows = _numbered(seats)
    columns, first_columns = _numbered(folded(frame[roll_call]).to_frame())
    check_size(len(first_rows), len(first_columns), notes.source)
    votes = np.full((len(first_rows), len(first_columns)), unlisted, np.int8)
    cast = votes_of(ballots) != 0
    for chosen in (~cast, cast):  # Of two rows for one cell, a vote cast holds.
        votes[rows[chosen], columns[chosen]] = ballots[chosen]

    of_members = [frame[member].gather(first_rows)]
    of_roll_calls = [frame[roll_call].gather(first_columns).alias("roll_call_id")]
    name, varying = name_column(frame.columns), []
    for column in frame.drop(member, roll_call):
        by_member, steady = _per_group(column, rows)
        by_roll_call, shared = _per_group(column, columns)
        least = 0.5 if column.name == name else 1  # A name may be spelt in several ways.
        if steady >= least and words.plain(column.name) not in words.DATE:
            of_members.append(by_member)
        elif shared == 1 and column.name != "roll_call_id":
            of_roll_calls.append(by_roll_call)
        else:
            varying.append(column.name)
    if varying:
        notes.warn(f"left out, as neither a member's nor a roll call's: {some(varying)}.")
    roll_calls = pl.DataFrame(of_roll_calls)
    numbers = folded(roll_calls["roll_call_id"]).cast(pl.Int64, strict=False)
    order = np.arange(len(numbers)) if numbers.has_nulls() else numbers.arg_sort().to_numpy()
    return Part(None, votes[:, order], pl.DataFrame(of_members), member, roll_calls[order])


def _numbered(keys: pl.DataFrame) -> tuple[Cells, Cells]:
    """Each row's group, numbered in order of appearance, and each group's first row."""
    firsts = keys.with_row_index().select(pl.col("index").min().over(keys.columns)).to_series()
    return firsts.rank("dense").cast(pl.Int64).to_numpy() - 1, firsts.unique().sort().to_numpy()


def _per_group(column: pl.Series, groups: Cells) -> tuple[pl.Series, float]:
    """Each group's first value, and the share of groups that have no other."""
    values, steady = blanked(column), pl.col("key").drop_nulls().n_unique() <= 1
    found = (
        pl.DataFrame({"group": groups, "value": values, "key": folded(values)})
        .group_by("group")
        .agg(pl.col("value").drop_nulls().first(), steady=steady)
        .sort("group")
    )
    return found["value"].alias(column.name), float(found["steady"].to_numpy().mean())
