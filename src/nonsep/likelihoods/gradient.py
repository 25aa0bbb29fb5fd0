"""The log-likelihood's gradient, which is nine tenths of a large fit's work.

A large slice is cut into parts, by members, which spare cores can share. The parts depend on the
votes alone, and are added up in order. So the result is the same however many threads there are.
"""

import threading
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numba
import numpy as np

from nonsep.arrays import Singles
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.slices import Slices, credit, seated, slice_of
from nonsep.numerics.compiled import default_method, kernel
from nonsep.numerics.lanes import WIDTH, aligned_zeros, load, singles, store, total

# A part's work must dwarf the cost of handing it to another thread.
_LEAST_CELLS, _MOST_PARTS = 800_000, 16
# So many roll calls, and their gradient, stay in the nearest cache while the members go by.
_TILE = 32 * WIDTH

_local = threading.local()


def lend(spare: Executor | None) -> None:
    """Let the chains that run in this thread hand parts to the `spare` threads."""
    _local.spare = spare


def lent() -> bool:
    return getattr(_local, "spare", None) is not None


@kernel
def _add_part(
    likelihood: Likelihood,
    slices: Slices,
    positions: Singles,
    items: Singles,
    on_positions: Singles,
    parts: Singles,
    t: int,
    part: int,
) -> None:
    """Add one part of slice t to `on_positions`, and to its own of the `parts` for the items.

    Members go two at a time, which shares the loads and overlaps the arithmetic.
    """
    (votes, _, left), places = slice_of(slices, t), seated(slices, t, positions)
    first, last = part * len(votes) // len(parts), (part + 1) * len(votes) // len(parts)
    dims, on_items = len(positions), parts[part]
    pulls = aligned_zeros(2, min(_TILE, votes.shape[1]), np.float32)
    on_seats = np.zeros((dims, last - first), np.float32)
    for start in range(left, left + votes.shape[1], _TILE):
        end = min(start + _TILE, left + votes.shape[1])
        for i in range(first, last, 2):
            k = min(i + 1, last - 1)
            for j in range(start, end, WIDTH):
                one = other = load(items, dims, j)
                for d in range(dims):
                    b = load(items, d, j)
                    one, other = one + b * places[d, i], other + b * places[d, k]
                further = load(items, len(items) - 1, j)
                own = likelihood.pulls(load(votes, i, j - left), one, further)
                next_ = likelihood.pulls(load(votes, k, j - left) * (k - i), other, further)
                store(pulls, 0, j - start, own[0])
                store(pulls, 1, j - start, next_[0])
                for n in range(len(own)):
                    store(on_items, dims + n, j, load(on_items, dims + n, j) + own[n] + next_[n])
            for d in range(dims):
                x, y, on_x, on_y = places[d, i], places[d, k], singles(0), singles(0)
                for j in range(start, end, WIDTH):
                    one, other = load(pulls, 0, j - start), load(pulls, 1, j - start)
                    store(on_items, d, j, load(on_items, d, j) + one * x + other * y)
                    on_x, on_y = on_x + one * load(items, d, j), on_y + other * load(items, d, j)
                on_seats[d, i - first] += total(on_x)
                on_seats[d, k - first] += total(on_y)
    credit(slices, t, first, on_seats, on_positions)


def _share(arguments: tuple[Any, ...], count: int) -> None:
    list(_local.spare.map(partial(_add_part, *arguments), range(count)))


@numba.njit  # type: ignore[untyped-decorator]
def _call_share(arguments: tuple[Any, ...], count: int) -> None:
    with numba.objmode():
        _share(arguments, count)


@kernel
def score(
    likelihood: Likelihood,
    slices: Slices,
    positions: Singles,
    items: Singles,
    on_positions: Singles,
    on_items: Singles,
    shared: bool,
) -> None:
    """Fill `on_positions` and `on_items`. Parts are `shared` only if threads were `lent`."""
    on_positions.fill(0)
    on_items.fill(0)
    for t in range(len(slices.starts) - 1):
        count = max(1, min(slice_of(slices, t)[0].size // _LEAST_CELLS, _MOST_PARTS))
        room = (
            aligned_zeros(count * len(items), items.shape[1], np.float32) if count > 1 else on_items
        )
        parts = room.reshape((count, *items.shape))
        if shared and count > 1:
            _call_share((likelihood, slices, positions, items, on_positions, parts, t), count)
        else:
            for part in range(count):
                _add_part(likelihood, slices, positions, items, on_positions, parts, t, part)
        for row in range(len(room) if count > 1 else 0):
            a = row % len(items)
            for j in range(items.shape[1]):
                on_items[a, j] += room[row, j]


@default_method
def gradient(
    self: Likelihood,
    slices: Slices,
    positions: Singles,
    items: Singles,
    on_positions: Singles,
    on_items: Singles,
    shared: bool,
) -> None:
    score(self, slices, positions, items, on_positions, on_items, shared)
