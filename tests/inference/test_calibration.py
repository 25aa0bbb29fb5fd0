"""The quick simulation-based calibration. The long one is benchmarks/calibration.py."""

from dataclasses import replace

import pytest

from nonsep.inference.specification import Priors
from nonsep.models.responses.sampler import ResponseSampler
from nonsep.models.unfolding.sampler import UnfoldingSampler
from nonsep.studies.calibration import (
    NARROW,
    least_p_value,
    ranks,
    small_constant,
    small_dynamics,
    small_issues,
    small_specification,
    small_unfolding,
    with_responses,
)

pytestmark = pytest.mark.slow

REPLICATES, ROLL_CALLS, GAPS = 100, 15, [8]
# Seeded, but another processor rounds differently and so draws other ranks.
SIGNIFICANCE = 0.001


@pytest.mark.parametrize(
    ("dims", "separable", "residual", "priors"),
    [
        (1, False, True, NARROW),
        (2, False, False, NARROW),
        (2, True, True, NARROW),
        (3, False, True, NARROW),
        (2, False, True, Priors()),
    ],
)
def test_the_truth_ranks_uniformly_among_the_draws(dims, separable, residual, priors):
    model = small_specification(12, dims, separable=separable, residual=residual, priors=priors)
    name, p = least_p_value([ranks(model, ROLL_CALLS, GAPS, seed) for seed in range(REPLICATES)])
    assert p > SIGNIFICANCE, name


def test_under_an_umbrella():
    model = small_specification(12, 2, separable=False, residual=True)
    found = [ranks(model, ROLL_CALLS, GAPS, n, tilted=True) for n in range(REPLICATES)]
    name, p = least_p_value(found)
    assert p > SIGNIFICANCE, name


def test_a_wrong_prior_is_caught():
    model = small_specification(12, 2, separable=False, residual=False)
    truth = replace(model, priors=replace(NARROW, salience=0.5))
    replicates = [ranks(model, ROLL_CALLS, GAPS, seed, truth) for seed in range(REPLICATES)]
    assert least_p_value(replicates)[1] < SIGNIFICANCE


@pytest.mark.parametrize(
    ("dims", "options"),
    [(1, {"separable": True, "omega": 0.5}), (2, {"separable": False})],
)
def test_the_dynamic_model(dims, options):
    model = small_dynamics(dims, **options)
    name, p = least_p_value([ranks(model, 30, GAPS, seed) for seed in range(REPLICATES)])
    assert p > SIGNIFICANCE, name


@pytest.mark.parametrize(
    "model",
    [
        small_constant(2, separable=False),
        small_dynamics(1, separable=True, chambers=True),
        small_issues(1, separable=True),
    ],
    ids=["constant", "dynamic", "issues"],
)
def test_chambers_and_issues(model):
    name, p = least_p_value([ranks(model, 30, GAPS, seed) for seed in range(REPLICATES // 2)])
    assert p > SIGNIFICANCE, name


def test_the_unfolding_model():
    model = small_unfolding(16)
    found = [ranks(model, 20, GAPS, n, engine=UnfoldingSampler) for n in range(REPLICATES)]
    name, p = least_p_value(found)
    assert p > SIGNIFICANCE, name


@pytest.mark.parametrize("dynamic", [False, True])
def test_abstentions_absences_and_repeats(dynamic):
    alone = small_specification(12, 2, separable=False, residual=True)
    model = small_dynamics(1, separable=True) if dynamic else alone
    model = with_responses(model, middle=True, absences=True)
    found = [ranks(model, 30, [12], n, engine=ResponseSampler) for n in range(REPLICATES // 2)]
    name, p = least_p_value(found)
    assert p > SIGNIFICANCE, name


def test_a_wrong_step_size_is_caught():
    model, truth = (small_dynamics(1, separable=True, omega=omega) for omega in (0.3, 1.0))
    replicates = [ranks(model, 30, GAPS, seed, truth) for seed in range(REPLICATES)]
    assert least_p_value(replicates)[1] < SIGNIFICANCE
