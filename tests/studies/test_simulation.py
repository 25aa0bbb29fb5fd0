import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nonsep

SMALL = {"members": 40, "roll_calls": 80}


def test_the_truth_is_on_the_reported_scale():
    simulation = nonsep.simulate(members=20_000, roll_calls=4, nonseparability=0.3)
    # Ideal points have a variance of 2/3 from their poles and 1 of their own.
    assert simulation.weights["A[1,2]"] == pytest.approx(0.3 * np.sqrt(5 / 3), abs=0.01)
    np.testing.assert_allclose(simulation.positions.std(axis=0, ddof=1), 1, atol=1e-5)


@pytest.mark.parametrize("misspecified", [False, True])
def test_correlation_comes_from_the_poles_unless_misspecified(misspecified):
    simulation = nonsep.simulate(
        members=20_000, roll_calls=4, correlation=-0.3, misspecified=misspecified
    )
    assert simulation.weights["correlation[1,2]"] == pytest.approx(-0.3, abs=0.02)
    left = simulation.panel[1].members.filter(party="Left")
    assert (left["region"] == "South").mean() == pytest.approx(
        1 / 3 if misspecified else 5 / 6, abs=0.02
    )


@pytest.mark.parametrize("wrong", [{"nonseparability": 1}, {"correlation": 0.5}, {"members": 0}])
def test_an_impossible_design_is_refused(wrong):
    with pytest.raises(nonsep.NonsepError, match=next(iter(wrong))):
        nonsep.simulate(**wrong)


def test_the_file_reads_back_and_is_never_overwritten(tmp_path):
    simulation = nonsep.simulate(**SMALL)
    votes, truth = simulation.write(tmp_path / "votes.csv")
    np.testing.assert_array_equal(nonsep.read(votes).sessions[0].votes, simulation.panel[1].votes)
    assert_frame_equal(pl.read_csv(truth), simulation.truth)
    with pytest.raises(nonsep.NonsepError, match="exists already"):
        nonsep.simulate(**SMALL, seed=2).write(votes)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    nonsep.simulate(**SMALL).write("~/votes.csv")
    nonsep.montecarlo(1, **SMALL, out="~/study")
    assert (tmp_path / "home/votes.csv").exists()
    assert (tmp_path / "home/study/montecarlo.parquet").exists()


def test_a_study_resumes_to_the_result_of_an_unbroken_one(tmp_path):
    first = nonsep.montecarlo(2, **SMALL, loo=True, out=tmp_path, jobs=1)
    # A mark that a second fit would wipe out.
    first.with_columns(arm=pl.lit("kept")).write_parquet(tmp_path / "montecarlo.parquet")
    resumed = nonsep.montecarlo(3, **SMALL, loo=True, out=tmp_path)
    assert resumed.filter(arm="kept")["replicate"].unique().sort().to_list() == [1, 2]
    assert_frame_equal(resumed.drop("arm"), nonsep.montecarlo(3, **SMALL, loo=True).drop("arm"))
    elpd = resumed.filter(parameter="elpd", replicate=1).sort("model")["mean"]
    difference = resumed.filter(parameter="elpd_difference", replicate=1)
    assert difference["model"].item() == "nonseparable"
    assert difference["mean"].item() == pytest.approx(elpd[0] - elpd[1])
    with pytest.raises(nonsep.NonsepError, match="other settings"):
        nonsep.montecarlo(3, **SMALL, out=tmp_path)


@pytest.mark.slow
def test_a_small_study_finds_what_the_paper_does():
    found = nonsep.montecarlo_findings(nonsep.montecarlo(40, members=60, roll_calls=120))
    rows = found.rows_by_key(["model", "parameter"], named=True, unique=True)
    assert rows["nonseparable", "A[1,2]"]["rmse"] < 0.16
    slopes = [rows[m, "correlation[1,2]"]["slope_on_a12"] for m in ("separable", "nonseparable")]
    assert 0.2 < slopes[0] < 0.4  # It is 0.3 at length.
    assert abs(slopes[1]) < 0.1


def test_a_legislature_too_large_to_fit_is_not_simulated():
    with pytest.raises(nonsep.NonsepError, match="too large"):
        nonsep.simulate(members=100_000, roll_calls=100_000)
