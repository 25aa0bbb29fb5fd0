"""How the sessions' votes fall into slices, and the way back from the sampler's order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nonsep.arrays import Integers, Votes
from nonsep.data.ballots import absences_of
from nonsep.data.careers import careers_of
from nonsep.data.chambers import chamber_blocks
from nonsep.data.sessions import Session
from nonsep.inference.linking import Slice

# Labels further apart than this, such as dates written as numbers, do not count sessions or years.
_LONGEST_GAP = 50


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows and columns of the session at place `t`."""

    t: int
    rows: Integers
    columns: Integers
    chamber: str | None
    issues: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Seating:
    """Each of the `blocks` is a slice."""

    sessions: Sequence[Session]
    blocks: Sequence[Block]

    @cached_property
    def chambers(self) -> list[str | None]:
        """The one with the most seats comes first, since the others are measured against it."""
        seats: dict[str | None, int] = {}
        for block in self.blocks:
            seats[block.chamber] = seats.get(block.chamber, 0) + len(block.rows)
        return sorted(seats, key=lambda name: -seats[name])

    @cached_property
    def careers(self) -> list[Integers]:
        """Of each session's members."""
        found = careers_of(self.sessions)
        return [found.owners[seats] for seats in found.seats]

    @property
    def slices(self) -> list[Slice]:
        labels: list[Any] = [session.label for session in self.sessions]
        counted = isinstance(labels[0], int) and np.diff(labels).max(initial=0) <= _LONGEST_GAP
        return [
            Slice(
                self.careers[each.t][each.rows],
                len(each.columns),
                labels[each.t] if counted else each.t,
                self.chambers.index(each.chamber),
                each.issues,
            )
            for each in self.blocks
        ]

    def votes(self, absences: bool = False) -> list[Votes]:
        """Each slice's outcomes, and after them any `absences`."""
        found = []
        for block in self.blocks:
            session, cells = self.sessions[block.t], np.ix_(block.rows, block.columns)
            more = [absences_of(session.ballots[cells])] if absences else []
            found.append(np.hstack([session.outcomes[cells], *more]))
        return found

    def _gathered(self, values: Integers, axis: int) -> list[Integers]:
        found, first = [np.empty(each.votes.shape[axis], int) for each in self.sessions], 0
        for block in self.blocks:
            own = (block.rows, block.columns)[axis]
            found[block.t][own], first = values[first : first + len(own)], first + len(own)
        return found

    def by_member(self, values: Integers) -> list[Integers]:
        """For each session's members, from a value for each seat."""
        return self._gathered(values, 0)

    @cached_property
    def items(self) -> list[Integers]:
        """Where each session's roll calls stand among the slices' columns."""
        return self._gathered(np.arange(sum(len(each.columns) for each in self.blocks)), 1)


def by_chamber(sessions: Sequence[Session]) -> Seating:
    blocks = [
        Block(t, *block, name)
        for t, session in enumerate(sessions)
        for name, block in chamber_blocks(session).items()
    ]
    return Seating(sessions, blocks)
