"""Leapfrog steps for many small blocks at once: one block per member, or per roll call.

A block x has independent normal priors, and a mass matrix L L' that is its prior precision plus the
likelihood's curvature. Momenta are kept whitened, u = L⁻¹p, so the kinetic energy is |u|²/2.
"""

from typing import NamedTuple

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.numerics.compiled import helper, method
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, load, singles, store, total


class Blocks(NamedTuple):
    """n blocks of size K, padded. Padding stays at zero.

    Attributes:
        values, momenta: (K, n).
        force: (K, n), the log-likelihood's gradient. Steps use it up.
        mean: (K, n), the prior's.
        precision: (K, K), the prior's, but for any `excess`.
        excess: (K² or 0, n), what is added to each block's prior precision.
        factor: (K², n), L, with its diagonal inverted.
    """

    values: Singles
    momenta: Singles
    force: Singles
    mean: Singles
    precision: Floats
    excess: Singles
    factor: Singles

    @method
    def kick(self, time: float) -> None:
        """u += time L⁻¹ (force + the prior's force)."""
        values, momenta, force, mean, precision, excess, factor = self
        size, count = values.shape
        for a in range(size):
            for j in range(0, count, WIDTH):
                rest = load(force, a, j)
                for c in range(size):
                    rest = rest - (load(values, c, j) - load(mean, c, j)) * precision[a, c]
                for c in range(len(excess) // size):
                    rest = rest - load(excess, a * size + c, j) * load(values, c, j)
                for c in range(a):
                    rest = rest - load(factor, a * size + c, j) * load(force, c, j)
                rest = rest * load(factor, a * size + a, j)
                store(force, a, j, rest)
                store(momenta, a, j, load(momenta, a, j) + rest * time)

    @method
    def drift(self, time: float) -> None:
        """x += time L⁻ᵀ u."""
        values, momenta, velocity, _, _, _, factor = self
        size, count = values.shape
        for a in range(size - 1, -1, -1):
            for j in range(0, count, WIDTH):
                rest = load(momenta, a, j)
                for c in range(a + 1, size):
                    rest = rest - load(factor, c * size + a, j) * load(velocity, c, j)
                rest = rest * load(factor, a * size + a, j)
                store(velocity, a, j, rest)
                store(values, a, j, load(values, a, j) + rest * time)

    @method
    def energy(self) -> float:
        """The kinetic energy less the log prior, in double precision."""
        values, momenta, _, mean, precision, excess, _ = self
        size, count = values.shape
        twice = doubles(0)
        for a in range(size):
            for j in range(0, count, WIDTH):
                pull, momentum = doubles(0), doubles(load(momenta, a, j))
                for c in range(size):
                    gap = doubles(load(values, c, j)) - load(mean, c, j)
                    pull = pull + gap * precision[a, c]
                    if len(excess):
                        pull = pull + gap * load(excess, a * size + c, j)
                gap = doubles(load(values, a, j)) - load(mean, a, j)
                twice = twice + momentum * momentum + pull * gap
        return float(total(twice) / 2)

    @method
    def result(self) -> Singles:
        """The values, as precisely as they are held."""
        return self.values


@helper
def restated(curvature: Singles, linear: Floats) -> Singles:
    """linear H linear', for each H of a (K², n) `curvature`."""
    size, count = len(linear), curvature.shape[1]
    for _ in range(2):
        turned = aligned_zeros(len(curvature), count, np.float32)
        for a in range(size):
            for c in range(size):
                for j in range(0, count, WIDTH):
                    value = singles(0)
                    for k in range(size):
                        value = value + load(curvature, c * size + k, j) * linear[a, k]
                    store(turned, a * size + c, j, value)
        curvature = turned
    return curvature


@helper
def at_rest(
    values: Singles, mean: Singles, precision: Floats, excess: Singles, curvature: Singles
) -> Blocks:
    """Blocks with no momentum, given their (K², n) likelihood `curvature`."""
    size, count = values.shape
    factor = aligned_zeros(size * size, count, np.float32)
    for a in range(size):
        for c in range(a + 1):
            entry = a * size + c
            for j in range(0, count, WIDTH):
                rest = load(curvature, entry, j) + precision[a, c]
                if len(excess):
                    rest = rest + load(excess, entry, j)
                for k in range(c):
                    rest = rest - load(factor, a * size + k, j) * load(factor, c * size + k, j)
                store(factor, entry, j, rest if a == c else rest * load(factor, c * size + c, j))
        diagonal = factor[a * size + a]
        for j in range(count):
            diagonal[j] = np.float32(1) / np.sqrt(diagonal[j])
    momenta, force = aligned_zeros(size, count, np.float32), aligned_zeros(size, count, np.float32)
    return Blocks(values, momenta, force, mean, precision, excess, factor)
