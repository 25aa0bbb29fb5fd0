"""Reading a run."""

import json

import arviz_stats
import numpy as np
import pytest

import nonsep
from nonsep import NonsepError
from nonsep.data.screening import screen

STORED_MEAN = 0.2  # In posterior standard deviations: the stored draws are thinned.
CLASSIFICATION = 0.005
ROUNDING = 1e-4
SUMMARY = {"mean", "sd", "lower", "upper", "ess_bulk", "ess_tail", "r_hat"}
FIT = {"members", "roll_calls", "votes", "converged", "classification", "apre", "gmp", "seconds"}


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("weights", {"parameter", *SUMMARY}),
        ("ideal_points", {"member_id", "name", "party", "dim", *SUMMARY}),
        ("roll_calls", {"roll_call_id", "parameter", *SUMMARY}),
        ("coefficients", {"dim", "parameter", *SUMMARY}),
        ("fit", FIT),
    ],
)
def test_the_tables(chained, table, columns):
    found = getattr(chained, table)
    assert columns <= set(found.columns)
    slots = found.select("session", "model").unique(maintain_order=True).rows()
    assert slots == [(n, model) for n in (1, 2, 3) for model in ("nonseparable", "separable")]


def test_converged_means_what_it_says(chained):
    entries = chained.weights.filter(chained.weights["parameter"].str.starts_with("A["))
    for table, r_hat in (
        (entries, 1.01),
        (chained.coefficients, 1.01),
        (chained.ideal_points, 1.05),
    ):
        assert min(table["ess_bulk"].min(), table["ess_tail"].min()) >= 400
        assert table["r_hat"].max() <= r_hat


def test_a_run_holds_its_screened_votes(legislature, copy):
    for held, given in zip(nonsep.open_run(copy).panel, legislature(labels=(1, 2, 3)), strict=True):
        expected = screen(given)
        assert np.array_equal(held.votes, expected.votes)
        assert held.members.equals(expected.members)
        assert held.roll_calls.drop("yeas_cast", "nays_cast").equals(expected.roll_calls)
        assert held.poles == given.poles


def test_arviz_reads_the_draws_and_agrees_with_the_tables(chained):
    tree = chained.posterior(2, "nonseparable")
    assert tree["posterior"]["theta"].dims == ("chain", "draw", "member", "dim")
    found = arviz_stats.summary(tree, var_names=["A", "theta"], round_to="none")["mean"]
    slot = {"session": 2, "model": "nonseparable"}
    points = chained.ideal_points.filter(**slot).select("member_id", "dim", "mean", "sd").rows()
    expected = {f"theta[{member}, {dim}]": rest for member, dim, *rest in points}
    expected["A[1, 2]"] = chained.weights.filter(**slot, parameter="A[1,2]")["mean", "sd"].row(0)
    for name, (mean, sd) in expected.items():
        assert found[name] == pytest.approx(mean, abs=STORED_MEAN * sd)


@pytest.mark.parametrize("names", [None, ["theta", "beta"], ["coefficients", "theta"]], ids=str)
def test_arviz_puts_each_number_under_its_own_label(chained, names):
    tree = chained.posterior(2, "nonseparable")
    found = arviz_stats.summary(tree, var_names=names, kind="stats", round_to="none")["mean"]
    for name in names or ("A", "theta", "beta", "alpha", "coefficients"):
        means = tree["posterior"][name].mean(("chain", "draw")).to_series()
        labels = [f"{name}[{', '.join(map(str, np.atleast_1d(at)))}]" for at in means.index]
        np.testing.assert_allclose(found[labels], means, atol=ROUNDING)


def test_the_stored_draws_predict_the_votes(chained):
    draws, votes = chained.posterior(2, "nonseparable")["posterior"], chained.panel[2].votes
    theta, weights, beta, alpha = (draws[name].values for name in ("theta", "A", "beta", "alpha"))
    predictor = (theta @ weights @ beta.mT + alpha[..., None, :]).mean(axis=(0, 1))
    reported = chained.fit.filter(session=2, model="nonseparable")["classification"].item()
    assert (votes * predictor > 0)[votes != 0].mean() == pytest.approx(reported, abs=CLASSIFICATION)


def test_the_summary_shows_each_session_s_numbers(chained):
    weights = chained.weights.rows_by_key(
        ["session", "model", "parameter"], named=True, unique=True
    )
    lines = str(nonsep.summary(chained)).splitlines()
    assert lines[0] == "toy, chained"
    assert max(map(len, lines)) <= 80
    for label, line in enumerate(lines[5:8], start=1):
        cross = weights[label, "nonseparable", "A[1,2]"]
        numbers = [cross["mean"], cross["lower"], cross["upper"]]
        for model in ("nonseparable", "separable"):
            numbers += [weights[label, model, name]["mean"] for name in ("A[1,1]", "A[2,2]")]
        cells = [f"{number:.2f}" for number in numbers]
        found = line.translate(str.maketrans("[,]", "   ")).split()
        assert found == [str(label), *cells[:3], "substitutes", *cells[3:], "yes"]


def test_asking_for_a_fit_that_is_not_there(chained):
    with pytest.raises(
        NonsepError, match=r"no fit for 9\. It has nonseparable, separable for 1, 2"
    ):
        chained.posterior(9)


@pytest.mark.parametrize("file", ["run.json", "weights.parquet", "draws/1-nonseparable.nc"])
def test_a_damaged_file_is_named(copy, file):
    def read():
        run = nonsep.open_run(copy)
        return run.weights, run.posterior()

    (copy / file).write_bytes((copy / file).read_bytes()[:100])
    with pytest.raises(NonsepError, match=f"{file} is damaged"):
        read()


def test_a_later_format_is_refused(chained, copy):
    (copy / "run.json").write_text(json.dumps(chained.manifest | {"format": 99}))
    with pytest.raises(NonsepError, match="Upgrade"):
        nonsep.open_run(copy)


def test_saving_overwrites_nothing(chained, copy):
    with pytest.raises(NonsepError, match="exists already"):
        chained.save(copy)


def test_draws_that_xarray_wrote_are_read_alike(awkward):
    """Release 0.1.0 wrote them so."""
    tree, ours = awkward.posterior(1, "separable"), nonsep.loo(awkward)
    tree.to_netcdf(awkward.path / "draws/1-separable.nc", engine="h5netcdf")
    assert nonsep.loo(awkward).equals(ours)
