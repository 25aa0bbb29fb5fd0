"""The reported scale, and the quantities that are derived on it."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm

from nonsep.inference.quantities import derived
from nonsep.inference.scale import reported_scale

ROUNDING = 1e-9
WEIGHTS = {1: [[1.3]], 2: [[1.5, 0.4], [0.4, 0.8]], 3: [[2, 0.4, -0.3], [0.4, 1, 0], [-0.3, 0, 1]]}


@pytest.mark.parametrize("dims", WEIGHTS)
def test_positions_are_standardised_and_no_probability_changes(posterior, dims):
    draws, _ = posterior(WEIGHTS[dims], poled=range(dims))
    restated = reported_scale(draws)
    theta, (beta, alpha) = restated.positions(), restated.items()
    assert_allclose(theta.mean(axis=2), 0, atol=ROUNDING)
    assert_allclose(theta.std(axis=2, ddof=1), 1, atol=ROUNDING)
    assert_allclose(
        theta @ restated.weights() @ beta.mT + alpha[..., None, :],
        draws.positions @ draws.items[..., :-1].mT + draws.items[..., None, :, -1],
        atol=ROUNDING,
    )


def test_one_draw_by_the_formulas(posterior):
    draws, spec = posterior()
    restated, at = reported_scale(draws), (2, 7)
    spread = np.diag(draws.positions[at].std(axis=0, ddof=1))
    weights = sqrtm(spread @ draws.covariance[at] @ spread)
    assert_allclose(restated.weights()[at], weights, atol=ROUNDING)
    slopes = np.linalg.inv(spread) @ draws.coefficients[at][:, 1:]
    assert_allclose(restated.coefficients()[at][:, 1:], slopes, atol=ROUNDING)

    theta = restated.positions()[at]
    prior_means = np.einsum("dp,dpn->nd", draws.coefficients[at], spec.design)
    explained = prior_means.var(axis=0, ddof=1)
    expected = {
        "A[1,1]": weights[0, 0],
        "A[1,2]": weights[0, 1],
        "A[2,2]": weights[1, 1],
        "share[1]": weights[0, 0] / weights.trace(),
        "share[2]": weights[1, 1] / weights.trace(),
        "Omega[1,2]": weights[0, 1] / np.sqrt(weights[0, 0] * weights[1, 1]),
        "correlation[1,2]": np.corrcoef(theta.T)[0, 1],
        "R2[1]": explained[0] / (explained[0] + 1),
        "R2[2]": explained[1] / (explained[1] + 1),
        "effective_dimensions": weights.trace() ** 2 / (weights @ weights).trace(),
    }
    found = {each.label: each.values[at] for each in derived(restated, spec)}
    assert found == pytest.approx(expected, abs=ROUNDING)


def test_the_prior_means_follow_the_positions(posterior):
    draws, spec = posterior()
    restated = reported_scale(draws)

    def unexplained(positions, coefficients):
        return positions - np.einsum("...dp,dpn->...nd", coefficients, spec.design)

    assert_allclose(
        unexplained(restated.positions(), restated.coefficients()),
        unexplained(draws.positions, draws.coefficients)
        / draws.positions.std(axis=2, ddof=1, keepdims=True),
        atol=ROUNDING,
    )


def test_thinning_loses_no_divergence(posterior):
    draws, _ = posterior()
    transitions = np.zeros((4, len(draws), 1, 2))
    transitions[:, 2], transitions[:, 3] = [0.2, 1], [0.6, 0]
    thinned = replace(draws, transitions=transitions).take(slice(1, None, 2))
    np.testing.assert_allclose(thinned.transitions[0, :3, 0], [[0, 0], [0.4, 1], [0, 0]])
