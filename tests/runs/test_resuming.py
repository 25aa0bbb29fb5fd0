"""Fitting into a folder that already holds something."""

import errno
import json
import logging
import re
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import nonsep
from nonsep import ConvergenceError, NonsepError
from nonsep.models import item_response
from nonsep.runs.folders import default_folder


@pytest.fixture
def fitted(caplog):
    """Calls `fit`, and also returns the sessions that it sampled, once for each model."""
    caplog.set_level(logging.INFO, "nonsep")

    def fit(panel, **options):
        caplog.clear()
        run = nonsep.fit(panel, **options)
        return run, sorted(map(int, re.findall(r"Session (\d+), \w+: converged", caplog.text)))

    return fit


def test_a_finished_run_is_left_as_it_is(legislature, copy, fitted, contents):
    before = contents(copy)
    for labels in ((1, 2, 3), (2,)):
        assert fitted(legislature(labels=labels), out=copy)[1] == []
        assert contents(copy) == before


def test_a_later_session_or_another_model_is_all_that_is_fitted(
    legislature, chained, tmp_path, fitted, assert_same_results
):
    nonsep.fit(legislature(labels=(1, 2)), out=tmp_path, model="separable")
    assert fitted(legislature(labels=(1, 2)), out=tmp_path)[1] == [1, 2]
    run, sessions = fitted(legislature(labels=(3,)), out=tmp_path)
    assert sessions == [3, 3]
    assert_same_results(run, chained)
    assert not (tmp_path / "earlier").exists()


def test_an_earlier_session_refits_all_and_keeps_the_old_results(
    legislature, chained, copy, fitted, assert_same_results
):
    run, sessions = fitted(legislature(labels=(0, 1, 2, 3)), out=copy)
    assert sessions == [0, 0, 1, 1, 2, 2, 3, 3]
    assert "residual" in run.coefficients.filter(session=1)["parameter"]
    assert_same_results(nonsep.open_run(copy / "earlier" / "1"), chained)


def test_changed_votes_refit_their_session_and_those_after(legislature, chained, copy, fitted):
    panel = legislature(labels=(1, 2, 3))
    panel[2].votes[0] = 0
    run, sessions = fitted(panel, out=copy)
    assert sessions == [2, 2, 3, 3]
    assert 0 not in run.panel[2].members["member_id"]
    earlier = nonsep.open_run(copy / "earlier" / "1")
    assert (earlier.panel[2].votes == chained.panel[2].votes).all()
    assert earlier.posterior(3).identical(chained.posterior(3))


@pytest.mark.parametrize(
    "setting",
    [
        {"seed": 2},
        {"dims": 1},
        {"chain": False},
        {"low": "side3=low"},
        {"covariates": "age"},
        {"minority": 0.1},
        {"priors": {"pole": 1}},
    ],
    ids=str,
)
def test_other_settings_are_refused(legislature, copy, contents, setting):
    before = contents(copy)
    with pytest.raises(NonsepError, match=f"was fitted with {next(iter(setting))} .* --out"):
        nonsep.fit(legislature(), out=copy, **setting)
    assert contents(copy) == before


def test_another_legislature_is_refused(legislature, copy):
    with pytest.raises(NonsepError, match="holds a run of toy, not of other"):
        nonsep.fit(replace(legislature(), name="other"), out=copy)


def test_the_default_folder_steps_aside_from_other_settings(chained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chained.save("runs/toy-1-3")
    assert default_folder(chained.panel) == Path("runs/toy-1-3")
    assert default_folder(chained.panel, seed=2) == Path("runs/toy-1-3.2")


def test_a_folder_with_votes_of_its_own_is_refused(legislature, tmp_path):
    (tmp_path / "votes" / "1967").mkdir(parents=True)
    with pytest.raises(NonsepError, match="holds files that are not a run's"):
        nonsep.fit(legislature(), out=tmp_path)
    assert (tmp_path / "votes" / "1967").exists()


def test_only_the_run_s_own_leftovers_are_cleared(legislature, copy):
    unfinished = f".fit.parquet.nonsep-{'0a' * 16}.tmp"
    own = [copy / unfinished, copy / "draws" / unfinished]
    others = [
        copy / f".thesis.{'0a' * 16}.tmp",
        copy / "notes" / ".draft.1.tmp",
        copy / "run2" / unfinished,
    ]
    for file in own + others:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    nonsep.fit(legislature(), out=copy)
    assert [file for file in own + others if file.exists()] == others


def test_the_cap_stops_the_chain_and_a_higher_one_resumes(
    legislature, chained, tmp_path, assert_same_results
):
    panel = legislature(labels=(1, 2, 3))
    with pytest.raises(ConvergenceError, match=r"are not made\. Raise --max-iterations") as caught:
        nonsep.fit(panel, out=tmp_path, max_iterations=250)
    run = caught.value.run
    assert not run.fit["converged"].all()
    for fits in run.fit.partition_by("model"):
        assert fits["converged"][:-1].all()
    failed = run.fit.filter(converged=False).row(0, named=True)
    assert failed["problems"] in str(caught.value)
    assert "theta" in run.posterior(failed["session"], failed["model"])["posterior"]
    table = str(nonsep.summary(run))
    assert re.search(rf"^{failed['session']} .* NO", table, re.MULTILINE)
    assert re.search(r"^3 .* pending", table, re.MULTILINE)
    assert_same_results(nonsep.fit(panel, out=tmp_path), chained)


@pytest.mark.parametrize(
    ("name", "spared"),
    [
        ("votes.parquet", 1),
        ("run.json", 0),
        ("nc", 1),
        ("roll_calls.parquet", 3),
        ("fit.parquet", 0),
        ("fit.parquet", 1),
    ],
)
def test_a_full_disk_loses_only_the_unfinished_fit(
    legislature, chained, tmp_path, monkeypatch, fitted, name, spared
):
    """The disk fills up half way through a file called `name`, after `spared` of them."""
    panel, options = legislature(labels=(1, 2)), {"out": tmp_path, "model": "separable"}
    write, written = Path.write_bytes, []

    def fill_up(path, content):
        if f".{name}." in path.name:
            written.append(path)
            if len(written) > spared:
                write(path, content[: len(content) // 2])
                raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        with pytest.raises(NonsepError, match=r"No space left on device\. Free some disk space"):
            nonsep.fit(panel, **options)
    assert not list(tmp_path.rglob("*.tmp"))
    finished = [1] if spared and name != "votes.parquet" else []
    if finished:
        assert nonsep.open_run(tmp_path).weights["session"].unique().to_list() == finished

    run, sessions = fitted(panel, **options)
    assert finished + sessions == [1, 2]
    for table in ("weights", "ideal_points", "roll_calls"):
        expected = chained.table(table).filter(model="separable").remove(session=3)
        assert run.table(table).equals(expected)


@pytest.mark.parametrize("damage", ["cut short", "one bit", "deleted"])
def test_the_same_fit_replaces_damaged_draws(
    legislature, chained, copy, fitted, assert_same_results, damage
):
    file = copy / "draws/2-separable.nc"
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content[:1000] if damage == "cut short" else content)
    if damage == "deleted":
        file.unlink()
    run, sessions = fitted(legislature(labels=(1, 2, 3)), out=copy)
    assert sessions == [2]
    assert_same_results(run, chained)


def test_another_revision_of_a_model_is_fitted_again(
    legislature, copy, fitted, monkeypatch, caplog
):
    before = nonsep.open_run(copy).fit
    monkeypatch.setattr(item_response, "SEPARABLE", replace(item_response.SEPARABLE, revision=99))
    run, sessions = fitted(legislature(labels=(1, 2, 3)), out=copy)
    assert sessions == [1, 2, 3]
    assert "3 of the run's fits were made by another revision" in caplog.text
    changed = run.fit.filter(pl.col("key") != before["key"])
    assert changed.select("model", "revision").unique().rows() == [("separable", 99)]


def test_older_fits_keep_the_versions_that_made_them(legislature, copy):
    manifest = json.loads((copy / "run.json").read_bytes())
    manifest["versions"]["numba"] = "0.1"
    (copy / "run.json").write_text(json.dumps(manifest))
    fits = pl.read_parquet(copy / "fit.parquet").with_columns(versions=pl.lit("numba 0.1"))
    fits.write_parquet(copy / "fit.parquet")
    run = nonsep.fit(legislature(labels=(4,)), out=copy, model="separable")
    assert run.manifest["versions"]["numba"] == "0.1"
    assert run.fit["versions"][:6].to_list() == ["numba 0.1"] * 6
    assert run.fit["versions"][-1].startswith(f"nonsep {nonsep.__version__}, numba ")


@pytest.mark.parametrize("text", ['{"format": 1}', '{"format": 7, "loss": 0.3}', "[1]", "step=1"])
def test_another_program_s_run_json(legislature, tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (folder := Path("runs/toy-1")).mkdir(parents=True)
    (folder / "run.json").write_text(text)
    with pytest.raises(NonsepError, match=r"its run\.json is not nonsep's"):
        nonsep.open_run(folder)
    with pytest.raises(NonsepError, match=r"holds a run\.json that is not a run's"):
        nonsep.fit(legislature(), out=folder)
    assert default_folder(legislature()) == Path("runs/toy-1.2")
    assert (folder / "run.json").read_text() == text


def test_a_copy_without_its_hidden_files_resumes(legislature, copy, fitted):
    for hidden in copy.rglob(".*"):
        hidden.unlink()
    assert fitted(legislature(labels=(4,)), out=copy)[1] == [4, 4]
