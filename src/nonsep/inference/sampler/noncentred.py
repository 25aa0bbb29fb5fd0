"""Non-centred steps, for a dimension that the votes barely support.

There b is mostly its prior and θ mostly its own, so Σ given b, and γ given θ, can hardly move,
though the posterior leaves both wide open. These steps move a parameter together with everything
that it scales, and pay for one likelihood each.
"""

import math

import numba
import numpy as np

from nonsep.arrays import Floats, Integers
from nonsep.inference.sampler.metropolis import accept, jump, retuned
from nonsep.inference.sampler.salience import log_prior
from nonsep.inference.sampler.state import (
    State,
    Target,
    Tuning,
    adopt,
    copied,
    likelihood_at,
    without_votes,
)
from nonsep.inference.specification import INTERCEPT, Specification
from nonsep.numerics.aside import apart
from nonsep.numerics.compiled import helper, kernel
from nonsep.numerics.matrices import cross, paste, product, summed

# A far rotation is through any angle, and a swap is one that exchanges two dimensions' shares of
# the strong direction. They cross between the modes in which one or the other carries the votes.
_RESCALE, _REGRESS, _ROTATE, _ROTATE_FAR, _SWAP = range(5)


def noncentred_steps(specification: Specification, weak: int) -> Integers:
    """The steps to take when A has `weak` small eigenvalues, as rows of a kind and two indices."""
    link = specification.link
    weak *= not link or link.chamber_count == 1  # Even the salience's step knows only one frame.
    steps = [(_RESCALE, rank, 0) for rank in range(weak)] * 2
    if weak and not link:  # The rest assume that each seat has its own prior.
        present = np.argwhere(specification.present)
        steps += [(_REGRESS, d, term) for d, term in present if term != INTERCEPT]
        if not specification.separable:
            pairs = [(d, e) for d in range(specification.dims) for e in range(d)]
            steps += [(kind, *pair) for pair in pairs for kind in (_ROTATE, _ROTATE_FAR, _SWAP)]
    return np.array(steps, np.int64).reshape(-1, 3)


@helper
def _ranked(diagonal: Floats, rank: int) -> int:
    """Where the `rank`-th smallest entry of a diagonal matrix stands."""
    for d in range(len(diagonal)):
        smaller = 0
        for e in range(len(diagonal)):
            smaller += diagonal[e, e] < diagonal[d, d]
        if smaller == rank:
            return d
    return 0


@helper
def _map_covariance(state: State, matrix: Floats) -> None:
    linear = np.empty(state.covariance.shape)
    paste(linear, matrix)
    paste(state.covariance, cross(product(linear, state.covariance), linear))


@helper
def _rescale(target: Target, state: State, rank: int, size: float) -> float:
    """Move A's `rank`-th smallest eigenvalue, with β and the mean member's odds held.

    The step is in its square root, where the prior is flat and the funnel has no neck. Returns the
    log ratio of the priors, with the Jacobian.
    """
    dims, separable, scale = len(state.covariance), target.separable, target.salience_scale
    values, axes = state.covariance.copy(), np.empty((dims, dims))
    gain = -log_prior(values, axes, dims, separable, scale)
    chosen = _ranked(values, rank)
    old = values[chosen, chosen]
    factor = (1 + size / old**0.25) ** 2
    new = old * factor**2
    gain += 1.5 * math.log(factor)
    scaling = np.identity(dims + 1)
    for d in range(dims):
        if d != chosen:
            repulsion = (new - values[d, d]) / (old - values[d, d])
            if repulsion <= 0:  # The rank would change, and the step could not be undone.
                return -math.inf
            gain += 0.0 if separable else math.log(repulsion)
        mean = summed(state.positions[d]) / state.positions.shape[1]
        for e in range(dims):
            projection = axes[d, chosen] * axes[e, chosen]
            scaling[d, e] += (factor - 1) * projection
            scaling[dims, e] -= (factor - 1) * projection * mean
    items = product(scaling, state.items)
    for j in range(items.shape[1]):
        gain += (state.items[dims, j] ** 2 - items[dims, j] ** 2) / (2 * target.difficulty_scale**2)
    paste(state.items, items)
    _map_covariance(state, scaling)
    return gain + log_prior(state.covariance.copy(), axes, dims, separable, scale)


@helper
def _multiply(target: Target, state: State, d: int, term: int, factor: float) -> float:
    """Scale a coefficient, with the members' mean and residuals held. Returns as `_rescale`."""
    predictor = target.design[d, term]
    mean, change = summed(predictor) / len(predictor), (factor - 1) * state.coefficients[d, term]
    for i in range(len(predictor)):
        state.positions[d, i] += change * (predictor[i] - mean)
    gain = math.log(factor)
    for k, step in ((term, change), (np.int64(INTERCEPT), -change * mean)):
        gain -= step * (state.coefficients[d, k] + step / 2) / target.scales[k] ** 2
        state.coefficients[d, k] += step
    return gain


@helper
def _rotate(target: Target, state: State, d: int, e: int, angle: float, swap: bool) -> float:
    """Turn b, Σ and the residuals, and rescale the coefficients to keep their main effect.

    The votes cannot tell which dimension's residuals supply their one strong direction. This
    trades one for the other without turning the predictors' part of θ. Returns as `_rescale`.
    """
    dims, terms, members = target.design.shape
    values, axes = state.covariance.copy(), np.empty((dims, dims))
    gain = -log_prior(values, axes, dims, False, target.salience_scale)
    strong = _ranked(values, dims - 1)
    if swap:
        bearing = math.atan(axes[e, strong] / axes[d, strong])
        angle = math.copysign(math.pi / 2, bearing) - 2 * bearing
    turn = np.identity(dims + 1)
    turn[d, d] = turn[e, e] = math.cos(angle)
    turn[d, e], turn[e, d] = -math.sin(angle), math.sin(angle)
    linear = np.empty((dims, dims))
    paste(linear, turn)
    turned = product(linear, axes)

    # The members' mean turns too, and `_multiply` holds it, so that the step back undoes this one.
    predicted, slopes = np.empty((dims, members)), state.coefficients.copy()
    means, centres = np.empty((dims, 1)), np.empty((dims, 1))
    for a in range(dims):
        slopes[a, INTERCEPT] = 0.0
        paste(predicted[a : a + 1], product(slopes[a : a + 1], target.design[a]))
        means[a, 0] = summed(predicted[a]) / members
        centres[a, 0] = state.coefficients[a, INTERCEPT] + means[a, 0]
        for i in range(members):
            state.positions[a, i] -= predicted[a, i] - means[a, 0]
    paste(state.positions, product(turn, state.positions))
    paste(state.items, product(turn, state.items))
    _map_covariance(state, turn)
    centres = product(linear, centres)
    for a in range(dims):
        old, new = state.coefficients[a, INTERCEPT], centres[a, 0] - means[a, 0]
        gain += (old * old - new * new) / (2 * target.scales[INTERCEPT] ** 2)
        state.coefficients[a, INTERCEPT] = new
        for i in range(members):
            state.positions[a, i] += predicted[a, i] - means[a, 0]
    for a in (d, e):
        for term in range(1, terms):
            if target.design[a, term].any():
                gain += _multiply(target, state, a, term, abs(axes[a, strong] / turned[a, strong]))
    return gain + log_prior(state.covariance.copy(), axes, dims, False, target.salience_scale)


@kernel
def _step(
    rng: np.random.Generator, target: Target, state: State, step: Integers, width: float
) -> float:
    """Returns as `_rescale`."""
    size = jump(rng, width) * math.exp(rng.standard_normal())  # The best varies along the funnel.
    kind, first, second = step[0], step[1], step[2]
    if kind == _RESCALE:
        return _rescale(target, state, first, size)
    if kind == _REGRESS:
        return _multiply(target, state, first, second, math.exp(size))
    angle = size if kind == _ROTATE else math.pi * (rng.random() - 0.5)
    return _rotate(target, state, first, second, angle, kind == _SWAP)


_step_apart = apart(_step, numba.float64)


@helper
def noncentred_move(
    rng: np.random.Generator,
    target: Target,
    state: State,
    likelihood: float,
    tuning: Tuning,
    rate: float,
) -> float:
    """Take each non-centred step once, and return the new log-likelihood."""
    steps, widths = tuning.noncentred_steps, tuning.noncentred_widths
    priors = without_votes(target)
    for k in range(len(steps)):
        trial = copied(state)
        gain = _step_apart(rng, priors, trial, steps[k], widths[k])
        proposed = likelihood_at(target, trial)
        accepted = accept(rng, gain + proposed - likelihood)
        if accepted:
            likelihood = proposed
            adopt(state, trial)
        widths[k] = retuned(widths[k], accepted, rate)
    return likelihood
