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
from nonsep.likelihoods.slices import Slices, credit, extent, seated
from nonsep.numerics.aside import apart
from nonsep.numerics.compiled import default_method, helper, kernel
from nonsep.numerics.lanes import WIDTH, aligned_zeros, load, prefetch, singles, store, total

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


@helper
def _add_part(
    likelihood: Likelihood,
    slices: Slices,
    places: Singles,
    items: Singles,
    on_seats: Singles,
    on_items: Singles,
    pulls: Singles,
    t: int,
    part: int,
    count: int,
) -> None:
    """Add one of the `count` parts of slice t. `pulls` is scratch.

    Seats go two at a time, which shares the loads and overlaps the arithmetic.
    """
    (top, bottom, left, right, cell), votes, dims = extent(slices, t), slices.cells, len(places)
    first, last = top + part * (bottom - top) // count, top + (part + 1) * (bottom - top) // count
    for start in range(left, right, _TILE):
        end = min(start + _TILE, right)
        for i in range(first, last, 2):
            k, row = min(i + 1, last - 1), cell + (i - top) * (right - left) - left
            below = row + (k - i) * (right - left)
            for j in range(start, end, WIDTH):
                # The next seats' votes lie too far on for the processor to foresee.
                prefetch(votes, 0, row + 2 * (right - left) + j)
                prefetch(votes, 0, row + 3 * (right - left) + j)
                one = other = load(items, dims, j)
                for d in range(dims):
                    b = load(items, d, j)
                    one, other = one + b * places[d, i], other + b * places[d, k]
                further = load(items, len(items) - 1, j)
                own = likelihood.pulls(load(votes, 0, row + j), one, further)
                next_ = likelihood.pulls(load(votes, 0, below + j) * (k - i), other, further)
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
                on_seats[d, i] += total(on_x)
                on_seats[d, k] += total(on_y)


@kernel
def _add_lent(arguments: tuple[Any, ...], parts: Singles, t: int, part: int) -> None:
    likelihood, slices, places, items, on_seats = arguments
    pulls = aligned_zeros(2, _TILE, np.float32)
    _add_part(likelihood, slices, places, items, on_seats, parts[part], pulls, t, part, len(parts))


def _share(arguments: tuple[Any, ...], parts: Singles, t: int) -> None:
    list(_local.spare.map(partial(_add_lent, arguments, parts, t), range(len(parts))))


@numba.njit  # type: ignore[untyped-decorator]
def _call_share(arguments: tuple[Any, ...], parts: Singles, t: int) -> None:
    with numba.objmode():
        _share(arguments, parts, t)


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
    places, pulls = seated(slices, positions), aligned_zeros(2, _TILE, np.float32)
    on_seats = np.zeros(places.shape, np.float32)
    for t in range(len(slices.shares)):
        top, bottom, left, right, _ = extent(slices, t)
        count = max(1, min((bottom - top) * (right - left) // _LEAST_CELLS, _MOST_PARTS))
        room = (
            on_items
            if count == 1
            else aligned_zeros(count * len(items), items.shape[1], np.float32)
        )
        if shared and count > 1:
            parts = room.reshape((count, *items.shape))
            _call_share((likelihood, slices, places, items, on_seats), parts, t)
        else:
            for part in range(count):
                own = room[part * len(items) :]
                _add_part(likelihood, slices, places, items, on_seats, own, pulls, t, part, count)
        for row in range(len(room) if count > 1 else 0):
            a = row % len(items)
            for j in range(left, right, WIDTH):
                store(on_items, a, j, load(on_items, a, j) + load(room, row, j))
    credit(slices, on_seats, on_positions)


score_apart = apart(score)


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
    score_apart(self, slices, positions, items, on_positions, on_items, shared)
