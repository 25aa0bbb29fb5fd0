import zipfile

import numpy as np
import pytest

import nonsep
from nonsep.data.screening import screen
from nonsep.errors import NonsepError
from nonsep.readers.api import read
from nonsep.sources.datasets import load


@pytest.fixture
def files(shared):
    return shared / "data" / "files"


def by_id(session):
    return session.votes[session.members["member_id"].arg_sort()]


@pytest.mark.parametrize(
    ("name", "shape", "label", "is_congress"),
    [
        ("H102_votes.ord", (441, 901), 102, True),
        ("H110_votes.ord", (448, 1865), 110, True),
        ("H115_votes.ord", (450, 1207), 115, True),
        ("sen109kh.ord", (101, 645), 109, True),
        ("sen90.rda", (101, 596), 90, True),
        ("RCP_votaciones_al_14ago2021.csv", (155, 147), 1, False),
        ("UN.csv", (59, 237), 1, False),
    ],
)
def test_counts(files, name, shape, label, is_congress):
    panel = read(files / name)
    assert panel[label].votes.shape == shape
    assert bool(panel[label].poles) == bool(panel.dimensions) == is_congress


@pytest.mark.parametrize("name", ["S102_votes.ord", "sen102kh.dta", "csv"])
def test_every_shape_of_a_senate_gives_the_published_votes(files, mirror, name):
    if name == "csv":
        site = mirror / "voteview"
        panel = read(site / "votes/S102_votes.csv", members=site / "members/S102_members.csv")
    else:
        panel = read(files / name)
    session, published = panel[102], load("senate", 102)[102]
    np.testing.assert_array_equal(by_id(session), by_id(published))
    columns = ["member_id", "party_code", "state"]
    assert sorted(session.members[columns].rows()) == sorted(published.members[columns].rows())
    assert session.poles == published.poles


def test_votes_without_their_members_warn_of_a_president(mirror, caplog):
    assert not read(mirror / "voteview/votes/S102_votes.csv")[102].poles
    assert "a president may be among" in caplog.text


def test_a_rollcall_object_screens_as_the_senate_does(files):
    assert screen(read(files / "sen90.rda")[90]).votes.shape == (101, 518)


def test_windows_accents(files):
    assert "Zárate, Camila" in read(files / "RCP_votaciones_al_14ago2021.csv")[1].members["name"]


def test_justices_in_columns(files):
    session = read(files / "Rehnquist.rda", members_in_columns=True)[1]
    assert session.votes.shape == (9, 485)
    assert session.roll_calls.row(-1, named=True) == {"roll_call_id": 485, "term": 2004, "time": 11}
    terms = read(files / "Rehnquist.rda", members_in_columns=True, session="term")
    assert [each.label for each in terms] == list(range(1994, 2005))


def test_the_european_parliament_must_be_told_its_codes(mirror, tmp_path):
    with zipfile.ZipFile(mirror / "hix/rcv_ep1.zip") as archive:
        path = archive.extract(archive.namelist()[0], tmp_path)
    with pytest.raises(NonsepError, match=r"1 \(88,185\), 2 \(75,171\).*--yea CODE"):
        read(path)
    assert read(path, yea=1, nay=2)[1].votes.shape == (548, 886)


def test_a_large_r_table(files):
    assert read(files / "un_votes.rda")[1].votes.shape == (200, 6202)


@pytest.mark.parametrize(
    ("state", "chamber", "shape"),
    [("GA", "house", (183, 1152)), ("GA", "senate", (58, 1196)), ("MI", "senate", (38, 992))],
)
def test_states(files, state, chamber, shape):
    panel = read(*files.glob(f"{state}_*.zip"), chamber=chamber)
    assert panel["2023-2024"].votes.shape == shape
    points = nonsep.fit(panel, engine="map").ideal_points.filter(dim=1)
    democrats, republicans = (points.filter(party=p)["mean"] for p in ("Democrat", "Republican"))
    assert democrats.quantile(0.9) < republicans.quantile(0.1)
