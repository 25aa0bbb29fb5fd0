"""Which seats of several sessions belong to one career."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import legvander

from nonsep.arrays import Floats, Integers, Votes
from nonsep.data.links import Group, find_gap
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.messages import listing

# The sessions that a career needs for a trend of each degree.
SESSIONS_FOR_TREND = (1, 5, 6, 7)


@dataclass(frozen=True, eq=False)
class Careers:
    """A *seat* is one member in one session. The M seats are numbered session after session.

    Attributes:
        votes: Each session's.
        owners: (M,), each seat's career. Careers are numbered from 0 as they first appear.
    """

    votes: tuple[Votes, ...]
    owners: Integers

    @cached_property
    def seats(self) -> list[slice]:
        """Each session's, among all the seats."""
        return _spans([len(each) for each in self.votes])

    @cached_property
    def roll_calls(self) -> list[slice]:
        """Each session's, among all the roll calls."""
        return _spans([each.shape[1] for each in self.votes])

    @cached_property
    def lengths(self) -> Integers:
        """How many sessions each career has."""
        return np.bincount(self.owners)

    @cached_property
    def order(self) -> Integers:
        """The seats, career after career."""
        return np.argsort(self.owners, kind="stable")

    def sums(self, values: Floats) -> Floats:
        """Add up (M, ...) values by career."""
        return np.add.reduceat(values[self.order], np.cumsum(self.lengths) - self.lengths)

    def basis(self, trend: int) -> Floats:
        """(M, trend + 1): Legendre polynomials from −1 to 1 over the sessions of each career.

        Those of a higher degree than a career is long enough for are 0.
        """
        served = np.empty_like(self.owners)
        served[self.order] = np.concatenate([np.arange(length) for length in self.lengths])
        lengths = self.lengths[self.owners]
        allowed = lengths[:, None] >= SESSIONS_FOR_TREND[: trend + 1]
        return np.asarray(legvander(2 * served / np.maximum(lengths - 1, 1) - 1, trend) * allowed)


def _spans(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]


def careers_of(sessions: Sequence[Session]) -> Careers:
    """A career is one person's seats in one party. A blank party is no change of party."""
    rosters = [each.members.select("person_id", "party").rows() for each in sessions]
    parties = {person: party for roster in rosters[::-1] for person, party in roster if party}
    numbers: dict[tuple[object, ...], int] = {}
    owners = []
    for roster in rosters:
        seen: dict[tuple[object, ...], int] = {}
        for person, party in roster:
            parties[person] = party or parties.get(person)
            # A second seat in one session cannot belong to the same career.
            seen[person, parties[person]] = spell = seen.get((person, parties[person]), 0) + 1
            owners.append(numbers.setdefault((person, parties[person], spell), len(numbers)))
    return Careers(tuple(each.outcomes for each in sessions), np.array(owners))


def require_links(sessions: Sequence[Session], model: str, unit: str, dims: int) -> None:
    """Refuse sessions that careers do not tie to one scale."""
    if len(sessions) == 1:
        raise NonsepError(f"{model} follows members through several sessions, and there is one.")
    careers = careers_of(sessions)
    seated = zip(careers.votes, careers.seats, strict=True)
    groups = [Group(votes, careers.owners[seats]) for votes, seats in seated]
    if gap := find_gap(groups, dims):
        labels = np.array([each.label for each in sessions])
        names = np.concatenate([each.members["name"] for each in sessions])
        link = gap.describe(names[np.unique(careers.owners, return_index=True)[1]].tolist())
        raise NonsepError(
            f"{unit} {listing(labels[~gap.linked])} and {unit} {listing(labels[gap.linked])} are "
            f"barely linked: {link}. Someone who changes party counts as a new member. So {model} "
            "cannot put them on one scale. Fit them apart, by leaving out --model, or add the "
            "sessions between."
        )
