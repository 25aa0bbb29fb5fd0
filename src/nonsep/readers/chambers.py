"""Telling apart the chambers of one table."""

from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import Part, blanked, folded
from nonsep.sources.congress import is_president

# In a joint sitting, most members vote on the roll calls of "both chambers".
_MOST_BRIDGES = 0.5


def chamber_names(table: pl.DataFrame) -> pl.Series | None:
    """The column headed chamber, with each name spelt in one way and null for a president."""
    if not (heading := words.first_of(["chamber"], table.columns)):
        return None
    names = blanked(table[heading])
    names = names.set(is_president(names), None).str.strip_chars()
    first = pl.DataFrame({"name": names, "key": folded(names)}).select(pl.first("name").over("key"))
    lower = first["name"] == first["name"].str.to_lowercase()
    return first["name"].str.to_titlecase().zip_with(lower.fill_null(False), first["name"])


def by_chamber(part: Part, options: Options, notes: Notes) -> list[Part]:
    """A part for each chamber, where a column of the roll calls or of the members names them."""
    of_members, of_roll_calls = chamber_names(part.members), chamber_names(part.roll_calls)
    named = of_members if of_roll_calls is None else of_roll_calls
    if (
        part.chamber
        or words.first_of(["chamber"], options.exclude)
        or named is None
        or not named.count()
    ):
        return [part]
    names, cast = named.drop_nulls().unique(maintain_order=True).to_list(), part.votes != 0
    if len(names) == 1:
        return [replace(part, chamber=names[0])]
    marks = np.array([named.eq_missing(name) for name in names])
    voters = marks if named is of_roll_calls else marks.astype(np.float32) @ cast
    homes = voters.argmax(axis=0)
    seats = np.array([cast[:, homes == c].any(axis=1) for c in range(len(names))])
    if not seats.any(axis=1).all() or (seats.sum(axis=0) > 1).mean() > _MOST_BRIDGES:
        if {"house", "senate"} <= set(map(words.fold, names)):
            raise notes.error(
                "the House and the Senate have votes in the same columns. If those are different "
                "roll calls, give each chamber a file or columns of its own, or choose one with "
                "--chamber. For a joint sitting, give --exclude chamber."
            )
        notes.warn(f"{some(names)} vote on the same roll calls, and are taken to sit together.")
        return [part]
    return [
        replace(
            part.keep(rows),
            ballots=part.ballots[np.ix_(rows, homes == c)],
            roll_calls=part.roll_calls.filter(homes == c),
            chamber=names[c],
        )
        for c, rows in enumerate(seats)
    ]
