"""Recognising the U.S. Congress in the shapes that Voteview and pscl give it."""

from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.data.chambers import PRESIDENT
from nonsep.data.sessions import Panel, Pole
from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.identity import name_column
from nonsep.readers.options import Notes
from nonsep.readers.part import Part, folded
from nonsep.sources import registry
from nonsep.sources.congress import STATES, is_delegate, is_president

_PARTIES = {100: "Democrat", 200: "Republican", 328: "Independent"}
_PRESIDENT = 99
# The headings of the state's code, the state's name and the party's code, in each shape.
_SHAPES = (
    ("stateicpsr", "stateabbrev", "partycode"),
    ("stateicpsr", "statename", "partycode"),
    ("icpsrstate", "state", "partycode"),
    ("state", "lstate", "party"),
)


def as_congress(part: Part, presidents: bool, notes: Notes) -> Part:
    """If it is Congress: with `party_code`, `state` and poles, and only the states' members.

    Any `presidents` who are kept are marked in the column `chamber`.
    """
    members = part.members
    for shape in _SHAPES:
        code, label, party = (words.first_of([word], members.columns) for word in shape)
        if code and label and party:
            break
    else:
        return _settled(part, _marked(part, notes), presidents, notes)
    codes, parties = (folded(members[c]).cast(pl.Int64, strict=False) for c in (code, party))
    states = codes.replace_strict(STATES, default=None, return_dtype=pl.String)
    # Other bodies borrow these shapes, but then the states' names do not go with the codes.
    agree = members[label].str.head(1).str.to_uppercase() == states.str.head(1)
    if 5 * agree.sum() < 4 * (codes != _PRESIDENT).sum() or not agree.any():
        return _settled(part, _marked(part, notes), presidents, notes)
    members = members.with_columns(
        state_icpsr=codes.cast(pl.String),
        state=states,
        party_code=parties.cast(pl.String),
        party=parties.replace_strict(_PARTIES, default=None, return_dtype=pl.String).fill_null(
            members[party]
        ),
    )
    entry = registry.find("senate")  # Its poles and dimensions serve both chambers.
    dimensions = tuple(dimension.name for dimension in entry.dimensions)
    part = replace(
        part,
        members=members,
        poles=_poles(members, entry),
        legislature=Panel("", (), "", entry.unit, dimensions, entry.citation),
    )
    president = (codes == _PRESIDENT).fill_null(False)
    delegate = is_delegate(states.fill_null(codes.cast(pl.String))) & ~president
    _report(part, delegate, "as sitting for no state", notes)
    return _settled(part.keep(~delegate.to_numpy()), president.filter(~delegate), presidents, notes)


def _settled(part: Part, president: pl.Series, keep: bool, notes: Notes) -> Part:
    if not keep:
        _report(part, president, "as president", notes)
        return part.keep(~president.to_numpy())
    others = pl.col("chamber") if "chamber" in part.members.columns else None
    chamber = pl.when(president).then(pl.lit(PRESIDENT)).otherwise(others)
    return replace(part, members=part.members.with_columns(chamber=chamber))


def _marked(part: Part, notes: Notes) -> pl.Series:
    """The presidents of any table that marks them as Voteview or pscl do."""
    members = part.members
    marked = pl.Series(np.zeros(members.height, bool))
    if chamber := words.first_of(["chamber"], members.columns):
        marked |= is_president(members[chamber])
    if part.id:
        marked |= members[part.id].str.contains(r"\([DR] USA\)$").fill_null(False)
    if part.id == "icpsr" and set(members.columns) <= {"icpsr", "congress", "chamber"}:
        notes.warn("a president may be among these voters. Give Voteview's --members file too.")
    return marked


def _poles(members: pl.DataFrame, entry: registry.Dataset) -> tuple[Pole, ...]:
    """The default poles, where the Congress is late enough, or has both of today's parties."""
    if column := words.first_of(("congress", "cong"), members.columns):
        number = members[column].cast(pl.Int64, strict=False).drop_nulls()
        if len(number):
            return entry.poles(number[0])
    return entry.poles(entry.poles_from) if {"100", "200"} <= set(members["party_code"]) else ()


def _report(part: Part, rows: pl.Series, reason: str, notes: Notes) -> None:
    if rows.any():
        column = name_column(part.members.columns) or part.id or part.members.columns[0]
        notes.warn(f"left out {reason}: {some(part.members[column].filter(rows))}.")
