"""Who stands at which pole, and what one session's ideal points tell the next."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from nonsep.arrays import Floats
from nonsep.data.columns import column_of, matches
from nonsep.data.sessions import Pole
from nonsep.errors import NonsepError
from nonsep.messages import listing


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
