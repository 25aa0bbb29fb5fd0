"""The move along the ridge: an affine map of the positions, with the coefficients and Σ.

Under (θ, 1) ← T (θ, 1) and (b, α) ← T⁻ᵀ (b, α) no vote's probability changes, and the priors
need only a few cross-products. So T is built up from many small Metropolis steps, at no cost in
votes, and applied once.

The coefficients follow the map. Those with normal priors are integrated out. Each positive one is
held as a *deviate* from a log-normal approximation to its conditional posterior, so that a step,
even a reflection, lands on coefficients that suit it.
"""

import math

import numpy as np

from nonsep.arrays import Floats, Integers
from nonsep.inference.sampler.metropolis import accept, jump, retuned
from nonsep.inference.sampler.salience import log_prior
from nonsep.inference.sampler.state import State, Target, Tuning
from nonsep.inference.specification import INTERCEPT, POLE, RESIDUAL, Specification
from nonsep.numerics.compiled import helper
from nonsep.numerics.matrices import cholesky, cross, inverse, paste, product, transposed

# A point of that walk is one array, in these layers of (D + 1, D + 1): T, the items'
# cross-product, Σ, and each dimension's two deviates. The last two layers are scratch.
MAP, SQUARES, COVARIANCE, DEVIATES, VALUES, VECTORS = range(6)


@helper
def set_unmapped(point: Floats, items: Floats, covariance: Floats) -> None:
    """Turn zeros into the point at which T is the identity."""
    paste(point[MAP], np.identity(len(items)))
    paste(point[SQUARES], cross(items, items))
    paste(point[COVARIANCE], covariance)


@helper
def compose(
    point: Floats, d: int, e: int, matrix: tuple[float, float, float, float], layers: int
) -> None:
    """Map coordinates d and e of (θ, 1) by a 2 × 2 `matrix`. The first `layers` follow."""
    dd, de, ed, ee = matrix
    size = point.shape[1]
    for k in range(size):
        x, y = point[MAP, d, k], point[MAP, e, k]
        point[MAP, d, k], point[MAP, e, k] = dd * x + de * y, ed * x + ee * y
    determinant = dd * ee - de * ed
    dd, de, ed, ee = ee / determinant, -ed / determinant, -de / determinant, dd / determinant
    for layer in range(SQUARES, layers):
        for k in range(size):
            x, y = point[layer, d, k], point[layer, e, k]
            point[layer, d, k], point[layer, e, k] = dd * x + de * y, ed * x + ee * y
        for k in range(size):
            x, y = point[layer, k, d], point[layer, k, e]
            point[layer, k, d], point[layer, k, e] = dd * x + de * y, ed * x + ee * y


# A turn is a small rotation and a spin any rotation. A flip reverses one dimension, and a mirror
# reflects in any line. The kinds from _TURN on move two dimensions.
_DEVIATE, _SHEAR, _STRETCH, _FLIP, _TURN, _SPIN, _MIRROR = range(7)


def frame_steps(specification: Specification) -> Integers:
    """The inner steps of one sweep, as rows of (kind, d, e)."""
    dims = specification.dims
    steps = []
    for d in range(dims):
        steps += [(_SHEAR, d, e) for e in range(dims) if e != d]
        steps += [(_STRETCH, d, dims), (_FLIP, d, dims)]
        steps += [(kind, d, e) for e in range(d) for kind in (_TURN, _SPIN, _MIRROR)]
        positive = specification.present[d, [RESIDUAL, POLE]]
        steps += [(_DEVIATE, d, int(k)) for k in np.flatnonzero(positive)]
    return np.array(steps, np.int64)


@helper
def _regressions(target: Target, positions: Floats) -> Floats:
    """For each dimension, the lower triangular L such that −|L'v|²/2 is its log prior.

    v is minus the dimension's coefficients, and then its row of T.
    """
    dims, terms, members = target.design.shape
    size = terms + dims + 1
    factors, columns = np.empty((dims, size, size)), np.empty((size, members))
    for a in range(dims + 1):
        for i in range(members):
            columns[terms + a, i] = positions[a, i] * target.first[i]
    for d in range(dims):
        paste(columns[:terms], target.design[d])
        squares = cross(columns, columns)
        for k in range(terms):
            squares[k, k] += 1 / target.scales[k] ** 2
        paste(factors[d], cholesky(squares))
    return factors


@helper
def _centre(factors: Floats, point: Floats, coefficients: Floats, d: int, k: int) -> float:
    """Entry k of L'v, leaving out coefficients up to the k-th."""
    terms = coefficients.shape[1]
    value = 0.0
    for row in range(k + 1, terms):
        value -= factors[d, row, k] * coefficients[d, row]
    for row in range(max(k, terms), factors.shape[1]):
        value += factors[d, row, k] * point[MAP, d, row - terms]
    return value


@helper
def _log_normal(centre: float) -> tuple[float, float]:
    """The mode and curvature-based spread, in log t, of N(centre, 1) cut to t > 0."""
    root = math.sqrt(centre * centre + 4)
    mode = (centre + root) / 2 if centre > 0 else 2 / (root - centre)
    return mode, 1 / math.sqrt(1 + mode * mode)


@helper
def _log_regression(factors: Floats, point: Floats, coefficients: Floats, d: int) -> float:
    """Dimension d's log prior, per unit of its deviates. Sets its positive coefficients."""
    terms = coefficients.shape[1]
    result, jacobian = 0.0, 1.0
    for k in range(factors.shape[1] - 1, terms + RESIDUAL - 1, -1):
        gap = _centre(factors, point, coefficients, d, k)
        if k < terms:
            mode, spread = _log_normal(gap)
            value = mode * math.exp(spread * point[DEVIATES, d, k - terms - RESIDUAL])
            coefficients[d, k] = value / factors[d, k, k]
            jacobian *= value * spread
            gap -= value
        result -= gap * gap / 2
    return result + math.log(jacobian)


@helper
def _log_items(point: Floats, separable: bool, salience: float) -> float:
    """The log prior of b and Σ, less what cancels against the Jacobian of b."""
    dims = point.shape[1] - 1
    result = 0.0
    for d in range(dims):
        if separable:
            result -= point[SQUARES, d, d] / (2 * point[COVARIANCE, d, d])
        for e in range(dims):
            point[VALUES, d, e] = point[COVARIANCE, d, e]
    return float(result + log_prior(point[VALUES], point[VECTORS], dims, separable, salience))


@helper
def _unexplained(factors: Floats, point: Floats, d: int) -> float:
    """The sum of squares of dimension d that its predictors leave."""
    size = point.shape[1]
    terms, squares = factors.shape[1] - size, 0.0
    for k in range(size):
        value = 0.0
        for row in range(k, size):
            value += factors[d, terms + row, terms + k] * point[MAP, d, row]
        squares += value * value
    return squares


@helper
def _stretch(point: Floats, d: int, size: float) -> float:
    compose(point, d, point.shape[1] - 1, (math.exp(size), 0.0, 0.0, 1.0), DEVIATES)
    return size


@helper
def _propose(
    factors: Floats, point: Floats, kind: int, d: int, e: int, size: float, separable: bool
) -> float:
    """Take one inner step, and return its log determinant.

    Σ follows the map, but for a separable Σ, which only stretches.
    """
    layers = COVARIANCE if separable else DEVIATES
    if kind == _DEVIATE:
        point[DEVIATES, d, e] += size
    elif kind == _STRETCH:
        return _stretch(point, d, size)
    elif kind < _TURN:
        matrix = (1.0, size, 0.0, 1.0) if kind == _SHEAR else (-1.0, 0.0, 0.0, 1.0)
        compose(point, d, e, matrix, layers)
    else:
        # The separable model turns β rather than θ, which keeps b uncorrelated. Each dimension is
        # then stretched back to its residual spread, or no far turn would ever be accepted.
        before = _unexplained(factors, point, d), _unexplained(factors, point, e)
        ratio = point[COVARIANCE, e, e] / point[COVARIANCE, d, d] if separable else 1.0
        cosine, sine, ratio = math.cos(size), math.sin(size), math.sqrt(ratio)
        hand = -1.0 if kind == _MIRROR else 1.0
        compose(point, d, e, (cosine, -sine * ratio, hand * sine / ratio, hand * cosine), layers)
        if separable:
            first = _stretch(point, d, math.log(before[0] / _unexplained(factors, point, d)) / 2)
            return first + _stretch(
                point, e, math.log(before[1] / _unexplained(factors, point, e)) / 2
            )
    return 0.0


@helper
def _begin(state: State, factors: Floats) -> Floats:
    """The point of the inner walk at which T is the identity."""
    dims, terms = state.coefficients.shape
    point = np.zeros((VECTORS + 1, dims + 1, dims + 1))
    set_unmapped(point, state.items, state.covariance)
    for d in range(dims):
        for k in (terms + RESIDUAL, terms + POLE):
            mode, spread = _log_normal(_centre(factors, point, state.coefficients, d, k))
            value = state.coefficients[d, k] * factors[d, k, k]
            point[DEVIATES, d, k - terms - RESIDUAL] = math.log(value / mode) / spread
    return point


@helper
def _finish(rng: np.random.Generator, state: State, factors: Floats, point: Floats) -> None:
    """Apply the map, and draw the coefficients that were integrated out."""
    dims, terms = state.coefficients.shape
    for d in range(dims):
        _log_regression(factors, point, state.coefficients, d)
        for k in range(terms + RESIDUAL - 1, -1, -1):
            value = _centre(factors, point, state.coefficients, d, k) + rng.standard_normal()
            state.coefficients[d, k] = value / factors[d, k, k]
    paste(state.positions, product(point[MAP], state.positions))
    paste(state.items, product(transposed(inverse(point[MAP])), state.items))
    paste(state.covariance, point[COVARIANCE])


@helper
def shift(rng: np.random.Generator, target: Target, state: State) -> None:
    """Move the origin, and the intercepts with it, by a draw from its normal conditional."""
    dims = len(state.covariance)
    squares = cross(state.items[:-1], state.items)
    precision, linear = np.empty((dims, dims)), np.empty((dims, 1))
    for d in range(dims):
        for e in range(dims):
            precision[d, e] = squares[d, e] / target.difficulty_scale**2
        precision[d, d] += 1 / target.scales[INTERCEPT] ** 2
        linear[d, 0] = squares[d, dims] / target.difficulty_scale**2
        linear[d, 0] -= state.coefficients[d, INTERCEPT] / target.scales[INTERCEPT] ** 2
    root = inverse(cholesky(precision))
    whitened = product(root, linear)
    for d in range(dims):
        whitened[d, 0] += rng.standard_normal()
    offset, affine = product(transposed(root), whitened), np.identity(dims + 1)
    gain = -target.link.log_carried(state.frames, affine)
    for d in range(dims):
        affine[d, dims] = offset[d, 0]
    if not accept(rng, gain + target.link.log_carried(state.frames, affine)):
        return
    target.link.carry(state.frames, affine)
    for d in range(dims):
        state.coefficients[d, INTERCEPT] += offset[d, 0]
        for i in range(state.positions.shape[1]):
            state.positions[d, i] += offset[d, 0]
        for j in range(state.items.shape[1]):
            state.items[dims, j] -= offset[d, 0] * state.items[d, j]


@helper
def frame_move(
    rng: np.random.Generator, target: Target, state: State, tuning: Tuning, rate: float
) -> None:
    """Sweep through the inner steps, tuning their widths at the given `rate`."""
    steps, widths = tuning.frame_steps, tuning.frame_widths
    dims, members = len(state.covariance), state.positions.shape[1]
    separable, salience = target.separable, target.salience_scale
    # The Jacobian of a stretch by e^ε is e^ε for each position, and its inverse for each factor
    # of the stretch in Σ.
    exponent = members - (2 if separable else dims + 1)
    factors = _regressions(target, state.positions)
    point = _begin(state, factors)
    trial, scratch = point.copy(), state.coefficients.copy()
    rows, walked = np.empty(dims), target.link.step_squares(state.positions, len(state.omega))

    def log_row(at: Floats, d: int) -> float:
        linked = target.link.log_mapped(walked, at[MAP], state.omega, d)
        return float(_log_regression(factors, at, scratch, d) + linked)

    def log_rest(at: Floats) -> float:
        return float(
            _log_items(at, separable, salience) + target.link.log_carried(state.frames, at[MAP])
        )

    for d in range(dims):
        rows[d] = log_row(point, d)
    rest = log_rest(point)

    for _ in range(tuning.sweeps):
        for k in range(len(steps)):
            kind, d, e = steps[k, 0], steps[k, 1], steps[k, 2]
            size = 2 * math.pi * rng.random() if kind > _TURN else jump(rng, widths[k])
            for n in range(VALUES * (dims + 1) ** 2):
                trial.flat[n] = point.flat[n]
            stretched = _propose(factors, trial, kind, d, e, size, separable)
            other = e if kind >= _TURN else d
            row = log_row(trial, d)
            other_row = row if other == d else log_row(trial, other)
            moved = rest if kind == _DEVIATE else log_rest(trial)
            gain = moved - rest + row - rows[d] + (other != d) * (other_row - rows[other])
            accepted = accept(rng, gain + exponent * stretched)
            if accepted:
                point, trial = trial, point
                rest, rows[d], rows[other] = moved, row, other_row
            widths[k] = retuned(widths[k], accepted, rate)
    target.link.follow(walked, point[MAP], state.omega)
    target.link.carry(state.frames, point[MAP])
    _finish(rng, state, factors, point)
