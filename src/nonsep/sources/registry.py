"""What the files in `registry/` say about each data set."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from importlib import resources
from typing import Any

from nonsep.data.sessions import Panel, Pole, Session
from nonsep.errors import NonsepError


@dataclass(frozen=True)
class Calendar:
    """Session number `session` started on `began`, and a new one starts every `years` years."""

    session: int
    began: date
    years: int

    def session_on(self, day: date) -> int:
        before_anniversary = (day.month, day.day) < (self.began.month, self.began.day)
        return self.session + (day.year - self.began.year - before_anniversary) // self.years

    def ends(self, session: int) -> date:
        elapsed = (session + 1 - self.session) * self.years
        return self.began.replace(year=self.began.year + elapsed)


@dataclass(frozen=True)
class Dimension:
    """The values of a member column that are the default poles, and the `ends` in words."""

    name: str
    column: str
    low: list[str]
    high: list[str]
    ends: list[str] | None = None


@dataclass(frozen=True)
class Dataset:
    """One registry entry. The data manual describes its keys."""

    name: str
    title: str
    unit: str
    citation: str
    format: str
    address: str
    mirror_folder: str
    files: dict[str, str]
    calendar: Calendar
    dimensions: tuple[Dimension, ...]
    poles_from: int
    fingerprints: dict[int, str]
    chamber: str | None = None
    first_published: int = 1
    last_published: int | None = None
    option: str = "--term"
    folders: dict[str, str] = field(default_factory=dict)
    pinned: bool = False
    abstentions: str = "missing"
    conditions: str = ""
    delegates: bool = False
    presidents: bool = False
    names: dict[str, dict[str, str]] = field(default_factory=dict)
    sequel: Dataset | None = None

    @property
    def series(self) -> list[Dataset]:
        """This entry, and any that go on from it under the same name."""
        return [self, *(self.sequel.series if self.sequel else [])]

    def panel(self, sessions: Iterable[Session]) -> Panel:
        names = tuple(dimension.name for dimension in self.dimensions)
        return Panel(self.name, tuple(sessions), self.title, self.unit, names, self.citation)

    @property
    def sessions(self) -> range:
        """Every session that has begun, up to the last one of a finished series."""
        last = self.last_published or self.calendar.session_on(date.today())
        return range(self.first_published, last + 1)

    def is_over(self, session: int) -> bool:
        return session < self.calendar.session_on(date.today())

    def poles(self, session: int) -> tuple[Pole, ...]:
        if session < self.poles_from:
            return ()
        return tuple(
            Pole(dim, side, dimension.column, value)
            for dim, dimension in enumerate(self.dimensions, start=1)
            for side, values in ((-1, dimension.low), (1, dimension.high))
            for value in values
        )


@cache
def entries() -> dict[str, Dataset]:
    """Every data set, by name."""
    listed = []
    for file in (resources.files("nonsep") / "registry").iterdir():
        if file.name.endswith(".toml"):
            publisher = tomllib.loads(file.read_text(encoding="utf-8"))
            tables = publisher.pop("datasets").items()
            listed += [_dataset(name, publisher | own) for name, own in tables]
    found: dict[str, Dataset] = {}
    for each in sorted(listed, key=lambda each: -each.first_published):
        found[each.name] = replace(each, sequel=found.get(each.name))
    return dict(sorted(found.items()))


def find(name: str) -> Dataset:
    """The data set of that name, in any letter case."""
    dataset = entries().get(name.strip().lower())
    if dataset is None:
        raise NonsepError(f"There is no data set {name!r}. Choose from: {', '.join(entries())}.")
    return dataset


def _dataset(name: str, keys: dict[str, Any]) -> Dataset:
    nested: dict[str, Any] = {
        "calendar": Calendar(**keys["calendar"]),
        "dimensions": tuple(Dimension(**dimension) for dimension in keys["dimensions"]),
        "fingerprints": {int(n): text for n, text in keys.get("fingerprints", {}).items()},
    }
    usual: dict[str, Any] = {"option": "--congress"} if keys["unit"] == "Congress" else {}
    return Dataset(name=name, **usual | keys | nested)
