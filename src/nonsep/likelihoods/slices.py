"""Votes in slices, with a likelihood's sum and curvature over them.

A *slice* is a block of members × roll calls, such as one session's. The M *seats* and the J roll
calls are numbered slice after slice. Kernels take them as C-ordered arrays, padded by `pad`:

    positions  (D, M) float32       θ
    items      (D + 1, J) float32   the discriminations b = Aβ, then the intercept α
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from nonsep.arrays import Integers, Singles, Votes
from nonsep.likelihoods.interface import Likelihood
from nonsep.numerics.chunks import chunks
from nonsep.numerics.compiled import default_method, kernel
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, load, pad, store, total

SEAT, ROLL_CALL, CELL = range(3)


class Slices(NamedTuple):
    """Each slice's `cells`, and the (T + 1, 3) `starts` of its seats, roll calls and cells.

    A slice is padded on both sides, so that its columns line up with the lanes of the items.
    """

    cells: Votes
    starts: Integers


def sliced(*blocks: Votes) -> Slices:
    starts, parts = [(0, 0, 0)], []
    for votes in blocks:
        seats, roll_calls, cells = starts[-1]
        parts.append(pad(np.pad(votes, ((0, 0), (roll_calls % WIDTH, 0))), np.int8).ravel())
        starts.append((seats + len(votes), roll_calls + votes.shape[1], cells + parts[-1].size))
    return Slices(parts[0] if len(parts) == 1 else np.concatenate(parts), np.array(starts))


@register_jitable  # type: ignore[untyped-decorator]
def slice_of(slices: Slices, t: int) -> tuple[Votes, int, int]:
    """A slice's padded votes, and the seat and roll call of their top left corner."""
    first, last = slices.starts[t], slices.starts[t + 1]
    cells, seats = slices.cells[first[CELL] : last[CELL]], last[SEAT] - first[SEAT]
    return cells.reshape((seats, -1)), first[SEAT], first[ROLL_CALL] // WIDTH * WIDTH


@kernel
def log_likelihood(
    likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles
) -> float:
    """The sum of log F(margin) over the votes cast."""
    sums = doubles(0)
    for t in range(len(slices.starts) - 1):
        votes, top, left = slice_of(slices, t)
        for i in range(len(votes)):
            for j in range(0, votes.shape[1], WIDTH):
                vote = load(votes, i, j)
                margin = vote * likelihood.predictor(positions, items, top + i, left + j)
                sums = sums + vote * vote * likelihood.log_cdf(margin)
    return float(total(sums))


@default_method
def log_total(self: Likelihood, slices: Slices, positions: Singles, items: Singles) -> float:
    return log_likelihood(self, slices, positions, items)


@kernel
def _information(
    likelihood: Likelihood, votes: Votes, positions: Singles, items: Singles, top: int, left: int
) -> Singles:
    """Each vote's −d² log F / d margin²."""
    information = np.empty(votes.shape, np.float32)
    for i in range(len(votes)):
        for j in range(0, votes.shape[1], WIDTH):
            vote = load(votes, i, j)
            margin = vote * likelihood.predictor(positions, items, top + i, left + j)
            store(information, i, j, vote * vote * likelihood.bend(margin))
    return information


def _squares(vectors: Singles) -> Singles:
    return (vectors[:, None] * vectors).reshape(-1, vectors.shape[1])


def curvature(
    likelihood: Likelihood,
    slices: Slices,
    positions: Singles,
    items: Singles,
    sides: Collection[int] = (0, 1),
) -> tuple[Singles, Singles]:
    """The diagonal blocks of minus the Hessian, flattened: (D², M) and ((D + 1)², J), padded.

    Of the two, those that are not among the `sides` are left at 0.
    """
    if own := getattr(likelihood, "curvature", None):
        return own(slices, positions, items)  # type: ignore[no-any-return]
    of_members = _squares(np.vstack([positions, np.ones_like(positions[:1])]))
    of_items = _squares(items[:-1])
    on_members = aligned_zeros(len(of_items), positions.shape[1], np.float32)
    on_items = aligned_zeros(len(of_members), items.shape[1], np.float32)
    for t in range(len(slices.starts) - 1):
        votes, top, left = slice_of(slices, t)
        columns = slice(left, left + votes.shape[1])
        for rows in chunks(votes):
            seats = slice(top + rows.start, top + rows.stop)
            information = _information(likelihood, votes[rows], positions, items, seats.start, left)
            if 0 in sides:
                on_members[:, seats] = of_items[:, columns] @ information.T
            if 1 in sides:
                on_items[:, columns] += of_members[:, seats] @ information
    return on_members, on_items
