"""Choosing roll calls by their date, or by any other column of theirs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from nonsep.arrays import Flags
from nonsep.data.columns import column_of, matches
from nonsep.data.sessions import Panel, Session
from nonsep.errors import NonsepError
from nonsep.messages import listing, log


def iso_date(name: str, given: object) -> str | None:
    """A date, or a text such as 2024-03-12, as that text."""
    if given is None:
        return None
    try:
        return date.fromisoformat(str(given).strip()[:10].replace("/", "-")).isoformat()
    except ValueError:
        raise NonsepError(f"{name} must be a date such as 2024-03-12, not {given!r}.") from None


@dataclass(frozen=True)
class Condition:
    """A column equals a value (=), differs from it (!=), or contains it (~), in any letter case."""

    column: str
    relation: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\S.*?)\s*(!=|=|~)\s*(.*\S)\s*", text)
        if match is None:
            raise NonsepError(
                f"Cannot read the condition {text!r}. Write COLUMN=VALUE, COLUMN!=VALUE, or "
                "COLUMN~TEXT for a column that contains the text."
            )
        return cls(*match.groups())

    def __str__(self) -> str:
        return f"{self.column}{self.relation}{self.value}"

    def named(self, roll_calls: pl.DataFrame) -> Flags:
        """The roll calls that have the value, whether that keeps them or rules them out."""
        values = column_of(roll_calls, self.column)
        if self.relation != "~":
            return matches(values, self.value)
        text = values.cast(pl.String).str.to_lowercase()
        return text.str.contains(self.value.lower(), literal=True).fill_null(False).to_numpy()


def meeting(roll_calls: pl.DataFrame, conditions: list[Condition]) -> Flags:
    """Any one of a column's = and ~ conditions will do. All else must hold together."""
    kept = np.ones(roll_calls.height, bool)
    alternatives: dict[str, list[Flags]] = {}
    for condition in conditions:
        if condition.relation == "!=":
            kept &= ~condition.named(roll_calls)
        else:
            column = condition.column.casefold()
            alternatives.setdefault(column, []).append(condition.named(roll_calls))
    for named in alternatives.values():
        kept &= np.any(named, axis=0)
    return kept


def _dated(session: Session, name: str, since: str | None, until: str | None) -> Flags:
    dates = session.roll_calls.get_column("date", default=pl.Series(dtype=pl.Date))
    if dates.dtype != pl.Date or dates.null_count() == len(dates):
        raise NonsepError(
            f"The roll calls of {name} have no dates that can be trusted, so --since and --until "
            "cannot choose among them. Use --where, or give dates in the form 2024-03-12."
        )
    if dates.has_nulls():
        log.warning("%s: %d roll calls with no date are left out.", name, dates.null_count())
    first, last = (
        date.fromisoformat(since or "0001-01-01"),
        date.fromisoformat(until or "9999-12-31"),
    )
    return dates.is_between(first, last).fill_null(False).to_numpy()


def selected(panel: Panel, where: Iterable[str], since: str | None, until: str | None) -> Panel:
    """The roll calls that meet the conditions, and fall between the dates or on them."""
    conditions = [Condition.parse(text) for text in where]
    if not (conditions or since or until):
        return panel
    for condition in conditions:
        if not any(condition.named(session.roll_calls).any() for session in panel):
            values = (
                v for session in panel for v in column_of(session.roll_calls, condition.column)
            )
            raise NonsepError(
                f"No roll call has the value in {condition}. The values of {condition.column} are "
                f"{listing(str(value)[:40] for value in values if value is not None)}."
            )
    sessions = []
    for session in panel:
        name, kept = f"{panel.unit} {session.label}", meeting(session.roll_calls, conditions)
        if since or until:
            kept &= _dated(session, name, since, until)
        note = f"{name}: chose {kept.sum():,} of {len(kept):,} roll calls."
        log.info("%s", note)
        chosen = session.only(roll_calls=np.flatnonzero(kept))
        sessions.append(replace(chosen, notes=(*session.notes, note)))
    if not any(session.roll_calls.height for session in sessions):
        raise NonsepError("No roll call meets --where, --since and --until together. Widen them.")
    return replace(panel, sessions=tuple(sessions))
