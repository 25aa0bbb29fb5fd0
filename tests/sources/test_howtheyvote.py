import gzip

import polars as pl
import pytest

import nonsep
from nonsep import Ballot
from nonsep.sources import cache

VOTES = """\
id,timestamp,display_title,reference,description,is_main,procedure_reference,result,\
count_for,count_against,count_abstention,other
5,2024-04-25 12:00:00,Old,,,True,,,1,0,0,
7,2024-07-18 12:00:00,"Later, and
longer",A10-1,Am 1,False,,ADOPTED,1,1,0,
9,2024-07-17 12:00:00,Sooner,,,True,,,0,0,1,
11,2024-07-19 12:00:00,Last,,,True,,,1,0,0,
"""
BALLOTS = """\
vote_id,member_id,position,country_code,group_code
5,1,FOR,IRL,GUE_NGL_1995_0
7,1,FOR,IRL,GUE_NGL
7,2,AGAINST,HUN,
9,1,ABSTENTION,IRL,NI
9,2,DID_NOT_VOTE,HUN,
11,1,FOR,IRL,GUE_NGL
"""
FILES = {
    "votes": VOTES,
    "member_votes": BALLOTS,
    "members": "id,first_name,last_name,country_code,email\n2,Bo,ÁCS,HUN,b@x\n1,Al,RYE,IRL,a@x\n",
    "groups": "code,short_label\nGUE_NGL,The Left\nNI,Non-attached\n",
}


@pytest.fixture
def publish(site):
    def publish(**changed):
        site.files = {
            f"{k}.csv.gz": gzip.compress(v.encode()) for k, v in (FILES | changed).items()
        }

    publish()
    return publish


def test_two_terms(publish, site):
    old, new = panel = nonsep.load("ep", "9-10")
    assert "HowTheyVote" in panel.citation
    assert old.members["name", "party", "country"].rows() == [("RYE, Al", "The Left", "Ireland")]
    assert new.members["group_code"].to_list() == ["GUE_NGL", None]
    assert new.roll_calls["description"].to_list() == ["Sooner", "Later, and\nlonger", "Last"]
    assert new.ballots.tolist() == [
        [Ballot.ABSTAINED, Ballot.YEA, Ballot.YEA],
        [Ballot.ABSENT, Ballot.NAY, Ballot.NOT_A_MEMBER],
    ]
    assert (old.notes, site.requests["member_votes.csv.gz"]) == ((), 1)
    assert "email" not in cache.read("ep", 10).members.columns


def test_fetch_follows_the_open_term(publish):
    assert "the votes run to 2024-07-19" in nonsep.load("ep", 10)[10].notes[0]
    publish(
        votes=VOTES + "12,2024-09-01 09:00:00,New,,,True,,,0,2,0,\n",
        member_votes=BALLOTS + "12,2,AGAINST,HUN,\n",
    )
    session = nonsep.fetch("ep", 10)[10]
    assert session.roll_calls["description"][-1] == "New"
    assert "do not add up to the publisher's totals on roll calls 12" in session.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [("position", "stance", "Column 'position'"), ("AGAINST", "NO", "unknown position NO")],
)
def test_a_changed_layout_is_named(publish, old, new, fault):
    publish(member_votes=BALLOTS.replace(old, new))
    with pytest.raises(nonsep.NonsepError, match=f"member_votes.csv.gz .*{fault}.* changed its"):
        nonsep.load("ep", 10)


def test_the_two_publishers_are_not_chained():
    with pytest.raises(nonsep.NonsepError, match="two publishers"):
        nonsep.load("ep", [5, 9])


def test_nor_do_they_share_a_run(mirror, tmp_path):
    options = {"engine": "map", "dims": 1, "spectrum": False, "out": tmp_path}
    nonsep.fit(nonsep.load("ep", 10), **options)
    with pytest.raises(nonsep.NonsepError, match="another publisher"):
        nonsep.fit(nonsep.load("ep", 1), **options)


def test_term_10_has_the_publisher_s_totals(mirror):
    session = nonsep.load("ep", 10)[10]
    stated = pl.read_csv(mirror / "howtheyvote/votes.csv.gz", infer_schema_length=None)
    rows = session.roll_calls.join(
        stated, left_on="roll_call_id", right_on="id", maintain_order="left"
    )
    assert len(rows) == 293
    for name, ballot in {"for": 1, "against": -1, "abstention": Ballot.ABSTAINED}.items():
        assert rows[f"count_{name}"].to_list() == (session.ballots == ballot).sum(axis=0).tolist()


def test_term_10_runs_from_the_left_to_the_far_right(mirror):
    run = nonsep.fit(nonsep.load("ep", 10), model="nonseparable")
    assert "only a rough order" in " ".join(str(nonsep.summary(run)).split())
    places = run.spectrum
    assert places["converged"].all()
    groups = (
        places.filter(pl.col("party") != "Non-attached").group_by("party").agg(pl.median("mean"))
    )
    order = ["The Left", "Greens/EFA", "S&D", "Renew", "EPP", "ECR", "PfE", "ESN"]
    assert groups.sort("mean")["party"].to_list() == order
