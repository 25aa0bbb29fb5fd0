"""Adding the members' details from a second table."""

from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.identity import id_column, with_full_names
from nonsep.readers.notes import Notes
from nonsep.readers.options import Options
from nonsep.readers.part import Part, folded
from nonsep.readers.table import Table


def join_members(part: Part, table: Table, options: Options, notes: Notes) -> Part:
    listed = _relevant(with_full_names(table.frame(table.used)), part, options)
    source = table.notes.source
    if options.by_position:
        if listed.height != len(part.votes):
            raise notes.error(
                f"there are {len(part.votes):,} members, but {source} has {listed.height:,} rows "
                "below its header. --by-position needs a header, then one row for each, in order."
            )
        notes.tell(f"the members' details come from {source}, by position.")
        members = _merged(part.members, listed)
        key = part.id or id_column(members, members.columns, None, notes)
        return replace(part, members=members, id=key)

    if part.id is None:
        raise notes.error(
            f"there are no ids by which to join {source}. Name their column with --id, or give "
            "--by-position if both tables are in the same order."
        )
    ids = folded(part.members[part.id])
    column = _matching_column(listed, ids, notes, source)
    notes.tell(f"the members' details come from {source}, where {column} matches {part.id}.")
    rows = _rows_for(ids, listed.unique(maintain_order=True), column, table.notes)
    part = replace(part, members=_merged(part.members, rows))
    if (absent := rows[column].is_null()).any():
        who = some(part.members[ids.name].filter(absent))
        if "state_icpsr" in listed.columns:
            # Only Voteview's members file marks a president, so any of these may be one.
            notes.warn(f"voters whom {source} lacks are left out: {who}.")
            return part.keep(~absent.to_numpy())
        notes.warn(f"{source} has no details for {who}.")
    return part


def _relevant(listed: pl.DataFrame, part: Part, options: Options) -> pl.DataFrame:
    """The rows for this part's session and chamber, if the table covers several."""
    known = [*([words.plain(options.session)] if options.session else []), *words.SESSION]
    if part.label and (session := words.first_of(known, listed.columns)):
        listed = listed.filter(folded(listed[session]) == words.fold(part.label))
    if "chamber" in listed.columns and "chamber" in part.members.columns:
        chambers = [*folded(part.members["chamber"]).drop_nulls().unique(), "president"]
        listed = listed.filter(folded(listed["chamber"]).is_in(chambers).fill_null(True))
    return listed


def _matching_column(listed: pl.DataFrame, ids: pl.Series, notes: Notes, source: str) -> str:
    """The column of the same name as `ids`, or else the one that holds most of them."""
    matches = {each.name: ids.is_in(folded(each).implode()).sum() for each in listed}
    same = words.first_of([words.plain(ids.name)], listed.columns)
    if same and matches[same]:
        return same
    # Any column of small numbers would match some numeric ids by chance.
    numeric = ids.str.contains(r"^\d+$").all()
    known = [name for name in matches if not numeric or words.plain(name) in words.ID]
    if known and matches[best := max(known, key=matches.__getitem__)]:
        return best
    raise notes.error(
        f"{source} lists none of these members ({ids.name} {some(ids, 3)}). Check that it is for "
        "the same session and give both id columns one heading, or use --by-position."
    )


def _rows_for(ids: pl.Series, listed: pl.DataFrame, column: str, notes: Notes) -> pl.DataFrame:
    """A row of `listed` for each id. A member's spells are paired in order."""
    places: dict[str, list[int]] = {}
    for row, key in enumerate(folded(listed[column])):
        places.setdefault(key, []).append(row)
    rows: list[int | None] = []
    keys = ids.to_numpy()
    for n, key in enumerate(keys):
        found = places.get(key, []) if key else []
        if len(found) > 1:
            spells = np.flatnonzero(keys == key).tolist()
            if len(spells) != len(found):
                raise notes.error(
                    f"{listed[column][found[0]]} is listed {len(found)} times with different "
                    "details. Keep one row for each member."
                )
            found = [found[spells.index(n)]]
        rows.append(found[0] if found else None)
    return listed.select(pl.all().gather(pl.Series(rows, dtype=pl.UInt32)))


def _merged(own: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Both tables' columns. Where both have one, the second fills the blanks of the first."""
    names = {name.casefold(): name for name in own.columns}
    for column in listed:
        name = names.get(column.name.casefold())
        if name == "chamber":
            # Voteview's votes list a president under the chamber that voted.
            own = own.with_columns(column.fill_null(own[name]).alias(name))
        else:
            own = own.with_columns(own[name].fill_null(column) if name else column)
    return own
