import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ortho_group, skew

from nonsep.inference.orientation import anchored, orient

ROUNDING = 1e-9
ALIGNMENT = 1e-4


@pytest.mark.parametrize(("share", "sign"), [(0.3, 1), (0.7, -1)])
def test_draws_are_turned_the_more_probable_way(posterior, mirrored, share, sign):
    draws, spec = posterior()
    plain, turned = orient(draws, spec).restated, orient(mirrored(draws, share), spec)
    signs, restated = np.array([1, sign]), turned.restated
    assert_allclose(turned.shares, [[1, 0.7]] * 4)
    assert_allclose(restated.positions(), plain.positions() * signs, atol=ROUNDING)
    assert_allclose(restated.items()[0], plain.items()[0] * signs, atol=ROUNDING)
    assert_allclose(restated.weights(), plain.weights() * np.outer(signs, signs), atol=ROUNDING)
    assert_allclose(restated.coefficients(), plain.coefficients() * signs[:, None], atol=ROUNDING)


def test_dimensions_without_poles_go_to_their_principal_axes(posterior, reframed):
    draws, spec = posterior(np.diag([0.5, 2.0, 1.0]), poled=())
    turns = ortho_group.rvs(3, 4 * len(draws), random_state=0).reshape(4, -1, 3, 3)
    plain, spun = orient(draws, spec).restated, orient(reframed(draws, turns), spec).restated
    theta, covariance = spun.positions(), spun.covariance().mean(axis=(0, 1))
    assert_allclose(theta, plain.positions(), atol=ALIGNMENT)
    assert_allclose(np.cov(theta[1, 5].T), np.eye(3), atol=ROUNDING)
    assert_allclose(covariance, np.diag(np.linalg.eigvalsh(covariance)[::-1]), atol=ROUNDING)
    assert (skew(theta.mean(axis=(0, 1))) > 0).all()


def test_a_dimension_without_poles_points_as_it_did_before(posterior):
    draws, spec = posterior(np.diag([2.0, 1.0]), poled=(0,))
    alone = orient(draws, spec).restated.positions()
    guided = orient(draws, spec, guide=-alone.mean(axis=(0, 1))).restated.positions()
    assert_allclose(guided, alone * [1, -1], atol=ROUNDING)


# With these predictors' variance, a coefficient holds a dimension from 0.40 up.
@pytest.mark.parametrize(
    ("pole", "residual", "before", "expected"),
    [
        (0.42, 0.01, None, True),
        (0.38, 0.01, None, False),
        (0.01, 0.42, True, True),
        (0.01, 0.38, True, False),
        (0.01, 2.0, False, False),
        (0.01, 2.0, None, False),
        (2.0, 0.01, False, True),
    ],
)
def test_what_holds_a_dimension(posterior, pole, residual, before, expected):
    draws, spec = posterior(pole=[2.0, pole], residual=[0.01, residual])
    earlier = None if before is None else np.array([True, before])
    assert anchored(orient(draws, spec), spec, earlier).tolist() == [True, expected]


@pytest.mark.parametrize(("share", "expected"), [(0.02, True), (0.03, False)])
def test_an_anchor_needs_a_near_certain_orientation(posterior, mirrored, share, expected):
    draws, spec = posterior()
    assert anchored(orient(mirrored(draws, share), spec), spec, None).tolist() == [True, expected]


def test_predictors_that_explain_nearly_everything_are_an_anchor(posterior):
    """The model's own scale then has θ large and b small, though the votes are as telling."""
    draws, spec = posterior(np.diag([0.1, 0.1]), pole=10.0, residual=10.0)
    assert anchored(orient(draws, spec), spec, None).all()


def test_an_anchor_needs_the_votes_to_see_the_dimension(posterior):
    draws, spec = posterior(np.diag([1.0, 0.01]))
    assert anchored(orient(draws, spec), spec, None).tolist() == [True, False]
