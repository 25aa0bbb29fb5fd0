"""Giving the details of members and roll calls their types."""

import numpy as np
import polars as pl

from nonsep.data.dates import certain_dates
from nonsep.readers import words
from nonsep.readers.grid import Cells
from nonsep.readers.options import Notes
from nonsep.readers.part import blanked, folded

# A longer number is a code, which a float would round.
WHOLE = r"^-?[0-9]{1,15}$"
# A date whose cell lost its format, from 1927 to 2064.
_SERIAL, _DAYS_TO_1970 = r"^[1-5]\d{4}([.,]\d+)?$", 25_569


def typed(column: pl.Series) -> pl.Series:
    """Whole numbers or decimals if all values are, and otherwise text."""
    column = blanked(column)
    keys = folded(column)
    if column.null_count() == len(column):
        return column
    if keys.str.contains(WHOLE).all():
        return keys.cast(pl.Int64)
    # In 1,234 the comma may mark thousands.
    if keys.str.contains(r"^-?(0,\d+|\d+,(\d\d?|\d{4,}))$").any():
        keys = keys.str.replace(",", ".", literal=True)
    numbers = keys.cast(pl.Float64, strict=False)
    exact = numbers.null_count() == keys.null_count() and not keys.str.contains(r"^\d{16}").any()
    return numbers if exact else column


def typed_roll_calls(roll_calls: pl.DataFrame, notes: Notes) -> tuple[pl.DataFrame, Cells]:
    """The details in the order held, with a `date` if it is certain, and that order."""
    ids, others = roll_calls["roll_call_id"], roll_calls.get_columns()[1:]
    keys = folded(ids)
    whole = keys.str.contains(WHOLE).all() and keys.is_unique().all()
    frame = pl.DataFrame([keys.cast(pl.Int64) if whole else ids, *map(typed, others)])
    dates = None
    if heading := words.first_of(words.DATE, roll_calls.columns):
        given = blanked(roll_calls[heading])
        if given.str.contains(_SERIAL).all(ignore_nulls=True) and given.count():
            notes.warn(f"{heading} is read as a spreadsheet's days since 1900.")
            given = (given.str.head(5).cast(pl.Int32) - _DAYS_TO_1970).cast(pl.Date).cast(pl.String)
        if (dates := certain_dates(given)) is None:
            notes.warn(f"{heading} is not clearly dates, and is kept as date_text. Use 2024-12-31.")
            frame = frame.drop(heading).with_columns(date_text=given)
        elif heading.casefold() == "date":
            frame = frame.drop(heading)
    elif not whole:
        dates = certain_dates(ids.str.replace(r" \(\d+\)$", ""))
    order = np.arange(len(ids))
    if dates is not None:
        frame = frame.with_columns(date=dates)
        if not dates.has_nulls() and not dates.is_sorted():
            notes.tell("the roll calls are put in order of date.")
            order = np.argsort(dates.to_numpy(), kind="stable")
    if others:
        notes.tell(f"the roll calls' details are {', '.join(frame.columns[1:21])}.")
    return frame[order], order
