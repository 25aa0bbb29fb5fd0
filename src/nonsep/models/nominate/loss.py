"""NOMINATE's loss over one session or several: minus its log-likelihood, plus penalties.

The plain likelihood has no useful maximum. As β and the weights grow, each utility becomes a narrow
bump that picks out a few members, and the fit improves while the map dissolves. So they are tied to
their customary values, the more firmly the more votes there are.
"""

from typing import NamedTuple

import numpy as np

from nonsep.arrays import Floats, Singles, Votes
from nonsep.data.careers import Careers
from nonsep.likelihoods.probit import probit_link
from nonsep.models.nominate.utility import Nominate, customary_scales, sharpness
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.elementary import decay, interpolated
from nonsep.numerics.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    if_negative,
    load,
    maximum,
    pad,
    polynomial,
    singles,
    store,
)

# What derivatives are taken by. Lanes run along the members, or else along the roll calls.
MEMBERS, ROLL_CALLS, SCALES = range(3)

_LOG1P = interpolated(np.log1p, 0, 1, 8)

# The precisions of the normal penalties on log w and log β, for each vote.
_WEIGHT_TIE, _BETA_TIE = 0.2, 0.05


@helper
def _logistic_link(margin: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """−log logistic, its slope reversed, and its curvature."""
    against = maximum(margin * -1, 0)
    odds = decay(margin + against + against)
    unlikely = odds / (odds + 1)
    pull = if_negative(margin, 1 - unlikely, unlikely)
    return against + polynomial(_LOG1P, odds), pull, unlikely * (1 - unlikely)


@helper
def _slopes(by: int, gaps: Singles, yea: Lanes, nay: Lanes, slopes: Singles) -> None:
    """The margin's derivatives, given its two terms and the `gaps` from member to outcomes."""
    dims = len(gaps) // 2
    for d in range(dims):
        to_yea, to_nay = load(gaps, d, 0), load(gaps, dims + d, 0)
        on_yea, on_nay = to_yea * yea * 2, to_nay * nay * 2
        if by == MEMBERS:
            store(slopes, d, 0, on_nay - on_yea)
        elif by == ROLL_CALLS:
            store(slopes, d, 0, on_yea - on_nay)
            store(slopes, dims + d, 0, 0 - on_yea - on_nay)
        else:
            store(slopes, d, 0, on_nay * to_nay - on_yea * to_yea)
    if by == SCALES:
        store(slopes, dims, 0, yea - nay)


@kernel
def _losses(
    votes: Votes,
    positions: Singles,
    outcomes: Singles,
    beta: float,
    probit: bool,
    by: int,
    size: int,
) -> tuple[Floats, Floats, Floats]:
    """Each block's loss, its downhill gradient, and its Gauss-Newton curvature.

    Here the weights are already in the coordinates, so that utility is exp(−distance²).

    Args:
        votes: Padded, with a column for each block: (J, N) `by` `MEMBERS`, and otherwise (N, J).
        positions: (D, N), padded.
        outcomes: (2 D, J), padded: the Yea and then the Nay.
        by: `MEMBERS` for x; `ROLL_CALLS` for m and then s; `SCALES` for log w and then log β.
        size: How many derivatives that makes, or 0 for the losses alone.
    """
    dims, (others, blocks) = len(positions), votes.shape
    loss, gradient = np.empty(blocks), np.empty((blocks, size))
    curvature = np.empty((blocks, size, size))
    gaps = aligned_zeros(2 * dims, WIDTH, np.float32)
    slopes = aligned_zeros(2 * dims, WIDTH, np.float32)
    sums = aligned_zeros(1 + size * (size + 3) // 2, WIDTH, np.float32)
    for first in range(0, blocks, WIDTH):
        sums.fill(0)
        for k in range(others):
            to_yea, to_nay = singles(0), singles(0)
            for d in range(dims):
                if by == MEMBERS:
                    x = load(positions, d, first)
                    gap, other = x - outcomes[d, k], x - outcomes[dims + d, k]
                else:
                    gap = positions[d, k] - load(outcomes, d, first)
                    other = positions[d, k] - load(outcomes, dims + d, first)
                store(gaps, d, 0, gap)
                store(gaps, dims + d, 0, other)
                to_yea, to_nay = to_yea + gap * gap, to_nay + other * other
            vote = load(votes, k, first)
            yea, nay = vote * beta * decay(to_yea), vote * beta * decay(to_nay)
            own, pull, bend = probit_link(yea - nay) if probit else _logistic_link(yea - nay)
            store(sums, 0, 0, load(sums, 0, 0) + vote * vote * own)
            if size:
                _slopes(by, gaps, yea, nay, slopes)
            row = 1
            for a in range(size):
                slope = load(slopes, a, 0)
                store(sums, row, 0, load(sums, row, 0) + pull * slope)
                slope, row = slope * bend, row + 1
                for c in range(a + 1):
                    store(sums, row, 0, load(sums, row, 0) + slope * load(slopes, c, 0))
                    row += 1
        for lane in range(WIDTH):
            loss[first + lane], row = sums[0, lane], 1
            for a in range(size):
                gradient[first + lane, a], row = sums[row, lane], row + 1
                for c in range(a + 1):
                    curvature[first + lane, a, c] = curvature[first + lane, c, a] = sums[row, lane]
                    row += 1
    return loss, gradient, curvature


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
            padded = _losses(*arrays, scales[-1], self.probit, by, size)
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
