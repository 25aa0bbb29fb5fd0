"""NOMINATE's penalised loss over one session or several, in the model's own coordinates.

The plain likelihood has no useful maximum. As β and the weights grow, each utility becomes a narrow
bump that picks out a few members, and the fit improves while the map dissolves. So they are tied to
their customary values, the more firmly the more votes there are.
"""

from typing import NamedTuple

import numpy as np

from nonsep.arrays import Floats
from nonsep.data.careers import Careers
from nonsep.models.nominate.kernels import MEMBERS, ROLL_CALLS, SCALES, losses
from nonsep.models.nominate.utility import Nominate, customary_scales, sharpness
from nonsep.numerics.lanes import pad

# The precisions of the normal penalties on log w and log β, for each vote.
_WEIGHT_TIE, _BETA_TIE = 0.2, 0.05


class Point(NamedTuple):
    """All the parameters, as blocks, in the order `MEMBERS`, `ROLL_CALLS`, `SCALES`.

    Attributes:
        trends: (careers, K D): the coefficients of K Legendre polynomials, the constant's first.
        items: (roll calls, 2 D): m and then s.
        scales: (1, D + 1): log w and then log β.
    """

    trends: Floats
    items: Floats
    scales: Floats

    def moved(self, by: int, values: Floats) -> Point:
        return self._replace(**{self._fields[by]: values})


class Terms(NamedTuple):
    """For n blocks of size K: (n,) `loss`, (n, K) downhill `gradient`, (n, K, K) `curvature`."""

    loss: Floats
    gradient: Floats
    curvature: Floats


class Objective:
    """Of DW-NOMINATE if `probit`, with career trends of the degree `trend`, or of W-NOMINATE."""

    def __init__(self, careers: Careers, dims: int, probit: bool, trend: int = 0) -> None:
        self.careers, self.dims, self.probit, self.trend = careers, dims, probit, trend
        self.votes = sum(int(np.count_nonzero(votes)) for votes in careers.votes)
        self.customary: Floats = np.log([customary_scales(dims, probit)])
        self._basis = careers.basis(trend)
        self._padded = [(pad(each.T, np.int8), pad(each, np.int8)) for each in careers.votes]
        # What the unit ball does not hold, trends and spreads, has a standard normal penalty.
        self._precisions = (
            np.repeat([0.0, 1.0], [dims, dims * trend]),
            np.repeat([0.0, 1.0], dims),
            np.repeat([_WEIGHT_TIE, _BETA_TIE], [dims, 1]) * self.votes,
        )

    def positions(self, point: Point) -> Floats:
        """(M, D): x for each seat."""
        trends = point.trends[self.careers.owners].reshape(len(self._basis), -1, self.dims)
        return np.asarray((self._basis[:, None] @ trends)[:, 0])

    def sessions(self, point: Point) -> list[Nominate]:
        positions, scales, dims = self.positions(point), np.exp(point.scales[0]), self.dims
        midpoints, spreads = point.items[:, :dims], point.items[:, dims:]
        return [
            Nominate(positions[i], midpoints[j], spreads[j], scales[:-1], scales[-1], self.probit)
            for i, j in zip(self.careers.seats, self.careers.roll_calls, strict=True)
        ]

    def total(self, point: Point) -> float:
        others = (self._penalty(point, by).loss.sum() for by in (MEMBERS, ROLL_CALLS))
        return float(self.loss(point, SCALES)[0] + sum(others))

    def loss(self, point: Point, by: int) -> Floats:
        """Of each block of `point[by]`, given the rest."""
        return self._of_votes(point, by, 0).loss + self._penalty(point, by).loss

    def terms(self, point: Point, by: int) -> Terms:
        """The same, with derivatives."""
        size = (self.dims, 2 * self.dims, self.dims + 1)[by]
        parts = self._of_votes(point, by, size), self._penalty(point, by)
        terms = Terms(*map(np.add, *parts, strict=True))
        if by == SCALES and self.probit:  # w₁ stays 1.
            terms.gradient[:, 0] = terms.curvature[:, 0] = terms.curvature[:, :, 0] = 0
        return terms

    def _penalty(self, point: Point, by: int) -> Terms:
        gaps, precisions = point[by] - (self.customary if by == SCALES else 0), self._precisions[by]
        return Terms(gaps**2 @ precisions / 2, -gaps * precisions, np.diag(precisions))

    def _of_votes(self, point: Point, by: int, size: int) -> Terms:
        dims, scales, careers = self.dims, np.exp(point.scales[0]), self.careers
        weights = scales[:-1] * sharpness(self.probit)
        positions = (self.positions(point) * weights).T
        midpoints, spreads = point.items[:, :dims] * weights, point.items[:, dims:] * weights
        outcomes = np.hstack([midpoints - spreads, midpoints + spreads]).T
        parts = []
        for votes, i, j in zip(self._padded, careers.seats, careers.roll_calls, strict=True):
            arrays = votes[by != MEMBERS], pad(positions[:, i]), pad(outcomes[:, j])
            padded = losses(*arrays, scales[-1], self.probit, by, size)
            parts.append([each[: len(votes[by == MEMBERS])] for each in padded])
        loss, gradient, curvature = map(np.concatenate, zip(*parts, strict=True))
        if by == SCALES:
            return Terms(*(each.sum(axis=0, keepdims=True) for each in (loss, gradient, curvature)))
        factors = np.resize(weights, size)
        terms = Terms(loss, gradient * factors, curvature * np.outer(factors, factors))
        return self._by_career(terms) if by == MEMBERS else terms

    def _by_career(self, seats: Terms) -> Terms:
        basis = self._basis
        count, size = len(basis), basis.shape[1] * seats.gradient.shape[1]
        gradient = np.einsum("mk,md->mkd", basis, seats.gradient).reshape(count, size)
        curvature = np.einsum("mk,ml,mde->mkdle", basis, basis, seats.curvature)
        each = seats.loss, gradient, curvature.reshape(count, size, size)
        return Terms(*map(self.careers.sums, each))
