"""The unfolding model, and the spectrum that a default fit takes from it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import nonsep
from nonsep.data.screening import screen
from nonsep.data.sessions import Pole, Session
from nonsep.inference.simulation import draw_votes
from nonsep.likelihoods.slices import log_likelihood, sliced
from nonsep.likelihoods.unfolding import ABSENT, UNFOLDING, ends_against_middle
from nonsep.models.unfolding.bend import gains
from nonsep.numerics.lanes import pad
from nonsep.plots.curves import curves
from nonsep.publishing.summary import findings
from nonsep.runs.spectrum import completed, spectrum_draws

TRUTH = np.linspace(-1.7, 1.7, 50)
# The first so many roll calls of the bent chamber are of both ends against the middle.
AGAINST = 50


def chamber(against):
    rng = np.random.default_rng(0)
    slopes = rng.choice([-1, 1], 160) * rng.uniform(2, 5, 160)
    items = np.column_stack([slopes, slopes * rng.uniform(-1.2, 1.2, 160), 0 * slopes, 0 * slopes])
    items[:, 3] = ABSENT
    items[:against] = rng.normal([6, 6, -6, 6], 1, (against, 4))
    members = pl.DataFrame({"member_id": range(50), "party": np.where(TRUTH < 0, "Left", "Right")})
    members = members.with_columns(
        name=pl.format("Member {}", "member_id"),
        person_id=pl.col("member_id").cast(pl.String),
        nominate_dim1=TRUTH,
    )
    votes = draw_votes(rng, TRUTH[:, None], items, 0.03, UNFOLDING)
    poles = Pole(1, -1, "party", "Left"), Pole(1, 1, "party", "Right")
    return Session(1, votes, members, pl.DataFrame({"roll_call_id": range(160)}), poles)


def agreement(table):
    return spearmanr(table["mean"], TRUTH).statistic


def test_the_kernel_is_the_formula():
    rng = np.random.default_rng(0)
    theta, items = rng.normal(size=(9, 1)), rng.normal(0, 3, (40, 4))
    votes = rng.integers(-1, 2, (9, 40), dtype=np.int8)
    b1, alpha1, b2, alpha2 = items.T
    yea = 1 / (1 + np.exp(-b1 * theta - alpha1) + np.exp(-b2 * theta - alpha2))
    logs = np.log(np.where(votes > 0, yea, 1 - yea))[votes != 0]
    found = log_likelihood(UNFOLDING, sliced(votes), pad(theta.T), pad(items.T))
    assert found == pytest.approx(logs.sum(), rel=1e-5)
    margins = votes * UNFOLDING.predictors(theta, items)
    np.testing.assert_allclose(UNFOLDING.log_probabilities(margins)[votes != 0], logs, atol=1e-9)


def test_both_ends_must_lean_to_nay_and_the_middle_to_yea():
    items = np.array([[5, 5, -5, 5], [5, 5, 0, ABSENT], [5, 5, -5, 20], [5, -5, -5, -5.0]])
    assert ends_against_middle(TRUTH[:, None], items).tolist() == [True, False, False, False]


def test_the_shape_of_the_votes(legislature):
    assert gains(chamber(0).votes).shape == "line"
    assert gains(chamber(AGAINST).votes).shape == "bent"
    assert gains(screen(legislature(np.eye(2))[1]).votes).shape == "plane"


def test_point_estimates_unfold_too():
    run = nonsep.fit(chamber(AGAINST), engine="map", dims=1)
    assert run.spectrum["basis"].unique().to_list() == ["unfolding"]
    assert agreement(run.spectrum) > 0.98
    assert run.spectrum["lower"].is_null().all()


def test_a_folded_second_dimension_is_named(legislature):
    run = nonsep.fit(legislature(np.eye(2)), model="unfolding", engine="map")
    assert "true second dimension" in str(nonsep.summary(run))


def test_it_has_one_dimension(legislature):
    with pytest.raises(nonsep.NonsepError, match="Fit it alone with --dims 1"):
        nonsep.fit(legislature(), model="separable,unfolding")


@pytest.mark.slow
def test_on_monotone_votes_it_is_the_line():
    run = nonsep.fit(chamber(0), model="separable,unfolding", dims=1)
    assert np.corrcoef(run.means(1, "unfolding").T, run.means(1, "separable").T)[0, 1] > 0.99
    assert run.spectrum["basis", "shape"].unique().rows() == [("main axis", "line")]
    assert run.roll_calls.filter(parameter="ends_against_middle")["mean"].max() < 0.5


@pytest.mark.slow
def test_the_roll_calls_of_both_ends_are_found():
    run = nonsep.fit(chamber(AGAINST), model="separable,unfolding", dims=1)
    chances = run.roll_calls.filter(parameter="ends_against_middle")
    assert ((chances["mean"] > 0.5) == (chances["roll_call_id"] < AGAINST)).mean() > 0.95
    gain = nonsep.loo(run).row(1, named=True)
    assert gain["difference"] > 5 * gain["difference_se"]
    np.testing.assert_allclose(run.spectrum["mean"], run.means(1, "unfolding")[:, 0], atol=0.03)
    [figure] = curves(run)
    heights = [int(figure.rows["curve"][0][k : k + 2]) for k in (0, 60, 120)]
    assert max(heights[0], heights[2]) < 20 < 80 < heights[1]


@pytest.mark.slow
def test_a_default_fit_puts_the_ends_at_the_ends():
    run = nonsep.fit(replace(chamber(AGAINST), poles=()))
    places = run.spectrum
    assert abs(agreement(places)) > 0.98
    # The truth is spread evenly and the prior is normal, which warps distances but not ranks.
    truth = (agreement(places) * TRUTH).argsort().argsort()
    ranks = spectrum_draws(completed(run)).argsort().argsort()
    lower, upper = np.quantile(ranks, [0.025, 0.975], axis=0)
    assert ((lower <= truth) & (truth <= upper)).mean() > 0.85
    assert places["mean"].to_numpy() @ run.means(1, "separable")[:, 0] > 0
    assert places.sort("mean")["name"][0] in str(nonsep.summary(run))
    assert any("the line is bent" in sentence for sentence in findings(run))
    within = nonsep.compare(run, "published").parties.filter(model="spectrum")
    assert within["party"].to_list() == ["Left", "Right"]
    assert within["rank_correlation"].min() > 0.9


@pytest.mark.slow
def test_senate_116(mirror):
    run = nonsep.fit(nonsep.load("senate", 116), model="nonseparable")
    names = run.spectrum.sort("mean")["name"].str.split(",").list.first()
    assert {"SANDERS", "WARREN"} <= set(names[:4])
    assert {"PAUL", "LEE"} <= set(names[-4:])
    assert "“intraparty”, mostly measures" in " ".join(findings(run))
