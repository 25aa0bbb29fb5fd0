"""What users stored with a released version opens whole."""

import tarfile
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nonsep
from nonsep.runs.addenda import addendum
from nonsep.sources.voteview import ISSUE_COLUMNS


@pytest.fixture
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("NONSEP_CACHE", str(tmp_path / "cache"))
    return tmp_path


def test_the_cache_serves_what_a_download_would(stored, monkeypatch):
    cached = nonsep.load("senate", "60-61")
    monkeypatch.setenv("NONSEP_CACHE", str(stored / "empty"))
    monkeypatch.setenv("NONSEP_MIRROR", str(stored / "mirror"))
    for old, new in zip(cached, nonsep.load("senate", "60-61"), strict=True):
        np.testing.assert_array_equal(old.votes, new.votes)
        assert_frame_equal(old.members, new.members)
        assert_frame_equal(old.roll_calls, new.roll_calls.drop(ISSUE_COLUMNS))
        assert (old.fingerprint, old.notes) == (new.fingerprint, new.notes)


def test_every_table_and_draw_of_the_run_is_read(stored):
    run = nonsep.open_run(stored / "run")
    assert (run.manifest["format"], run.fit.height, run.sampled.height) == (1, 6, 4)
    for name in ("weights", "ideal_points", "roll_calls", "coefficients", "fit"):
        written = pl.read_parquet(run.path / f"{name}.parquet")
        assert_frame_equal(run.table(name).select(written.columns), written)
    for name in ("loo", "comparison", "comparison_members"):
        assert addendum(run, name).height == pl.read_parquet(run.path / f"{name}.parquet").height
    for label, model in run.sampled["session", "model"].rows():
        posterior = run.posterior(label, model)["posterior"]
        with h5py.File(run.path / f"draws/{label}-{model}.nc") as file:
            for name in ("A", "theta", "beta", "alpha", "coefficients"):
                np.testing.assert_array_equal(posterior[name], file["posterior"][name])
    assert run.fit["versions"].str.starts_with("nonsep 0.1.0, numba").all()


def test_the_commands_give_what_they_gave(stored):
    run = nonsep.open_run(stored / "run")
    assert_frame_equal(nonsep.accuracy(run, "member"), pl.read_parquet(stored / "accuracy.parquet"))
    nonsep.export(run)
    for file in (stored / "export").iterdir():
        before = pl.read_csv(file)
        assert_frame_equal(pl.read_csv(run.path / "export" / file.name)[before.columns], before)
    assert_frame_equal(nonsep.loo(run)["elpd",], addendum(run, "loo")["elpd",])
    page = nonsep.write_report(run).read_text("utf-8")
    for text in (page, str(nonsep.summary(run))):
        assert "lets the scale drift" in " ".join(text.split())


@pytest.mark.slow
def test_the_same_fit_renews_the_run_and_keeps_the_old_one(stored, assert_same_results):
    old = nonsep.open_run(stored / "run").save(stored / "old")
    run = nonsep.fit(
        nonsep.load("senate", "60-61"), model="dynamic", min_votes=5, out=stored / "run"
    )
    assert run.manifest["format"] > 1
    assert run.weights.filter(model="dynamic", parameter="A[1,1]")["mean"].n_unique() == 1
    assert "drift" not in str(nonsep.summary(run))
    assert_same_results(nonsep.open_run(run.path / "earlier/1"), old)
