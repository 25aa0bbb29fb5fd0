"""Sessions of several chambers.

Such a session has a row for each person and a column for each chamber's roll calls, and both its
tables have a column `chamber`. Nobody is a member outside their own chambers' blocks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.arrays import Flags, Integers
from nonsep.data.ballots import Ballot
from nonsep.data.sessions import Label, Session, check_size

PRESIDENT = "President"


def as_presidents(members: pl.DataFrame) -> pl.DataFrame:
    """Name those whose `chamber` marks them. A presidency is a career of its own."""
    if "chamber" not in members.columns:
        return members
    president = pl.when(pl.col("chamber").cast(pl.String) == PRESIDENT)
    return members.with_columns(
        name=president.then(pl.col("name") + f" ({PRESIDENT})").otherwise("name"),
        person_id=president.then(pl.format(f"{PRESIDENT} {{}}", "member_id")).otherwise(
            "person_id"
        ),
    )


def presidents_among(members: pl.DataFrame) -> Flags:
    return (
        members["person_id"]
        .cast(pl.String)
        .str.starts_with(f"{PRESIDENT} ")
        .fill_null(False)
        .to_numpy()
    )


def chamber_blocks(session: Session) -> dict[str | None, tuple[Integers, Integers]]:
    """Each chamber's rows and columns."""
    everyone, columns = map(np.arange, session.votes.shape)
    if not session.chambers:
        return {session.chamber: (everyone, columns)}
    blocks: dict[str | None, tuple[Integers, Integers]] = {}
    silent = ~session.outcomes.any(axis=1)
    for name in session.chambers:
        if len(own := np.flatnonzero(session.roll_calls["chamber"] == name)):
            blocks[name] = everyone[session.outcomes[:, own].any(axis=1) | silent], own
    return blocks


def chambers_apart(session: Session) -> list[Session]:
    if not session.chambers:
        return [session]
    blocks = chamber_blocks(session).items()
    return [replace(session.only(*block), chamber=name, chambers=()) for name, block in blocks]


def _seats(session: Session) -> pl.DataFrame:
    return session.members.with_columns(
        chamber=pl.when(pl.Series(presidents_among(session.members)))
        .then(pl.lit(PRESIDENT))
        .otherwise(pl.lit(session.chamber)),
        attendance=(session.votes != 0).mean(axis=1),
    )


def _joined(parts: Sequence[Session]) -> Session:
    """Someone who sat in two chambers is listed under the one whose votes they attended more."""
    person = ["member_id", "person_id"]
    seats = pl.concat(map(_seats, parts), how="diagonal_relaxed").with_row_index("seat")
    rows = seats.select(pl.col("seat").min().over(person).rank("dense") - 1).to_series()
    chosen = seats.with_columns(seat=rows).sort("seat", "attendance").unique("seat", keep="last")
    members = chosen.sort("seat").drop("seat", "attendance")
    if not members["member_id"].is_unique().all():
        members = members.with_columns(member_id=pl.format("{} {}", "chamber", "member_id"))
    roll_calls = pl.concat(
        (each.roll_calls.with_columns(chamber=pl.lit(each.chamber)) for each in parts),
        how="diagonal_relaxed",
    ).with_columns(
        roll_call_id=pl.format("{} {}", "chamber", "roll_call_id"), number="roll_call_id"
    )
    check_size(len(members), len(roll_calls), f"Session {parts[0].label}")
    ballots = np.full((len(members), len(roll_calls)), Ballot.NOT_A_MEMBER, np.int8)
    seat = column = 0
    for own in (each.ballots for each in parts):
        count, width = own.shape
        ballots[rows[seat : seat + count].to_numpy(), column : column + width] = own
        seat, column = seat + count, column + width
    return Session.of_ballots(
        parts[0].label,
        ballots,
        members,
        roll_calls,
        max((each.poles for each in parts), key=len),
        " ".join(filter(None, (each.fingerprint for each in parts))) or None,
        tuple(dict.fromkeys(note for each in parts for note in each.notes)),
        parts[0].made_up,
        chambers=tuple(str(each.chamber) for each in parts),
        middle=parts[0].middle,
    )


def side_by_side(sessions: Iterable[Session]) -> tuple[Session, ...]:
    """One session for each label, from those of single chambers."""
    groups: dict[Label, list[Session]] = {}
    for session in sessions:
        groups.setdefault(session.label, []).append(session)
    return tuple(map(_joined, groups.values()))
