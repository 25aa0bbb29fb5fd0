"""The ordered probit's kernels, against its formula."""

import numpy as np
import pytest
from scipy.special import ndtr

from nonsep.data.ballots import MIDDLE
from nonsep.inference.simulation import draw_votes
from nonsep.likelihoods.gradient import score
from nonsep.likelihoods.ordered import ORDERED
from nonsep.likelihoods.slices import curvature, seat_logs, sliced
from nonsep.numerics.lanes import pad


def chances(theta, items):
    """Of a yea, a nay and an abstention."""
    eta, half = theta @ items[:, :2].T + items[:, 2], items[:, 3] / 2
    middle = ndtr(half - np.abs(eta)) - ndtr(-half - np.abs(eta))
    return ndtr(eta - half), ndtr(-eta - half), middle


def formula(votes, theta, items):
    return np.log(np.select([votes == 1, votes == -1, votes == MIDDLE], chances(theta, items), 1))


@pytest.fixture(params=[0.02, 0.3, 3.0])
def point(request):
    rng = np.random.default_rng(0)
    theta, items = rng.normal(size=(301, 2)), rng.normal(size=(40, 4))
    items[:, 3] = request.param * np.exp(items[:, 3] / 2)
    return draw_votes(rng, theta, items, 0.1, ORDERED), theta, items


def test_the_log_likelihood(point):
    votes, theta, items = point
    logs = formula(*point)
    found = seat_logs(ORDERED, sliced(votes), pad(theta.T), pad(items.T))
    np.testing.assert_allclose(found, logs.sum(axis=1), atol=2e-3)
    plain = ORDERED.outcome_logs(votes, ORDERED.predictors(theta, items), items)
    np.testing.assert_allclose(plain[votes != 0], logs[votes != 0], atol=1e-9)


def test_the_gradient_and_the_curvature(point):
    votes, theta, items = point
    given = ORDERED, sliced(votes), pad(theta.T), pad(items.T)
    on_positions, on_items = map(np.zeros_like, given[2:])
    score(*given, on_positions, on_items, False)
    for k, step in enumerate(1e-4 * np.eye(4)):
        step = step * np.where(np.arange(4) == 3, items[:, 3:], 1)
        up, down = (formula(votes, theta, items + way * step).sum(axis=0) for way in (1, -1))
        np.testing.assert_allclose(on_items[k, :40], (up - down) / 2e-4, atol=0.3)
        if k < 3:
            bend = (2 * formula(*point).sum(axis=0) - up - down) / 1e-8
            np.testing.assert_allclose(curvature(*given)[1][5 * k, :40], bend, rtol=0.1)


def test_outcomes_are_drawn_and_predicted_by_their_probabilities(point):
    votes, theta, items = point
    expected = np.array(chances(theta, items))
    counts = [(votes == each).sum() for each in (1, -1, MIDDLE)]
    assert counts == pytest.approx(0.9 * expected.sum(axis=(1, 2)), rel=0.03, abs=25)
    likeliest = ORDERED.likeliest(ORDERED.predictors(theta, items), items)
    assert (likeliest == np.array([1, -1, MIDDLE])[expected.argmax(axis=0)]).mean() > 0.995
