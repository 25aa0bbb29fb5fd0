"""Votes in slices, with a likelihood's sum and curvature over them.

A *slice* is a block of members × roll calls, such as one session's. The M *seats* and the J roll
calls are numbered slice after slice. Kernels take them as C-ordered arrays, padded by `pad`:

    positions  (D, M) float32       θ
    items      (D + 1, J) float32   the discriminations b = Aβ, then the intercept α

A likelihood may give the items further rows.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from nonsep.arrays import Floats, Integers, Singles, Votes
from nonsep.likelihoods.interface import Likelihood
from nonsep.numerics.chunks import chunks
from nonsep.numerics.compiled import default_method, kernel, unfinished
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
def seat_logs(likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles) -> Floats:
    """(M,): the log-likelihood of each seat's votes."""
    logs = np.empty(slices.starts[-1, SEAT])
    for t in range(len(slices.starts) - 1):
        votes, top, left = slice_of(slices, t)
        for i in range(len(votes)):
            sums = doubles(0)
            for j in range(0, votes.shape[1], WIDTH):
                predictor = likelihood.predictor(positions, items, top + i, left + j)
                last = load(items, len(items) - 1, left + j)
                sums = sums + likelihood.log_chance(load(votes, i, j), predictor, last)
            logs[top + i] = total(sums)
    return logs


@register_jitable(**unfinished())  # type: ignore[untyped-decorator]
def log_likelihood(
    likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles
) -> float:
    return float(seat_logs(likelihood, slices, positions, items).sum())


@default_method
def log_total(self: Likelihood, slices: Slices, positions: Singles, items: Singles) -> float:
    return float(log_likelihood(self, slices, positions, items))


@kernel
def _information(
    likelihood: Likelihood, votes: Votes, positions: Singles, items: Singles, top: int, left: int
) -> Singles:
    """(1 or 3, N, J): the `bends` of each vote."""
    layers = np.empty((1 if len(items) == len(positions) + 1 else 3, *votes.shape), np.float32)
    for i in range(len(votes)):
        for j in range(0, votes.shape[1], WIDTH):
            predictor = likelihood.predictor(positions, items, top + i, left + j)
            last = load(items, len(items) - 1, left + j)
            for n, bend in enumerate(likelihood.bends(load(votes, i, j), predictor, last)):
                store(layers[n], i, j, bend)
    return layers


def _squares(vectors: Singles) -> Singles:
    return (vectors[:, None] * vectors).reshape(-1, vectors.shape[1])


def curvature(
    likelihood: Likelihood,
    slices: Slices,
    positions: Singles,
    items: Singles,
    sides: Collection[int] = (0, 1),
) -> tuple[Singles, Singles]:
    """The diagonal blocks of minus the Hessian, flattened: (D², M) and (K², J), padded.

    Of the two, those that are not among the `sides` are left at 0.
    """
    if own := getattr(likelihood, "curvature", None):
        return own(slices, positions, items)  # type: ignore[no-any-return]
    dims, design = len(positions), np.vstack([positions, np.ones_like(positions[:1])])
    of_members, of_items = _squares(design), _squares(items[:dims])
    on_members = aligned_zeros(len(of_items), positions.shape[1], np.float32)
    on_items = aligned_zeros(len(items) ** 2, items.shape[1], np.float32)
    blocks = on_items.reshape(len(items), len(items), -1)
    # A roll call with no abstention still has a wall that bounds its width.
    blocks[dims + 1 :, dims + 1 :] = 1
    for t in range(len(slices.starts) - 1):
        votes, top, left = slice_of(slices, t)
        columns = slice(left, left + votes.shape[1])
        for rows in chunks(votes):
            seats, own = slice(top + rows.start, top + rows.stop), blocks[..., columns]
            main, *more = _information(likelihood, votes[rows], positions, items, seats.start, left)
            if 0 in sides:
                on_members[:, seats] = of_items[:, columns] @ main.T
            if 1 in sides:
                own[: dims + 1, : dims + 1] += np.split(of_members[:, seats] @ main, dims + 1)
            if 1 in sides and more:
                own[-1] += [*design[:, seats] @ more[0], more[1].sum(axis=0)]
                own[:, -1] = own[-1]
    return on_members, on_items
