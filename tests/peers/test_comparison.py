import os
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep.numerics import alignment
from nonsep.runs.addenda import addendum


@pytest.fixture
def no_r(monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))


def test_only_the_affine_alignment_undoes_a_shear():
    target = np.random.default_rng(0).standard_normal((40, 2))
    turned = 3 * target @ np.array([[0.6, 0.8], [0.8, -0.6]]) + 5
    sheared = target @ np.array([[1, 1], [0, 1]]) - 2
    np.testing.assert_allclose(alignment.rigid(turned, target), target, atol=1e-12)
    np.testing.assert_allclose(alignment.affine(sheared, target), target, atol=1e-12)
    assert np.abs(alignment.rigid(sheared, target) - target).max() > 0.5


def test_published_scores_need_no_r_and_the_rest_is_explained(awkward, no_r, caplog):
    comparison = nonsep.compare(awkward)
    assert comparison.unavailable.keys() == {"wnominate", "ideal"}
    assert "Not compared with ideal" in caplog.text
    assert "conda install" in caplog.text

    rows = comparison.table.filter(session=1, model="nonseparable")
    affine, rigid = (rows.filter(alignment=name)["correlation"] for name in ("affine", "rigid"))
    assert affine.min() > 0.95 > rigid.min()
    assert rows["members"].to_list() == [49] * 4
    scores = awkward.panel[1].members.select(pl.corr("nominate_dim1", "nominate_dim2")).item()
    assert rows["their_correlation_across"][0] == pytest.approx(-scores)
    members = comparison.members.filter(session=1, model="nonseparable", alignment="affine", dim=1)
    assert rows["differ_most"][0][0] == members["name"][members["difference"].abs().arg_max()]
    assert addendum(awkward, "comparison").equals(comparison.table)


def test_a_missing_tool_that_was_asked_for_is_an_error(awkward, no_r):
    with pytest.raises(nonsep.ComparisonError, match=r"^ideal: ") as caught:
        nonsep.compare(awkward, "ideal,published")
    assert caught.value.comparison.table["tool"].unique().to_list() == ["published"]


def test_with_no_tool_at_all(legislature, no_r):
    with pytest.raises(nonsep.NonsepError, match="nothing to compare with"):
        nonsep.compare(nonsep.fit(legislature(), model="separable"))


def test_a_crash_keeps_the_other_results_which_then_need_no_r(awkward, pscl, tmp_path, monkeypatch):
    package = tmp_path / "wnominate"
    (package / "R").mkdir(parents=True)
    (package / "DESCRIPTION").write_text("Package: wnominate\nVersion: 0.1\n")
    (package / "NAMESPACE").write_text("export(wnominate)\n")
    (package / "R" / "crash.R").write_text(
        "wnominate <- function(...) tools::pskill(Sys.getpid(), 9)\n"
    )
    (library := tmp_path / "library").mkdir()
    subprocess.run(["R", "CMD", "INSTALL", "-l", library, package], check=True)
    monkeypatch.setenv("R_LIBS", os.pathsep.join([str(library), os.environ.get("R_LIBS", "")]))

    with pytest.raises(nonsep.ComparisonError, match="Session 2, wnominate: R crashed"):
        nonsep.compare(awkward)
    ideal = addendum(awkward, "comparison").filter(tool="ideal", alignment="affine")
    assert ideal.height == 10  # In each session, two models' two dimensions and the spectrum.
    assert ideal["correlation"].min() > 0.95
    assert ideal["classification"][0] == pytest.approx(awkward.fit["classification"][0], abs=0.01)

    monkeypatch.setenv("R_HOME", str(tmp_path))
    again = nonsep.compare(awkward, "ideal").table
    assert again.filter(tool="ideal", alignment="affine").equals(ideal)


def test_wnominate_leaves_out_whom_it_cannot_scale(legislature, wnominate):
    [session] = legislature()
    session.votes[3, 12:] = 0
    run = nonsep.fit(session, model="separable", min_votes=5, minority=0)
    comparison = nonsep.compare(run, "wnominate")
    assert set(comparison.members["member_id"]) == set(range(50)) - {3}
    assert comparison.table.filter(alignment="affine")["correlation"].min() > 0.9


def test_results_lapse_with_the_fits_that_they_describe(awkward):
    nonsep.compare(awkward, "published")
    first, second = awkward.panel
    changed = replace(second, votes=np.roll(second.votes, 1, axis=1))
    run = nonsep.fit(replace(awkward.panel, sessions=(first, changed)), out=awkward.path)
    assert addendum(run, "comparison")["session"].unique().to_list() == [1]


def test_results_lapse_when_a_fit_that_had_not_converged_goes_on(awkward, tmp_path):
    options = {"dims": 3, "spectrum": False, "out": tmp_path / "capped"}
    with pytest.raises(nonsep.ConvergenceError) as caught:
        nonsep.fit(awkward.panel[1], max_iterations=1, **options)
    nonsep.compare(caught.value.run, "published")
    with pytest.raises(nonsep.NonsepError, match="has not converged"):
        nonsep.sensitivity(caught.value.run)
    assert addendum(nonsep.fit(awkward.panel[1], **options), "comparison") is None
