"""The log, and lists that are short enough for a message."""

import logging
from collections.abc import Iterable

log = logging.getLogger("nonsep")


def some(values: Iterable[object], most: int = 8) -> str:
    """The first few distinct `values`, for a message."""
    names = list(dict.fromkeys(map(str, values)))
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name if len(name) < 60 else f"{name[:57]}..." for name in names[:most]) + rest


def listing(values: Iterable[object]) -> str:
    """More of them, in alphabetical order, for a user to look through."""
    return some(sorted({str(value) for value in values if value is not None}), 30)
