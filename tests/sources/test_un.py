import gzip

import pandas
import polars as pl
import pytest
import rdata

import nonsep
from nonsep import Ballot
from nonsep.sources import registry

COLUMNS = ["rcid", "session", "ccode", "vote", "date", "unres", "hr"]
ROWS = [
    [rcid, session, ccode, vote, date, f"R/{session}/{rcid}", rcid % 2]
    for rcid, session, date, votes in (
        (10, 30, "12/3/1975", (3, 1, 9)),
        (11, 30, "12/5/1975", (2, 8, 9)),
        (20, 60, "12/23/2005", (3, 1, 2)),
    )
    for ccode, vote in zip((2, 365, 565), votes, strict=True)
]
TABLE = pl.DataFrame(ROWS, COLUMNS, orient="row")


@pytest.fixture
def un(site, tmp_path, monkeypatch):
    for session in (30, 60):
        monkeypatch.delitem(registry.find("un").fingerprints, session)
    table = pandas.DataFrame(ROWS, columns=COLUMNS).astype({"date": object, "unres": object})
    table.columns = pandas.Index(COLUMNS, dtype=object)
    rdata.write_rda(tmp_path / "x.rda", {"x": table})
    site.files = {
        "UNVotesPublished.RData": (tmp_path / "x.rda").read_bytes(),
        "IdealpointestimatesAll_Apr2020": "ccode,session,IdealPoint\n2,30,2.5\n2,60,2\n",
        "Matches": "v1,rcid1,rcid2\n1,15,20\n2,11,15\n",
    }
    return site


def test_a_session(un):
    early, late = nonsep.load("un", [30, 60])
    assert early.members["member_id", "name", "published_score"].rows() == [
        (2, "United States", 2.5),
        (365, "Russia (Soviet Union)", None),
    ]
    assert early.ballots.tolist() == [[Ballot.NAY, Ballot.ABSTAINED], [Ballot.YEA, Ballot.ABSENT]]
    assert late.members["party"][2] == "Africa"
    assert early.roll_calls["date", "year", "human_rights", "same_as"].rows() == [
        (None, 1975, False, None),
        (None, 1975, True, 11),
    ]
    assert late.roll_calls["same_as"][0] == 11
    assert str(late.roll_calls["date"][0]) == "2005-12-23"
    assert (early.middle, early.notes) == (True, ())
    nonsep.fetch("un", [30, 60])
    assert un.requests["UNVotesPublished.RData"] == 1


def test_a_blank_vote_is_unknown():
    table = TABLE.with_columns(pl.col("vote").replace(8, None))
    assert nonsep.read(table)[30].ballots[1, 1] == Ballot.UNKNOWN


def test_a_damaged_file_is_named(un):
    un.files["UNVotesPublished.RData"] = gzip.compress(b"RDX2\nX\n")[:-6]
    with pytest.raises(nonsep.NonsepError, match="RData is not a whole R file"):
        nonsep.load("un", 30)


def test_a_newer_file_reads_as_the_published_one(un, tmp_path):
    newer = TABLE.with_columns(
        pl.col("date").str.to_date("%m/%d/%Y"),
        pl.col("session").replace(60, 78),
        pl.col("ccode").replace(565, 999),
        Countryname=pl.lit("Atlantis"),
    )
    newer.rename(str.upper).write_csv(file := tmp_path / "UNVotes.csv", separator=";")
    panel = nonsep.read(file, roll_calls=pl.DataFrame({"rcid1": [11], "rcid2": [20]}))
    fetched = nonsep.load("un", 30)[30]
    assert panel[30].ballots.tolist() == fetched.ballots.tolist()
    assert panel[30].roll_calls.equals(fetched.roll_calls)
    assert (panel[78].members["name"][2], panel[78].poles) == ("Atlantis", fetched.poles)
    assert [each.label for each in nonsep.read(file, session=78)] == [78]
    with pytest.raises(nonsep.NonsepError, match="has sessions 30,78, not 5"):
        nonsep.read(file, session=5)


def test_a_spreadsheet_s_dates_blanks_and_words():
    day_first = pl.col("date").str.to_date("%m/%d/%Y").dt.strftime("%d.%m.%Y")
    early, late = nonsep.read(TABLE.with_columns(day_first, pl.col("vote").replace(8, None)))
    assert early.roll_calls["date", "year"].row(0) == (None, 1975)
    assert str(late.roll_calls["date"][0]) == "2005-12-23"
    words = {1: "yes", 2: "abstain", 3: "no", 8: "absent", 9: "not a member"}
    spelt = TABLE.with_columns(pl.col("vote").replace_strict(words)).drop("date")
    assert (
        nonsep.read(spelt, id="ccode", roll_call="rcid")[60].ballots.tolist()
        == late.ballots.tolist()
    )
    with pytest.raises(nonsep.NonsepError, match="takes no --members, --name"):
        nonsep.read(TABLE, party="hr")


def test_dimensions_counts_abstentions(mirror):
    table = nonsep.dimensions(nonsep.load("un", 55), 2)
    assert 0.7 < table["classification"].min() < 1


def test_thousands_marks_do_not_merge_roll_calls():
    with pytest.raises(nonsep.NonsepError, match="rcid or a session that is not a whole number"):
        nonsep.read(TABLE.with_columns(rcid=pl.format("4.5{}", "rcid")))


def test_other_codes_are_refused_unless_they_are_stated():
    table = TABLE.with_columns(pl.col("vote").replace(8, 7))
    with pytest.raises(nonsep.NonsepError, match="other than 1, 2, 3, 8 and 9: 7"):
        nonsep.read(table)
    stated = nonsep.read(table, yea=1, nay=3, missing="2,7,9", id="ccode", roll_call="rcid")
    assert not stated[30].middle


@pytest.mark.slow
def test_session_60_is_close_to_the_published_scores(mirror):
    run = nonsep.fit(nonsep.load("un", 60))
    assert (run.settings.dims, run.settings.abstentions) == (1, "middle")
    assert run.panel[60].notes[0].startswith("Session 60: kept")
    assert run.spectrum.sort("mean")["name"][-1] == "United States"
    assert nonsep.compare(run, "published").table["correlation"].min() > 0.98
    assert nonsep.fit(nonsep.load("un", 60), model="wnominate").settings.abstentions == "missing"
