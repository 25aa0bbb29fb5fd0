"""Reading sources into a panel."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nonsep.arguments import Several, as_texts
from nonsep.data.sessions import Panel, Session, check_size
from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.readers import congress
from nonsep.readers.details import typed, typed_roll_calls
from nonsep.readers.header import find_table
from nonsep.readers.identity import STANDARD, standardise
from nonsep.readers.joining import join_members
from nonsep.readers.linking import Unlinked, default_labels, link
from nonsep.readers.long import is_long, read_long
from nonsep.readers.notes import Notes
from nonsep.readers.options import Options
from nonsep.readers.part import Part
from nonsep.readers.sources import Source, choose, grids_of, path_of
from nonsep.readers.spells import settle_blanks, settle_repeats
from nonsep.readers.wide import read_wide

Sources = Source | list[Source] | tuple[Source, ...]


def read(
    source: Sources,
    *more: Source,
    id: str | int | None = None,
    votes: Several = None,
    exclude: Several = None,
    yea: Several = None,
    nay: Several = None,
    missing: Several = None,
    session: str | int | None = None,
    roll_call: str | int | None = None,
    members: Sources | None = None,
    by_position: bool = False,
    members_in_columns: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
) -> Panel:
    """Your own votes, unscreened. The reading is logged, and kept in each session's `notes`.

    A column is given by its name or its number from 1. `votes` and `exclude` also take
    `FIRST:LAST`, patterns such as `V*`, and lists.

    Args:
        source: A path, a polars or pandas frame or a NumPy array. Several make a chain.
        id: The column that identifies members.
        votes: The columns that hold votes.
        exclude: Columns that do not. A wide table keeps them as details.
        yea: The codes for yea.
        nay: The codes for nay.
        missing: Codes for neither. With these, a value in none of the lists is refused.
        session: The column that divides a table into sessions.
        roll_call: The column that identifies roll calls, where they are not columns themselves.
        members: A table of members' details, with a header. Or one for each source.
        by_position: Join `members` row by row, not by id.
        members_in_columns: Each row is a roll call, and each column a member.
        header: Whether a text file or a sheet has a header. By default, its cells decide.
        sheet: The sheet of a workbook, or the object in an R file.

    Raises:
        NonsepError: If a source cannot be read, or could be read in more than one way.
    """
    options = Options(
        id=None if id is None else str(id),
        votes=as_texts(votes),
        exclude=as_texts(exclude),
        yea=as_texts(yea),
        nay=as_texts(nay),
        missing=as_texts(missing),
        session=None if session is None else str(session),
        roll_call=None if roll_call is None else str(roll_call),
        by_position=by_position,
        members_in_columns=members_in_columns,
        header=header,
    )
    sources = [*_listed(source), *more]
    rosters = _rosters(members, len(sources), by_position)
    stems = [path.stem if (path := path_of(each)) else None for each in sources]
    found: list[tuple[Unlinked, bool]] = []
    for n, label in enumerate(default_labels(stems)):
        notes = _notes_on(sources[n], f"Table {n + 1}" if len(sources) > 1 else "The table")
        parts = _parts(sources[n], rosters[n], sheet, options, notes)
        found += [_session(part, label, notes) for part in parts]
    sessions = link([each for each, _ in found], check_ids=id is None)
    panel = Panel(_name(stems, sessions), sessions, some(filter(None, stems), 3))
    if not all(is_congress for _, is_congress in found):
        return replace(panel, sessions=tuple(replace(each, poles=()) for each in panel))
    entry = congress.dataset()
    dimensions = tuple(dimension.name for dimension in entry.dimensions)
    return replace(panel, unit=entry.unit, dimensions=dimensions, citation=entry.citation)


def _listed(sources: Sources) -> list[Source]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _rosters(members: Sources | None, count: int, by_position: bool) -> Sequence[Source | None]:
    """The table of members, if any, for each of `count` sources."""
    given = [] if members is None else _listed(members)
    if not count:
        raise NonsepError("There is nothing to read. Give at least one file or table.")
    if by_position and not given:
        raise NonsepError("--by-position joins a second table. Give that with --members.")
    if len(given) not in (0, 1, count):
        raise NonsepError(f"Give --members once, or once for each source of votes ({count}).")
    return given * (count // len(given)) if given else [None] * count


def _notes_on(source: Source, otherwise: str) -> Notes:
    return Notes(path.name if (path := path_of(source)) else otherwise)


def _parts(
    source: Source, roster: Source | None, sheet: str | None, options: Options, notes: Notes
) -> list[Part]:
    grids = grids_of(source, notes)
    table = find_table(grids.pop(choose(grids, sheet, notes)), options.header, notes)
    parts = (read_long if is_long(table, options) else read_wide)(table, options)
    if roster is None:
        return parts
    same_file = path_of(roster) is not None and path_of(roster) == path_of(source)
    on_roster = replace(_notes_on(roster, "The table of members"), lines=notes.lines)
    tables = grids if same_file else grids_of(roster, on_roster)
    if len(tables) != 1:
        raise on_roster.error("--members needs a file with one table besides the votes.")
    listed = find_table(tables.popitem()[1], True, on_roster)
    return [join_members(part, listed, options, notes) for part in parts]


def _session(part: Part, default_label: str, notes: Notes) -> tuple[Unlinked, bool]:
    """The session, and whether it is Congress."""
    shared, label = notes.lines, part.label or default_label
    notes = replace(notes, lines=list(shared))
    recognised = congress.as_congress(part, notes)
    part = recognised or congress.without_presidents(part, notes)
    part = replace(part, members=standardise(part, notes))
    part = settle_repeats(settle_blanks(part, notes), notes)
    check_size(part.votes.shape[0], part.votes.shape[1], notes.source)
    members = part.members.with_columns(map(typed, part.members.drop(STANDARD)))
    roll_calls, order = typed_roll_calls(part.roll_calls, notes)
    notes.tell(f"session {label} has {members.height:,} members and {len(order):,} roll calls.")
    poles = congress.poles(members) if recognised else ()
    made_up = ("label",) * (not part.label) + ("roll_call_id",) * part.counted
    about: dict[str, Any] = {"poles": poles, "notes": tuple(notes.lines), "made_up": made_up}
    build = partial(
        Session.of_ballots, ballots=part.ballots[:, order], roll_calls=roll_calls, **about
    )
    return Unlinked(label, members, build), recognised is not None


def _name(stems: Sequence[str | None], sessions: Sequence[Session]) -> str:
    """The first file's name, fit for a folder, less a number that the next file would change."""
    first = next(filter(None, stems), "")
    labelled = [int(n) for n in re.findall(r"[0-9]+", first)] == [each.label for each in sessions]
    words = re.findall(r"[^\W\d_]+" if labelled or len(stems) > 1 else r"[^\W_]+", first)
    return "-".join(words).lower()[:40].rstrip("-") or "votes"
