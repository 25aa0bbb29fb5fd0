"""Letting Σ follow the discriminations along a Hamiltonian path.

Where many roll calls part the members cleanly, their b are mostly their prior. Σ given b, and b
given Σ, then take steps much smaller than the posterior allows. So a path holds not Σ but W, in

    Σ = L W L'        L L' = S = Σ_j b_j b_j'

The prior of b is then |S|^(−J/2), times a weight that changes little. The mass cannot depend on
what moves, so it takes a *noisy* covariance: a Wishart draw about S / J, whose density joins the
target.
"""

import math

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.inference.sampler.salience import bartlett
from nonsep.numerics.compiled import helper
from nonsep.numerics.lanes import WIDTH, doubles, load, total
from nonsep.numerics.matrices import cholesky, cross, inverse, product

# Of the noisy covariance. With fewer the mass would be poor, and with more it would hold Σ back.
_FREEDOM = 40


@helper
def noisy_covariance(rng: np.random.Generator, root: Floats, count: int, separable: bool) -> Floats:
    factor = product(root, bartlett(rng, len(root), _FREEDOM, separable))
    for d in range(len(root)):
        for e in range(len(root)):
            factor[d, e] /= math.sqrt(_FREEDOM * count)
    return cross(factor, factor)


@helper
def slope_energy(
    values: Singles, noisy: Floats, count: int, separable: bool, precision: Floats
) -> float:
    """Set the `precision` that gives the prior's force at these items, on the axes of `noisy`.

    Returns minus their log prior, less what `Blocks.energy` makes of that precision.
    """
    dims = len(noisy)
    squares = np.zeros((dims, dims))
    for d in range(dims):
        for e in range(d * separable, d + 1):
            sums = doubles(0)
            for j in range(0, values.shape[1], WIDTH):
                sums = sums + doubles(load(values, d, j)) * load(values, e, j)
            squares[d, e] = squares[e, d] = total(sums)
    back, root, energy = inverse(squares), cholesky(squares), 0.0
    for d in range(dims):
        energy += (count + _FREEDOM) * math.log(root[d, d])
        energy += _FREEDOM * count * back[d, d] * noisy[d, d]
        for e in range(dims):
            precision[d, e] = (count + _FREEDOM) * back[d, e]
            for k in range(dims):
                precision[d, e] -= _FREEDOM * count * back[d, k] * noisy[k, k] * back[k, e]
    return energy


@helper
def followed(covariance: Floats, before: Floats, after: Floats) -> Floats:
    """Σ, once L has changed."""
    change = product(after, inverse(before))
    return cross(product(change, covariance), change)
