"""Reading sources into a panel."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nonsep.arguments import Several, as_texts
from nonsep.data.ballots import Ballot
from nonsep.data.sessions import Panel, Session, as_panel, check_size
from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.readers.annotating import annotated
from nonsep.readers.codes import stated_codes
from nonsep.readers.court import is_court, read_court
from nonsep.readers.details import typed, typed_roll_calls
from nonsep.readers.files import Source, grids_of, path_of
from nonsep.readers.identity import STANDARD
from nonsep.readers.linking import Unlinked, default_labels, link
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import Part
from nonsep.readers.sources import details_of, only_table, opened, parts_of
from nonsep.readers.table import Table
from nonsep.readers.un import is_un, read_un

Sources = Source | list[Source] | tuple[Source, ...]
Columns = str | int | Sequence[str | int] | None


def read(
    source: Sources,
    *more: Source,
    id: Columns = None,
    name: Columns = None,
    party: str | int | None = None,
    votes: Several = None,
    exclude: Several = None,
    yea: Several = None,
    nay: Several = None,
    abstain: Several = None,
    absent: Several = None,
    missing: Several = None,
    session: str | int | None = None,
    roll_call: Columns = None,
    members: Sources | None = None,
    roll_calls: Sources | None = None,
    by_position: bool = False,
    members_in_columns: bool | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    chamber: str | None = None,
    presidents: bool = False,
    encoding: str | None = None,
) -> Panel:
    """Your own votes, unscreened. The reading is logged, and kept in each session's `notes`.

    A column is given by its name or its number from 1. `votes` and `exclude` also take
    `FIRST:LAST`, patterns such as `V*`, and lists.

    Args:
        source: A path, a polars or pandas frame or a NumPy array. Several make a chain, or if
            each holds one roll call, a session.
        id: The column, or the columns, that identify members.
        name: Those that hold their names.
        party: The one that holds their parties.
        votes: The columns that hold votes.
        exclude: Columns that do not. A wide table keeps them as details.
        yea, nay: The codes for each. Any other must be named too, or plainly be no vote.
        abstain, absent: The codes for each.
        missing: Codes for no vote, whatever the reason.
        session: The column, of the votes or of `members`, that divides them into sessions. For a
            file of the UN's or the Supreme Court's votes, the range of sessions to read.
        roll_call: The columns that identify roll calls, where those are not columns themselves.
        members: A table of members' details, with a header. Or one for each source.
        roll_calls: Likewise, of roll calls' details.
        by_position: Join those tables row by row.
        members_in_columns: Whether each row is a roll call, and each column a member. By default
            the rows are members, and a table that suggests otherwise is refused.
        header: Whether a text file or a sheet has a header. By default, its cells decide.
        sheet: The sheet of a workbook, the file in a zip, or the object in an R or JSON file.
        chamber: The one to read, from LegiScan's zip or a table with a `chamber` column. By
            default, several stand side by side in each session.
        presidents: Whether to keep presidents' announced positions, as votes.
        encoding: That of any text file which is not UTF-8. By default, Windows-1252.

    Raises:
        NonsepError: If a source cannot be read, or could be read in more than one way.
    """
    codes = {
        Ballot.YEA: yea,
        Ballot.NAY: nay,
        Ballot.ABSTAINED: abstain,
        Ballot.ABSENT: absent,
        Ballot.UNKNOWN: missing,
    }
    options = Options(
        id=_columns(id),
        name=_columns(name),
        party=_columns(party),
        session=_columns(session),
        roll_call=_columns(roll_call),
        votes=as_texts(votes),
        exclude=as_texts(exclude),
        codes=stated_codes({ballot: as_texts(each) for ballot, each in codes.items()}),
        members_in_columns=members_in_columns,
        by_position=by_position,
        header=header,
        sheet=sheet,
        chamber=chamber,
        presidents=presidents,
        encoding=encoding and _known_encoding(encoding),
    )
    if not (sources := [*_listed(source), *more]):
        raise NonsepError("There is nothing to read. Give at least one file or table.")
    if by_position and members is None and roll_calls is None:
        raise NonsepError("--by-position joins a second table. Give --members or --roll-calls.")
    found = opened(sources, options)
    stems = [each.stem for each in found]
    rosters = _for_each(members, len(found), "--members")
    agendas = _for_each(roll_calls, len(found), "--roll-calls")
    if isinstance(table := found[0].votes, Table) and is_un(table, options):
        if len(found) > 1 or members is not None or options.name or options.party or chamber:
            raise table.notes.error(
                "the UN's votes come as one file, which takes no --members, --name, --party or "
                "--chamber. To read it as any other table, give --id ccode --roll-call rcid "
                "--yea 1 --nay 3 --abstain 2 --absent 8 --missing 9."
            )
        repeats = None if agendas[0] is None else details_of(found[0], agendas[0], options)
        return read_un(table, repeats, options)
    if isinstance(table, Table) and is_court(table, options):
        if len(found) > 1 or members is not None:
            raise table.notes.error("the Court's votes come as one file, which takes no --members.")
        court = read_court(table, options)
        details = None if agendas[0] is None else details_of(found[0], agendas[0], options)
        return annotated(court, details) if details else court
    labels = default_labels(stems)
    parts = [
        (part, labels[n], each.notes)
        for n, each in enumerate(found)
        for part in parts_of(each, rosters[n], agendas[n], options)
    ]
    chambers = [part.chamber for part, *_ in parts]
    if len(set(chambers) - {None}) == len(parts) > 1:  # One file for each chamber of a session.
        parts = [(part, "1", notes) for part, _, notes in parts]
    whose = {None if part.legislature is None else part.legislature.name for part, *_ in parts}
    if len(whose - {None}) > 1:
        raise NonsepError(f"These are the votes of {some(whose - {None})}. Fit each by itself.")
    legislature = None if None in whose else parts[0][0].legislature
    if all(isinstance(each.votes, list) for each in found):
        parts.sort(key=lambda each: str(each[0].label))  # LegiScan's begin with the year.
    sessions = link([_session(*each) for each in parts], check_ids=id is None)
    if legislature is None:
        legislature, sessions = Panel("", ()), tuple(replace(each, poles=()) for each in sessions)
    return replace(
        legislature,
        name=legislature.name or _name(stems, sessions),
        title=legislature.title or some(filter(None, stems), 3),
        sessions=sessions,
    )


def annotate(panel: Panel, roll_calls: Source, *, encoding: str | None = None) -> Panel:
    """Add a table of roll calls' details, such as their issues or `same_as`, to loaded votes.

    Args:
        panel: From `load` or `read`.
        roll_calls: A file or a frame with a column `roll_call_id` or `rollnumber`. Where numbers
            repeat, it needs the columns `session` (or `congress`) and `chamber` too.
        encoding: As for `read`.
    """
    path = path_of(roll_calls)
    notes = Notes(path.name if path else "The table of details")
    grids = grids_of(roll_calls, encoding and _known_encoding(encoding), notes)
    return annotated(as_panel(panel), only_table(grids, notes))


def _columns(given: Columns) -> str | None:
    return ",".join(as_texts(given)) or None


def _listed(sources: Sources) -> list[Source]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _for_each(tables: Sources | None, count: int, flag: str) -> Sequence[Source | None]:
    """The table of details, if any, for each of `count` sources."""
    if tables is None or not (given := _listed(tables)):
        return [None] * count
    if len(given) not in (1, count):
        raise NonsepError(f"Give {flag} once, or once for each source of votes ({count}).")
    return given * (count // len(given))


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise NonsepError(f"There is no encoding {name!r}. Give one such as cp1250.") from None


def _session(part: Part, default_label: str, notes: Notes) -> Unlinked:
    label, notes = part.label or default_label, replace(notes, lines=list(notes.lines))
    check_size(part.votes.shape[0], part.votes.shape[1], notes.source)
    members = part.members.with_columns(map(typed, part.members.drop(STANDARD)))
    roll_calls, order = typed_roll_calls(part.roll_calls, notes)
    first = "; ".join(members["name"].drop_nulls()[:3])
    name = f"{label}, {part.chamber}," if part.chamber else label
    notes.tell(
        f"session {name} has {members.height:,} members × {len(order):,} roll calls"
        f"{f', starting with {first}' if first else ''}. In the whole file, {part.codes.said}."
    )
    build = partial(
        Session.of_ballots,
        ballots=part.ballots[:, order],
        roll_calls=roll_calls,
        poles=part.poles,
        chamber=part.chamber,
        notes=tuple(notes.lines),
        made_up=("label",) * (not part.label) + ("roll_call_id",) * part.counted,
    )
    return Unlinked(label, members, build, part.chamber)


def _name(stems: Sequence[str | None], sessions: Sequence[Session]) -> str:
    """The first file's name, fit for a folder, less a number that the next file would change."""
    first = next(filter(None, stems), "")
    labelled = [int(n) for n in re.findall(r"[0-9]+", first)] == [each.label for each in sessions]
    words = re.findall(r"[^\W\d_]+" if labelled or len(stems) > 1 else r"[^\W_]+", first)
    return "-".join(words).lower()[:40].rstrip("-") or "votes"
