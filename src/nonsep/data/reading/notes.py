"""Telling the user how a source was read."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from nonsep.errors import NonsepError

log = logging.getLogger("nonsep")


@dataclass
class Notes:
    """Logs each remark on one source, once, and keeps it for that source's sessions."""

    source: str
    lines: list[str] = field(default_factory=list)

    def tell(self, remark: str, level: int = logging.INFO) -> None:
        if (line := f"{self.source}: {remark}") not in self.lines:
            self.lines.append(line)
            log.log(level, "%s", line)

    def warn(self, remark: str) -> None:
        self.tell(remark, logging.WARNING)

    def error(self, remark: str) -> NonsepError:
        return NonsepError(f"{self.source}: {remark}")


def some(values: Iterable[object], most: int = 8) -> str:
    """The first few distinct `values`, for a message."""
    names = list(dict.fromkeys(map(str, values)))
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name if len(name) < 60 else f"{name[:57]}..." for name in names[:most]) + rest
