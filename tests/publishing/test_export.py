import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nonsep


def test_csv_rows_stand_alone(awkward, awkward_names):
    nonsep.export(awkward)
    points = pl.read_csv(awkward.path / "export/ideal_points.csv")
    assert points["mean"].to_list() == awkward.ideal_points["mean"].to_list()
    assert {"person_id", "state", "converged", "weakly_anchored"} <= set(points.columns)
    one = points.filter(session=2, model="separable", dim=2)
    assert one["name"].to_list()[:6] == [n.replace("=", "'=") for n in awkward_names]
    assert one.sort("mean")["rank"].to_list() == list(range(1, 51))
    assert one.select(pl.col("rank").is_between("rank_lower", "rank_upper").all()).item()
    assert (one["rank_upper"] > one["rank_lower"]).mean() > 0.9
    notes = (awkward.path / "export/README-nonsep.txt").read_text(encoding="utf-8")
    assert "standardised one by one" in notes
    assert "poles are in the prior" in notes


def test_draws_are_joint(awkward):
    nonsep.export(awkward, draws=10)
    chosen = {"session": 2, "model": "nonseparable", "draw": 4}
    theta, weights = (
        pl.read_csv(awkward.path / f"export/{name}.csv").filter(**chosen)
        for name in ("draws", "weight_draws")
    )
    stored = awkward.posterior(2, "nonseparable")["posterior"].isel(chain=1, draw=50)
    np.testing.assert_allclose(theta["theta"], stored["theta"].values.ravel(), rtol=1e-6)
    np.testing.assert_allclose(weights["A"], stored["A"].values.ravel())


def test_too_many_draws_are_refused_before_anything_is_written(awkward):
    with pytest.raises(nonsep.NonsepError, match="stores 1,000 draws"):
        nonsep.export(awkward, draws=1001)
    assert not (awkward.path / "export").exists()


def test_stata(awkward, awkward_names):
    nonsep.export(awkward, "DTA", draws=2)
    points = pd.read_stata(awkward.path / "export/ideal_points.dta")
    assert list(points["name"][:12:2]) == awkward_names
    np.testing.assert_array_equal(points["mean"], awkward.ideal_points["mean"])


def test_the_rollcall_reads_back(awkward, tmp_path):
    nonsep.export(awkward, "rds", out=tmp_path)
    [session] = nonsep.read(tmp_path / "rollcall-2.rds")
    np.testing.assert_array_equal(session.votes, awkward.panel[2].votes)


def test_r_takes_the_files_as_they_are(awkward, awkward_names, rscript, tmp_path):
    nonsep.export(awkward, "rds", draws=300, out=tmp_path)
    rscript("""
        fit <- ideal(readRDS("rollcall-1.rds"), d = 1, maxiter = 600, burnin = 100, thin = 10)
        points <- readRDS("ideal_points.rds")
        draws <- readRDS("draws.rds")
        stopifnot(is.logical(points$converged), anyNA(points$party), nrow(draws) == 120000)
        stopifnot(table(draws$model)[["separable"]] == 60000, nrow(fit$xbar) == 50)
        invisible(summary(readRDS("rollcall-1.rds")))
        write.csv(points, "back.csv", row.names = FALSE, fileEncoding = "UTF-8")
    """)
    back = pl.read_csv(tmp_path / "back.csv")
    assert back["name"][:12:2].to_list() == awkward_names
    np.testing.assert_allclose(back["mean"], awkward.ideal_points["mean"])


def test_wnominate_takes_the_rollcall(awkward, wnominate, rscript, tmp_path):
    nonsep.export(awkward, "rds", out=tmp_path)
    rscript("""
        fit <- wnominate::wnominate(readRDS("rollcall-1.rds"), polarity = c(1, 2))
        write.csv(fit$legislators, "back.csv")
    """)
    assert pl.read_csv(tmp_path / "back.csv")["coord1D"].is_finite().sum() == 50


def test_the_manuals_recipe_widens_the_error(awkward, rscript, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/publishing.md").read_text(encoding="utf-8")
    [recipe] = re.findall(r"```r\n(.*?)```", manual, re.DOTALL)
    nonsep.export(awkward, "rds", draws=100, out=tmp_path / "export")
    members = awkward.panel[1].members
    members.select("member_id", y=2 * pl.col("true1") / pl.col("true1").std()).write_csv(
        tmp_path / "outcomes.csv"
    )
    rscript(recipe.replace("== 90", "== 1") + "cat(estimate, error, sqrt(within), file = 'out')")
    estimate, error, within = map(float, (tmp_path / "out").read_text().split())
    assert estimate == pytest.approx(2, abs=0.15)
    assert error > within
