"""The mass matrix of the positions, which is block-tridiagonal over each career.

With the seats in career order and the dimensions within them, the walk ties an entry to the one D
before it. So the matrix is a band, stored as (M D, D + 1) with [n, k] for the entry (n, n − k).
"""

import math

import numpy as np

from nonsep.engines.dynamic.state import State, Target
from nonsep.engines.dynamic.walk import departure
from nonsep.model.compiled import Floats, helper


@helper
def mass_factor(target: Target, state: State, curvature: Floats) -> Floats:
    """L, with its diagonal inverted, for the prior's precision plus the (D², M) `curvature`."""
    dims = len(state.omega)
    band = np.zeros((len(target.order) * dims, dims + 1))
    for n in range(len(band)):
        seat, d = target.order[n // dims], n % dims
        for e in range(d + 1):
            band[n, d - e] += curvature[d * dims + e, seat]
        precision = departure(target, state, d, seat)[1]
        band[n, 0] += precision
        if target.previous[seat] >= 0:
            band[n - dims, 0] += precision
            band[n, dims] -= precision
    for n in range(len(band)):
        for k in range(min(n, dims), -1, -1):
            rest = band[n, k]
            for further in range(k + 1, min(n, dims) + 1):
                rest -= band[n, further] * band[n - k, further - k]
            band[n, k] = rest * band[n - k, 0] if k else 1 / math.sqrt(rest)
    return band


@helper
def push(factor: Floats, force: Floats, momenta: Floats, time: float) -> None:
    """u += time L⁻¹ force. This uses up the force."""
    for n in range(len(factor)):
        for k in range(1, min(n + 1, factor.shape[1])):
            force[n] -= factor[n, k] * force[n - k]
        force[n] *= factor[n, 0]
        momenta[n] += time * force[n]


@helper
def velocity_of(factor: Floats, momenta: Floats, velocity: Floats) -> None:
    """L⁻ᵀ u."""
    for n in range(len(factor) - 1, -1, -1):
        rest = momenta[n]
        for k in range(1, min(len(factor) - n, factor.shape[1])):
            rest -= factor[n + k, k] * velocity[n + k]
        velocity[n] = rest * factor[n, 0]
