"""Adding a table of roll calls' details to votes that are already read or loaded."""

from dataclasses import replace

import polars as pl

from nonsep.data.sessions import Panel, Session, with_details
from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.details import typed
from nonsep.readers.part import folded
from nonsep.readers.table import Table

_SESSION = (*words.SESSION, "term")
_ROLL_CALL = (*words.ROLL_CALL, "number", "id")


def annotated(panel: Panel, table: Table) -> Panel:
    """It need not list every roll call. What it says of one replaces what was known."""
    listed, notes = table.frame(table.used)[table.above :], table.notes
    if not (number := words.first_of(_ROLL_CALL, listed.columns)):
        raise notes.error("no column identifies the roll calls. Head one roll_call_id.")
    keys = {number: folded(listed[number])}
    unique = pl.concat(each.roll_calls["roll_call_id"] for each in panel).is_unique().all()
    if session := words.first_of(_SESSION, listed.columns):
        keys[session] = folded(listed[session])
    elif not unique:
        raise notes.error(
            "roll calls' numbers repeat from session to session. Add a column headed session."
        )
    if chamber := words.first_of(["chamber"], listed.columns):
        keys[chamber] = folded(listed[chamber])
    added = pl.DataFrame([typed(each) for each in listed.drop(*keys) if each.name != "number"])
    if not added.width:
        raise notes.error("it has no column besides those that identify the roll calls.")
    added = added.rename(lambda name: "same_as" if words.plain(name) == "sameas" else name)
    places: dict[tuple[str | None, ...], int] = {}
    for row, key in enumerate(zip(*keys.values(), strict=True)):
        if added.row(places.setdefault(key, row)) != added.row(row):
            raise notes.error(
                f"roll call {key[0]} is listed twice with different details. Keep one row for "
                f"each, and part several issues with a semicolon."
            )

    def rows_for(each: Session) -> pl.Series:
        """In a session of several chambers, a roll call also goes by its number in its own."""
        own, count = each.roll_calls, len(each.roll_calls)
        chambers = own["chamber"] if each.chambers else [each.chamber] * count
        rest = [[each.label] * count] * bool(session) + [chambers] * bool(chamber)
        found = pl.Series([None] * count, dtype=pl.UInt32)
        for name in ["roll_call_id", *["number"] * bool(each.chambers and chamber)]:
            wanted = (
                tuple(words.fold(str(v)) for v in key) for key in zip(own[name], *rest, strict=True)
            )
            found = found.fill_null(pl.Series(map(places.get, wanted), dtype=pl.UInt32))
        return found

    found = [rows_for(each) for each in panel]
    if not (used := set(pl.concat(found).drop_nulls())):
        raise notes.error(
            f"none of its rows matches a roll call by {' and '.join(keys)}. For several chambers, "
            f"it needs a column headed chamber, and otherwise none."
        )
    if lost := [" ".join(map(str, key[::-1])) for key, row in places.items() if row not in used]:
        notes.warn(f"these are not among the roll calls: {some(lost, 5)}.")
    sessions = (
        with_details(each, added.select(pl.all().gather(rows)))
        for each, rows in zip(panel, found, strict=True)
    )
    names = tuple(dict.fromkeys([*panel.annotated, *added.columns]))
    return replace(panel, sessions=tuple(sessions), annotated=names)
