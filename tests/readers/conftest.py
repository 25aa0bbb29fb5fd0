import csv
import itertools

import numpy as np
import pytest


@pytest.fixture
def votes():
    """12 members × 10 roll calls."""
    return np.random.default_rng(0).choice([1, -1, 0], (12, 10), p=[0.5, 0.4, 0.1])


@pytest.fixture
def wide(votes):
    """Makes the rows of a table of `votes`, with `details` after the names and parties."""

    def make(codes=("1", "0", ""), **details):
        yea, nay, neither = codes
        details = {
            "name": [f"{name} Núñez" for name in "ABCDEFGHIJKL"],
            "party": ["Green", "Tory"] * 6,
            **details,
        }
        rows = [
            [*member, *({1: yea, -1: nay, 0: neither}[vote] for vote in row)]
            for *member, row in zip(*details.values(), votes, strict=True)
        ]
        return [[*details, *(f"vote_{n}" for n in range(1, 11))], *rows]

    return make


@pytest.fixture
def long(wide):
    """The rows of the same votes, one for each cast."""
    _, *rows = wide(("yea", "nay", "absent"))
    cast = [[name, party, n, vote] for name, party, *row in rows for n, vote in enumerate(row, 1)]
    return [["name", "party", "roll_call", "vote"], *cast]


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes rows as a delimited file, in a folder of its own."""
    root, count = tmp_path_factory.mktemp("tables"), itertools.count()

    def write(rows, name="votes.csv", encoding="utf-8", **dialect):
        path = root / str(next(count)) / name
        path.parent.mkdir()
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows(rows)
        return path

    return write
