"""NOMINATE's kernels, against the formulas written plainly and against Voteview."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize

import nonsep
from nonsep.data.careers import Careers
from nonsep.models.nominate.climb import newton_steps
from nonsep.models.nominate.loss import MEMBERS, ROLL_CALLS, SCALES, Objective, Point
from nonsep.models.nominate.utility import Nominate
from nonsep.studies.truths import in_ball

LOSS = 1e-4  # Relative.
GRADIENT = 2e-3  # Relative to the largest entry.
PUBLISHED_PROBABILITY = 0.002  # On average. Voteview rounds the scores to three places.


def problem(dims, probit, trend):
    rng = np.random.default_rng(dims)
    votes = tuple(rng.integers(-1, 2, (5, 35), np.int8) for _ in range(7))
    likelihood = Objective(Careers(votes, np.tile(np.arange(5), 7)), dims, probit, trend)
    blocks = in_ball(rng, 5, dims * (trend + 1)), 0.3 * in_ball(rng, 245, 2 * dims)
    return likelihood, Point(*blocks, likelihood.customary + 0.01)


def plain_loss(likelihood, point):
    pairs = zip(likelihood.sessions(point), likelihood.careers.votes, strict=True)
    of_votes = -sum(fit.log_probabilities(votes)[votes != 0].sum() for fit, votes in pairs)
    squares = sum((blocks[:, likelihood.dims :] ** 2).sum() for blocks in point[:2])
    ties = (point.scales - likelihood.customary)[0] ** 2 @ [*[0.2] * likelihood.dims, 0.05]
    return of_votes + (squares + likelihood.votes * ties) / 2


@pytest.mark.parametrize(("dims", "probit", "trend"), [(1, False, 0), (3, False, 0), (2, True, 3)])
@pytest.mark.parametrize("by", [MEMBERS, ROLL_CALLS, SCALES])
def test_the_loss_and_its_gradient(dims, probit, trend, by):
    likelihood, point = problem(dims, probit, trend)
    loss = plain_loss(likelihood, point)
    assert likelihood.total(point) == pytest.approx(loss, rel=LOSS)
    expected = []
    for entry in np.eye(point[by].size)[: point[by].shape[1]]:
        moved = point.moved(by, point[by] + 1e-6 * entry.reshape(point[by].shape))
        expected.append((loss - plain_loss(likelihood, moved)) / 1e-6)
    expected[0] *= not (probit and by == SCALES)
    found = likelihood.terms(point, by).gradient[0]
    np.testing.assert_allclose(found, expected, atol=GRADIENT * np.abs(expected).max())


def test_a_step_finds_the_least_in_the_ball():
    rng = np.random.default_rng(0)
    root, start, pull = rng.normal(size=(4, 4)), np.full(4, 0.5), 20 * rng.normal(size=4)
    bend = root @ root.T + np.eye(4)
    [found] = newton_steps(start[None], pull[None], bend[None].copy(), np.zeros(1), 2)
    expected = minimize(
        lambda x: (x - start) @ (bend @ (x - start) / 2 - pull),
        start,
        constraints={"type": "ineq", "fun": lambda x: 1 - x[:2] @ x[:2]},
        tol=1e-12,
    )
    assert np.linalg.norm(found[:2]) == pytest.approx(1)
    np.testing.assert_allclose(found, expected.x, atol=1e-4)


def test_trends_are_capped_by_the_length_of_a_career():
    sizes = (4, 4, 4, 4, 3, 2, 1)
    careers = Careers(
        tuple(np.ones((n, 1)) for n in sizes), np.concatenate([np.arange(n) for n in sizes])
    )
    basis = careers.basis(3)
    assert [basis[careers.owners == c].any(axis=0).sum() - 1 for c in range(4)] == [3, 2, 1, 0]
    np.testing.assert_allclose(basis[careers.owners == 2, 1], [-1, -0.5, 0, 0.5, 1])


@pytest.mark.parametrize("congress", [90, 92])
def test_voteviews_probabilities_follow_from_its_scores(mirror, congress):
    def published(kind):
        file = mirror / "voteview" / kind / f"S{congress:03d}_{kind}.csv"
        return pl.read_csv(file, infer_schema_length=None, null_values="N/A")

    session = nonsep.load("senate", congress)[congress]
    items = session.roll_calls.join(
        published("rollcalls"), left_on="roll_call_id", right_on="rollnumber", maintain_order="left"
    )
    parts = (
        items[f"nominate_{part}_1", f"nominate_{part}_2"].to_numpy() for part in ("mid", "spread")
    )
    positions = session.members["nominate_dim1", "nominate_dim2"].to_numpy()
    model = Nominate(positions, *parts, np.array([1, 0.4158]), 7.779, probit=True)
    cells = session.members.join(
        session.roll_calls, how="cross", maintain_order="left_right"
    ).select(
        icpsr="member_id",
        rollnumber="roll_call_id",
        ours=np.exp(model.log_probabilities(session.votes)).ravel(),
        vote=session.votes.ravel(),
    )
    both = cells.filter(pl.col("vote") != 0).join(published("votes"), ["icpsr", "rollnumber"])
    scaled = both.filter(pl.col("ours") != 0.5).drop_nulls("prob")
    assert scaled.height > 40_000
    assert (scaled["ours"] - scaled["prob"] / 100).abs().mean() < PUBLISHED_PROBABILITY
