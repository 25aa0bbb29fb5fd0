"""Votes in slices, with a likelihood's sum and curvature over them.

A *slice* is a block of members × roll calls, such as one chamber's in one session. Its rows are
*seats*. Seats and roll calls are numbered slice after slice, and seats can share one of the M
positions. Kernels take the parameters as C-ordered arrays, padded by `pad`:

    positions  (D, M) float32       θ
    items      (D + 1, J) float32   the discriminations b = Aβ, then the intercept α

A likelihood may give the items further rows.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from nonsep.arrays import Flags, Floats, Integers, Singles, Votes
from nonsep.likelihoods.interface import Likelihood
from nonsep.numerics.compiled import default_method, helper, kernel, unfinished
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, load, pad, singles, store, total

SEAT, ROLL_CALL, CELL = range(3)


class Slices(NamedTuple):
    """A slice is padded on both sides, so that its columns line up with the lanes of the items.

    Attributes:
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
        parts[0] if len(parts) == 1 else np.concatenate(parts),
        np.array(starts),
        owners,
        np.array([[1]] * len(blocks) if shares is None else shares, np.float32),
        int(owners.max()) + 1,
        np.ones(len(owners), bool),
    )


@register_jitable  # type: ignore[untyped-decorator]
def slice_of(slices: Slices, t: int) -> tuple[Votes, int, int]:
    """A slice's padded votes, and the seat and roll call of their top left corner."""
    first, last = slices.starts[t], slices.starts[t + 1]
    cells, seats = slices.cells[first[CELL] : last[CELL]], last[SEAT] - first[SEAT]
    return cells.reshape((seats, -1)), first[SEAT], first[ROLL_CALL] // WIDTH * WIDTH


@helper
def seated(slices: Slices, t: int, positions: Singles) -> Singles:
    """(D, seats): where the seats of slice t stand."""
    owners = slices.owners[slices.starts[t, SEAT] : slices.starts[t + 1, SEAT]]
    places = np.zeros((len(positions), len(owners)), np.float32)
    for k, share in enumerate(slices.shares[t]):
        for d in range(len(places) if share else 0):
            for i, owner in enumerate(owners):
                places[d, i] += share * positions[d, k * slices.layer + owner]
    return places


@helper
def credit(slices: Slices, t: int, first: int, on_seats: Singles, on_positions: Singles) -> None:
    """The transpose of `seated`, for the seats from the slice's `first` on."""
    owners = slices.owners[slices.starts[t, SEAT] + first :]
    for k, share in enumerate(slices.shares[t]):
        for d in range(len(on_seats) if share else 0):
            for i in range(on_seats.shape[1]):
                on_positions[d, k * slices.layer + owners[i]] += share * on_seats[d, i]


@kernel
def seat_logs(likelihood: Likelihood, slices: Slices, positions: Singles, items: Singles) -> Floats:
    """The log-likelihood of each owner's votes."""
    logs = np.zeros(slices.layer)
    for t in range(len(slices.shares)):
        votes, top, left = slice_of(slices, t)
        places = positions[:0]
        for i in range(len(votes)):
            if not slices.counted[top + i]:
                continue
            places, sums = places if len(places) else seated(slices, t, positions), doubles(0)
            for j in range(0, votes.shape[1], WIDTH):
                predictor = likelihood.predictor(places, items, i, left + j)
                last = load(items, len(items) - 1, left + j)
                sums = sums + likelihood.log_chance(load(votes, i, j), predictor, last)
            logs[slices.owners[top + i]] += total(sums)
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
def _add_curvature(
    likelihood: Likelihood,
    slices: Slices,
    positions: Singles,
    items: Singles,
    on_positions: Singles,
    on_items: Singles,
) -> None:
    """To the lower triangles. For a mean of several positions, it is an upper bound."""
    dims, size = len(positions), len(items)
    for t in range(len(slices.shares)):
        (votes, _, left), places = slice_of(slices, t), seated(slices, t, positions)
        bends, place = aligned_zeros(3, votes.shape[1], np.float32), np.full(size, np.float32(1))
        on_seats = np.zeros((dims * dims, len(votes)), np.float32)
        for i in range(len(votes)):
            for j in range(0, votes.shape[1], WIDTH):
                predictor = likelihood.predictor(places, items, i, left + j)
                last = load(items, size - 1, left + j)
                for n, bend in enumerate(likelihood.bends(load(votes, i, j), predictor, last)):
                    store(bends, n, j, bend)
            for a in range(size):
                place[a] = places[a, i] if a < dims else 1
                for c in range(a + 1):
                    entry, kind, sums = a * size + c, int(a > dims) + int(c > dims), singles(0)
                    for j in range(left, left + votes.shape[1], WIDTH):
                        bend = load(bends, kind, j - left)
                        added = load(on_items, entry, j) + bend * (place[a] * place[c])
                        store(on_items, entry, j, added)
                        sums = sums + bend * load(items, a, j) * load(items, c, j)
                    if a < dims:
                        on_seats[a * dims + c, i] = total(sums)
        credit(slices, t, 0, on_seats, on_positions)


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
