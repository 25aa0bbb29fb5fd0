"""Leapfrog steps for positions whose normal prior ties each seat to the one before it.

With the seats in career order, and the dimensions within them, the prior's precision is a band, and
so is the mass. A band is stored with [n, k] for the entry (n, n − k).
"""

import math
from typing import NamedTuple

import numpy as np

from nonsep.arrays import Floats, Integers, Singles
from nonsep.inference.sampler.state import padded
from nonsep.numerics.compiled import helper, method


class Banded(NamedTuple):
    """Stands in for `Blocks`, whose first four fields it shares. The rest are in career `order`.

    Attributes:
        offsets: θ less its prior mean, in double precision.
        precision: The prior's.
        factor: L, with its diagonal inverted.
        work: Scratch.
    """

    values: Singles
    momenta: Floats
    force: Singles
    mean: Floats
    order: Integers
    offsets: Floats
    precision: Floats
    factor: Floats
    work: Floats

    @method
    def kick(self, time: float) -> None:
        """u += time L⁻¹ (force + the prior's force)."""
        factor, work, momenta, dims = self.factor, self.work, self.momenta.ravel(), len(self.values)
        _times(self.precision, self.offsets, work)
        for place, seat in enumerate(self.order):
            for d in range(dims):
                n = place * dims + d
                rest = self.force[d, seat] - work[n]
                for k in range(1, min(n + 1, factor.shape[1])):
                    rest -= factor[n, k] * work[n - k]
                work[n] = rest * factor[n, 0]
                momenta[n] += time * work[n]

    @method
    def drift(self, time: float) -> None:
        """x += time L⁻ᵀ u."""
        factor, work, momenta, dims = self.factor, self.work, self.momenta.ravel(), len(self.values)
        for place in range(len(self.order) - 1, -1, -1):
            for d in range(dims - 1, -1, -1):
                n, seat = place * dims + d, self.order[place]
                rest = momenta[n]
                for k in range(1, min(len(factor) - n, factor.shape[1])):
                    rest -= factor[n + k, k] * work[n + k]
                work[n] = rest * factor[n, 0]
                self.offsets[n] += time * work[n]
                self.values[d, seat] = self.mean[d, seat] + self.offsets[n]

    @method
    def energy(self) -> float:
        _times(self.precision, self.offsets, self.work)
        twice = 0.0
        for n, momentum in enumerate(self.momenta.ravel()):
            twice += momentum * momentum + self.offsets[n] * self.work[n]
        return twice / 2

    @method
    def result(self) -> Floats:
        values, dims = self.mean[: len(self.values)].copy(), len(self.values)
        for n, offset in enumerate(self.offsets):
            values[n % dims, self.order[n // dims]] += offset
        return values


@helper
def _times(band: Floats, vector: Floats, result: Floats) -> None:
    """The product with a symmetric band."""
    for n in range(len(band)):
        result[n] = band[n, 0] * vector[n]
        for k in range(1, min(n + 1, band.shape[1])):
            result[n] += band[n, k] * vector[n - k]
            result[n - k] += band[n, k] * vector[n]


@helper
def banded(
    positions: Floats, mean: Floats, order: Integers, precision: Floats, curvature: Singles
) -> Banded:
    """Seats with no momentum, given their (D², M) likelihood `curvature`."""
    dims, factor, offsets = len(positions) - 1, precision.copy(), np.empty(len(precision))
    for n in range(len(factor)):
        seat, d, reach = order[n // dims], n % dims, min(n, factor.shape[1] - 1)
        offsets[n] = positions[d, seat] - mean[d, seat]
        for k in range(reach, -1, -1):
            rest = factor[n, k] + (curvature[d * dims + d - k, seat] if k <= d else 0)
            for further in range(k + 1, reach + 1):
                rest -= factor[n, further] * factor[n - k, further - k]
            factor[n, k] = rest * factor[n - k, 0] if k else 1 / math.sqrt(rest)
    values, momenta = padded(positions, dims), np.empty((dims, len(order)))
    return Banded(
        values, momenta, values.copy(), mean, order, offsets, precision, factor, offsets.copy()
    )
