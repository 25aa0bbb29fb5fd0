"""Checking the simple arguments that many functions take."""

from collections.abc import Iterable
from numbers import Integral

from nonsep.errors import NonsepError

Names = str | Iterable[str]
Several = str | float | Iterable[str | float] | None


def as_texts(given: Several) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, str) or not isinstance(given, Iterable):
        return (str(given),)
    return tuple(map(str, given))


def choose(kind: str, given: Names, choices: Iterable[str]) -> tuple[str, ...]:
    """The `choices` that a list, or a text with commas, names in any letter case."""
    names = [part.strip().lower().replace("-", "") for part in ",".join(as_texts(given)).split(",")]
    for name in names:
        if name not in choices:
            raise NonsepError(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")
    return tuple(choice for choice in choices if choice in names)


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise NonsepError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    return int(value)
