"""A file of the UN General Assembly's votes, in Voeten's layout."""

from dataclasses import replace
from typing import Any

from nonsep.data.ranges import format_range
from nonsep.data.sessions import Panel, Session
from nonsep.errors import NonsepError
from nonsep.readers.options import Options
from nonsep.readers.published import by_heading, sessions_asked
from nonsep.readers.table import Table
from nonsep.readers.words import plain
from nonsep.sources import registry, un


def is_un(table: Table, options: Options) -> bool:
    """With stated codes or columns, or with votes in words, it is read as any other table."""
    headings = set(map(plain, table.names))
    if (
        options.states_layout
        or plain(options.session or "session") in headings - {"session"}
        or un.NEEDED.keys() - headings
    ):
        return False
    return by_heading(table, ["vote"])["vote"].str.contains(r"^\d").any()


def read_un(table: Table, repeats: Table | None, options: Options) -> Panel:
    """`repeats` pairs the repeated resolutions, and `--session` may choose a range."""
    dataset, notes, series = registry.find("un"), table.notes, {}
    if repeats:
        if (pairs := by_heading(repeats, ["rcid1", "rcid2"])).width < 2:
            raise repeats.notes.error("for the UN, --roll-calls needs the columns rcid1 and rcid2.")
        series = un.series_of(pairs)
    try:
        held = un.by_session(by_heading(table, un.COLUMNS))
    except NonsepError as error:
        raise notes.error(
            f"it is laid out as the UN's votes are, but {error}. Mend that, or give its codes with "
            "--yea and --nay."
        ) from None
    asked = sessions_asked(held, options.session, "session", notes)
    notes.tell(
        f"these are the UN General Assembly's sessions {format_range(held)}. A yea is 1, an "
        "abstention 2, a nay 3 and an absence 8, and 9 is for non-members."
    )
    sessions = []
    for number in asked:
        record = un.record_of(held[number], dataset, series)
        own = replace(notes, lines=[*notes.lines])
        for note in record.notes:
            own.warn(f"in session {number}, {note}")
        tables = record.ballots(un.CODES), record.members, record.roll_calls
        about: dict[str, Any] = {"notes": tuple(own.lines), "chamber": dataset.chamber}
        sessions.append(
            Session.of_ballots(number, *tables, dataset.poles(number), middle=True, **about)
        )
    return dataset.panel(sessions)
