"""Fits to simulated votes, whose truth is known."""

import gc
import tempfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep import NonsepError

RECOVERY = 0.85  # The least correlation between true and fitted positions.
STANDARD_DEVIATIONS = 3.5
THREE = [[1.3, 0.3, 0], [0.3, 1, -0.3], [0, -0.3, 1]]


def positions(run, model):
    rows = run.ideal_points.filter(model=model)
    return rows["mean"].to_numpy().reshape(-1, run.settings.dims)


def truth(run):
    columns = [f"true{d + 1}" for d in range(run.settings.dims)]
    return run.panel[1].members.select(columns).to_numpy()


def correlations(run, model):
    return np.corrcoef(positions(run, model).T, truth(run).T).diagonal(run.settings.dims)


@pytest.mark.parametrize("weights", [[[1]], [[1, 0.4], [0.4, 0.8]], THREE], ids=len)
def test_with_poles_on_every_dimension(legislature, weights):
    dims = len(weights)
    run = nonsep.fit(legislature(weights, poled=(1, 2, 3)), dims=dims, model="nonseparable")
    assert run.fit["anchored"].to_list() == [[True] * dims]
    assert correlations(run, "nonseparable").min() > RECOVERY


def test_substitutes_are_told_from_complements(legislature):
    for cross, reading in ((0.5, "substitutes"), (-0.5, "complements")):
        run = nonsep.fit(legislature([[1, cross], [cross, 1]]), model="nonseparable")
        row = run.weights.filter(parameter="A[1,2]").row(0, named=True)
        assert (row["lower"] > 0, row["upper"] < 0) == (cross > 0, cross < 0)
        assert f" {reading} " in str(nonsep.summary(run)).splitlines()[5]


@pytest.mark.parametrize(
    ("dims", "poled"), [(1, ()), (2, ()), (3, ()), (2, (1,)), (2, (2,)), (3, (2,))], ids=str
)
def test_with_poles_on_some_dimensions_or_none(legislature, caplog, dims, poled):
    run = nonsep.fit(legislature(np.diag([1.8, 1.1, 0.6][:dims]), poled=poled), dims=dims)
    assert run.fit["model"].to_list() == ["separable"]
    assert ("Only the separable model is fitted" in caplog.text) == (dims > 1)
    assert run.fit["anchored"].to_list() == [[d + 1 in poled for d in range(dims)]]
    found = correlations(run, "separable")
    assert np.abs(found).min() > RECOVERY
    assert all(found[d - 1] > 0 for d in poled)


def test_axes_of_like_salience_are_called_arbitrary(legislature):
    for second, overlapping in ((1.0, [1, 2]), (0.4, [])):
        run = nonsep.fit(legislature(np.diag([1, second]), poled=()))
        assert run.fit["overlapping"].to_list() == [overlapping]
        assert ("overlap" in str(nonsep.summary(run))) == bool(overlapping)


@pytest.mark.slow
def test_two_dimensions_on_one_dimensional_votes_converge_and_are_marked(legislature):
    # With this seed either dimension can carry the votes, and the chains must cross between them.
    run, *_ = runs = [nonsep.fit(legislature([[1]], seed=0), seed=seed) for seed in range(1, 6)]
    # A single run's length has a long tail, and turns on the processor's rounding.
    assert np.median([each.fit["iterations"].max() for each in runs]) < 10_000
    for each in runs:
        assert each.fit["converged"].to_list() == [True, True]
        assert each.fit["anchored"].to_list() == [[True, False]] * 2
    assert run.weights.filter(parameter="A[1,2]")["weakly_anchored"].item()
    row = str(nonsep.summary(run)).splitlines()[5]
    assert "weak anchor" in row
    assert row.count("*") >= 2


def test_own_poles_replace_the_defaults_of_their_dimension(legislature):
    run = nonsep.fit(legislature(), model="nonseparable", low="2:side2=high", high=["2:side2=low"])
    assert (correlations(run, "nonseparable") * [1, -1]).min() > RECOVERY


def test_a_covariate_is_found_where_it_acts(legislature):
    run = nonsep.fit(legislature(ageing=-1.5), covariates="age", model="nonseparable")
    effects = run.coefficients.filter(parameter="age")
    expected = np.array([-1.5, 0]) * run.panel[1].members["age"].std() / 10
    errors = effects["mean"].to_numpy() - expected / truth(run).std(axis=0, ddof=1)
    assert (np.abs(errors) < STANDARD_DEVIATIONS * effects["sd"].to_numpy()).all()
    assert effects["upper"][0] < 0


def test_the_number_of_workers_changes_nothing(legislature, chained, assert_same_results):
    assert_same_results(nonsep.fit(legislature(labels=(1, 2, 3)), jobs=1), chained)


def test_the_seed_changes_the_draws(legislature, chained):
    run = nonsep.fit(legislature(), model="separable", seed=2)
    assert not run.posterior(1, "separable").equals(chained.posterior(1, "separable"))


def test_a_session_too_small_to_scale_is_skipped(legislature, caplog):
    panel = legislature(labels=(1, 2))
    unanimous = replace(panel[2], votes=np.ones_like(panel[2].votes))
    run = nonsep.fit(replace(panel, sessions=(panel[1], unanimous)), model="separable")
    assert run.fit["session"].to_list() == [1]
    assert "Session 2 has too few votes to scale" in caplog.text


def test_a_temporary_folder_outlasts_neither_its_run_nor_a_failure(
    legislature, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    run = nonsep.fit(legislature(), model="separable")
    assert list(tmp_path.iterdir()) == [run.path]
    del run
    gc.collect()
    assert not list(tmp_path.iterdir())

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("nonsep.runs.fitting.execute", interrupt)
    with pytest.raises(KeyboardInterrupt):
        nonsep.fit(legislature())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "probit"}, "no model 'probit'. Choose from: nonseparable, separable"),
        ({"model": "nonseparable", "dims": 3}, "needs poles on every dimension.* --low 3:"),
        ({"dims": 1.5}, "dims must be a whole number"),
        ({"dims": 1, "low": "2:side2=low"}, "Raise dims"),
        ({"jobs": 0}, "jobs must be a whole number of 1 or more"),
        ({"chain": "no"}, "chain must be True or False"),
        ({"minority": "2.5%"}, "minority must be a share"),
        ({"min_votes": 500}, "too few votes to scale"),
        ({"low": 100}, "Cannot read the pole '100'"),
        ({"low": "side1=left"}, "matches nobody. The values of side1 are high, low, none"),
        ({"low": "state=NY"}, "no column 'state'. The columns are age, "),
        ({"low": "side1=low", "high": "Side1=LOW"}, "given twice"),
        ({"covariates": "party"}, "must be a number for every member"),
        ({"priors": 5}, "priors must be a mapping"),
        ({"priors": {"pole": 0}}, "must be positive"),
        ({"priors": {"gamma": 1}}, "no prior 'gamma'"),
    ],
    ids=str,
)
def test_a_mistake_is_explained_and_leaves_no_folder(legislature, tmp_path, options, message):
    with pytest.raises(NonsepError, match=message):
        nonsep.fit(legislature(), out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("votes", ["senate", pl.DataFrame()], ids=["name", "frame"])
def test_votes_must_be_loaded_first(votes):
    with pytest.raises(NonsepError, match="Load the votes first"):
        nonsep.fit(votes)


def test_groups_that_share_no_roll_call_are_refused(legislature):
    session = legislature()[1]
    session.votes[:20, :75] = session.votes[20:, 75:] = 0
    with pytest.raises(NonsepError, match="barely linked"):
        nonsep.fit(session)
