"""What a user says about a table, and what the reader tells them in return."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from nonsep.data.ballots import Ballot
from nonsep.errors import NonsepError
from nonsep.messages import log

# A remark that holds for each of a thousand files is logged for the first few.
_MOST_REPEATS = 3


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, which describes them. `codes` holds all those for votes, folded."""

    id: str | None
    name: str | None
    party: str | None
    session: str | None
    roll_call: str | None
    votes: tuple[str, ...]
    exclude: tuple[str, ...]
    codes: dict[str, Ballot]
    members_in_columns: bool | None
    by_position: bool
    header: bool | None
    sheet: str | None
    chamber: str | None
    presidents: bool
    encoding: str | None

    @property
    def states_layout(self) -> bool:
        """Whether codes or columns were given, so that no publisher's layout is assumed."""
        return bool(self.codes or self.id or self.roll_call or self.votes or self.exclude)


@dataclass
class Notes:
    """Logs each remark on one source, once, and keeps it for that source's sessions."""

    source: str
    lines: list[str] = field(default_factory=list)
    repeats: Counter[str] = field(default_factory=Counter)

    def tell(self, remark: str, level: int = logging.INFO) -> None:
        if (line := f"{self.source}: {remark}") not in self.lines:
            self.lines.append(line)
            self.repeats[remark] += 1
            log.log(level if self.repeats[remark] <= _MOST_REPEATS else logging.DEBUG, "%s", line)

    def warn(self, remark: str) -> None:
        self.tell(remark, logging.WARNING)

    def error(self, remark: str) -> NonsepError:
        return NonsepError(f"{self.source}: {remark}")
