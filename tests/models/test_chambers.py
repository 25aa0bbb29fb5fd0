from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep.data.chambers import chambers_apart
from nonsep.studies.congress import two_chambers

pytestmark = pytest.mark.slow


def true_gap(run):
    members = pl.concat(each.members for each in run.panel)
    house, senate = (members.filter(chamber=c)["truth"] for c in ("House", "Senate"))
    return (senate.mean() - house.mean()) / members["truth"].std()


@pytest.mark.parametrize("model", ["constant", "dynamic"])
def test_the_bridges_find_the_gap(model):
    run = nonsep.fit(two_chambers(0, bridges=10, sessions=2), model=model)
    shift = run.chambers.filter(parameter="shift").row(0, named=True)
    assert (shift["chamber"], shift["against"]) == ("Senate", "House")
    assert abs(shift["mean"] - true_gap(run)) < 3 * shift["sd"] < 0.4
    assert run.bridges.filter(session=1, chamber="Senate").height == 10
    assert {"chamber"} <= set(run.ideal_points.columns) & set(run.roll_calls.columns)
    moves = run.ideal_points.group_by("member_id").agg(pl.col("mean").n_unique())["mean"].max()
    assert moves == (1 if model == "constant" else 2)
    assert "bridges" in str(nonsep.summary(run))
    assert "The bridges" in nonsep.write_report(run).read_text("utf-8")
    assert nonsep.key_votes(run, count=1, session=1)["roll_call_id"].str.head(1).to_list() == [
        "H",
        "S",
    ]
    assert set(nonsep.pivots(run, 30, where="chamber=Senate")["chamber"]) == {"Senate"}
    assert nonsep.plot.party_distance(run).datasets["rows"][0]["mean"] > 0
    assert nonsep.loo(run)["votes"].equals(run.fit["votes"])


def test_fewer_bridges_give_wider_intervals():
    few, many = (
        nonsep.fit(two_chambers(1, bridges=count), model="constant").chambers["sd"][0]
        for count in (3, 20)
    )
    assert few > 1.3 * many


@pytest.mark.parametrize(("bridges", "cause"), [(0, "Nobody votes in both"), (1, "too few")])
def test_too_few_are_refused(bridges, cause):
    with pytest.raises(nonsep.NonsepError, match=cause):
        nonsep.fit(two_chambers(0, bridges=bridges), model="constant")


def test_other_models_take_one_chamber():
    with pytest.raises(nonsep.NonsepError, match=r"--model constant.*--chamber house"):
        nonsep.fit(two_chambers(0, bridges=10))


def test_roll_calls_that_are_the_same_are_bridges():
    [session] = (panel := two_chambers(0, bridges=0))
    rng, truth, votes = (
        np.random.default_rng(0),
        session.members["truth"].to_numpy(),
        session.votes.copy(),
    )
    for j, cut in enumerate(np.linspace(0, 1, 6)):
        cast = np.sign(2 * (truth - cut) + rng.standard_normal(len(truth)))
        votes[:60, j], votes[60:, 150 + j] = cast[:60], cast[60:]
    same = pl.DataFrame(
        {"chamber": ["House"] * 6 + ["senate"] * 6, "rollnumber": [*range(1, 7)] * 2}
    )
    panel = replace(panel, sessions=(replace(session, votes=votes),))
    run = nonsep.fit(
        nonsep.annotate(panel, same.with_columns(same_as="rollnumber")), model="constant"
    )
    shift = run.chambers.row(0, named=True)
    assert abs(shift["mean"] - true_gap(run)) < 3 * shift["sd"] < 0.6
    assert run.bridges["name"][0] == "The roll calls marked 1"


@pytest.mark.parametrize("form", ["long", "wide", "files"])
def test_files_with_a_chamber_column(form):
    [session] = two_chambers(0, bridges=5)

    def wide(own):
        votes = pl.DataFrame(np.array(["nay", "", "yea"])[own.votes + 1])
        return own.members.select("name", "party", "chamber", id="member_id").hstack(votes)

    parts = [
        wide(each).with_columns(chamber=pl.lit(each.chamber)) for each in chambers_apart(session)
    ]
    long = pl.concat(parts).unpivot(
        index=parts[0].columns[:4], variable_name="roll_call", value_name="vote"
    )
    [found] = nonsep.read({"long": long, "wide": wide(session), "files": parts}[form])
    assert found.chambers == ("House", "Senate")
    assert found.members["member_id", "chamber"].equals(session.members["member_id", "chamber"])
    assert np.array_equal(found.votes, session.votes)


def test_congress_with_its_presidents(mirror):
    [session] = nonsep.load(["senate", "house"], 113, presidents=True)
    president = session.members.with_row_index().filter(chamber="President").row(0, named=True)
    assert president["name"] == "OBAMA, Barack (President)"
    took_sides = session.roll_calls.filter(session.votes[president["index"]] != 0)
    assert set(took_sides["chamber"]) == {"House", "Senate"}
    assert session.members.filter(pl.col("name").str.starts_with("MARKEY")).height == 1
    assert "President" not in nonsep.load(["senate", "house"], 113)[113].members["chamber"]


def test_michigan_s_chambers_are_not_bridged(shared):
    [file] = (shared / "data/files").glob("MI_*.zip")
    with pytest.raises(nonsep.NonsepError, match="cannot be put on one scale"):
        nonsep.fit(nonsep.read(file), model="constant")
