import numpy as np
import pytest

from nonsep.inference.sampler.noncentred import _rotate
from nonsep.inference.sampler.state import State, target_of
from nonsep.numerics.compiled import kernel
from nonsep.studies.calibration import small_specification
from nonsep.studies.truths import draw_from_prior

rotation = kernel(lambda *arguments: _rotate(*arguments))


@pytest.mark.slow
@pytest.mark.parametrize("swap", [False, True])
def test_a_rotation_back_undoes_a_rotate(swap):
    spec = small_specification(12, 2, separable=False, residual=True)
    truth = draw_from_prior(np.random.default_rng(0), spec, 10)
    positions = np.vstack([truth.positions[0, 0].T, np.ones(12)])
    parts = (
        positions,
        truth.items[0, 0].T,
        truth.covariance[0, 0],
        truth.coefficients[0, 0],
        truth.omega[0, 0],
        np.empty((0, 10)),
    )
    frames = np.eye(len(parts[0]))[None]
    state = State(*(np.array(part, float, order="C") for part in parts), frames)
    target = target_of([np.ones((12, 10), np.int8)], spec)
    there = rotation(target, state, 1, 0, 0.4, swap)
    assert not np.allclose(state.positions, positions)
    assert rotation(target, state, 1, 0, -0.4, swap) == pytest.approx(-there)
    for found, expected in zip(state, (*parts, frames), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-9)
