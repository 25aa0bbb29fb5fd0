"""Parameters drawn from each model, for an estimator to find again."""

import numpy as np

from nonsep.model.compiled import Floats
from nonsep.model.dynamic import Dynamics, JointDraws
from nonsep.model.nominate import Nominate, customary_scales
from nonsep.model.simulation import as_draws, draw_items
from nonsep.model.specification import RESIDUAL, Draws, Specification


def draw_from_prior(rng: np.random.Generator, spec: Specification, roll_calls: int) -> Draws:
    """One draw of every parameter."""
    dims, terms, members = spec.design.shape
    # The correlations of a Wishart matrix with D + 1 degrees of freedom are uniform: LKJ(1).
    factor = np.eye(dims) if spec.separable else rng.standard_normal((dims, dims + 1))
    tau = spec.priors.salience * np.abs(rng.standard_normal((dims, 1)))
    factor *= tau / np.linalg.norm(factor, axis=1, keepdims=True)
    weights = factor @ factor.T
    coefficients = spec.scales * rng.standard_normal((dims, terms))
    coefficients[:, RESIDUAL:] = np.abs(coefficients[:, RESIDUAL:])
    means = np.einsum("dp,dpn->nd", coefficients, spec.design)
    items = draw_items(rng, weights, roll_calls)
    items[:, -1] *= spec.priors.difficulty
    return as_draws(means + rng.standard_normal((members, dims)), items, weights, coefficients)


def draw_nominate(
    rng: np.random.Generator, positions: Floats, roll_calls: int, *, probit: bool = False
) -> Nominate:
    """Roll calls for members at (N, D) `positions`, with NOMINATE's customary β and weights."""
    shape = roll_calls, positions.shape[1]
    midpoints, spreads = in_ball(rng, *shape) * 0.8, rng.normal(0, 0.15 if probit else 0.4, shape)
    *weights, beta = customary_scales(shape[1], probit)
    return Nominate(positions, midpoints, spreads, np.array(weights), beta, probit)


def in_ball(rng: np.random.Generator, count: int, dims: int) -> Floats:
    """Points spread evenly over the unit ball."""
    sphere = rng.standard_normal((count, dims + 2))
    return np.asarray(sphere[:, :dims] / np.linalg.norm(sphere, axis=1, keepdims=True))


def draw_dynamic(rng: np.random.Generator, model: Dynamics) -> JointDraws:
    """One draw of every parameter of the dynamic model."""
    roll_calls = sum(votes.shape[1] for votes in model.careers.votes)
    pooled = draw_from_prior(rng, model.pooled, roll_calls)
    positions, dims = pooled.positions[0, 0], model.pooled.dims
    omega = np.full(dims, model.omega) if model.omega else np.abs(rng.standard_normal(dims))
    for seat in np.flatnonzero(model.previous >= 0):
        step = np.sqrt(model.gaps[seat]) * omega * rng.standard_normal(dims)
        positions[seat] = positions[model.previous[seat]] + step
    return JointDraws(**vars(pooled), omega=omega[None, None])
