"""The containers that every reader fills and every model consumes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.errors import NonsepError

Label = int | str
Votes = NDArray[np.int8]


@dataclass(frozen=True)
class Pole:
    """Members whose `column` equals `value` stand at `side` (−1 or +1) of dimension `dim`."""

    dim: int
    side: int
    column: str
    value: str


@dataclass(frozen=True, eq=False)
class Session:
    """The roll calls of one Congress, term or other period.

    Attributes:
        label: The session's number or name.
        votes: (members, roll calls), +1 for yea, −1 for nay and 0 for anything else. Roll calls
            are in the order in which they were held.
        members: A row per row of `votes`: a unique `member_id`, `person_id` (text, shared by a
            person's spells and stable across sessions), `name`, `party`, and any other details.
        roll_calls: A row per column of `votes`: a unique `roll_call_id`, and any other details.
        poles: The poles to use unless the user gives others.
        fingerprint: Identifies the content of the publisher's files, if there are any.
        notes: What a user of these votes should be told. A run records them.
        made_up: Which of "label" and "roll_call_id" a file did not state.
    """

    label: Label
    votes: Votes
    members: pl.DataFrame
    roll_calls: pl.DataFrame
    poles: tuple[Pole, ...] = ()
    fingerprint: str | None = None
    notes: tuple[str, ...] = ()
    made_up: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Panel:
    """The sessions of one legislature, earliest first.

    Attributes:
        name: A short name, such as "senate", fit for a folder.
        title: The name to show, such as "U.S. Senate".
        unit: What a session is called, such as "Congress".
        dimensions: The names of the dimensions that the default poles define.
        citation: Whom to credit for the data.
    """

    name: str
    sessions: tuple[Session, ...]
    title: str = ""
    unit: str = "Session"
    dimensions: tuple[str, ...] = ()
    citation: str = ""

    def __iter__(self) -> Iterator[Session]:
        return iter(self.sessions)

    def __len__(self) -> int:
        return len(self.sessions)

    def __getitem__(self, label: Label) -> Session:
        for session in self.sessions:
            if session.label == label:
                return session
        held = ", ".join(str(session.label) for session in self.sessions)
        raise NonsepError(f"There is no {self.unit} {label!r} here. This panel holds {held}.")


def as_panel(votes: Panel | Session) -> Panel:
    """What a user gave as votes, where one session will do."""
    if isinstance(votes, Session):
        return Panel("votes", (votes,))
    if not isinstance(votes, Panel):
        raise NonsepError(
            f"Give a panel or one session, not a {type(votes).__name__}. Load the votes first, as "
            "in nonsep.load('senate', '89-99') or nonsep.read('votes.csv')."
        )
    return votes
