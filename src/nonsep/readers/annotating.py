"""Adding a table of roll calls' details to votes that are already read or loaded."""

from dataclasses import replace

import polars as pl

from nonsep.data.sessions import Panel, Session
from nonsep.readers import words
from nonsep.readers.details import typed
from nonsep.readers.part import blanked, folded
from nonsep.readers.table import Table

_SESSION = (*words.SESSION, "term")
_ROLL_CALL = (*words.ROLL_CALL, "number", "id")


def annotated(panel: Panel, table: Table) -> Panel:
    """The table's columns replace any of the same name. It need not list every roll call."""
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
    details = pl.DataFrame([*keys.values(), *map(typed, map(blanked, listed.drop(*keys)))]).unique()
    if len(twice := details.filter(details.select(*keys).is_duplicated())[number]):
        raise notes.error(
            f"roll call {twice[0]} is listed twice with different details. Keep one row for each, "
            "and part several issues with a semicolon."
        )

    def rows_for(each: Session) -> pl.DataFrame:
        own = each.roll_calls
        values = {
            number: pl.col("number" if each.chambers and chamber else "roll_call_id"),
            session: pl.lit(each.label),
            chamber: pl.col("chamber") if each.chambers else pl.lit(each.chamber),
        }
        wanted = own.with_columns(values[key].cast(pl.String).alias(key) for key in keys)
        marked = details.with_columns(listed=True)
        found = pl.DataFrame([folded(wanted[key]) for key in keys])
        return found.join(marked, list(keys), "left", maintain_order="left").drop(*keys)

    found = [rows_for(each) for each in panel]
    if not (count := sum(rows["listed"].count() for rows in found)):
        cure = ", and for several chambers, add a column headed chamber" * (not chamber)
        raise notes.error(f"it lists none of these roll calls. Check its column {number}{cure}.")
    notes.tell(f"it describes {count:,} of the {sum(map(len, found)):,} roll calls.")
    sessions = (
        replace(each, roll_calls=each.roll_calls.with_columns(rows.drop("listed")))
        for each, rows in zip(panel, found, strict=True)
    )
    return replace(panel, sessions=tuple(sessions))
