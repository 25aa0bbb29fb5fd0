"""Tables with a row per vote cast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from nonsep.arrays import Votes
from nonsep.data.ballots import Ballot, Ballots, votes_of
from nonsep.data.sessions import check_size
from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.codes import decode
from nonsep.readers.grid import WIDE, Cells
from nonsep.readers.identity import blank_ids, name_column, with_full_names
from nonsep.readers.notes import Notes
from nonsep.readers.options import Options
from nonsep.readers.part import Part, blanked, folded, sessions_of
from nonsep.readers.table import Table


@dataclass(frozen=True)
class Roles:
    """The names of a long table's columns."""

    member: str
    roll_call: str
    vote: str
    session: str | None


def is_long(table: Table, options: Options) -> bool:
    if options.members_in_columns or table.grid.first_vote is not None:
        return False
    if options.roll_call is not None:
        return True
    if options.votes:
        return len(table.select(options.votes, "--votes")) == 1
    # A wide table may head every roll call "Vote".
    called_vote = sum(words.plain(heading) in words.VOTE for heading in table.headings)
    return 0 < called_vote < 3 and (
        len(table.used) == 3
        or (len(table.used) <= WIDE and bool(words.first_of(words.ROLL_CALL, table.names)))
    )


def read_long(table: Table, options: Options) -> list[Part]:
    excluded = table.select(options.exclude, "--exclude")
    frame = with_full_names(table.frame(n for n in table.used if n not in excluded))
    roles = _roles(table, frame, options)
    table.notes.tell(
        f"a row per vote cast: {roles.vote} is the vote, and {roles.roll_call} the roll call."
        + (f" {roles.session} gives the session." if roles.session else "")
    )
    for name in (roles.member, roles.roll_call):
        if (blank := blank_ids(frame[name]).is_null()).any():
            rows = some(table.rows[blank.to_numpy()], 3)
            raise table.notes.error(
                f"{name} is blank in row {rows}. Fill it in, or delete the row."
            )
    cells = table.cells[:, [table.names.index(roles.vote)]]
    ballots = decode(table, cells, [roles.vote], options).ravel()
    frame = frame.drop(roles.vote)
    if roles.session is None:
        return [_part(None, frame, ballots, roles, table.notes)]
    return [
        _part(label, frame[rows], ballots[rows], roles, table.notes)
        for label, rows in sessions_of(frame[roles.session], table.notes).items()
    ]


def _roles(table: Table, frame: pl.DataFrame, options: Options) -> Roles:
    vote = table.name(",".join(options.votes) or None, "--votes")
    member = table.name(options.id, "--id")
    roll_call = table.name(options.roll_call, "--roll-call")
    session = table.name(options.session, "--session")
    given = [name for name in (vote, member, roll_call, session) if name]
    if len(set(given).intersection(frame.columns)) < len(given):
        raise table.notes.error(
            "--id, --roll-call, --votes and --session each need a column of their own, which is "
            "neither empty nor in --exclude."
        )
    others = [name for name in frame.columns if name not in given]
    free = [name for name in others if frame[name].n_unique() < frame.height]
    # In a few votes nothing need repeat, but a column such as "id" may then only number the rows.
    headed = [name for name in others if words.plain(name) not in words.ROW_NUMBER]

    def find(known: Sequence[str], likely: list[str]) -> str | None:
        return words.first_of(known, likely) or words.first_of(known, headed)

    vote = vote or find(words.VOTE, free)
    member = member or find((*words.ID, *words.NAME, "country"), free)
    alone = member is not None and frame[member].n_unique() == 1
    roll_call = roll_call or find(words.ROLL_CALL, others if alone else free)
    if len(rest := set(free) - {vote, member, roll_call}) == 1:
        member, roll_call = (member, roll_call or rest.pop()) if member else (rest.pop(), roll_call)
    roll_call = roll_call or words.first_of(words.ROLL_CALL, others)
    if not (member and roll_call and vote):
        flags = {"--id": member, "--roll-call": roll_call, "--votes": vote}
        raise table.notes.error(
            "each row seems to be one vote cast, but not every column's role is clear. Give "
            f"{' and '.join(flag for flag in flags if not flags[flag])}, from the columns "
            f"{some(table.names, 15)}."
        )
    free = [name for name in free if name not in (member, roll_call)]
    return Roles(member, roll_call, vote, session or words.first_of(words.SESSION, free))


def _part(
    label: str | None, frame: pl.DataFrame, ballots: Ballots, roles: Roles, notes: Notes
) -> Part:
    if (chamber := words.first_of(["chamber"], frame.columns)) and {"house", "senate"} <= set(
        folded(frame[chamber]).unique()
    ):
        raise notes.error(f"{chamber} has both House and Senate. Give one chamber's votes.")
    keys = pl.DataFrame({"member": folded(frame[roles.member])})
    people, _ = _numbered(keys)
    if party := words.first_of(words.PARTY, frame.columns):
        # Each party that a member sat for is a spell of its own. A blank is no change of party.
        known = pl.col("party").forward_fill().backward_fill().over("member")
        keys = keys.with_columns(party=folded(blanked(frame[party]))).with_columns(known)
    rows, first_rows = _numbered(keys)
    columns, first_columns = _numbered(folded(frame[roles.roll_call]).to_frame())
    check_size(len(first_rows), len(first_columns), notes.source)
    signs = votes_of(ballots)
    _check_repeats(people * len(first_columns) + columns, signs, frame, roles, notes)
    # Voteview's tables leave a row out only for someone who was not a member.
    unlisted = Ballot.NOT_A_MEMBER if words.plain(roles.vote) == "castcode" else Ballot.UNKNOWN
    votes = np.full((len(first_rows), len(first_columns)), unlisted, np.int8)
    for chosen in (signs == 0, signs != 0):  # Of two rows for one cell, a vote cast holds.
        votes[rows[chosen], columns[chosen]] = ballots[chosen]

    of_members = [frame[roles.member].gather(first_rows)]
    of_roll_calls = [frame[roles.roll_call].gather(first_columns).alias("roll_call_id")]
    personal, varying = (party, name_column(frame.columns)), []
    for column in frame.drop(roles.member, roles.roll_call):
        by_member, steady_by_member = _per_group(column, rows)
        by_roll_call, steady_by_roll_call = _per_group(column, columns)
        if column.name in personal or (steady_by_member and not _dated(column)):
            of_members.append(by_member)
        elif steady_by_roll_call and column.name != "roll_call_id":
            of_roll_calls.append(by_roll_call)
        else:
            varying.append(column.name)
    if varying:
        notes.warn(f"left out, as neither a member's nor a roll call's: {some(varying)}.")
    roll_calls = pl.DataFrame(of_roll_calls)
    numbers = folded(roll_calls["roll_call_id"]).cast(pl.Int64, strict=False)
    order = np.arange(len(numbers)) if numbers.has_nulls() else numbers.arg_sort().to_numpy()
    return Part(label, votes[:, order], pl.DataFrame(of_members), roles.member, roll_calls[order])


def _dated(column: pl.Series) -> bool:
    return words.plain(column.name) in words.DATE


def _numbered(keys: pl.DataFrame) -> tuple[Cells, Cells]:
    """Each row's group, numbered in order of appearance, and each group's first row."""
    firsts = keys.with_row_index().select(pl.col("index").min().over(keys.columns)).to_series()
    return firsts.rank("dense").cast(pl.Int64).to_numpy() - 1, firsts.unique().sort().to_numpy()


def _per_group(column: pl.Series, groups: Cells) -> tuple[pl.Series, bool]:
    """Each group's first value, and whether no group has another."""
    value = pl.col("value").drop_nulls()
    found = (
        pl.DataFrame({"group": groups, "value": blanked(column), "key": folded(blanked(column))})
        .group_by("group")
        .agg(value.first(), steady=pl.col("key").drop_nulls().n_unique() <= 1)
        .sort("group")
    )
    return found["value"].alias(column.name), bool(found["steady"].all())


def _check_repeats(
    ballots: Cells, signs: Votes, frame: pl.DataFrame, roles: Roles, notes: Notes
) -> None:
    cast = pl.DataFrame({"ballot": ballots, "sign": signs}).with_row_index().filter(signs != 0)
    repeats = cast.filter(pl.col("ballot").is_duplicated())
    if (clashes := repeats.filter(pl.col("sign").n_unique().over("ballot") > 1)).height:
        row = frame.row(clashes["index"][0], named=True)
        raise notes.error(
            f"{row[roles.member]} is listed with conflicting votes on roll call "
            f"{row[roles.roll_call]} (conflicts: {clashes['ballot'].n_unique():,}). Remove the "
            "duplicates, or give an --id, --roll-call or --session that tells them apart."
        )
    if repeats.height:
        notes.warn(f"votes listed twice count once ({repeats['ballot'].n_unique():,} of them).")
