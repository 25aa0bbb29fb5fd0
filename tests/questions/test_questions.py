from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr
from scipy.stats import rankdata

import nonsep
from nonsep import Ballot
from nonsep.questions.names import find_member


@pytest.fixture
def theta(awkward):
    """(draw, member), on session 1's second dimension."""
    tidy = awkward.draws(session=1, model="nonseparable").filter(dim=2)
    wide = tidy.pivot("member_id", index=["chain", "draw"], values="theta")
    return wide.drop("chain", "draw").to_numpy().astype(float)


@pytest.fixture
def yeas(awkward):
    drawn = awkward.posterior(1)["posterior"]
    theta, a, beta, alpha = (drawn[name].values for name in ("theta", "A", "beta", "alpha"))
    return np.concatenate(ndtr(theta @ a @ beta.mT + alpha[:, :, None]))


def assert_summarises(row, draws):
    expected = [draws.mean(), *np.quantile(draws, [0.025, 0.975])]
    assert [row[name] for name in ("mean", "lower", "upper")] == pytest.approx(expected, abs=1e-4)


def test_ranks(awkward, theta):
    found, drawn = (
        nonsep.ranks(awkward, session=1, dim=2).sort("member_id"),
        rankdata(theta, axis=1),
    )
    np.testing.assert_allclose(found["mean"], drawn.mean(axis=0))
    assert found["upper"].to_list() == np.sort(drawn, axis=0)[974].tolist()
    order = awkward.spectrum.filter(session=2).sort("mean")["member_id"]
    assert nonsep.ranks(awkward, session=2)["member_id"].equals(order)
    tidy = awkward.draws("spectrum", session="2").group_by("member_id").agg(pl.mean("spectrum"))
    assert tidy.sort("spectrum")["member_id"].equals(order)
    assert set(nonsep.ranks(awkward, where="party=democrat")["party"]) == {"Democrat"}


def test_medians(awkward, theta):
    sides = awkward.panel[1].members["side2"].to_numpy()
    low, high = (np.median(theta[:, sides == side], axis=1) for side in ("low", "high"))
    found = nonsep.medians(awkward, "side2", session=1, dim=2)
    assert_summarises(
        found.filter(pl.col("against").is_null(), group="low").row(0, named=True), low
    )
    assert_summarises(found.filter(group="low", against="high").row(0, named=True), low - high)


def test_pivots(awkward, theta):
    found, ordered = nonsep.pivots(awkward, 0.6, session=1, dim=2), np.sort(theta, axis=1)
    assert found["place"].unique(maintain_order=True).to_list() == [21, 30]
    row = found.filter(place=30).row(0, named=True)
    assert row["probability"] == (theta[:, row["member_id"]] == ordered[:, 29]).mean()
    assert_summarises(row, ordered[:, 29])
    assert row["gridlock_mean"] == pytest.approx((ordered[:, 29] - ordered[:, 20]).mean(), abs=1e-5)
    with pytest.raises(nonsep.NonsepError, match="up to the 50 seats"):
        nonsep.pivots(awkward, 60)


def test_a_seat_that_changes_hands_counts_once(legislature):
    session = legislature()[1]
    ballots = session.ballots.copy()
    ballots[0, 100:] = ballots[1, :100] = Ballot.NOT_A_MEMBER
    run = nonsep.fit(replace(session, votes=session.votes * (ballots < 2), ballots=ballots), dims=1)
    assert set(nonsep.pivots(run)["seats"]) == {49}


def test_contrast(awkward, theta):
    row = nonsep.contrast(awkward, "zoe", 17, session=1, dim=2).row(0, named=True)
    assert_summarises(row, theta[:, 2] - theta[:, 17])
    assert row["probability"] == (theta[:, 2] < theta[:, 17]).mean()
    with pytest.raises(nonsep.NonsepError, match="a scale of its own"):
        nonsep.contrast(awkward, "zoe@1", "zoe@2")
    with pytest.raises(nonsep.NonsepError, match=r"any of: Twin \(.*id 4\); Twin"):
        nonsep.contrast(awkward, "twin", "zoe")


def test_names():
    names = [
        "KING, Angus",
        "KINGSTON, Jack",
        "UDALL, Mark",
        "UDALL, Tom",
        "LEE, Mike",
        "ZELDIN, Lee",
    ]
    members = pl.DataFrame({"name": names, "state": ["ME", "GA", "CO", "NM", "UT", "NY"]})
    members = members.with_columns(member_id=pl.row_index() + 100, person_id="name")
    for asked, row in {
        "king": 0,
        "ngst": 1,
        "Tom Udall": 3,
        "udall co": 2,
        "Lee": 4,
        105: 5,
    }.items():
        assert find_member([members], asked) == [[row]]
    with pytest.raises(nonsep.NonsepError, match="Similar names are UDALL"):
        find_member([members], "Udal1")


def test_a_district_tells_namesakes_apart():
    members = pl.DataFrame({"name": ["SMITH, J"] * 2, "state": "TX", "district": [21, 3]})
    members = members.with_columns(member_id=pl.row_index() + 100, person_id=pl.row_index())
    assert find_member([members], "smith tx 3") == [[1]]


def test_predict(awkward, yeas):
    found, votes = nonsep.predict(awkward, session=1), awkward.panel[1].votes.ravel()
    np.testing.assert_allclose(found["yea"], yeas.mean(axis=0).ravel(), atol=1e-5)
    cast = np.where(votes > 0, found["yea"], 1 - found["yea"])
    np.testing.assert_allclose(found["probability"], np.where(votes, cast, np.nan))
    one = nonsep.predict(awkward, session=1, member="zoe", roll_call=found["roll_call_id"][7])
    assert one["yea"].item() == pytest.approx(yeas[:, 2, 7].mean(), abs=1e-5)


def test_key_votes(awkward, theta, yeas):
    session = awkward.panel[1]
    row = nonsep.key_votes(awkward, session=1, dim=2).row(0, named=True)
    votes = session.votes[:, session.roll_calls["roll_call_id"].index_of(row["roll_call_id"])]
    assert_summarises(row, np.corrcoef(theta[:, votes != 0], votes[votes != 0])[-1, :-1])
    assert abs(row["mean"]) > 0.6
    row = nonsep.key_votes(awkward, 10, 11, session=1).row(0, named=True)
    j = session.roll_calls["roll_call_id"].index_of(row["roll_call_id"])
    assert_summarises(row, yeas[:, 10, j] - yeas[:, 11, j])
    assert {row["first"], row["second"]} == {"yea", "nay"}


def test_a_check_finds_a_missing_dimension(awkward, legislature):
    assert not nonsep.check(awkward)["flagged"].any()
    flagged = nonsep.check(nonsep.fit(legislature(), dims=1, spectrum=False)).filter("flagged")
    assert "error in pairs' agreement" in flagged["check"]


QUESTIONS = {
    "ranks": lambda run, _: nonsep.ranks(run, dim=1),
    "medians": lambda run, _: nonsep.medians(run, dim=1),
    "pivots": lambda run, _: nonsep.pivots(run, dim=1),
    "contrast": lambda run, _: nonsep.contrast(run, 10, 11, dim=1),
    "key votes": lambda run, _: nonsep.key_votes(run, dim=1),
    "key votes of two members": lambda run, _: nonsep.key_votes(run, 10, 11),
    "predict": lambda run, _: nonsep.predict(run, member=10),
    "check": lambda run, _: nonsep.check(run),
    "accuracy": lambda run, _: nonsep.accuracy(run),
    "score": lambda run, _: nonsep.score(run, run.session(2).only([0])),
    "loo": lambda run, _: nonsep.loo(run),
    "loo against it": lambda run, sound: nonsep.loo(sound, against=run),
}


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=list(QUESTIONS))
def test_each_question_warns_once_of_an_unconverged_fit(awkward, question, tmp_path, caplog):
    run = awkward.save(tmp_path / "unconverged")
    run.fit.with_columns(converged=pl.col("session") == 1).write_parquet(run.path / "fit.parquet")
    question(run, awkward)
    assert caplog.text.count("Session 2 had not converged") == 1


def test_point_estimates_are_refused(legislature):
    run = nonsep.fit(legislature(), engine="map")
    for question in (nonsep.ranks, nonsep.predict, nonsep.check):
        with pytest.raises(nonsep.NonsepError, match="point estimate"):
            question(run)


@pytest.mark.slow
def test_the_intervals_cover(legislature):
    ranks, medians = [], []
    for seed in range(12):
        run = nonsep.fit(legislature([[1]], poled=[1], seed=seed), dims=1, spectrum=False)
        members = run.panel[1].members
        truth = members.with_columns(z=(pl.col("true1") - pl.mean("true1")) / pl.std("true1"))
        found = nonsep.ranks(run, dim=1).sort("member_id")
        ranks += truth["z"].rank().is_between(found["lower"], found["upper"]).to_list()
        found = nonsep.medians(run, "side1", dim=1).drop_nulls("members")
        found = found.join(truth.group_by(group="side1").agg(pl.median("z")), "group")
        medians += found["z"].is_between(found["lower"], found["upper"]).to_list()
    assert np.mean(ranks) > 0.92
    assert np.mean(medians) > 0.83
