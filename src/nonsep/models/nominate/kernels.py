"""NOMINATE's loss, which is minus its log-likelihood, with derivatives for many blocks at once.

Here the weights are already in the coordinates, so that utility is exp(−distance²).
"""

import numpy as np

from nonsep.arrays import Floats, Singles, Votes
from nonsep.likelihoods.probit import probit_link
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.elementary import decay, interpolated, polynomial
from nonsep.numerics.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    broadcast,
    if_negative,
    load,
    maximum,
    store,
)

# What derivatives are taken by. Lanes run along the members, or else along the roll calls.
MEMBERS, ROLL_CALLS, SCALES = range(3)

_LOG1P = interpolated(np.log1p, 0, 1, 8)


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
def losses(
    votes: Votes,
    positions: Singles,
    outcomes: Singles,
    beta: float,
    probit: bool,
    by: int,
    size: int,
) -> tuple[Floats, Floats, Floats]:
    """Each block's loss, its downhill gradient, and its Gauss-Newton curvature.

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
            to_yea, to_nay = broadcast(0), broadcast(0)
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
