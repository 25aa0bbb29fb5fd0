import csv
from contextlib import suppress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nonsep.errors import NonsepError
from nonsep.readers.api import read

SCHEMES = [
    ("1", "0", ""),
    ("1.0", "0.0", "NA"),
    ("+1", "−1", "0"),
    ("1", "6", "9"),
    ("Yea", "Nay", "Not Voting"),
    ("y", "n", "?"),
    ("For", "Against", "Abstain"),
]


@st.composite
def tables(draw):
    """Votes and their members' names, then rows that hold them and the options that those need."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(8, 15)), draw(st.integers(8, 15))
    votes = rng.choice([1, -1, 0], shape, p=[0.5, 0.42, 0.08])
    codes = dict(zip((1, -1, 0), draw(st.sampled_from(SCHEMES)), strict=True))
    cases = (str, str.upper, str.lower)
    cells = [[cases[rng.integers(3)](codes[vote]) for vote in row] for row in votes]
    names = [f"Zoë, {chr(65 + n)} Müller" for n in range(shape[0])]
    motions = [f"Motion {n}" for n in range(shape[1])]
    body = [[name, *row] for name, row in zip(names, cells, strict=True)]
    wide = [["Name", *motions], *body]
    cast = [[row[0], *pair] for row in body for pair in zip(motions, row[1:], strict=True)]
    layouts = [
        (wide, {}),
        (body, {}),
        ([list(column) for column in zip(*wide, strict=True)], {"members_in_columns": True}),
        ([["Name", "Motion", "Vote"], *cast], {}),
    ]
    return votes, names, *draw(st.sampled_from(layouts))


@given(
    table=tables(),
    titles=st.lists(st.sampled_from([[], ["Votes of the council"], ["Saved:", "May"]]), max_size=3),
    blank=st.integers(0, 8),
    pad=st.sampled_from(["", " ", "\u00a0"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    delimiter=st.sampled_from(",;\t|"),
    lineterminator=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_however_votes_are_saved_they_read_the_same(save, table, titles, blank, pad, **dialect):
    votes, names, rows, options = table
    rows = [[f"{pad}{cell}{pad}" for cell in row] for row in rows]
    rows.insert(blank, [""] * len(rows[0]))
    session = read(save([*titles, *rows, [], ["Source: the clerk"]], **dialect), **options)[1]
    assert_array_equal(session.votes, votes)
    assert session.members["name"].to_list() == names


CELLS = st.sampled_from(["", "1", "0", "1", "0", "NA", "x", "Al", "name", "vote", "session", "id"])


@given(
    rows=st.integers(1, 6).flatmap(
        lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), max_size=6)
    ),
    turned=st.booleans(),
    header=st.sampled_from([None, True, False]),
)
def test_any_table_gives_sound_sessions_or_a_message(save, rows, turned, header):
    with suppress(NonsepError):
        for session in read(save(rows), members_in_columns=turned, header=header):
            members, roll_calls = session.members["member_id"], session.roll_calls["roll_call_id"]
            assert session.votes.shape == (members.n_unique(), roll_calls.n_unique())
            assert not session.members["person_id"].has_nulls()
