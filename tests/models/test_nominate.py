from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep.models import find
from nonsep.numerics.alignment import rigid
from nonsep.studies.legislature import simulated_panel, simulated_session
from nonsep.studies.truths import draw_nominate, in_ball

# Against R's wnominate on the same votes.
GMP_SHORTFALL, CORRELATIONS = 0.002, (0.99, 0.95)


def session_of(positions, label=1, people=None, roll_calls=300, probit=False):
    rng, members = np.random.default_rng(label), len(positions)
    model = draw_nominate(rng, positions, roll_calls, probit=probit)
    votes = model.draw_votes(rng, np.ones((members, roll_calls), np.int8))
    people = np.arange(members) if people is None else people
    return simulated_session(label, votes, people, np.zeros((members, 2), int))


def truth(members=60, dims=2):
    return in_ball(np.random.default_rng(0), members, dims)


@pytest.mark.parametrize("dims", [1, 2, 4, 10])
def test_the_truth_is_found_inside_the_ball(dims):
    positions = truth(150, dims)
    run = nonsep.fit(session_of(positions, roll_calls=600), model="wnominate", dims=dims)
    found = run.means(1, "wnominate")
    assert np.corrcoef(rigid(found, positions).ravel(), positions.ravel())[0, 1] > 0.95
    assert np.linalg.norm(found, axis=1).max() < 1 + 1e-6
    assert run.weights["parameter"].to_list() == [*(f"w[{d + 1}]" for d in range(dims)), "beta"]
    for table in (run.weights, run.ideal_points, run.roll_calls):
        assert table.select(pl.col("sd", "lower", "upper").is_null().all()).row(0) == (True,) * 3


def test_perfect_voting_leaves_every_estimate_finite():
    session = session_of(truth(40, 1))
    session.votes[:] = np.where(np.arange(40)[:, None] < np.arange(300) % 36 + 2, 1, -1)
    run = nonsep.fit(session, model="wnominate", dims=1)
    assert run.fit["classification"][0] > 0.98
    assert run.weights["mean"].max() < 100
    assert run.roll_calls["mean"].abs().max() < 5


@pytest.mark.parametrize("side", ["low", "high"])
def test_a_named_member_orients_a_dimension(side):
    positions = truth(dims=1)
    name = f"name=Simulated member {positions.argmax()}"
    run = nonsep.fit(session_of(positions), model="wnominate", dims=1, **{side: name})
    assert (run.means(1, "wnominate")[positions.argmax(), 0] > 0) == (side == "high")
    assert run.fit["anchored"][0].all()


def test_bootstrap_intervals_cover_whatever_the_workers():
    positions = truth(100)
    session = session_of(positions)
    run, alone = (nonsep.fit(session, model="wnominate", bootstrap=30, jobs=n) for n in (3, 1))
    assert run.ideal_points.equals(alone.ideal_points)
    points, true = run.ideal_points, rigid(positions, run.means(1, "wnominate")).ravel()
    assert 0.88 < pl.Series(true).is_between(points["lower"], points["upper"]).mean() < 0.995


@pytest.fixture(scope="module")
def drifting():
    """Six sessions. Member 0 goes from −0.5 to 0.5, and the last seat changes hands each time."""
    sessions, positions = [], truth(40)
    for t in range(6):
        positions[0] = t / 5 - 0.5, 0
        sessions.append(session_of(positions, t + 1, np.append(np.arange(39), 50 + t), probit=True))
    return simulated_panel("drifting", *sessions)


def test_a_trend_and_nokken_poole_scores_both_show_a_drift(drifting):
    constant, linear = (nonsep.fit(drifting, model="dwnominate", trend=n) for n in (0, 1))
    still, moving = (run.ideal_points.filter(member_id=0, dim=1) for run in (constant, linear))
    assert still["mean"].n_unique() == 1
    for path in (moving["mean"], still["nokken_poole"]):
        assert abs(path[-1] - path[0]) == pytest.approx(1, abs=0.3)
    np.testing.assert_allclose(np.diff(moving["mean"], 2), 0, atol=1e-9)
    assert linear.weights.filter(parameter="w[1]")["mean"].to_list() == [1] * 6


def test_a_later_session_refits_the_joint_model_alone(drifting, tmp_path):
    first = nonsep.fit(
        replace(drifting, sessions=drifting.sessions[:2]),
        model="wnominate,dwnominate",
        out=tmp_path,
    ).fit
    run = nonsep.fit(
        replace(drifting, sessions=drifting.sessions[2:3]), model="wnominate", out=tmp_path
    )
    assert run.fit.height == 6
    assert (
        run.fit.filter(pl.col("key").is_in(first["key"].implode()))["model"].to_list()
        == ["wnominate"] * 2
    )


@pytest.mark.parametrize(
    ("sessions", "options", "message"),
    [
        (4, {"model": "dwnominate", "trend": 1}, "needs a career of 5 sessions.* has 4"),
        (1, {"model": "dwnominate"}, "there is one"),
        (2, {"model": "dwnominate", "trend": 4}, "0, 1, 2 or 3"),
        (2, {"model": "wnominate", "trend": 1}, "--trend is for --model dwnominate"),
        (1, {"model": "separable", "bootstrap": 10}, "--bootstrap is for"),
        (1, {"model": "wnominate", "bootstrap": 1}, "2 or more"),
        (1, {"model": "wnominate", "dims": 11}, "10 dimensions at most"),
    ],
)
def test_what_cannot_be_fitted_is_refused(drifting, sessions, options, message):
    with pytest.raises(nonsep.NonsepError, match=message):
        nonsep.fit(replace(drifting, sessions=drifting.sessions[:sessions]), **options)


@pytest.mark.parametrize(
    ("shared", "words"), [(0, "no member votes in both"), (2, "2 members vote in both")]
)
def test_sessions_that_are_not_tied_together_are_named(drifting, shared, words):
    apart = session_of(truth(20), 9, np.append(np.arange(shared), np.arange(100 + shared, 120)))
    panel = replace(drifting, sessions=(*drifting.sessions[:2], apart))
    with pytest.raises(
        nonsep.NonsepError, match=f"Session 9 and Session 1, 2 are barely linked: {words}"
    ):
        nonsep.fit(panel, model="dwnominate")


@pytest.mark.parametrize("models", ["wnominate,dwnominate", "separable,dwnominate"])
def test_the_other_commands_take_nominate(awkward, models):
    run = nonsep.fit(awkward.panel, model=models)
    fit = run.fit.filter(session=2, model="dwnominate").row(0, named=True)
    assert "dwnominate" in str(nonsep.summary(run))
    members = nonsep.accuracy(run, "member").filter(session=2, model="dwnominate")
    assert members["classification"].dot(members["votes"]) / fit["votes"] == pytest.approx(
        fit["classification"]
    )
    planes, votes = (
        find("dwnominate").cutting_planes(run.stored(2, "dwnominate")),
        run.panel[2].votes,
    )
    right = votes * (run.means(2, "dwnominate") @ planes[:, :2].T + planes[:, 2]) > 0
    assert right.sum() / fit["votes"] == pytest.approx(fit["classification"], abs=1e-3)
    compared = nonsep.compare(run, "published").table.filter(model="dwnominate", alignment="affine")
    assert compared["correlation"].min() > 0.85
    nonsep.export(run, "csv,dta,rds")
    points = pl.read_csv(run.path / "export/ideal_points.csv").filter(model="dwnominate")
    assert points["rank_lower"].is_null().all()
    assert points["nokken_poole"].is_not_null().all()
    assert "positions do not move" in nonsep.write_report(run).read_text(encoding="utf-8")
    assert "NOMINATE dimension 2" in nonsep.plot.ideal_points(run, model="dwnominate").to_json()
    with pytest.raises(nonsep.NonsepError, match="point estimate"):
        run.posterior(2, "dwnominate")


@pytest.mark.parametrize("congress", [90, 99])
def test_against_rs_results(mirror, shared, congress):
    fits, points = (
        pl.read_csv(shared / f"reference/wnominate_{name}.csv").filter(session=congress)
        for name in ("fit", "points")
    )
    run = nonsep.fit(nonsep.load("senate", congress), model="wnominate")
    assert run.fit["gmp"].item() >= fits["gmp"].item() - GMP_SHORTFALL
    for d, least in enumerate(CORRELATIONS, 1):
        both = run.ideal_points.filter(dim=d).join(points, "member_id")
        assert abs(both.select(pl.corr("mean", f"dim{d}")).item()) >= least
