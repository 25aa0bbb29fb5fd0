"""The Supreme Court Database's justice-centred file. A yea is a vote with the majority."""

from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.data.ballots import Ballot
from nonsep.data.dates import certain_dates
from nonsep.data.ranges import format_range
from nonsep.data.sessions import Panel, Pole, Session
from nonsep.readers.options import Options
from nonsep.readers.published import by_heading, sessions_asked
from nonsep.readers.table import Table
from nonsep.readers.words import plain

_KEYS = ["caseid", "term", "justice", "justicename", "majority"]
_DETAILS = ["issuearea", "direction", "datedecision", "casename", "uscite"]
_BALLOTS = {2: Ballot.YEA, 1: Ballot.NAY}
_AREAS = (
    "Criminal procedure; Civil rights; First Amendment; Due process; Privacy; Attorneys; Unions; "
    "Economic activity; Judicial power; Federalism; Interstate relations; Federal taxation; "
    "Miscellaneous; Private action"
)
_POLES = (Pole(1, -1, "leaning", "liberal"), Pole(1, 1, "leaning", "conservative"))
# A justice is at a pole if so large a share of their votes in divided cases went its way.
_LEANING = 0.65
_COURT = Panel(
    "court",
    (),
    "U.S. Supreme Court",
    "Term",
    ("ideology",),
    "Spaeth, Epstein, Martin, Segal, Ruger and Benesh, The Supreme Court Database",
    small=True,
)


def is_court(table: Table, options: Options) -> bool:
    """With stated codes or columns, it is read as any other table."""
    headings = set(map(plain, table.names))
    if {"caseid", "term", "majvotes"} <= headings and "justice" not in headings:
        raise table.notes.error(
            "this is the Supreme Court Database's case-centred file, which has no justice's vote. "
            "Download the justice-centred one."
        )
    return not options.states_layout and set(_KEYS) <= headings


def _dates(texts: pl.Series) -> pl.Series:
    """The publisher puts the month first, but a spreadsheet may have written them anew."""
    if (dates := certain_dates(texts)) is not None:
        return dates
    usual, iso = (texts.str.to_date(form, strict=False) for form in ("%m/%d/%Y", "%Y-%m-%d"))
    return usual.fill_null(iso)


def _votes(table: Table) -> pl.DataFrame:
    """A row for each justice and case. A case with several dockets or issues counts once."""
    frame = by_heading(table, [*_KEYS, *_DETAILS])
    lacking = (pl.lit(None, pl.String).alias(name) for name in _DETAILS if name not in frame)
    frame = frame.with_columns(lacking)
    for name in ("term", "justice", "majority"):
        numbers = frame[name].cast(pl.Float64, strict=False)
        sound = numbers.is_in([1.0, 2.0]) if name == "majority" else numbers % 1 == 0
        blank = frame[name].is_null() & (name == "majority")
        if len(odd := frame[name].filter(~sound.fill_null(False) & ~blank)):
            raise table.notes.error(
                f"it is laid out as the Supreme Court Database is, but {name} has the value "
                f"{odd[0] or ''!r}. Mend that, or give its columns with --id and --roll-call."
            )
    whole = pl.col("term", "justice", "majority", "issuearea", "direction")
    frame = frame.with_columns(whole.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False))
    frame = frame.with_columns(_dates(frame["datedecision"]))
    return frame.drop_nulls("caseid").unique(
        ["caseid", "justice"], keep="first", maintain_order=True
    )


def _justices(votes: pl.DataFrame) -> pl.DataFrame:
    divided = (pl.col("majority") == 1).any().over("caseid")
    coded = votes.with_columns(conservative=pl.when(divided).then(pl.col("direction") == 1))
    share = pl.col("conservative").mean()
    return coded.group_by(member_id="justice").agg(
        person_id=pl.col("justice").first().cast(pl.String),
        name=pl.col("justicename").first(),
        party=pl.lit(None, pl.String),
        leaning=pl.when(share > _LEANING)
        .then(pl.lit("conservative"))
        .when(share < 1 - _LEANING)
        .then(pl.lit("liberal")),
    )


def _term(rows: pl.DataFrame, justices: pl.DataFrame) -> Session:
    areas = dict(enumerate(_AREAS.split("; "), 1))
    cases = rows.unique("caseid", keep="first").sort("caseid")
    roll_calls = cases.select(
        roll_call_id="caseid",
        date="datedecision",
        description="casename",
        citation="uscite",
        issue_area=pl.col("issuearea").replace_strict(areas, default=None),
    )
    members = justices.filter(pl.col("member_id").is_in(rows["justice"].implode())).sort(
        "member_id"
    )
    ballots = np.full((len(members), len(cases)), Ballot.NOT_A_MEMBER, np.int8)
    cells = (rows[name].rank("dense").to_numpy() - 1 for name in ("justice", "caseid"))
    ballots[*cells] = rows["majority"].replace_strict(_BALLOTS, default=Ballot.ABSENT)
    poles = _POLES if justices["leaning"].count() else ()
    return Session.of_ballots(rows["term"][0], ballots, members, roll_calls, poles)


def read_court(table: Table, options: Options) -> Panel:
    """`--session` may choose a range of terms."""
    votes, notes = _votes(table), table.notes
    terms = {term: rows for (term,), rows in votes.partition_by("term", as_dict=True).items()}
    asked = sessions_asked(terms, options.session, "term", notes)
    notes.tell(
        f"this is the Supreme Court Database, for terms {format_range(terms)}. A vote with "
        "the majority is a yea, and a dissent a nay."
    )
    justices = _justices(votes)
    sessions = (replace(_term(terms[t], justices), notes=tuple(notes.lines)) for t in asked)
    return replace(_COURT, sessions=tuple(sessions))
