import shutil
from datetime import date

import pytest

from nonsep.cli.reading import panel_from
from nonsep.errors import NonsepError
from nonsep.sources import cache, registry
from nonsep.sources.datasets import load

MATRIX = [[-1, 1], [0, 0], [1, -1]]


def senate_50():
    shutil.rmtree(cache.folder("senate"), ignore_errors=True)
    return load("senate", 50)[50]


def test_what_is_read(site):
    session = senate_50()
    assert session.votes.tolist() == MATRIX
    assert session.members.select("member_id", "person_id", "name", "party", "state").rows() == [
        (11, "A000001", "ASH, Bo", "Democrat", "NY"),
        (12, "12", "BIRCH, Cy", "328", "OH"),
        (99369, "Z000001", "ZÚÑIGA, Ana", "Republican", "TX"),
    ]
    assert session.members["nominate_dim2"].to_list() == [-0.25, None, 0.25]
    assert session.roll_calls.select("roll_call_id", "date", "description").rows() == [
        (2, date(2001, 2, 3), "A bill, amended"),
        (10, date(2001, 4, 5), None),
    ]
    assert session.notes == ()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("S050_votes", ",11,3,", ",11.0,3.0,"),
        ("S050_votes", ",11,3,", ", 11 ,3,"),
        ("S050_votes", "99.5", "12.5"),
        ("S050_votes", "\n", "\r\n"),
        ("S050_votes", "\n", "\n\n"),
        ("S050_votes", "congress,", "\ufeffcongress,"),
        ("S050_votes", "50,Senate,2,99001,1,80.0\n", ""),
        ("S050_votes", "50,Senate,10,12,7,\n", "50,Senate,10,12,7,\n" * 2),
        ("S050_members", "0.5,0.25", "0.6,0.2"),
        ("S050_members", "ASH, Bo", "ASH, Robert"),
    ],
)
def test_changes_of_form_keep_the_votes_and_the_fingerprint(site, name, old, new):
    before = senate_50()
    site.edit(name, old, new)
    after = senate_50()
    assert (after.votes.tolist(), after.fingerprint, after.notes) == (
        MATRIX,
        before.fingerprint,
        (),
    )


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("S050_votes", ",11,3,", ",11,1,"),
        ("S050_members", "NY,100", "NY,200"),
        ("S050_members", "NY,100", "NJ,100"),
        ("S050_members", "A000001", "A000002"),
    ],
)
def test_changes_of_content_change_the_fingerprint(site, name, old, new):
    before = senate_50()
    site.edit(name, old, new)
    assert senate_50().fingerprint != before.fingerprint


@pytest.mark.parametrize(
    ("name", "line", "note", "matrix"),
    [
        ("S050_votes", "50,Senate,2,13,1,", "file lacks are left out (ICPSR 13)", MATRIX),
        ("S050_votes", "50,Senate,2,11,1,", "two ways", [[0, 1], [0, 0], [1, -1]]),
        ("S050_members", "50,Senate,11,0,NJ,200,ASH,,,,,", "listed twice", MATRIX),
        ("S050_rollcalls", "50,11,2001-06-07,,,,,", "votes file lacks 1 of", MATRIX),
    ],
)
def test_files_that_disagree_are_noted_on_every_use(site, name, line, note, matrix):
    site.files[name] += line + "\n"
    for _ in range(2):
        session = load("senate", 50)[50]
        assert session.votes.tolist() == matrix
        assert note in session.notes[0]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("S050_votes", ",11,3,", ",11,12,", "cast code outside 0-9"),
        ("S050_votes", ",11,3,", ",11,,", "blank entry"),
        ("S050_votes", ",11,3,", ",11,3.5,", "cannot be read.*cast_code"),
        ("S050_votes", "icpsr", "id", "no column 'icpsr'"),
        ("S050_votes", "50,Senate", "51,Senate", "holds Congress 51"),
        ("S050_members", ",12,", ",,", "ICPSR numbers"),
    ],
)
def test_a_wrong_file_is_refused(site, name, old, new, message):
    site.edit(name, old, new)
    with pytest.raises(NonsepError, match=f"{name}.csv .*{message}"):
        senate_50()


def test_the_registrys_fingerprints_are_those_of_the_real_files(mirror):
    expected = registry.find("senate").fingerprints
    panel = load("senate", expected)
    assert {session.label: session.fingerprint for session in panel} == expected
    assert not any(session.notes for session in panel)


@pytest.mark.parametrize(("congress", "same"), [(99, True), (111, True), (114, True), (118, False)])
def test_real_revisions_differ_only_where_the_votes_do(site, shared, congress, same):
    for path in (shared / "data" / "revisions").glob(f"S{congress:03d}_*"):
        site.files[path.stem] = path.read_text(encoding="utf-8")
    session = load("senate", congress)[congress]
    assert (session.fingerprint == registry.find("senate").fingerprints[congress]) == same


def test_a_party_switcher_is_two_members_and_one_person(mirror):
    members = load("senate", 107)[107].members
    spells = members.filter(members["name"].str.starts_with("JEFFORDS"))
    assert sorted(spells["party"]) == ["Independent", "Republican"]
    assert spells["person_id"].n_unique() == 1


def test_delegates_are_left_out_unless_asked_for(site):
    for kind in ("votes", "members", "rollcalls"):
        site.files[f"H050_{kind}"] = site.files[f"S050_{kind}"].replace(",NY,", ",GU,")
    session = load("house", 50)[50]
    assert session.members["state"].to_list() == ["OH", "TX"]
    assert session.votes.tolist() == MATRIX[1:]
    assert load("house", 50, delegates=True)[50].votes.tolist() == MATRIX
    assert panel_from(["house"], "50", None, True, {})[50].votes.tolist() == MATRIX


def test_the_real_houses_say_where_their_votes_end(mirror):
    panel = load("house", "117-119")
    assert "run to 2021-04-22" in panel[117].notes[-1]
    assert "run to 2025-11-21" in panel[119].notes[-1]
    assert panel[119].members["state"].n_unique() == 50
