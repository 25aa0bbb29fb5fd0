"""Votes in slices, with a likelihood's sum and curvature over them.

A *slice* is a block of members × roll calls, such as one chamber's in one session. Its rows are
*seats*. Seats and roll calls are numbered slice after slice, and seats can share one of the M
positions. Kernels take the parameters as C-ordered arrays, padded by `pad`:

    positions  (D, M) float32       θ
    items      (D + 1, J) float32   the discriminations b = Aβ, then the intercept α

A likelihood may give the items further rows.
"""

from typing import NamedTuple

import numba
import numpy as np

from nonsep.arrays import Flags, Floats, Integers, Singles, Votes
from nonsep.likelihoods.interface import Likelihood
from nonsep.numerics.aside import apart
from nonsep.numerics.compiled import borrowed, default_method, helper, jitable, kernel
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, load, pad, singles, store, total
from nonsep.numerics.matrices import summed

SEAT, ROLL_CALL, CELL = range(3)


@borrowed
class Slices(NamedTuple):
    """A slice is padded on both sides, so that its columns line up with the lanes of the items.

    Attributes:
        cells: A single row, with each slice's padded rows in turn.
        starts: (T + 1, 3), where each slice's seats, roll calls and `cells` start.
        owners: Each seat's position.
        shares, layer: Positions can come in L layers, each of `layer` owners. A seat then stands at
            a mean of its owner's, by its slice's row of these (T, L) weights.
        counted: Which seats count in the log-likelihood.
    """

    cells: Votes
    starts: Integers
    owners: Integers
    shares: Singles
    layer: int
    counted: Flags


def sliced(*blocks: Votes, owners: Integers | None = None, shares: Floats | None = None) -> Slices:
    """By default, each seat has a position of its own."""
    starts, parts = [(0, 0, 0)], []
    for votes in blocks:
        seats, roll_calls, cells = starts[-1]
        parts.append(pad(np.pad(votes, ((0, 0), (roll_calls % WIDTH, 0))), np.int8).ravel())
        starts.append((seats + len(votes), roll_calls + votes.shape[1], cells + parts[-1].size))
    owners = np.arange(starts[-1][SEAT]) if owners is None else owners
    return Slices(
        (parts[0] if len(parts) == 1 else np.concatenate(parts))[None],
        np.array(starts),
        owners,
        np.array([[1]] * len(blocks) if shares is None else shares, np.float32),
        int(owners.max()) + 1,
        np.ones(len(owners), bool),
    )


@jitable
def extent(slices: Slices, t: int) -> tuple[int, int, int, int, int]:
    """A slice's first and last seats, its first and last padded columns, and its first cell."""
    starts = slices.starts
    left, right = starts[t, ROLL_CALL] // WIDTH, -(-starts[t + 1, ROLL_CALL] // WIDTH)
    return starts[t, SEAT], starts[t + 1, SEAT], left * WIDTH, right * WIDTH, starts[t, CELL]


@jitable
def only_slice(slices: Slices) -> Votes:
    """The padded votes, where there is just one."""
    return slices.cells.reshape((len(slices.owners), -1))


@helper
def seated(slices: Slices, positions: Singles) -> Singles:
    """(D, seats): where the seats that count stand."""
    _, starts, owners, shares, layer, counted = slices
    places = np.zeros((len(positions), len(owners)), np.float32)
    for t in range(len(shares)):
        for k in range(shares.shape[1]):
            for d in range(len(places) if shares[t, k] else 0):
                for i in range(starts[t, SEAT], starts[t + 1, SEAT]):
                    if counted[i]:
                        places[d, i] += shares[t, k] * positions[d, k * layer + owners[i]]
    return places


@helper
def credit(slices: Slices, on_seats: Singles, on_positions: Singles) -> None:
    """The transpose of `seated`."""
    _, starts, owners, shares, layer, _ = slices
    for t in range(len(shares)):
        for k in range(shares.shape[1]):
            for d in range(len(on_seats) if shares[t, k] else 0):
                for i in range(starts[t, SEAT], starts[t + 1, SEAT]):
                    on_positions[d, k * layer + owners[i]] += shares[t, k] * on_seats[d, i]


@kernel
def seat_logs(likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles) -> Floats:
    """The log-likelihood of each owner's votes."""
    logs, places = np.zeros(slices.layer), seated(slices, positions)
    for t in range(len(slices.shares)):
        top, bottom, left, right, cell = extent(slices, t)
        for i in range(top, bottom):
            if slices.counted[i]:
                row, sums = cell + (i - top) * (right - left) - left, doubles(0)
                for j in range(left, right, WIDTH):
                    predictor = likelihood.predictor(places, items, i, j)
                    vote, last = load(slices.cells, 0, row + j), load(items, len(items) - 1, j)
                    sums = sums + likelihood.log_chance(vote, predictor, last)
                logs[slices.owners[i]] += total(sums)
    return logs


def log_likelihood(
    likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles
) -> float:
    return float(seat_logs(likelihood, slices, positions, items).sum())


seat_logs_apart = apart(seat_logs, numba.float64[::1])


@helper
def summed_logs(
    likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles
) -> float:
    """`log_likelihood`, for kernels."""
    return summed(seat_logs_apart(likelihood, slices, positions, items))


@default_method
def log_total(self: Likelihood, slices: Slices, positions: Singles, items: Singles) -> float:
    return summed_logs(self, slices, positions, items)


@kernel
def _add_curvature(
    likelihood: Likelihood,
    slices: Slices,
    positions: Singles,
    items: Singles,
    on_positions: Singles,
    on_items: Singles,
) -> None:
    """To the lower triangles. For a mean of several positions, it is an upper bound."""
    dims, size, places = len(positions), len(items), seated(slices, positions)
    bends, place = aligned_zeros(3, items.shape[1], np.float32), np.zeros(size, np.float32)
    on_seats = np.zeros((dims * dims, places.shape[1]), np.float32)
    for t in range(len(slices.shares)):
        top, bottom, left, right, cell = extent(slices, t)
        for i in range(top, bottom):
            for j in range(left, right, WIDTH):
                predictor = likelihood.predictor(places, items, i, j)
                vote = load(slices.cells, 0, cell + (i - top) * (right - left) - left + j)
                for n, bend in enumerate(
                    likelihood.bends(vote, predictor, load(items, size - 1, j))
                ):
                    store(bends, n, j, bend)
            for a in range(size):
                place[a] = places[a, i] if a < dims else 1
                for c in range(a + 1):
                    entry, kind, sums = a * size + c, int(a > dims) + int(c > dims), singles(0)
                    square = place[a] * place[c]
                    for j in range(left, right, WIDTH):
                        bend = load(bends, kind, j)
                        store(on_items, entry, j, load(on_items, entry, j) + bend * square)
                        sums = sums + bend * load(items, a, j) * load(items, c, j)
                    if a < dims:
                        on_seats[a * dims + c, i] = total(sums)
    credit(slices, on_seats, on_positions)


def curvature(
    likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles
) -> tuple[Singles, Singles]:
    """The diagonal blocks of minus the Hessian, flattened: (D², M) and (K², J), padded."""
    if own := getattr(likelihood, "curvature", None):
        return own(slices, positions, items)  # type: ignore[no-any-return]
    found = [
        aligned_zeros(len(each) ** 2, each.shape[1], np.float32) for each in (positions, items)
    ]
    # A roll call with no abstention still has a wall that bounds its width.
    found[1][-1] = len(items) > len(positions) + 1
    _add_curvature(likelihood, slices, positions, items, *found)
    for blocks, size in zip(found, (len(positions), len(items)), strict=True):
        for a in range(size):
            blocks[a : a * size : size] = blocks[a * size : a * size + a]
    return found[0], found[1]
