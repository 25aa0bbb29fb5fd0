import numpy as np
import pytest

from nonsep.inference.orientation import orient
from nonsep.inference.sampling import judge
from nonsep.inference.specification import POLE, RESIDUAL


def problems(draws, spec):
    return "; ".join(judge(orient(draws, spec), spec).problems)


def test_independent_draws_have_converged(posterior):
    assert problems(*posterior()) == ""


def test_too_few_draws_have_not(posterior):
    draws, spec = posterior()
    found = problems(draws.take(slice(60)), spec)
    for name in ("A", "a coefficient", "an ideal point"):
        assert f"{name} has an ESS of" in found


@pytest.mark.parametrize(
    ("array", "entry", "widening", "expected"),
    [
        ("covariance", (0, 0), 1.5, "A has an R-hat"),
        ("coefficients", (1, POLE), 1.5, "a coefficient has an R-hat"),
        ("positions", (3, 1), 1.5, ""),
        ("positions", (3, 1), 4.0, "an ideal point has an R-hat"),
    ],
)
def test_r_hat_is_looser_for_ideal_points(posterior, array, entry, widening, expected):
    draws, spec = posterior()
    values = getattr(draws, array)[0, :, *entry]
    values += (widening - 1) * (values - values.mean())
    found = problems(draws, spec)
    assert expected in found if expected else not found


def test_terms_that_are_left_out_are_not_judged(posterior):
    draws, spec = posterior(np.diag([2.0, 1.0]), poled=(0,))
    draws.coefficients[0, :, 1, [RESIDUAL, POLE]] += 100
    assert problems(draws, spec) == ""


def test_turning_does_not_hide_a_stuck_chain(posterior, mirrored):
    draws, spec = posterior()
    assert problems(mirrored(draws, [0.3, 0.3, 0.3, 0.38]), spec) == ""
    for shares in ([0, 0, 0, 1], [0.3, 0.3, 0.3, 0.42]):
        found = problems(mirrored(draws, shares), spec)
        assert found == "the chains disagree on which way dimension 2 points"
