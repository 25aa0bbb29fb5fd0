"""Abstentions, absences, non-membership and paired votes stay apart, from a source to a run."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep import Ballot as B
from nonsep import NonsepError, Session
from nonsep.data.screening import screen

MEMBERS = pl.DataFrame({"member_id": [1, 2]})
ROLL_CALLS = pl.DataFrame({"roll_call_id": [1, 2]})
BY_CAST_CODE = [
    B.NOT_A_MEMBER,
    B.YEA,
    *[B.PAIRED_YEA] * 2,
    *[B.PAIRED_NAY] * 2,
    B.NAY,
    *[B.ABSTAINED] * 2,
    B.ABSENT,
]


@pytest.mark.parametrize(
    ("votes", "members", "words"),
    [
        ([[1, -1]], MEMBERS, "shape"),
        ([[1, 6], [9, 1]], MEMBERS, "unknown codes"),
        ([[1, np.nan], [0, 1]], MEMBERS, "unknown codes"),
        ([[1, -1], [0, 1]], pl.DataFrame({"member_id": [1, 1]}), "member_id"),
    ],
)
def test_a_session_checks_itself(votes, members, words):
    with pytest.raises(NonsepError, match=words):
        Session(1, np.array(votes), members, ROLL_CALLS)


def test_new_votes_overrule_only_the_ballots_that_they_contradict():
    session = Session.of_ballots(
        1, np.int8([[B.PAIRED_NAY, B.ABSTAINED], [B.ABSENT, B.YEA]]), MEMBERS, ROLL_CALLS
    )
    assert session.votes.tolist() == [[-1, 0], [0, 1]]
    changed = replace(session, votes=np.array([[-1, 0], [1, 0]]))
    assert changed.ballots.tolist() == [[B.PAIRED_NAY, B.ABSTAINED], [B.YEA, B.UNKNOWN]]


@pytest.mark.parametrize("long", [False, True])
def test_words(long):
    words = ["Yea", "Nay", "Paired Yea", "Announced Nay", "Abstain", "Absent", "Not a member", "NA"]
    table = pl.DataFrame(
        {"name": list("abcdefgh"), "v1": words, "v2": ["Yea"] * 8, "v3": ["Nay"] * 8}
    )
    table = (
        table.unpivot(index="name", variable_name="roll_call", value_name="vote") if long else table
    )
    expected = [
        B.YEA,
        B.NAY,
        B.PAIRED_YEA,
        B.PAIRED_NAY,
        B.ABSTAINED,
        B.ABSENT,
        B.NOT_A_MEMBER,
        B.UNKNOWN,
    ]
    assert nonsep.read(table)[1].ballots[:, 0].tolist() == expected


def test_cast_codes_in_a_file():
    codes = np.array(
        [[1, 6, 1, 6, 1, 6, 6, 1, 6, 1], *([code, *[1, 6] * 4, 1] for code in range(10))]
    )
    table = pl.DataFrame(codes, [f"v{n}" for n in range(10)], orient="row").insert_column(
        0, pl.Series("name", list("abcdefghijk"))
    )
    assert nonsep.read(table, votes="v0:v9")[1].ballots[1:, 0].tolist() == BY_CAST_CODE


def test_a_real_senate_by_every_way_in(mirror, shared, tmp_path):
    files = [mirror / f"voteview/{kind}/S090_{kind}.csv" for kind in ("votes", "members")]
    published = nonsep.load("senate", 90)[90]
    codes = pl.read_csv(files[0], infer_schema_length=None).filter(
        pl.col("icpsr").is_in(published.members["member_id"].to_list())
    )
    expected = Counter(BY_CAST_CODE[int(code)] for code in codes["cast_code"])
    expected[B.NOT_A_MEMBER] += published.votes.size - codes.height
    assert len(+expected) == 7
    assert Counter(published.ballots.ravel().tolist()) == expected
    assert Counter(nonsep.read(files[0], members=files[1])[90].ballots.ravel().tolist()) == expected
    from_r = nonsep.read(shared / "data/files/sen90.rda").sessions[0].ballots
    assert {B.PAIRED_YEA, B.ABSENT, B.NOT_A_MEMBER} <= set(from_r.ravel().tolist())

    nonsep.fit(published, engine="map", dims=1, out=tmp_path / "run")
    stored = nonsep.open_run(tmp_path / "run").panel[90]
    np.testing.assert_array_equal(stored.ballots, screen(published).ballots)
    assert (stored.chamber, B.ABSENT in stored.ballots) == ("Senate", True)


def test_the_european_parliament(mirror):
    assert B.UNKNOWN in nonsep.load("ep", 3)[3].ballots
    found = set(np.unique(nonsep.load("ep", 1)[1].ballots).tolist())
    assert found == {B.YEA, B.NAY, B.ABSTAINED, B.ABSENT, B.NOT_A_MEMBER}
