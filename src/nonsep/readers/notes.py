"""Telling the user how a source was read."""

import logging
from dataclasses import dataclass, field

from nonsep.errors import NonsepError
from nonsep.messages import log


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
