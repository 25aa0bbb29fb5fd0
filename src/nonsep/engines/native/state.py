"""What the native sampler's kernels know about the posterior, and where a chain stands in it."""

from typing import NamedTuple

import numpy as np

from nonsep.data.containers import Votes
from nonsep.engines.native.umbrella import Umbrella, lift, no_umbrella
from nonsep.model.compiled import Floats, Singles, helper
from nonsep.model.lanes import WIDTH, aligned_zeros
from nonsep.model.probit import log_likelihood, pad
from nonsep.model.specification import Specification


class Target(NamedTuple):
    """The votes, padded, the fields of a `Specification`, and any umbrella."""

    votes: Votes
    design: Floats
    scales: Floats
    separable: bool
    salience_scale: float
    difficulty_scale: float
    umbrella: Umbrella


class State(NamedTuple):
    """One point of the posterior. The moves change its arrays in place.

    Attributes:
        positions: (D + 1, N), θ and then a row of ones, so that an affine map is a matrix.
        items: (D + 1, J), b and then α.
        covariance: (D, D), Σ.
        coefficients: (D, P).
    """

    positions: Floats
    items: Floats
    covariance: Floats
    coefficients: Floats


def target_of(votes: Votes, specification: Specification) -> Target:
    return Target(
        pad(votes, np.int8),
        specification.design,
        specification.scales,
        specification.separable,
        specification.priors.salience,
        specification.priors.difficulty,
        no_umbrella(),
    )


@helper
def padded(matrix: Floats, rows: int) -> Singles:
    """The first `rows` of `matrix`, as the probit kernels take them."""
    columns = matrix.shape[1]
    result: Singles = aligned_zeros(rows, columns + -columns % WIDTH, np.float32)
    for a in range(rows):
        for k in range(columns):
            result[a, k] = matrix[a, k]
    return result


@helper
def lifted_likelihood(target: Target, positions: Singles, items: Singles) -> float:
    """The log-likelihood, plus the umbrella's lift."""
    lifted = lift(target.umbrella, positions, positions[:0])
    return log_likelihood(target.votes, positions, items) + lifted
