"""Made-up posterior draws, whose right treatment is known."""

from dataclasses import replace

import numpy as np
import pytest

from nonsep.inference.specification import POLE, RESIDUAL, Draws, specify

MEMBERS, ROLL_CALLS, DRAWS = 30, 40, 500


@pytest.fixture
def posterior():
    """Makes independent draws around one point, and their specification.

    `pole` and `residual` are the raw coefficients, and both predictors have a variance near 2/3.
    """

    def make(weights=((1.5, 0.4), (0.4, 0.8)), *, poled=(0, 1), pole=2.0, residual=0.01):
        rng, weights = np.random.default_rng(0), np.array(weights)
        dims = len(weights)
        sides, residuals = rng.permuted(np.tile([-1.0, 0, 1], (2, dims, MEMBERS // 3)), axis=-1).mT
        spec = specify(
            sides * np.isin(range(dims), poled),
            separable=len(poled) < dims,
            residuals=residuals,
        )
        coefficients = np.full((dims, 3), 0.7)
        coefficients[:, POLE], coefficients[:, RESIDUAL] = pole, residual
        positions = np.einsum("dp,dpn->nd", coefficients, spec.design)
        positions += rng.standard_normal(positions.shape)

        def around(point, spread):
            return point + spread * rng.standard_normal((4, DRAWS, *point.shape))

        root = weights * around(np.ones((dims, dims)), 0.02)
        draws = Draws(
            around(positions, 0.1),
            around(rng.standard_normal((ROLL_CALLS, dims + 1)), 0.1),
            root @ root.mT,
            coefficients * around(np.ones((dims, 3)), 0.02),
        )
        return draws, spec

    return make


@pytest.fixture
def reframed():
    """Maps each draw's positions by a (chain, draw, D, D) matrix, and keeps its probabilities."""

    def apply(draws, linear):
        back = np.linalg.inv(linear)
        return replace(
            draws,
            positions=draws.positions @ linear.mT,
            items=np.concatenate([draws.items[..., :-1] @ back, draws.items[..., -1:]], axis=-1),
            covariance=back.mT @ draws.covariance @ back,
            coefficients=linear @ draws.coefficients,
        )

    return apply


@pytest.fixture
def mirrored(reframed):
    """Turns the second of two dimensions upside down, in the given share of each chain's draws."""

    def apply(draws, shares):
        linear = np.tile(np.eye(2), (4, DRAWS, 1, 1))
        ranks = np.random.default_rng(1).permuted(np.tile(np.arange(DRAWS), (4, 1)), axis=1)
        linear[ranks < DRAWS * np.reshape(shares, (-1, 1)), 1, 1] = -1
        return reframed(draws, linear)

    return apply
