import io
import zipfile
from datetime import date

import polars as pl
import pytest
import xlsxwriter

from nonsep.data.sessions import Pole
from nonsep.errors import NonsepError
from nonsep.sources import registry
from nonsep.sources.datasets import fetch, load

VOTES = """\
MEPID,MEPNAME,MS,NP,EPG,V1,V2,V3,V4,V5\r
30,ØST Åse,K,1701,V,1,2,3,1,1\r
4,PEÑA Luz,E,1301,E,2,1,4,1,2\r
17,NEMO Ugo,0,0,0,5,0,1,2,2\r
"""
MATRIX = [[-1, 1, 0, 1, -1], [0, 0, 1, -1, -1], [1, -1, 0, 1, 1]]
SCORES = [["MEP id", "NOM-D1", "NOM-D2"], [30, -0.5, 0.25], [4, ".", "."], [99, 1, 1]]
ROLL_CALLS = [
    ["Date", "Yes", "No", "Main Policy Issue", "Long Description"],
    [date(2004, 1, 5), 1, 1, "Social ", "First"],
    ["16/012004", 11, 1, "?", "Second"],
    [date(2004, 3, 2), 12, 0, "Fisheries", "Third"],
    [date(2004, 2, 3), 2, 1, None, "Fourth"],
    [date(2004, 4, 1), 1, 2, "Budget", "Fifth"],
]
MEMBER_BOOK, VOTE_BOOK = "mep_info_26Jul11.zip", "vote_info_24Jun2010.zip"


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("read me", "Hello")
        archive.writestr("any/name", content)
    return buffer.getvalue()


def workbook(rows):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        for term in (1, 5):
            sheet = book.add_worksheet(f"EP{term}")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return zipped(buffer.getvalue())


@pytest.fixture
def hix(site, monkeypatch):
    """The mirror, holding made-up terms 1 and 5, which have no fingerprint."""
    for term in (1, 5):
        monkeypatch.delitem(registry.find("ep").fingerprints, term)
    site.files = dict.fromkeys(
        ["rcv_ep1.zip", "ep5_rcv_11Jul06.zip"], zipped(VOTES.encode("latin-1"))
    ) | {MEMBER_BOOK: workbook(SCORES), VOTE_BOOK: workbook(ROLL_CALLS)}
    return site


def test_what_is_read(hix):
    panel = load("ep", 5)
    session = panel[5]
    assert session.votes.tolist() == MATRIX
    assert session.members.rows() == [
        (4, "4", "PEÑA Luz", "Christian Democrats", "E", "Spain", "1301", None, None),
        (17, "17", "NEMO Ugo", None, None, None, None, None, None),
        (30, "30", "ØST Åse", "Greens", "V", "Denmark", "1701", -0.5, 0.25),
    ]
    assert panel.dimensions == ("left-right", "integration")
    assert {Pole(1, -1, "group_code", "V"), Pole(2, 1, "group_code", "V")} < set(session.poles)
    assert session.notes == ()


def test_details_that_cannot_be_trusted_are_left_out(hix):
    panel = load("ep", "1,5")
    assert panel[5].roll_calls.select("date", "policy_area", "description").rows() == [
        (date(2004, 1, 5), "Social", "First"),
        (None, None, "Second"),
        (None, None, None),
        (None, None, "Fourth"),
        (date(2004, 4, 1), "Budget", "Fifth"),
    ]
    assert panel[1].roll_calls["description"].is_null().all()


def test_each_file_is_downloaded_once_and_the_condition_said_on_fetching(hix, caplog):
    load("ep", "1,5")
    load("ep", "1,5")
    assert caplog.text.count("not-for-profit") == 1
    fetch("ep", "1,5")
    assert caplog.text.count("not-for-profit") == 2
    assert hix.requests == dict.fromkeys(hix.files, 1)


@pytest.mark.parametrize("book", [MEMBER_BOOK, VOTE_BOOK])
def test_a_workbook_is_optional_and_is_fetched_later_and_then_kept(hix, book):
    content = hix.files.pop(book)
    bare = load("ep", "1,5")[5]
    assert hix.requests[book] == 1
    hix.files[book] = content
    full = fetch("ep", 5)[5]
    assert bare.fingerprint == full.fingerprint
    assert (bare.members.schema, bare.roll_calls.schema) == (
        full.members.schema,
        full.roll_calls.schema,
    )
    del hix.files[book]
    kept = fetch("ep", 5, force=True)[5]
    assert (kept.members["nominate_dim1"][2], kept.roll_calls["policy_area"][0]) == (-0.5, "Social")


@pytest.mark.parametrize(
    "content",
    [b"junk", zipped(b"not a workbook"), workbook(SCORES), workbook(ROLL_CALLS[:-1])],
    ids=["no zip", "no workbook", "other columns", "a row short"],
)
def test_a_wrong_workbook_costs_only_its_details(hix, content):
    hix.files[VOTE_BOOK] = content
    session = load("ep", 5)[5]
    assert session.votes.tolist() == MATRIX
    assert session.roll_calls["date"].is_null().all()
    assert "descriptions could not be had" in session.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",5,0,", ",6,0,", "code outside 0-5"),
        (",1,2,2\r", "\r", "blank vote"),
        (",5,0,", ",x,0,", "cannot be read"),
        ("17,", "4,", "repeated MEPID"),
        ("V2,V3", "V3,V2", "is not a table of"),
    ],
)
def test_wrong_votes_are_refused_even_among_sound_terms(hix, old, new, message):
    hix.files["rcv_ep1.zip"] = zipped(VOTES.replace(old, new).encode("latin-1"))
    with pytest.raises(NonsepError, match=f"rcv_ep1.zip .*{message}"):
        load("ep")


def test_another_group_changes_the_fingerprint_and_is_never_shown_as_a_letter(hix):
    before = load("ep", 1)[1]
    hix.files["rcv_ep1.zip"] = zipped(VOTES.replace("1701,V", "1701,Q").encode("latin-1"))
    after = fetch("ep", 1, force=True)[1]
    assert after.fingerprint != before.fingerprint
    assert after.members["party"][2] is None
    assert "unknown codes Q" in after.notes[0]


def test_the_series_ends_at_term_5():
    with pytest.raises(NonsepError, match=r"no Term 6\. .* from 1-5"):
        load("ep", "5-6")


def test_the_real_terms(mirror, caplog):
    panel = load("ep", "1-5")
    assert "lacks Term 4." in caplog.text
    shapes = {1: (548, 886), 2: (637, 2135), 3: (597, 2733), 5: (696, 5745)}
    assert {term.label: term.votes.shape for term in panel} == shapes
    assert {term.label: term.fingerprint for term in panel} == registry.find("ep").fingerprints
    for term in panel:
        assert term.notes == ()
        assert term.roll_calls["date"].drop_nulls().is_sorted()
        score = term.members.group_by("party").agg(pl.mean("nominate_dim1")).rows()
        assert dict(score)["Socialists"] < 0 < dict(score)["Christian Democrats"]
