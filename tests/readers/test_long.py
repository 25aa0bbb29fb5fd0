from datetime import date

import polars as pl
import pytest
from numpy.testing import assert_array_equal

from nonsep.errors import NonsepError
from nonsep.readers.api import read


def dated(long, form):
    return [[*long[0], "date"], *([*row, form.format(row[2])] for row in long[1:])]


def test_roll_calls_are_in_order_of_number(long, votes, save):
    session = read(save([long[0], *reversed(long[1:])]))[1]
    assert_array_equal(session.votes, votes[::-1])
    assert session.members["party"][0] == "Tory"


def test_without_a_header_the_roles_must_be_given(long, votes, save):
    with pytest.raises(NonsepError, match="--id column_1 --roll-call column_3"):
        read(save(long[1:]))
    assert_array_equal(read(save(long[1:]), id=1, roll_call=3, votes=4)[1].votes, votes)


@pytest.mark.parametrize("form", ["2024-{:02}-13", "13.{}.2024", "{}/13/2024 10:30"])
def test_dates(long, save, form):
    assert read(save(dated(long, form)))[1].roll_calls["date"][1] == date(2024, 2, 13)


def test_dates_that_lost_their_format(long, save):
    assert read(save(dated(long, "453{:02}")))[1].roll_calls["date"][0].year == 2024


def test_ambiguous_dates_stay_text(long, save):
    roll_calls = read(save(dated(long, "{}/3/2024")))[1].roll_calls
    assert roll_calls.schema == {"roll_call_id": pl.Int64, "date_text": pl.String}


def test_repeated_votes(long, votes, save):
    name, party, number, vote = long[1]
    assert_array_equal(read(save([*long, [name.upper(), party, number, vote]]))[1].votes, votes)
    with pytest.raises(
        NonsepError, match="A Núñez is listed with conflicting votes on roll call 1"
    ):
        read(save([*long, [name, "Other", number, "yea" if vote == "nay" else "nay"]]))


def test_a_change_of_party_is_a_spell_and_a_blank_is_not(long, votes, save):
    long[12][1] = ""
    for row in long[6:11]:
        row[1] = "Tory"
    session = read(save(long))[1]
    assert session.members["person_id"].to_list()[:4] == [f"{n} Núñez" for n in "AABC"]
    assert_array_equal(session.votes[1], [*[0] * 5, *votes[0, 5:]])


def test_sessions_may_reuse_roll_numbers(long, votes, save):
    rows = [[*long[0], "term"], *([*row, term] for term in ("spring", "fall") for row in long[1:])]
    panel = read(save(rows), session="term")
    assert [session.label for session in panel] == ["spring", "fall"]
    assert_array_equal(panel["fall"].votes, votes)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("name,party,roll_call,date,vote Ada,G,1,2024-03-12,yea Ben,T,1,2024-03-12,nay", (2, 1)),
        ("name,rollnumber,bill,vote P,12,HR1,yea P,57,HR1,nay P,103,HR2,yea", (1, 3)),
        ("name,roll_call,date,vote P,1,May,yea P,2,June,nay Q,3,May,nay Q,4,June,yea", (2, 4)),
        ("vote_id,name,topic,vote 1,P,tax,yea 2,P,war,nay 3,Q,tax,nay 4,Q,war,yea", (2, 2)),
    ],
)
def test_a_heading_counts_though_its_column_never_repeats(tmp_path, text, shape):
    (tmp_path / "few.csv").write_text(text.replace(" ", "\n"))
    assert read(tmp_path / "few.csv").sessions[0].votes.shape == shape


def test_an_id_tells_namesakes_apart_whatever_its_heading(long, votes, save, caplog):
    rows = [["badge", *long[0]], *([700 + 3 * (n // 10), *row] for n, row in enumerate(long[1:]))]
    for row in rows[21:31]:
        row[1] = "A Núñez"
    session = read(save(rows))[1]
    assert_array_equal(session.votes, votes)
    assert session.members["person_id"].n_unique() == 12
    assert "several people share a name (A Núñez)" in caplog.text


def test_headings_give_way_to_the_cells(long, votes, save):
    """Here `id` and `group` are the roll call's, and `position` is an office."""
    rows = [["id", "name", "group", "position", "outcome"]]
    rows += [[n, name, "AB"[n % 2], party, vote] for name, party, n, vote in long[1:]]
    session = read(save(rows), roll_call="id")[1]
    assert_array_equal(session.votes, votes)
    assert session.members["party"].is_null().all()
    assert session.roll_calls["group"].to_list()[:2] == ["B", "A"]


def test_a_few_blank_ids(long, votes, save, caplog):
    rows = [["id", *long[0]], *([700 + 3 * (n // 10), *row] for n, row in enumerate(long[1:]))]
    rows[5][0] = ""
    assert_array_equal(read(save([*rows, ["", "", "", 4, "yea"]]))[1].votes, votes)
    assert "id is blank in 1 rows (122), which are left out" in caplog.text
    with pytest.raises(NonsepError, match="blank in 30 rows"):
        read(save([*rows, *[["", "", "", 4, "yea"]] * 30]))


def test_one_chamber_of_two(long, votes, save):
    rows = [[*long[0], "Chamber"], *([*row, "Senate"] for row in long[1:])]
    path = save([*rows, ["Zed", "Tory", 1, "yea", "House"]])
    assert read(path)[1].chambers == ("Senate", "House")
    assert_array_equal(read(path, chamber="senate")[1].votes, votes)


def test_an_outcome_is_no_vote(long, save, votes):
    rows = [[*row[:3], ["yes", "no"][row[2] % 2], row[3]] for row in long[1:]]
    path = save([[*long[0], "ballot"], *rows])
    with pytest.raises(NonsepError, match="as an outcome is"):
        read(path)
    assert_array_equal(read(path, votes="ballot")[1].votes, votes)


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("year", (2020, 2021)),
        ("date", ("2020-01-13", "2021-01-13")),
    ],
)
def test_numbers_that_start_afresh_among_other_members(long, save, heading, values):
    path = save([[*long[0], heading], *([*row, values[row[0] < "G"]] for row in long[1:])])
    with pytest.raises(NonsepError, match=f"--roll-call {heading},roll_call"):
        read(path)
    assert read(path, roll_call=f"{heading},roll_call")[1].votes.shape == (12, 20)
    assert read(path, exclude=heading)[1].votes.shape == (12, 10)


def test_like_votes_on_two_dates_are_two_roll_calls(long, save):
    rows = [[*row, "2020-01-13"] for row in long[1:]]
    rows += [[*row, "2020-02-13"] for row in long[1:] if row[2] == 1]
    with pytest.raises(NonsepError, match="--roll-call date,roll_call"):
        read(save([[*long[0], "date"], *rows]))


def test_a_bare_id_may_be_the_roll_call(long, save):
    with pytest.raises(NonsepError, match="of whom and on what is unclear"):
        read(save([["id", "who", "vote"], *([n, name, vote] for name, _, n, vote in long[1:])]))


def test_a_country_of_many_members_is_no_member(long, save):
    with pytest.raises(NonsepError, match="give --id who"):
        read(save([["who", "country", "roll_call", "vote"], *long[1:]]))


def test_ticks_in_another_language_are_no_wide_table(long, save, votes):
    ticks = [[*row[:3], *(int(row[3] == v) for v in ("yea", "nay", "absent"))] for row in long[1:]]
    path = save([[*long[0][:3], "pro", "proti", "omluven"], *ticks])
    with pytest.raises(NonsepError, match="give their headings as --yea and --nay"):
        read(path)
    assert_array_equal(read(path, yea="pro", nay="proti")[1].votes, votes)


def test_columns_after_ticks_keep_their_numbers(long, save, votes):
    rows = [[*(int(v == w) for w in ("yea", "nay")), 1, name, n] for name, _, n, v in long[1:]]
    path = save([["yes", "no", "present", "who", "what"], *rows])
    with pytest.raises(NonsepError, match="--exclude it"):
        read(path, id=4, roll_call=5)
    assert_array_equal(read(path, id=4, roll_call=5, exclude=3)[1].votes, votes)
