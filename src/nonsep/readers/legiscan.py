"""LegiScan's zip of one session of a U.S. state's legislature."""

import re
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl

from nonsep.data.ballots import Ballot
from nonsep.data.sessions import Panel, Pole
from nonsep.readers.codes import Codes, in_words
from nonsep.readers.files import opened_zip, reading
from nonsep.readers.long import pivoted
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import Part
from nonsep.readers.words import fold

_VOTES = re.compile(r"(?:.*/)?([A-Z]{2})/([^/]+)/csv/rollcalls\.csv")
_CODES = {"1": Ballot.YEA, "2": Ballot.NAY, "3": Ballot.ABSTAINED, "4": Ballot.ABSENT}
_PARTIES = {"D": "Democrat", "R": "Republican", "I": "Independent"}
_POLES = (Pole(1, -1, "party", "Democrat"), Pole(1, 1, "party", "Republican"))
_COLUMNS = {
    "votes": ["roll_call_id", "people_id", "vote"],
    "rollcalls": ["roll_call_id", "bill_id", "date", "chamber", "description"],
    "people": ["people_id", "name", "party", "district"],
    "bills": ["bill_id", "bill_number", "title", "description"],
}
_CITATION = "LegiScan, legislative datasets (CC BY 4.0)."


def read_legiscan(path: Path, options: Options, notes: Notes) -> list[Part]:
    """Each chamber's floor votes, if this is such a zip."""
    with reading(path):
        if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
            return []
        with opened_zip(path, notes) as archive:
            if not (found := next(filter(None, map(_VOTES.fullmatch, archive.namelist())), None)):
                return []
            folder = found[0].removesuffix("rollcalls.csv")
            votes, roll_calls, people, bills = (
                pl.read_csv(
                    archive.read(f"{folder}{name}.csv"), columns=columns, infer_schema=False
                )
                for name, columns in _COLUMNS.items()
            )
    state, session = found[1], found[2].replace("_", " ")
    notes.source = f"{state} {session}"  # The file's own name is very long.
    columns = (options.id, options.roll_call, options.session, options.votes, options.exclude)
    if options.codes or any(columns):
        raise notes.error("LegiScan states its own columns and codes. Give only --chamber.")
    chambers = _chambers(roll_calls["chamber"], options.chamber, notes)
    title = " ".join([state, *chambers[:1] * (len(chambers) == 1)])
    about = Panel("-".join(title.lower().split()), (), title, "Session", ("interparty",), _CITATION)
    label = session if "special" in fold(session) else session.split()[0]
    parts = (_part(votes, roll_calls, people, bills, chamber, notes) for chamber in chambers)
    return [replace(part, label=label, legislature=about) for part in parts]


def _part(
    votes: pl.DataFrame,
    roll_calls: pl.DataFrame,
    people: pl.DataFrame,
    bills: pl.DataFrame,
    chamber: str,
    notes: Notes,
) -> Part:
    votes = votes.join(roll_calls.filter(chamber=chamber), "roll_call_id", "semi").unique(
        maintain_order=True
    )
    if votes.is_empty():
        raise notes.error(f"it records no member's vote in the {chamber}.")
    twice = votes.drop("vote").is_duplicated().any()
    if twice or not votes["vote"].is_in(list(_CODES)).all(ignore_nulls=False):
        raise notes.error("votes.csv has conflicting votes, or codes other than 1 to 4.")
    votes = _on_the_floor(votes, notes)
    ballots = votes["vote"].replace_strict(_CODES, return_dtype=pl.Int8).to_numpy()
    cast = votes.drop("vote")
    part = pivoted(cast, ballots, "people_id", "roll_call_id", None, Ballot.UNKNOWN, notes)

    parties = people.with_columns(pl.col("party").replace(_PARTIES), party_code="party")
    members = _with(part.members, parties, "people_id")
    roll_calls = _with(
        _with(part.roll_calls, roll_calls.rename({"description": "question"}), "roll_call_id"),
        bills.rename({"title": "description", "description": "details"}),
        "bill_id",
    )
    return replace(
        part,
        members=members,
        roll_calls=roll_calls.drop("chamber"),
        codes=Codes(in_words(_CODES, Counter(dict(votes["vote"].value_counts().rows())))),
        chamber=chamber,
        poles=_POLES if {pole.value for pole in _POLES} <= set(members["party"]) else (),
    )


def _chambers(chambers: pl.Series, asked: str | None, notes: Notes) -> list[str]:
    """By the roll call, since a person's role is only their latest."""
    held: dict[str, int] = dict(sorted(chambers.drop_nulls().value_counts().rows()))
    if not held:
        raise notes.error("LegiScan has no roll calls for this session.")
    if chosen := [name for name in held if fold(name) == fold(asked or name)]:
        return chosen
    listed = " and ".join(f"the {name} ({count:,} roll calls)" for name, count in held.items())
    flags = " or ".join(f"--chamber {name.lower()}" for name in held)
    raise notes.error(f"it holds {listed}. Give {flags}.")


def _on_the_floor(votes: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Committees' votes are not marked, but only the floor's list over half of the chamber."""
    listed = votes.group_by("roll_call_id").len()
    seats = int(listed["len"].quantile(0.95, "higher") or 0)
    committees = listed.filter(pl.col("len") <= seats / 2)
    if len(committees):
        notes.warn(
            f"{len(committees):,} of {len(listed):,} roll calls are left out as committees', since "
            f"they list no more than half of the chamber's {seats} members."
        )
    return votes.join(committees, "roll_call_id", "anti", maintain_order="left")


def _with(table: pl.DataFrame, details: pl.DataFrame, key: str) -> pl.DataFrame:
    return table.join(details.unique(key, keep="last"), key, "left", maintain_order="left")
