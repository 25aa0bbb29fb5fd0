"""Who stands at which pole, and what one session's ideal points tell the next."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from nonsep.data.containers import Pole
from nonsep.errors import NonsepError
from nonsep.model.compiled import Flags, Floats

_MOST_LISTED = 30


def parse_pole(text: str, side: int) -> Pole:
    """Read `[DIM:]COLUMN=VALUE`."""
    match = re.fullmatch(r"\s*(?:(\d+)\s*:)?\s*([^=]*[^=\s])\s*=\s*(.*\S)\s*", text)
    if match is None or int(match[1] or 1) < 1:
        raise NonsepError(
            f"Cannot read the pole {text!r}. Write COLUMN=VALUE, as in party=Green, or for another "
            "dimension than the first, DIM:COLUMN=VALUE, as in 2:region=North."
        )
    return Pole(int(match[1] or 1), side, match[2], match[3])


def describe(pole: Pole) -> str:
    """A pole as it is typed."""
    return f"{pole.dim}:{pole.column}={pole.value}"


def listing(values: Iterable[object]) -> str:
    """Some of the distinct `values`, for a message."""
    names = sorted({str(value) for value in values if value is not None})
    rest = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + rest


def column_of(table: pl.DataFrame, name: str) -> pl.Series:
    """The column of that name, in any letter case."""
    found = [column for column in table.columns if column.casefold() == name.strip().casefold()]
    if not found:
        raise NonsepError(f"There is no column {name!r}. The columns are {listing(table.columns)}.")
    return table[name if name in found else found[0]]


def _comparable(values: pl.Series) -> pl.Series:
    text = values.cast(pl.String).str.strip_chars().str.to_lowercase().str.normalize()
    return text.str.replace(r"^(-?\d+)\.0+$", "$1")


def matches(values: pl.Series, value: str) -> Flags:
    """Which `values` are `value`, whatever the letter case, and whether 100 or 100.0."""
    return _comparable(values).eq_missing(_comparable(pl.Series([value]))).to_numpy()


def pole_matrix(members: pl.DataFrame, poles: Sequence[Pole], dims: int) -> Floats:
    """(N, D): z, each member's pole on each dimension."""
    sides = np.zeros((members.height, dims))
    for pole in poles:
        chosen = matches(column_of(members, pole.column), pole.value)
        if (both := chosen & (sides[:, pole.dim - 1] == -pole.side)).any():
            names = listing(members["name"].filter(both))
            raise NonsepError(
                f"Both poles of dimension {pole.dim} take in {names}. "
                f"Change {describe(pole)}, or the pole opposite it."
            )
        sides[chosen, pole.dim - 1] = pole.side
    return sides


def residuals(positions: Floats, sides: Floats) -> Floats:
    """(N, D): each position, less the mean of those who share its pole."""
    result = positions.copy()
    for d in range(sides.shape[1]):
        for side in np.unique(sides[:, d]):
            group = sides[:, d] == side
            result[group, d] -= positions[group, d].mean()
    return result
