"""Leapfrog steps for positions whose normal prior ties each to at most one earlier position.

The prior's precision is then a tree, and so is the mass. Its factor L has no further entries if
positions are eliminated from the last to the first.
"""

import math
from typing import NamedTuple

import numpy as np

from nonsep.arrays import Floats, Integers, Singles
from nonsep.inference.sampler.state import padded
from nonsep.numerics.compiled import helper, method


class Ties(NamedTuple):
    """The prior of M positions. Each is normal about its `previous` one, or if none, its mean.

    Attributes:
        gaps, groups, precisions: Position n has the precision `precisions[groups[n]] / gaps[n]`.
        means: (D, M).
    """

    previous: Integers
    gaps: Floats
    groups: Integers
    precisions: Floats
    means: Floats


@helper
def tension(ties: Ties, positions: Floats, first: int, last: int, force: Floats) -> float:
    """Minus the log prior of those positions. Adds its force to as many rows as `force` has."""
    previous, gaps, groups, precisions, means = ties
    dims, twice = precisions.shape[1], 0.0
    for n in range(first, last):
        before, group = previous[n], groups[n]
        for d in range(dims):
            pull = own = 0.0
            for e in range(dims):
                gap = positions[e, n] - (means[e, n] if before < 0 else positions[e, before])
                pull, own = pull + precisions[group, d, e] * gap, gap if e == d else own
            pull /= gaps[n]
            twice += pull * own
            if d < len(force):
                force[d, n] -= pull
                force[d, max(before, 0)] += pull * (before >= 0)
    return twice / 2


class Tree(NamedTuple):
    """Stands in for `Blocks`, whose first three fields it shares.

    Attributes:
        positions: The values, in double precision.
        factor: (M, D, D), the blocks on the diagonal of L, each with its own diagonal inverted.
        coupling: (M, D, D), the transposes of those that join each position to its previous one.
        work: Scratch.
    """

    values: Singles
    momenta: Floats
    force: Singles
    positions: Floats
    ties: Ties
    factor: Floats
    coupling: Floats
    work: Floats

    @method
    def kick(self, time: float) -> None:
        """u += time L⁻¹ (force + the prior's force)."""
        _, momenta, force, positions, ties, factor, coupling, work = self
        (dims, count), previous = work.shape, ties.previous
        for d in range(dims):
            for n in range(count):
                work[d, n] = force[d, n]
        tension(ties, positions, 0, count, work)
        for n in range(count - 1, -1, -1):
            for d in range(dims):
                rest = work[d, n]
                for e in range(d):
                    rest -= factor[n, d, e] * work[e, n]
                work[d, n] = rest = rest * factor[n, d, d]
                momenta[d, n] += time * rest
                for e in range(dims if previous[n] >= 0 else 0):
                    work[e, previous[n]] -= coupling[n, d, e] * rest

    @method
    def drift(self, time: float) -> None:
        """x += time L⁻ᵀ u."""
        values, momenta, _, positions, ties, factor, coupling, work = self
        (dims, count), previous = work.shape, ties.previous
        for n in range(count):
            for d in range(dims - 1, -1, -1):
                rest = momenta[d, n]
                for e in range(dims if previous[n] >= 0 else 0):
                    rest -= coupling[n, d, e] * work[e, previous[n]]
                for e in range(d + 1, dims):
                    rest -= factor[n, e, d] * work[e, n]
                work[d, n] = rest * factor[n, d, d]
                positions[d, n] += time * work[d, n]
                values[d, n] = positions[d, n]

    @method
    def energy(self) -> float:
        twice = 0.0
        for momentum in self.momenta.ravel():
            twice += momentum * momentum
        return twice / 2 + tension(self.ties, self.positions, 0, len(self.factor), self.work[:0])

    @method
    def result(self) -> Floats:
        return self.positions


@helper
def tree(positions: Floats, ties: Ties, curvature: Singles) -> Tree:
    """(D, M) `positions` with no momentum, given their (D², M) likelihood `curvature`."""
    (dims, count), (previous, gaps, groups, precisions, _) = positions.shape, ties
    factor, coupling = np.zeros((count, dims, dims)), np.zeros((count, dims, dims))
    for n in range(count - 1, -1, -1):
        before = previous[n]
        for d in range(dims):
            for e in range(d + 1):
                rest = factor[n, d, e] + curvature[d * dims + e, n]
                rest += precisions[groups[n], d, e] / gaps[n]
                for k in range(e):
                    rest -= factor[n, d, k] * factor[n, e, k]
                factor[n, d, e] = rest * factor[n, e, e] if e < d else 1 / math.sqrt(rest)
        for d in range(dims if before >= 0 else 0):
            for e in range(dims):
                rest = -precisions[groups[n], d, e] / gaps[n]
                factor[before, d, e] -= rest
                for k in range(d):
                    rest -= factor[n, d, k] * coupling[n, k, e]
                coupling[n, d, e] = rest * factor[n, d, d]
                for k in range(e + 1):
                    factor[before, e, k] -= coupling[n, d, e] * coupling[n, d, k]
    values, momenta = padded(positions, dims), np.empty((dims, count))
    return Tree(values, momenta, values.copy(), positions, ties, factor, coupling, momenta.copy())
