"""Dropping the roll calls and members that say too little to be scaled."""

import numpy as np
import polars as pl

from nonsep.arrays import Votes
from nonsep.data.ballots import Ballot, tallies
from nonsep.data.chambers import presidents_among
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError

MINORITY, MIN_VOTES = 0.025, 20
_CAST = {Ballot.YEA: "yeas_cast", Ballot.NAY: "nays_cast"}


def counted(session: Session, ballot: Ballot) -> pl.Series:
    """How many cast that ballot on each roll call, without any president."""
    if (name := _CAST.get(ballot)) and name in session.roll_calls.columns:
        return session.roll_calls[name]
    return pl.Series((session.ballots[~presidents_among(session.members)] == ballot.value).sum(0))


def tallied(session: Session) -> pl.DataFrame:
    """The roll calls with their yeas and nays, which stay `counted` when members are dropped."""
    counts = {name: counted(session, ballot) for ballot, name in _CAST.items()}
    return session.roll_calls.with_columns(**counts)


def screen(session: Session, minority: float = MINORITY, min_votes: int = MIN_VOTES) -> Session:
    """Drop lopsided roll calls, then members who rarely voted, until nothing changes.

    Args:
        session: The votes to screen. Yeas and nays are counted, and with `middle`, abstentions.
        minority: A roll call stays if more than this share of its votes dissent from the rest.
        min_votes: A member stays with at least this many votes on the roll calls that stay.

    Returns:
        What is left, in the same order. It may be empty.
    """
    if not 0 <= minority < 0.5:
        raise NonsepError(
            f"The minority share must be at least 0 and below 0.5, not {minority}. "
            "For 2.5%, give 0.025."
        )
    if min_votes < 0:
        raise NonsepError(f"The least number of votes must be 0 or more, not {min_votes}.")

    votes = session.outcomes
    rows, columns = np.arange(votes.shape[0]), np.arange(votes.shape[1])
    while True:
        sides = tallies(votes)
        cast = sides.sum(axis=0)
        contested = (cast - sides.max(axis=0)) / np.maximum(cast, 1) > minority
        active = np.count_nonzero(votes[:, contested], axis=1) >= min_votes
        if contested.all() and active.all():
            break
        votes, rows, columns = votes[np.ix_(active, contested)], rows[active], columns[contested]
    return session.only(rows, columns)


def blocs(votes: Votes, most: int) -> list[list[int]]:
    """The members in groups within which no two ever vote apart, if `most` groups are enough."""
    lines: list[Votes] = []
    groups: list[list[int]] = []
    for member in np.argsort(-np.count_nonzero(votes, axis=1), kind="stable").tolist():
        own = votes[member]
        for line, group in zip(lines, groups, strict=True):
            if not ((line != own) & (line * own != 0)).any():
                line |= own
                group.append(member)
                break
        else:
            if len(groups) == most:
                return []
            lines.append(own.copy())
            groups.append([member])
    return groups
