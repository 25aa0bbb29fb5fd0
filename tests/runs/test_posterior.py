"""What `Run.posterior` gives ArviZ."""

from dataclasses import replace

import arviz as az
import numpy as np
import polars as pl
import pytest

import nonsep


@pytest.fixture(scope="module")
def run():
    session = nonsep.simulate(members=24, roll_calls=40, seed=3).panel[1]
    described = session.roll_calls.with_columns(description=pl.format("Bill {}", "roll_call_id"))
    return nonsep.fit(replace(session, roll_calls=described))


def test_names_descriptions_and_the_sampler_s_statistics(run):
    tree, session = run.posterior(), run.panel[1]
    assert set(tree.children) == {"posterior", "sample_stats"}
    assert tree["name"].values.tolist() == session.members["name"].to_list()
    assert tree["description"].values.tolist() == session.roll_calls["description"].to_list()
    stats = tree["sample_stats"]
    assert (stats["diverging"].dtype, stats["diverging"].shape) == (bool, (4, 250))
    assert stats["diverging"].mean() < 0.01
    assert 0.75 < stats["acceptance_rate"].mean() < 0.97
    assert {"theta[3, 1]", "A[1, 2]"} <= set(az.summary(tree, kind="stats").index)
    named = az.summary(run.posterior(by_name=True), kind="stats").index
    assert {"theta[Simulated member 3, 1]", "alpha[Bill 2]"} <= set(named)


def test_a_name_that_two_members_share(awkward):
    labels = awkward.posterior(by_name=True)["posterior/theta"]["member"].values.tolist()
    assert labels[4:7] == ["Twin (4)", "Twin (5)", "Member 6"]


@pytest.mark.filterwarnings("ignore:Estimated shape")
def test_arviz_compares_the_models(run):
    trees = {model: run.posterior(1, model, log_likelihood=True) for model in run.fit["model"]}
    compared, ours = az.compare(trees, round_to="none"), nonsep.loo(run)
    assert compared.loc[ours["model"].to_list(), "elpd"].tolist() == pytest.approx(
        ours["elpd"].to_list(), abs=1
    )


def test_the_observed_and_the_predicted_votes(run):
    tree, session = run.posterior(observed_data=True, posterior_predictive=True), run.panel[1]
    observed, predicted = tree["observed_data/vote"], tree["posterior_predictive/vote"]
    np.testing.assert_array_equal(observed, session.votes[session.votes != 0])
    first = observed["member_id"] == session.members["member_id"][0]
    assert first.sum() == np.count_nonzero(session.votes[0])
    expected = np.exp(run.posterior(log_likelihood=True)["log_likelihood/vote"]).mean().item()
    assert (predicted == observed).mean().item() == pytest.approx(expected, abs=0.005)


def test_too_many_values_are_refused(run, monkeypatch):
    monkeypatch.setattr("nonsep.runs.posterior._MOST_VALUES", 1000)
    with pytest.raises(nonsep.NonsepError, match="would pass the limit"):
        run.posterior(log_likelihood=True)


def test_the_tables_go_to_pandas(run):
    assert run.weights.to_pandas()["mean"].tolist() == run.weights["mean"].to_list()
