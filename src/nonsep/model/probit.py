"""The probit likelihood of a vote matrix, and its first two derivatives.

Every kernel takes the same three C-ordered arrays, padded with zeros by `pad`:

    votes      (N, J) int8          y = +1, −1, or 0 for no vote
    positions  (D, N) float32       θ
    items      (D + 1, J) float32   the discriminations b = Aβ, then the intercept α

A vote's margin is y (b'θ + α), and its probability is Φ(margin).
"""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import DTypeLike, NDArray
from scipy.special import log_ndtr

from nonsep.data.containers import Votes
from nonsep.model.compiled import Floats, Singles, helper, kernel
from nonsep.model.elementary import coefficients_of, polynomial
from nonsep.model.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    least,
    load,
    maximum,
    minimum,
    spread,
    store,
    total,
)
from nonsep.model.slabs import slabs


def pad(matrix: NDArray[Any], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """A copy of `matrix` with columns of zeros added, up to a whole number of lanes."""
    rows, columns = matrix.shape
    padded: NDArray[Any] = aligned_zeros(rows, columns + -columns % WIDTH, dtype)
    padded[:, :columns] = matrix
    return padded


def _eighth_root_polynomial(
    function: Callable[[Floats], Floats], low: float, high: float, degree: int
) -> tuple[float, ...]:
    """Coefficients, highest first, of p such that p⁸ is close to `function` on [low, high].

    Both functions fitted here fall off like a Gaussian, which no polynomial follows, but their
    eighth roots are gentle. The weights aim at absolute error in p⁸; their floor keeps p from
    wandering where the function is nil.
    """
    x = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(400) + 0.5) / 400)
    values = function(x)
    weights = values ** (7 / 8) / (1 + values) ** 3 + 1e-4
    return coefficients_of(Chebyshev.fit(x, values ** (1 / 8), degree, w=weights))


# The European Parliament has hundreds of votes with margins under −4. A force that is wrong for
# them costs a path its acceptance however short the steps, and warm-up then shrinks them in vain.
_FORCE_LOW, _FORCE_HIGH = -6.0, 5.5
_FORCE = _eighth_root_polynomial(
    lambda x: np.exp(-(x**2) / 2 - log_ndtr(x)) / math.sqrt(2 * math.pi),
    _FORCE_LOW,
    _FORCE_HIGH,
    degree=12,
)
_LOSS_LOW, _LOSS_HIGH = -4.5, 6.0
_LOSS = _eighth_root_polynomial(lambda x: -log_ndtr(x), _LOSS_LOW, _LOSS_HIGH, degree=18)
_EDGE = math.exp(-(_LOSS_LOW**2) / 2 - log_ndtr(_LOSS_LOW)) / math.sqrt(2 * math.pi)

# Single-precision sums are emptied into a double after this many roll calls.
_STRETCH = 16 * WIDTH
# So many roll calls, and their gradient, stay in the nearest cache while the members go by.
_TILE = 32 * WIDTH


@helper
def _eighth_power(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    value = polynomial(coefficients, x)
    value = value * value
    value = value * value
    return value * value


@helper
def _mills_ratio(margin: Lanes) -> Lanes:
    """φ/Φ to about 0.001, continued as a line on the left. Fit for a force, not a density."""
    bounded = maximum(margin, _FORCE_LOW)
    return _eighth_power(_FORCE, minimum(bounded, _FORCE_HIGH)) + (bounded - margin)


@helper
def _bend(margin: Lanes) -> Lanes:
    """−d² log Φ / d margin²."""
    margin = minimum(maximum(margin, _FORCE_LOW), _FORCE_HIGH)
    ratio = _mills_ratio(margin)
    return ratio * (ratio + margin)


@helper
def probit_link(margin: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """−log Φ, its slope reversed, and its curvature. Far left it goes on as a parabola."""
    bounded = maximum(margin, _LOSS_LOW)
    beyond = bounded - margin
    loss = _eighth_power(_LOSS, minimum(bounded, _LOSS_HIGH)) + beyond * (beyond * 0.49 + _EDGE)
    return loss, _mills_ratio(margin), _bend(margin)


@helper
def _log_cdf_tail(x: float) -> float:
    """log Φ(x) for x < −4, by Laplace's continued fraction, which cannot underflow."""
    fraction = -x
    for k in range(16, 0, -1):
        fraction = -x + k / fraction
    return -0.5 * x * x - math.log(fraction * math.sqrt(2 * math.pi))


@helper
def _predictor(positions: Singles, items: Singles, member: int, first: int) -> Lanes:
    dims = len(positions)
    value = load(items, dims, first)
    for d in range(dims):
        value = value + load(items, d, first) * positions[d, member]
    return value


@helper
def _tail_correction(
    votes: Votes, positions: Singles, items: Singles, member: int, first: int, last: int
) -> float:
    """What `log_likelihood` missed by cutting off a member's least probable votes."""
    dims = len(positions)
    correction = 0.0
    for j in range(first, last):
        predictor = float(items[dims, j])
        for d in range(dims):
            predictor += float(items[d, j]) * positions[d, member]
        margin = votes[member, j] * predictor
        if margin < _LOSS_LOW:
            correction += _log_cdf_tail(margin) - _log_cdf_tail(_LOSS_LOW)
    return correction


@kernel
def log_likelihood(votes: Votes, positions: Singles, items: Singles) -> float:
    """The sum of log Φ(margin) over the votes cast, right in the far tails too."""
    members, roll_calls = votes.shape
    result = 0.0
    for i in range(members):
        for first in range(0, roll_calls, _STRETCH):
            last = min(first + _STRETCH, roll_calls)
            loss, lowest = spread(0), spread(0)
            for j in range(first, last, WIDTH):
                vote = load(votes, i, j)
                margin = vote * _predictor(positions, items, i, j)
                lowest = minimum(lowest, margin)
                bounded = minimum(_LOSS_HIGH, maximum(_LOSS_LOW, margin))
                loss = loss + vote * vote * _eighth_power(_LOSS, bounded)
            result -= total(loss)
            if least(lowest) < _LOSS_LOW:
                result += _tail_correction(votes, positions, items, i, first, last)
    return result


@helper
def _pull(vote: Lanes, predictor: Lanes) -> Lanes:
    return vote * _mills_ratio(vote * predictor)


@helper
def score_rows(
    votes: Votes,
    positions: Singles,
    items: Singles,
    on_positions: Singles,
    on_items: Singles,
    first: int,
    last: int,
) -> None:
    """As `score`, for the votes of members from `first` to just before `last`.

    Members go two at a time, which shares the loads and overlaps the polynomials.
    """
    dims, pulls = len(positions), aligned_zeros(2, _TILE, np.float32)
    on_items.fill(0)
    for start in range(0, votes.shape[1], _TILE):
        end = min(start + _TILE, votes.shape[1])
        for i in range(first, last, 2):
            k = min(i + 1, last - 1)
            for j in range(start, end, WIDTH):
                one = other = load(items, dims, j)
                for d in range(dims):
                    slope = load(items, d, j)
                    one, other = one + slope * positions[d, i], other + slope * positions[d, k]
                one, other = _pull(load(votes, i, j), one), _pull(load(votes, k, j), other)
                other = other * (k - i)
                store(pulls, 0, j - start, one)
                store(pulls, 1, j - start, other)
                store(on_items, dims, j, load(on_items, dims, j) + one + other)
            for d in range(dims):
                x, y, on_x, on_y = positions[d, i], positions[d, k], spread(0), spread(0)
                for j in range(start, end, WIDTH):
                    one, other = load(pulls, 0, j - start), load(pulls, 1, j - start)
                    store(on_items, d, j, load(on_items, d, j) + one * x + other * y)
                    on_x, on_y = on_x + one * load(items, d, j), on_y + other * load(items, d, j)
                if not start:
                    on_positions[d, i] = on_positions[d, k] = 0
                on_positions[d, i] += total(on_x)
                on_positions[d, k] += total(on_y)


@kernel
def score(
    votes: Votes, positions: Singles, items: Singles, on_positions: Singles, on_items: Singles
) -> None:
    """Fill `on_positions` and `on_items` with the log-likelihood's approximate gradient."""
    score_rows(votes, positions, items, on_positions, on_items, 0, len(votes))


@kernel
def _information(
    votes: Votes, positions: Singles, items: Singles, first: int, information: Singles
) -> None:
    """Fill in each vote's −d² log Φ / d margin², for `votes` that start at the member `first`."""
    for i in range(len(votes)):
        for j in range(0, votes.shape[1], WIDTH):
            vote = load(votes, i, j)
            margin = vote * _predictor(positions, items, first + i, j)
            store(information, i, j, vote * vote * _bend(margin))


def _squares(vectors: Singles) -> Singles:
    return (vectors[:, None] * vectors).reshape(-1, vectors.shape[1])


def curvature(
    votes: Votes, positions: Singles, items: Singles, sides: Collection[int] = (0, 1)
) -> tuple[Singles, Singles]:
    """The diagonal blocks of minus the Hessian, flattened: (D², N) and ((D + 1)², J), padded.

    Of the two, those that are not among the `sides` are left at 0.
    """
    of_members = _squares(np.vstack([positions, np.ones_like(positions[:1])]))
    of_items, runs = _squares(items[:-1]), slabs(votes)
    room = aligned_zeros(runs[0].stop, votes.shape[1], np.float32)
    on_members = aligned_zeros(len(of_items), positions.shape[1], np.float32)
    on_items = aligned_zeros(len(of_members), items.shape[1], np.float32)
    for rows in runs:
        information = room[: rows.stop - rows.start]
        _information(votes[rows], positions, items, rows.start, information)
        if 0 in sides:
            on_members[:, rows] = of_items @ information.T
        if 1 in sides:
            on_items += of_members[:, rows] @ information
    return on_members, on_items
