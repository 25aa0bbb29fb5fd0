import re

import polars as pl
import pytest

import nonsep
from nonsep import Ballot

HEADINGS = [
    "caseId",
    "term",
    "justice",
    "justiceName",
    "majority",
    "direction",
    "issueArea",
    "dateDecision",
]
ROWS = [
    ["1946-001", 1946, 86, "HHBurton", 2, 1, 8, "11/18/1946"],
    ["1946-001", 1946, 81, "WODouglas", 1, 2, 8, "11/18/1946"],
    ["1946-002", 1946, 86, "HHBurton", None, None, None, "1/6/1947"],
    ["1947-001", 1947, 81, "WODouglas", 2, 2, 1, "10/20/1947"],
]


def test_the_layout(save):
    panel = nonsep.read(save([HEADINGS, *ROWS, ROWS[0]]))
    first = panel[1946]
    assert first.members["member_id", "leaning"].rows() == [(81, "liberal"), (86, "conservative")]
    assert first.ballots.tolist() == [
        [Ballot.NAY, Ballot.NOT_A_MEMBER],
        [Ballot.YEA, Ballot.ABSENT],
    ]
    assert first.roll_calls["issue_area"].to_list() == ["Economic activity", None]
    assert str(first.roll_calls["date"][1]) == "1947-01-06"
    assert len(nonsep.read(save([HEADINGS, *ROWS]), session="1947")) == 1


@pytest.mark.parametrize("between", [" ", "_", "."])
def test_headings_in_another_spelling(save, between):
    headings = [re.sub("(?=[A-Z])", between, each).title() for each in HEADINGS]
    usual, found = (nonsep.read(save([each, *ROWS]))[1946] for each in (HEADINGS, headings))
    assert found.ballots.tolist() == usual.ballots.tolist()
    assert found.members.equals(usual.members)
    assert found.roll_calls.equals(usual.roll_calls)


def test_dates_with_the_day_first(save):
    days = ["18/11/1946", "18/11/1946", "06/01/1947", "20/10/1947"]
    rows = [[*row[:-1], day] for row, day in zip(ROWS, days, strict=True)]
    dates = nonsep.read(save([HEADINGS, *rows]))[1946].roll_calls["date"]
    assert list(map(str, dates)) == ["1946-11-18", "1947-01-06"]


def test_whole_numbers_with_a_decimal_comma(save):
    rows = [[*row[:6], row[6] and f"{row[6]},0", row[7]] for row in ROWS]
    roll_calls = nonsep.read(save([HEADINGS, *rows]))[1946].roll_calls
    assert roll_calls["issue_area"].to_list() == ["Economic activity", None]


def test_other_files_are_named(save):
    with pytest.raises(nonsep.NonsepError, match="case-centred"):
        nonsep.read(save([["caseId", "term", "majVotes"], *[["1946-001", 1946, 8]] * 3]))
    with pytest.raises(nonsep.NonsepError, match="majority has the value '7'"):
        nonsep.read(save([HEADINGS, *ROWS, [*ROWS[0][:4], 7, 1, 1, ""]]))


@pytest.mark.slow
def test_martin_and_quinn_s_scores(shared):
    [file] = (shared / "data/files").glob("SCDB*.zip")
    points = nonsep.fit(nonsep.read(file, session="1994-2004"), spectrum=False).ideal_points
    published = pl.read_csv(shared / "data/files/mq_justices.csv", infer_schema_length=None)
    both = points.join(published, left_on=["session", "member_id"], right_on=["term", "justice"])
    assert len(both) == 99
    assert both.select(pl.corr("mean", "post_mn")).item() > 0.98
