"""From sources to their parts: choosing a table, reading its layout, and joining other tables."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from nonsep.messages import some
from nonsep.readers import forms, words
from nonsep.readers.chambers import by_chamber
from nonsep.readers.congress import as_congress
from nonsep.readers.files import Source, grids_of, path_of, unpacked_name
from nonsep.readers.grid import Grid
from nonsep.readers.header import find_table
from nonsep.readers.identity import identified
from nonsep.readers.joining import join_members, join_roll_calls
from nonsep.readers.legiscan import read_legiscan
from nonsep.readers.long import read_long
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import Part, divided, folded
from nonsep.readers.roles import vote_column
from nonsep.readers.table import Table
from nonsep.readers.wide import read_wide

_KEYS = ("id", "name", "party", "session", "roll_call")


@dataclass(frozen=True, eq=False)
class Reading:
    """A source's votes.

    Attributes:
        votes: A table, or parts if the publisher's layout is known.
        others: The other tables of a workbook or a zip, which may hold details.
    """

    path: PurePath | None
    notes: Notes
    votes: Table | list[Part]
    others: dict[str, Grid] = field(default_factory=dict)

    @property
    def stem(self) -> str | None:
        return unpacked_name(self.path).stem if self.path else None


def opened(sources: Sequence[Source], options: Options) -> list[Reading]:
    """A reading for each source, or one for all if each is a single roll call."""
    repeats: Counter[str] = Counter()
    found = []
    for n, source in enumerate(sources, 1):
        path = path_of(source)
        name = path.name if path else f"Table {n}" if len(sources) > 1 else "The table"
        found.append(_opened(source, options, Notes(name, [], repeats)))
    tables = [each.votes for each in found if isinstance(each.votes, Table)]
    if len(tables) < max(len(found), 2) or not _are_roll_calls(tables, options):
        return found
    notes = Notes(some((each.notes.source for each in found), 1))
    shared = re.sub(r"[\W\d_]+$", "", found[0].stem or "") or "votes"
    return [Reading(PurePath(shared), notes, forms.stacked(tables, notes))]


def _opened(source: Source, options: Options, notes: Notes) -> Reading:
    path = path_of(source)
    if path and (parts := read_legiscan(path, options, notes)):
        return Reading(path, notes, parts)
    grids = grids_of(source, options.encoding, notes)
    widths = Counter(grid.cells.shape[1] for grid in grids.values())
    if options.sheet is None and len(grids) > 2 and max(widths.values()) > len(grids) / 2:
        short = {PurePath(name).name: grid for name, grid in grids.items()}
        tables = [
            _table(grid, options, replace(notes, source=name, lines=[]))
            for name, grid in (short if len(short) == len(grids) else grids).items()
            if "readme" not in name.lower()
        ]
        if _are_roll_calls(tables, options):
            return Reading(path, notes, forms.stacked(tables, notes))
    table = _table(grids.pop(_chosen(grids, options.sheet, notes)), options, notes)
    return Reading(path, notes, table, grids)


def _table(grid: Grid, options: Options, notes: Notes) -> Table:
    table = find_table(grid, options.header, notes)
    return forms.without_strings(forms.without_ticks(table, options))


def _are_roll_calls(tables: Sequence[Table], options: Options) -> bool:
    others = [table for table in tables if not forms.is_one_roll_call(table, options)]
    if others and 2 * len(others) < len(tables):
        raise others[0].notes.error(
            "unlike the other files, this is not one roll call's votes. Leave it out, or if it "
            "describes them, give it as --members or --roll-calls."
        )
    return not others


def _chosen(grids: dict[str, Grid], sheet: str | None, notes: Notes) -> str:
    """The table that was asked for, or else one that dwarfs the rest."""
    if sheet is not None and "" not in grids:
        if named := [name for name in grids if words.fold(name) == words.fold(sheet)]:
            return named[0]
        raise notes.error(f"there is no table {sheet!r}. Give --sheet one of {some(grids, 30)}.")
    largest, *others = sorted(grids, key=lambda name: -grids[name].cells.size)
    if others and grids[largest].cells.size < 5 * grids[others[0]].cells.size:
        raise notes.error(f"it holds several tables ({some(grids, 30)}). Choose with --sheet.")
    if others:
        notes.warn(f"the votes are read from {largest}, not {some(others)}. --sheet chooses.")
    return largest


def parts_of(
    reading: Reading, members: Source | None, roll_calls: Source | None, options: Options
) -> list[Part]:
    """Each of the reading's sessions, with its members identified."""
    notes, table = reading.notes, reading.votes
    if isinstance(table, list):
        parts = table
    else:
        table = _one_chamber(table, options.chamber) if options.chamber else table
        named: dict[str, Any] = {key: table.named(getattr(options, key)) for key in _KEYS}
        options = replace(options, **named)
        vote = vote_column(table, options)
        parts = read_wide(table, options) if vote is None else read_long(table, vote, options)
    for part in parts:
        part.codes.confirm(part.votes, notes)
    for source, join in ((members, join_members), (roll_calls, join_roll_calls)):
        if source is not None:
            listed = details_of(reading, source, options)
            parts = [join(part, listed, options, notes) for part in parts]
    if options.session and not parts[0].label:
        parts = divided(parts[0], options.session, notes)
    parts = [own for part in parts for own in by_chamber(part, options, notes)]
    parts = [as_congress(part, options.presidents, notes) for part in parts]
    return [identified(part, options, notes) for part in parts]


def _one_chamber(table: Table, chamber: str) -> Table:
    if not (heading := words.first_of(["chamber"], table.names)):
        raise table.notes.error("it has no column headed chamber. Leave out --chamber.")
    column = table.frame([table.names.index(heading)]).to_series()
    if not (chosen := folded(column).eq_missing(words.fold(chamber))).any():
        raise table.notes.error(
            f"give --chamber one of {some(column.drop_nulls().unique().sort())}."
        )
    return table.keep(chosen.to_numpy())


def details_of(reading: Reading, source: Source, options: Options) -> Table:
    path = path_of(source)
    notes = replace(reading.notes, source=path.name if path else "The table of details")
    same_file = path is not None and path == reading.path
    grids = reading.others if same_file else grids_of(source, options.encoding, notes)
    return only_table(grids, notes)


def only_table(grids: dict[str, Grid], notes: Notes) -> Table:
    if len(grids) != 1:
        raise notes.error(
            "--members and --roll-calls each need one table besides the votes. Save each as a file "
            "of its own."
        )
    return find_table(next(iter(grids.values())), True, notes)
