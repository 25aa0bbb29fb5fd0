"""LOO at the extremes, which a fitted session seldom reaches."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.special import log_ndtr, logsumexp

from nonsep.likelihoods.probit import PROBIT
from nonsep.numerics.psis import greatest_good_k, pointwise_loo

ELPD, SHAPE = 1e-5, 1e-3


def loo_of(margins):
    """Of one member's yeas, given their (draws, roll calls) margins."""
    items = np.stack([np.zeros_like(margins), margins], axis=-1)
    votes = np.ones((1, margins.shape[1]), np.int8)
    return pointwise_loo(PROBIT, votes, np.zeros((1, len(margins), 1), np.float32), items)


@pytest.mark.parametrize("draws", [100, 777, 1000, 4000])
def test_from_absurd_votes_to_likely_ones(draws):
    noise = np.random.default_rng(draws).standard_normal((draws, 32))
    margins = (np.linspace(-20, 4, 32) + 0.3 * noise).astype(np.float32)
    logs = log_ndtr(margins.T.astype(float))
    weights, k = array_stats.psislw(logs, r_eff=1.0)
    elpd, density, shape = loo_of(margins)
    np.testing.assert_allclose(elpd, logsumexp(weights + logs, axis=1), atol=ELPD)
    np.testing.assert_allclose(density, logsumexp(logs, axis=1) - np.log(draws), atol=ELPD)
    np.testing.assert_allclose(shape, k, atol=SHAPE)


def test_fewer_draws_call_for_a_lower_k():
    assert [greatest_good_k(draws) for draws in (100, 1000, 4000)] == pytest.approx(
        [0.5, 2 / 3, 0.7]
    )


def test_certain_votes_and_draws_that_never_move():
    margins = np.tile(np.float32([12, 60, 1]), (1000, 1))
    margins[:, :2] += np.random.default_rng(0).standard_normal((1000, 2))
    elpd, _, shape = loo_of(margins)
    np.testing.assert_allclose(elpd, [0, 0, log_ndtr(1)], atol=1e-9)
    assert shape.tolist() == [0, 0, np.inf]


def test_hopeless_votes_and_a_wild_draw_are_marked():
    margins = np.random.default_rng(0).standard_normal((1000, 3)) + np.array([-40, -30, 1])
    margins[0, 2] = -10
    elpd, _, shape = loo_of(margins.astype(np.float32))
    assert np.isfinite(elpd).all()
    assert shape.min() > 0.7
