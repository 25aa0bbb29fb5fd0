"""The prior of Σ = A², and a fresh draw of Σ given the discriminations."""

import math

import numpy as np

from nonsep.arrays import Floats
from nonsep.inference.sampler.metropolis import accept
from nonsep.inference.sampler.state import State, Target
from nonsep.numerics.compiled import helper
from nonsep.numerics.matrices import cholesky, cross, diagonalise, inverse, paste


@helper
def log_prior(matrix: Floats, vectors: Floats, dims: int, separable: bool, scale: float) -> float:
    """log p(Σ), up to a constant, for the Σ in the corner of `matrix`. Diagonalises it in place.

    With λ the eigenvalues of A, the half-normal τ and the uniform Ω give

        p(Σ) = Π_d exp(−A_dd / 2 scale²) A_dd^(−D/2) / Π_{d≤e} (λ_d + λ_e)

    and the separable model is the product of D such priors in one dimension.
    """
    diagonalise(matrix, vectors, dims)
    result = 0.0
    for d in range(dims):
        weight, divisor, root = 0.0, 1.0, math.sqrt(matrix[d, d])
        for e in range(dims):
            other = math.sqrt(matrix[e, e])
            weight += vectors[d, e] ** 2 * other
            if e == d or (e < d and not separable):
                divisor *= root + other
        divisor *= math.sqrt(weight) ** (1 if separable else dims)
        result -= weight / (2 * scale**2) + math.log(divisor)
    # Rounding can leave Σ singular, where the density has a pole that would trap the chain.
    return result if math.isfinite(result) else -math.inf


@helper
def log_weight(covariance: Floats, separable: bool, scale: float) -> float:
    """The prior of Σ over the conjugate prior det(Σ)^(−(D+1)/2) that stands in for it."""
    dims = len(covariance)
    values, vectors = covariance.copy(), np.empty((dims, dims))
    weight = log_prior(values, vectors, dims, separable, scale)
    for d in range(dims):
        weight += math.log(values[d, d]) * (1 if separable else (dims + 1) / 2)
    return weight


@helper
def slope_root(items: Floats, separable: bool) -> Floats:
    """The Cholesky factor of Σ_j b_j b_j', or if the model is separable, of its diagonal."""
    squares = cross(items[:-1], items[:-1])
    for d in range(len(squares) * separable):
        for e in range(d):
            squares[d, e] = 0.0
    return cholesky(squares)


@helper
def bartlett(rng: np.random.Generator, dims: int, freedom: int, separable: bool) -> Floats:
    """The Cholesky factor of a standard Wishart matrix, or of independent ones of size 1."""
    factor = np.zeros((dims, dims))
    for d in range(dims):
        factor[d, d] = math.sqrt(rng.chisquare(freedom - (0 if separable else d)))
        for e in range(0 if separable else d):
            factor[d, e] = rng.standard_normal()
    return factor


@helper
def redraw_covariance(rng: np.random.Generator, target: Target, state: State) -> None:
    """Propose Σ from the inverse Wishart that the stand-in prior gives, and correct for it."""
    covariance, separable, scale = state.covariance, target.separable, target.salience_scale
    noise = bartlett(rng, len(covariance), state.items.shape[1], separable)
    root = cross(slope_root(state.items, separable), inverse(noise))
    proposal = cross(root, root)
    if accept(
        rng, log_weight(proposal, separable, scale) - log_weight(covariance, separable, scale)
    ):
        paste(covariance, proposal)
