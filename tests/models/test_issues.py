from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep.data.issues import shares_of
from nonsep.studies.legislature import simulated_panel, simulated_session

pytestmark = pytest.mark.slow

CODES = [None, "Farms", "Trade", "farms ; Trade"] * 80


@pytest.fixture(scope="module")
def planted():
    """Members depart on farms, and not on trade. The column `offset` says how far."""
    rng = np.random.default_rng(0)
    theta, offset = rng.standard_normal((2, 60)) * [[1], [0.6]]
    places = theta[:, None] + np.outer(offset, [0, 1, 0, 0.5] * 80)
    utilities = places * rng.normal(0, 1.5, 320) + rng.normal(size=320) + rng.normal(size=(60, 320))
    sides = np.sign(theta).astype(int)[:, None] * [1, 0]
    session = simulated_session(1, np.sign(utilities).astype(np.int8), np.arange(60), sides)
    members = session.members.with_columns(offset=offset / theta.std())
    roll_calls = session.roll_calls.with_columns(topic=pl.Series(CODES))
    return simulated_panel("farms", replace(session, members=members, roll_calls=roll_calls))


def test_planted_offsets_are_recovered(planted):
    run = nonsep.fit(planted, model="issues", issue="Topic")
    truth = planted[1].members["offset"]
    farms, trade = run.issue_spreads.sort("issue").to_dicts()
    assert farms["lower"] < truth.std() < farms["upper"]
    assert trade["mean"] < 0.1
    found = run.issue_offsets.filter(issue="Farms")
    assert np.corrcoef(found["mean"], truth)[0, 1] > 0.85
    assert truth.is_between(found["lower"], found["upper"]).mean() > 0.85
    gain = run.weights.filter(parameter="held_out_gain").row(0, named=True)
    assert gain["mean"] > 5 * gain["sd"]
    assert "Members depart from their usual positions on Farms." in nonsep.write_report(
        run
    ).read_text("utf-8")
    assert (run.path / "export/issue_offsets.csv") in nonsep.export(run)


def test_shuffled_issues_give_nothing(planted):
    codes = planted[1].roll_calls.with_columns(pl.col("topic").shuffle(0))
    run = nonsep.fit(nonsep.annotate(planted, codes), model="issues", issue="topic")
    assert run.issue_spreads["mean"].max() < 0.15
    gain = run.weights.filter(parameter="held_out_gain").row(0, named=True)
    assert gain["mean"] < 2 * gain["sd"]


def test_flags_and_lists_say_the_same():
    table = pl.DataFrame({"a": [1, 0, 1], "b": ["no", None, "Yes"], "both": ["A", None, "b|a"]})
    expected = [[1, 0], [0, 0], [0.5, 0.5]]
    assert shares_of(table, ["a", "b"], ["a", "b"]).tolist() == expected
    assert shares_of(table, ["both"], ["a", "b"]).tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs --issue"),
        ({"issue": "theme"}, "no column 'theme'"),
        ({"issue": "roll_call_id"}, "Too few roll calls"),
        ({"issue": "topic", "model": "separable"}, "--issue is for --model issues"),
    ],
)
def test_refusals(planted, options, message):
    with pytest.raises(nonsep.NonsepError, match=message):
        nonsep.fit(planted, **{"model": "issues"} | options)


def test_voteview_s_codes(mirror):
    roll_calls = nonsep.load("senate", 113)[113].roll_calls
    assert roll_calls["clausen"].value_counts(sort=True).row(0) == ("Government Management", 499)
    assert "Budget resolution; Tax rates" in roll_calls["issue"]
    assert roll_calls["policy_area"].count() >= 289
    assert not nonsep.load("senate", 112)[112].roll_calls["clausen"].count()
