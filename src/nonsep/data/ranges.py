"""Ranges of session numbers, as people type them."""

import re
from collections.abc import Iterable
from itertools import groupby

from nonsep.errors import NonsepError

# Word processors turn a hyphen into any of these dashes, and R users write a colon.
_DASH = re.compile(r"\s*(?:[-‐‑‒–—−]+|:|\.\.|to)\s*")
# Four digits hold a year, and keep a slip of the finger from filling the memory.
_PART = re.compile(r"(\d{1,4})(?:-(\d{1,4}))?")


def parse_range(text: str) -> list[int]:
    """The numbers in a text such as "89,91,93-95", in order and once each."""
    parts = re.findall(r"[^\s,;]+", _DASH.sub("-", text))
    numbers: set[int] = set()
    for part in parts or [""]:
        match = _PART.fullmatch(part)
        if match is None:
            raise NonsepError(
                f"Cannot read {text!r} as a range. "
                "Give whole numbers up to 9999, as in 90, 89-99 or 89,91,93-95."
            )
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise NonsepError(
                f"The range {part} runs backwards. Write both numbers in full, the smaller first."
            )
        numbers.update(range(first, last + 1))
    return sorted(numbers)


def span_of(labels: Iterable[int | str]) -> str:
    """Numbers as a range, and names as a list."""
    numbers = [each for each in labels if isinstance(each, int)]
    return format_range(numbers) if numbers else ", ".join(map(str, labels))


def format_range(numbers: Iterable[int]) -> str:
    """The numbers as `parse_range` reads them, with each unbroken run written "first-last"."""
    parts = []
    for _, pairs in groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        parts.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ",".join(parts)
