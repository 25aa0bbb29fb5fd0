from dataclasses import replace

import numpy as np
import pytest

import nonsep
from nonsep.inference.sampler.engine import NativeSampler
from nonsep.inference.sampler.umbrella import Umbrella, lift, no_umbrella
from nonsep.inference.simulation import draw_items, draw_votes
from nonsep.numerics.compiled import kernel
from nonsep.numerics.diagnostics import summarise
from nonsep.numerics.lanes import pad
from nonsep.studies.calibration import small_specification, tilt

pytestmark = pytest.mark.slow

lifted = kernel(lambda *arguments: lift(*arguments))


def test_the_lift_ignores_the_frame_and_the_force_is_its_gradient():
    reference, weights, theta, nudge = np.random.default_rng(0).standard_normal((4, 2, 20))
    umbrella = Umbrella(reference, weights, np.array([-50.0, 50]), np.array([0.0, 30]))

    def at(positions):
        force = pad(np.zeros((2, 20)))
        return lifted(umbrella, pad(positions), force), force[:, :20]

    value, force = at(theta)
    assert at(np.array([[2, 1], [0.5, -3]]) @ theta + 4)[0] == pytest.approx(value, abs=1e-4)
    slope = (at(theta + 0.002 * nudge)[0] - at(theta - 0.002 * nudge)[0]) / 0.004
    assert abs(slope) > 0.1
    assert (force * nudge).sum() == pytest.approx(slope, rel=0.01)


def test_only_the_iterations_that_count_are_from_the_posterior():
    rng, spec = np.random.default_rng(0), small_specification(12, 1, separable=True, residual=False)
    votes = draw_votes(rng, rng.standard_normal((12, 1)), draw_items(rng, np.eye(1), 15))
    [chain] = NativeSampler([votes], spec, [np.random.SeedSequence(0)]).chains
    tilt(chain)
    steep = chain.target.umbrella._replace(lifts=np.array([0.0, 0.5, 3, 3, 3]))
    chain, reference = (
        replace(chain, target=chain.target._replace(umbrella=steep)),
        steep.reference[0],
    )

    def r_squared(chain, rate=0.0):
        theta = chain.run(4000, 3, rate).positions[0, :, :, 0]
        theta = (theta - theta.mean(axis=1, keepdims=True)) / theta.std(axis=1, keepdims=True)
        found = summarise(((theta @ reference / 12) ** 2)[None, :, None])
        return found.mean[0], found.sd[0] / np.sqrt(found.ess_bulk[0])

    plain, error = r_squared(replace(chain, target=chain.target._replace(umbrella=no_umbrella())))
    assert abs(r_squared(chain)[0] - plain) < 5 * error
    assert abs(r_squared(chain, rate=1e-12)[0] - plain) > 15 * error


def test_both_modes_of_senate_119_are_found(mirror):
    """Without an umbrella, chains from this seed can pass the rule and never leave the first."""
    panel = nonsep.load("senate", 119)
    run = nonsep.fit(panel, model="separable", seed=6, max_iterations=40_000)
    [row] = np.flatnonzero(run.panel[119].members["name"].str.starts_with("CORTEZ MASTO"))
    theta = run.posterior()["posterior/theta"].values
    assert 0.12 < (np.abs(theta[:, :, row, 1]) > 1.7).mean() < 0.36
