"""The containers that every reader fills and every model consumes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.arrays import Votes
from nonsep.data.ballots import MIDDLE, Ballot, Ballots, votes_of
from nonsep.data.ranges import span_of
from nonsep.errors import NonsepError

Label = int | str


@dataclass(frozen=True)
class Pole:
    """Members whose `column` equals `value` stand at `side` (−1 or +1) of dimension `dim`."""

    dim: int
    side: int
    column: str
    value: str


def as_html(title: str, remark: str, table: pl.DataFrame) -> str:
    """How a notebook shows a thing."""
    return f"<p><b>{escape(title)}</b><br>{escape(remark)}</p>{table._repr_html_()}"


@dataclass(frozen=True, eq=False, repr=False)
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
        chamber: Such as "Senate", where that is known.
        ballots: A `Ballot` for each cell of `votes`. Where the two disagree, as after
            `dataclasses.replace`, the votes hold.
        middle: Whether abstentions count as an outcome between nay and yea, unless a fit is told
            otherwise.
        chambers: Their names, if it holds several side by side. See `data.chambers`.
    """

    label: Label
    votes: Votes
    members: pl.DataFrame
    roll_calls: pl.DataFrame
    poles: tuple[Pole, ...] = ()
    fingerprint: str | None = None
    notes: tuple[str, ...] = ()
    made_up: tuple[str, ...] = ()
    chamber: str | None = None
    ballots: Ballots = field(default_factory=lambda: np.empty((0, 0), np.int8))
    middle: bool = False
    chambers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        votes, name = np.asarray(self.votes), f"Session {self.label}"
        if votes.shape != (shape := (self.members.height, self.roll_calls.height)):
            raise NonsepError(
                f"{name} has votes of shape {votes.shape}, but members and roll calls {shape}."
            )
        if not _within(votes, -1, 1) or not _within(self.ballots, min(Ballot), max(Ballot)):
            raise NonsepError(
                f"{name} has unknown codes. Votes are 1 (yea), -1 (nay) and 0 (neither)."
            )
        for table, column in ((self.members, "member_id"), (self.roll_calls, "roll_call_id")):
            if column not in table.columns or table[column].drop_nulls().n_unique() < table.height:
                raise NonsepError(
                    f"{name} needs a column {column}, with another value in each row."
                )
        votes = ballots = np.ascontiguousarray(votes, np.int8)
        if self.ballots.shape == shape:
            ballots = np.where(votes_of(self.ballots) == votes, self.ballots, votes).astype(
                np.int8, copy=False
            )
        vars(self).update(votes=votes, ballots=ballots)

    def __repr__(self) -> str:
        return "<Session {}: {:,} members × {:,} roll calls>".format(self.label, *self.votes.shape)

    @cached_property
    def outcomes(self) -> Votes:
        """What is fitted: the `votes`, and with `middle`, the abstentions too."""
        return np.where(self.ballots == MIDDLE, MIDDLE, self.votes) if self.middle else self.votes

    @classmethod
    def of_ballots(cls, label: Label, ballots: Ballots, *tables: Any, **more: Any) -> Self:
        more["ballots"] = ballots
        return cls(label, votes_of(ballots), *tables, **more)

    def only(self, members: Any = slice(None), roll_calls: Any = slice(None)) -> Self:
        """With just the members and the roll calls at those places."""
        votes, ballots = (each[members][:, roll_calls] for each in (self.votes, self.ballots))
        tables: dict[str, Any] = {
            "members": self.members[members],
            "roll_calls": self.roll_calls[roll_calls],
        }
        return replace(self, votes=votes, ballots=ballots, **tables)


def with_details(session: Session, details: pl.DataFrame) -> Session:
    """With a row of `details` for each roll call. Its blanks leave what was known."""
    own = session.roll_calls
    known = (name for name in details.columns if name in own.columns)
    merged = [
        details[name].cast(pl.String).fill_null(own[name].cast(pl.String))
        if details[name].dtype != own[name].dtype
        else details[name].fill_null(own[name])
        for name in known
    ]
    return replace(session, roll_calls=own.with_columns(details).with_columns(merged))


def _within(codes: NDArray[Any], least: int, most: int) -> bool:
    whole = codes.dtype.kind in "iu" or (codes.dtype.kind == "f" and (codes % 1 == 0).all())
    return bool(whole and least <= codes.min(initial=0) and codes.max(initial=0) <= most)


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """The sessions of one legislature, earliest first.

    Attributes:
        name: A short name, such as "senate", fit for a folder.
        title: The name to show, such as "U.S. Senate".
        unit: What a session is called, such as "Congress".
        dimensions: The names of the dimensions that the default poles define.
        citation: Whom to credit for the data.
        small: Whether each session is too small to be scaled alone, as a court's term is. By
            default they are then fitted together, and a member needs only one vote in each.
        annotated: The roll calls' columns that a user added to or changed.
    """

    name: str
    sessions: tuple[Session, ...]
    title: str = ""
    unit: str = "Session"
    dimensions: tuple[str, ...] = ()
    citation: str = ""
    small: bool = False
    annotated: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Panel {self.title or self.name}: {self.unit} {span_of([s.label for s in self])}>"

    def _repr_html_(self) -> str:
        rows = [(s.label, *s.votes.shape, int(np.count_nonzero(s.outcomes))) for s in self]
        table = pl.DataFrame(rows, ["session", "members", "roll_calls", "votes"], orient="row")
        return as_html(self.title or self.name, self.citation, table)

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


MOST_CELLS = 200_000_000


def check_size(members: int, roll_calls: int, name: str) -> None:
    """Refuse a session of more than `MOST_CELLS` members × roll calls, calling it `name`."""
    if members * roll_calls > MOST_CELLS:
        raise NonsepError(
            f"{name} is too large: {members:,} × {roll_calls:,} is past the limit of "
            f"{MOST_CELLS:,} members × roll calls. Split it into sessions."
        )
