from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep


def test_the_main_axis_is_the_first_singular_vector(awkward):
    theta, weights = map(np.concatenate, awkward.arrays(2, "nonseparable", "theta", "A"))
    vectors = np.linalg.svd(theta @ weights, full_matrices=False).U[..., 0]
    vectors *= np.sign(vectors @ theta.mean(axis=0)[:, 0])[:, None] * np.sqrt(theta.shape[1] - 1)
    rows = awkward.spectrum.filter(session=2)
    assert rows.columns[:4] == ["session", "member_id", "name", "party"]
    assert rows["basis"].unique().to_list() == ["main axis"]
    np.testing.assert_allclose(rows["mean"], vectors.mean(axis=0), atol=1e-4)
    np.testing.assert_allclose(rows["upper"], np.quantile(vectors, 0.975, axis=0), atol=1e-4)


def test_a_run_without_one_gains_it_and_no_fit_changes(awkward):
    before, fits = awkward.spectrum, awkward.fit
    (file := awkward.path / "spectrum.parquet").unlink()
    assert "spectrum" not in str(nonsep.summary(awkward))
    assert awkward.spectrum.equals(before)
    assert file.exists()
    assert awkward.fit.equals(fits)


def test_it_follows_changed_votes_and_names(awkward):
    before, (first, second) = awkward.spectrum, awkward.panel
    names = first.members.with_columns(pl.col("name").replace("=1+1", "Two"))
    sessions = replace(first, members=names), replace(second, votes=second.votes[::-1])
    after = nonsep.fit(replace(awkward.panel, sessions=sessions), out=awkward.path).spectrum
    assert after.filter(session=1)["name"][1] == "Two"
    assert after.filter(session=1)["mean"].equals(before.filter(session=1)["mean"])
    changed, old = (each.filter(session=2)["mean"].to_numpy() for each in (after, before))
    assert abs(np.corrcoef(changed, old[::-1])[0, 1]) > 0.95


def test_the_export_ranks_it(awkward):
    nonsep.export(awkward)
    rows = pl.read_csv(awkward.path / "export/spectrum.csv").filter(session=1)
    assert rows.sort("mean")["rank"].to_list() == list(range(1, 51))
    assert rows["rank"].is_between(rows["rank_lower"], rows["rank_upper"]).all()


def test_dimensions_go_by_their_names(legislature):
    run = nonsep.fit(replace(legislature(), dimensions=("economy", "morals")))
    assert "A[economy,morals]" in nonsep.write_report(run).read_text("utf-8")
    assert run.with_names(run.ideal_points)["dim"][:2].to_list() == ["economy", "morals"]


def test_it_needs_a_converged_fit(legislature):
    with pytest.raises(nonsep.ConvergenceError) as caught:
        nonsep.fit(legislature(), dims=3, max_iterations=1)
    with pytest.raises(nonsep.NonsepError, match="needs a fit that has converged"):
        nonsep.spectrum(caught.value.run)
