from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nonsep.errors import NonsepError
from nonsep.readers.api import read

FLAGS = [1, 0, 0] * 4


def turned(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def test_details_that_look_like_votes_stay_details(wide, votes, save, caplog):
    rows = wide(member_id=range(12), district=[1, 2] * 6, share=["0,5"] * 12, veteran=FLAGS)
    for row, flag in zip(rows, ["female", *FLAGS], strict=True):
        row.insert(9, flag)
    session = read(save(rows, delimiter=";"))[1]
    assert_array_equal(session.votes, votes)
    details = session.members["member_id", "district", "share", "veteran", "female"]
    assert details.row(1) == (1, 2, 0.5, 0, 0)
    assert "taken as details, not votes: district, veteran, female" in caplog.text


def test_without_a_header_a_gap_parts_details_from_votes(wide, votes, save):
    session = read(save(wide(flag=FLAGS, year=range(1990, 2002))[1:]))[1]
    assert_array_equal(session.votes, votes)
    assert session.members["column_3"].to_list() == FLAGS
    assert any("column_2, column_3, column_4" in note for note in session.notes)


@pytest.mark.parametrize(
    "options",
    [
        {"exclude": "AGED65"},
        {"votes": "vote_*"},
        {"votes": "vote_1:"},
        {"votes": ["4-6", "7,8:13"]},
    ],
)
def test_a_doubtful_column_is_reported_and_can_be_overruled(wide, votes, save, caplog, options):
    path = save(wide(aged65=FLAGS))
    read(path)
    assert "named unlike the rest: aged65" in caplog.text
    session = read(path, **options)[1]
    assert_array_equal(session.votes, votes)
    assert session.members["aged65"].to_list() == FLAGS


def test_a_column_that_does_not_exist(wide, save):
    with pytest.raises(
        NonsepError, match=r"no column 'nme' for --id\. The columns are name, party"
    ):
        read(save(wide()), id="nme")


@pytest.mark.parametrize("column", [2, 6, 11])
@pytest.mark.parametrize("spoiled", [1, 12])
def test_a_mistyped_column_is_not_dropped(wide, save, column, spoiled):
    rows = wide()
    for row in rows[1 : 1 + spoiled]:
        row[column] = "l"
    with pytest.raises(NonsepError, match=rf"l \({spoiled}\).* vote_{column - 1}\b"):
        read(save(rows))


def test_totals_and_dates_are_not_members(wide, votes, save):
    header, *rows = wide()
    dates = ["", "", *(f"{day}/03/2024" for day in range(20, 10, -1))]
    session = read(save([header, ["Date", *dates[1:]], *rows, ["Total", "", *[1] * 10]]))[1]
    assert_array_equal(session.votes, votes[:, ::-1])
    assert session.roll_calls["date"][0] == date(2024, 3, 11)
    sums = ["", "", *(votes > 0).sum(axis=0) + 20]
    assert_array_equal(read(save([header, ["", "(1/0)", *[""] * 10], *rows, sums]))[1].votes, votes)


def test_a_first_member_with_a_code_of_their_own_is_not_a_header(wide, save):
    rows = [["Chair", "Green", *"X" * 10], *wide()[1:]]
    with pytest.raises(NonsepError, match=r"x \(10\)"):
        read(save(rows))
    assert read(save(rows), missing="x")[1].members["name"][0] == "Chair"


def test_roll_calls_numbered_in_the_header(wide, votes, save):
    rows = [["name", "party", *range(1, 11)], *wide((1, 6, 9))[1:]]
    session = read(save(rows))[1]
    assert_array_equal(session.votes, votes)
    assert session.roll_calls["roll_call_id"].to_list() == list(range(1, 11))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("C Núñez", "Núñez, C", "row 4 has 13 cells"),
        ("C Núñez,Green", "C Núñez", "row 4 has 11 cells"),
        ("C Núñez", '"C Núñez', "quotation mark on line 4"),
    ],
)
def test_shifted_rows_are_refused(wide, save, old, new, message):
    path = save(wide((1, 6, 9)))
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(NonsepError, match=message):
        read(path)


def test_members_in_columns(wide, votes, save):
    session = read(save(turned(wide(female=FLAGS))), members_in_columns=True)[1]
    assert_array_equal(session.votes, votes)
    assert session.members["name", "party", "female"].row(0) == ("A Núñez", "Green", 1)


def test_a_session_column(wide, votes, save):
    rows = wide(year=[2021] * 6 + [2020] * 6)
    for row in rows[1:7]:
        row[-1] = ""
    panel = read(save(rows), session="year")
    assert [session.label for session in panel] == [2020, 2021]
    assert_array_equal(panel[2021].votes, votes[:6, :-1])


@pytest.mark.parametrize(
    "labels",
    [{"name": [f"HB {n}" for n in range(10)]}, {"name": list("ABCDEFGHIJ"), "date": ["2020"] * 10}],
)
def test_a_name_may_be_a_bills(wide, save, labels):
    names, _, *columns = zip(*wide()[1:], strict=True)
    rows = [[*row[:-1], *row[-1]] for row in zip(*labels.values(), columns, strict=True)]
    with pytest.raises(NonsepError, match="--members-in-columns"):
        read(save([[*labels, *names], *rows]))


def test_headings_that_are_patterns(wide, save, votes):
    [session] = read(save(wide(**{"*": ["u"] * 12, "^a$": ["v"] * 12})))
    assert_array_equal(session.votes, votes)


def test_columns_of_many_values_are_no_block_of_votes(save):
    rows = np.random.default_rng(0).integers(0, 80, (400, 12)).tolist()
    with pytest.raises(NonsepError, match="found no block of votes"):
        read(save([[f"x{n}" for n in range(12)], *rows]))
