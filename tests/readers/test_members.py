import polars as pl
import pytest
from numpy.testing import assert_array_equal

from nonsep.errors import NonsepError
from nonsep.readers.api import read

IDS = range(100, 220, 10)


def test_spells(wide, votes, save):
    rows = wide(id=IDS)
    rows.append([rows[1][0], "Tory", 100, *[""] * 5, *rows[1][8:]])
    rows[1][8:] = [""] * 5
    session = read(save(rows))[1]
    assert session.members["member_id", "person_id"][[0, -1]].rows() == [
        (100, "100"),
        (1100, "100"),
    ]
    assert_array_equal(session.votes[0] + session.votes[-1], votes[0])


def test_duplicates(wide, votes, save):
    rows = wide()
    assert_array_equal(read(save([*rows, *rows]))[1].votes, votes)
    rows[2][0] = "a nunez"
    with pytest.raises(NonsepError, match="A Núñez is listed 2 times"):
        read(save(rows))


def test_blank_details(wide, votes, save):
    rows = wide(age=range(40, 52))
    rows[1][:3] = rows[2][:3] = ["", "NA", ""]
    session = read(save(rows))[1]
    assert_array_equal(session.votes, votes)
    assert session.members["party", "age"].rows()[1:3] == [(None, None), ("Green", 42)]
    assert session.members["person_id"].n_unique() == 12


def test_joining_by_id(wide, save, caplog):
    listed = pl.DataFrame({"seat": IDS[1:], "ID": IDS[:0:-1], "age": range(11)})
    members = read(save(wide(id=IDS)), members=listed)[1].members
    assert members["age"].to_list() == [None, *range(10, -1, -1)]
    assert "no details for 100" in caplog.text
    with pytest.raises(NonsepError, match="110 is listed 2 times"):
        read(save(wide(id=IDS)), members=listed.vstack(listed.with_columns(age=pl.col("age") + 1)))
    with pytest.raises(NonsepError, match=r"lists none of these(?!.*--by-position)"):
        read(save(wide(id=IDS)), members=listed.drop("ID", "seat"))


def test_a_run_of_numbers_proves_no_join(wide, save):
    listed = pl.DataFrame({"seat": range(12, 0, -1), "age": range(40, 52)})
    with pytest.raises(NonsepError, match="in another order, in seat"):
        read(save(wide(id=range(1, 13))), members=listed)


@pytest.mark.parametrize("spelling", ["{} Núñez", "NUNEZ, {}"])
def test_tables_that_are_seen_to_be_in_different_orders_are_not_joined(wide, save, spelling):
    first = ["Ada", "Ben", "Cyd", "Dot", "Eve", "Fay", "Gus", "Hal", "Ian", "Joy", "Kit", "Lou"]
    path = save(wide(name=[f"{name} Núñez" for name in first]))
    listed = pl.DataFrame({"name": [spelling.format(name) for name in reversed(first)]})
    with pytest.raises(NonsepError, match="in another order"):
        read(path, members=listed, by_position=True)


def test_name_party_and_session_may_be_any_columns_of_either_table(wide, votes, save):
    listed = pl.DataFrame(
        {
            "key": IDS,
            "a": list("abcdefghijkl"),
            "b": "X",
            "list": "Reds",
            "hall": ["up", "down"] * 6,
        }
    )
    panel = read(save(wide(id=IDS)), members=listed, name="a,b", party="list", session="hall")
    assert panel["down"].members["name", "party"].row(0) == ("b X", "Reds")
    assert_array_equal(panel["down"].votes, votes[1::2])


def test_a_table_about_the_roll_calls(wide, save, caplog):
    listed = pl.DataFrame({"Number": range(10, 1, -1), "topic": list("jihgfedcb")})
    roll_calls = read(save(wide()), roll_calls=listed)[1].roll_calls
    assert roll_calls["topic"].to_list() == [None, *"bcdefghij"]
    assert "no details for roll call vote_1" in caplog.text


def test_joining_by_position_only_when_asked(wide, votes, save):
    rows = [row[:2] for row in wide()]
    with pytest.raises(NonsepError, match="--by-position"):
        read(votes, members=save(rows))
    members = read(votes, members=save(rows), by_position=True)[1].members
    assert members["member_id", "party"].row(1) == ("B Núñez", "Tory")
    with pytest.raises(NonsepError, match=r"12 members, but .* 11 rows"):
        read(votes, members=save(rows[:-1]), by_position=True)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["term10_v2.csv", "term9_v2.csv"], [9, 10]),
        (["2020-12.csv", "2021-01.csv"], ["2020-12", "2021-01"]),
        (["spring.csv", "fall2.csv"], ["spring", "fall2"]),
    ],
)
def test_labels(wide, save, names, labels):
    assert [session.label for session in read([save(wide(), name) for name in names])] == labels


def test_people_are_linked_however_they_are_spelled(wide, save):
    header, *rows = wide()
    later = [header, *([name.upper(), *rest] for name, *rest in reversed(rows))]
    first, second = read(save(wide(), "a.csv"), save(later, "b.csv"))
    assert second.members["person_id"].equals(first.members["person_id"].reverse())


def test_ids_have_one_type_in_a_panel(wide, save):
    first, _ = read(save(wide(id=IDS), "a.csv"), save(wide(id=["x1", *IDS[1:]]), "b.csv"))
    assert first.members["member_id"].dtype == pl.String


def test_row_numbers_link_nobody(wide, votes, save):
    first, second = read(votes, votes)
    assert set(first.members["person_id"]).isdisjoint(second.members["person_id"])
    assert "no member in common" in second.notes[-1]
    rows = wide(id=range(1, 13))
    reordered = [rows[0], *([*row[:2], 13 - row[2], *row[3:]] for row in rows[1:])]
    with pytest.raises(NonsepError, match="seem to count rows"):
        read(save(rows, "a.csv"), save(reordered, "b.csv"))


def test_a_session_given_twice(wide, save):
    rows = wide(session=[3] * 12)
    with pytest.raises(NonsepError, match="Session 3 is in more than one"):
        read(save(rows, "a.csv"), save(rows, "b.csv"))


def bare(rows, heading, ids):
    """The votes with `ids` in place of the names and parties."""
    return [[key, *row[2:]] for key, row in zip([heading, *ids], rows, strict=True)]


@pytest.mark.parametrize("by_position", [False, True])
def test_a_count_of_rows_does_not_beat_shuffled_ids(wide, save, by_position):
    path = save(bare(wide(), "mp", range(1, 13)))
    listed = pl.DataFrame({"id": range(1, 13), "nr": range(12, 0, -1), "age": range(40, 52)})
    with pytest.raises(NonsepError, match="Head the column that identifies them mp"):
        read(path, id="mp", members=listed, by_position=by_position)
    [session] = read(path, id="mp", members=listed.rename({"nr": "mp"}))
    assert session.members["age"][0] == 51


def test_a_column_in_both_tables_joins_them(wide, save):
    codes = list(range(100, 700, 50))
    listed = pl.DataFrame({"kod": codes[::-1], "age": range(40, 52)})
    [session] = read(save(bare(wide(), "kod", codes)), members=listed)
    assert session.members["age"][0] == 51


@pytest.mark.parametrize(
    ("own", "listed"),
    [
        ([f"S{n}" for n in range(12)], [f"H{n}" for n in range(12)]),
        (range(10, 130, 10), range(1, 25)),
    ],
)
def test_ids_that_meet_by_chance_join_nothing(wide, save, own, listed):
    with pytest.raises(NonsepError, match="lists none of these"):
        read(save(bare(wide(), "member_id", own)), members=pl.DataFrame({"id": listed}))


def test_common_names_show_another_order(wide, save):
    pairs = [(a, b) for a in ("Ana", "Eva", "Ida") for b in ("Kim", "Lee", "Park", "Choi")]
    listed = pl.DataFrame({"name": [f"{b}, {a}" for a, b in reversed(pairs)]})
    with pytest.raises(NonsepError, match="the names show"):
        read(save(wide(name=[f"{a} {b}" for a, b in pairs])), members=listed, by_position=True)


def test_the_headings_of_votes_are_found_under_any_heading(wide, save):
    listed = pl.DataFrame({"var": [f"vote_{n}" for n in range(10, 0, -1)], "page": range(10)})
    [session] = read(save(wide()), roll_calls=listed, by_position=True)
    assert session.roll_calls["page"][0] == 9
