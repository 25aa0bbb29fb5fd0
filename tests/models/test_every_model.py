"""Every registered model, and a toy one that is registered only here, through the same steps."""

import ast
import html
import re
from dataclasses import replace
from pathlib import Path

import arviz as az
import numpy as np
import polars as pl
import pytest
from scipy.special import log_expit

import nonsep
from nonsep.likelihoods.statistics import linear_predictor
from nonsep.models import REGISTRY, find
from nonsep.numerics.alignment import affine
from nonsep.studies.calibration import least_p_value, ranks, small_specification

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setitem(REGISTRY, "logit", "toy_logit:LOGIT")


@pytest.mark.filterwarnings("ignore:Estimated shape")
@pytest.mark.parametrize(
    ("name", "engine"),
    [*((name, "native") for name in (*REGISTRY, "logit")), ("separable", "map"), ("logit", "map")],
)
def test_from_fit_to_report(name, engine, legislature, tmp_path):
    model = find(name)
    panel = legislature(*[[[2]]] * (model.dims == 1), labels=(1, 2))
    panel = replace(panel, sessions=tuple(each.only(slice(30), slice(80)) for each in panel))
    topics = pl.DataFrame(
        {"session": [1] * 40 + [2] * 40, "roll_call_id": [*range(40)] * 2, "topic": "x"}
    )
    options = {"issue": "topic", "dims": 2} if "issue" in model.options else {}
    panel = nonsep.annotate(panel, topics)
    fitted = nonsep.fit(panel, model=name, engine=engine, out=tmp_path / "first", **options)
    run = nonsep.open_run(fitted.save(tmp_path / "run").path)
    assert run.fit["session", "model", "converged"].rows() == [(1, name, True), (2, name, True)]
    truth = run.panel[2].members["true1", "true2"].to_numpy()
    assert np.corrcoef(affine(run.means(2, name), truth)[:, 0], truth[:, 0])[0, 1] > 0.9
    assert re.search(r"^(1-)?2 .* yes", str(nonsep.summary(run)), re.MULTILINE)

    totals = nonsep.accuracy(run, "member").group_by("session", maintain_order=True)
    log_gmp = totals.agg(pl.col("gmp").log().dot("votes") / pl.col("votes").sum())["gmp"]
    np.testing.assert_allclose(log_gmp, run.fit["gmp"].log(), rtol=1e-4)
    stored = run.stored(2, name)
    margins = stored.votes * linear_predictor(stored.positions, model.cutting_planes(stored))
    assert (margins[stored.votes != 0] > 0).mean() == pytest.approx(
        run.fit["classification"][1], abs=0.02
    )

    nonsep.export(run, "csv,dta,rds")
    assert (
        pl.read_csv(run.path / "export/ideal_points.csv")["mean"].to_list()
        == run.ideal_points["mean"].to_list()
    )
    page = html.unescape(nonsep.write_report(run).read_text("utf-8"))
    assert f"{model.in_a_sentence} classifies" in page
    assert all(paragraph in page for paragraph in model.method(run.settings, 2))

    if run.sampled.is_empty():
        with pytest.raises(nonsep.NonsepError, match="only point estimates"):
            nonsep.loo(run)
        return
    theirs = az.loo(run.posterior(2, log_likelihood=True), reff=1.0)
    ours = nonsep.loo(run).row(1, named=True)
    assert [ours["elpd"], ours["p_loo"]] == pytest.approx([theirs.elpd, theirs.p], abs=1e-3)
    placed = nonsep.score(run, run.panel[2].only(slice(3)))["mean"].to_numpy()
    np.testing.assert_allclose(placed, run.means(2, name)[:3].ravel(), atol=0.6)


def test_the_toy_s_loo_is_the_logit_s_and_not_the_probit_s(legislature):
    run = nonsep.fit(legislature()[1].only(slice(30), slice(80)), model="logit", dims=1)
    tree, votes = run.posterior(log_likelihood=True), run.panel[1].votes
    theta, a, beta, alpha = (
        tree["posterior"][name].values for name in ("theta", "A", "beta", "alpha")
    )
    margins = (votes * (theta @ a @ beta.mT + alpha[:, :, None]))[..., votes != 0]
    np.testing.assert_allclose(tree["log_likelihood/vote"], log_expit(margins), atol=1e-4)


def test_the_toy_passes_calibration():
    spec = small_specification(12, 2, separable=False, residual=False)
    spec = replace(spec, likelihood=find("logit").likelihood)
    name, p = least_p_value([ranks(spec, 15, [8], seed) for seed in range(60)])
    assert p > 0.001, name


def test_only_the_paper_s_studies_and_r_s_tools_name_a_model():
    package, naming = Path(nonsep.__file__).parent, set()
    objects = {name.upper() for name in REGISTRY}
    for file in package.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if (isinstance(node, ast.Constant) and node.value in REGISTRY) or getattr(
                node, "id", None
            ) in objects:
                naming.add(file.relative_to(package).as_posix())
    outside = {name for name in naming if not name.startswith(("models/", "studies/", "peers/"))}
    assert "models/__init__.py" in naming
    # Stan's program has a switch with a model's name, and one likelihood has its model's.
    assert outside == {"inference/stan/engine.py", "likelihoods/unfolding.py"}


def test_stan_does_not_stand_in_for_another_likelihood(legislature):
    with pytest.raises(nonsep.NonsepError, match="is a probit, and logit is not"):
        nonsep.fit(legislature(), model="logit", engine="stan")
