"""The move across the ridge: Hamiltonian Monte Carlo on the positions and the items.

The other moves keep turning, stretching and mirroring the frame, which would spoil a fixed mass
matrix. So the curvature is stored in the frame of some reference positions, and is carried into
the current frame for each path. To find that without making the mass depend on the point that is
being moved, the sampler draws a *noisy frame*: the regression of θ on the reference, plus Gaussian
noise. That is an auxiliary variable, held fixed along the path, and its density joins the
target. The mass then depends only on what is held, and the move is exact.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.inference.blocks import Blocks, at_rest, restated
from nonsep.inference.sampler.following import followed, noisy_covariance, slope_energy
from nonsep.inference.sampler.metropolis import accept, kick_share
from nonsep.inference.sampler.salience import log_weight, slope_root
from nonsep.inference.sampler.state import State, Target, lifted_likelihood, stacked, without_votes
from nonsep.inference.sampler.umbrella import lift
from nonsep.numerics.aside import apart
from nonsep.numerics.compiled import borrowed, helper, kernel
from nonsep.numerics.matrices import cross, diagonalise, inverse, paste, product, transposed

# The noise of a noisy frame, as if added to each member's position, is between these. Less would
# tie the gap between two parties down, and more would misplace the mass. So a small chamber has
# less.
_LEAST_BLUR, _MOST_BLUR = 0.5, 1.5
# θ has a prior spread of at least 1 in every direction. A regression that finds much less has met
# a dimension that the votes barely pin down, which no reference predicts.
_LEAST_SPREAD = 0.7


@borrowed
class Metric(NamedTuple):
    """The likelihood's curvature, and the frame in which it holds.

    Attributes:
        reference: (D + 1, N), orthogonal rows with a mean square of 1, the last of them ones.
        members: (D², N), padded.
        items: (K², J), padded, with any further parameter after b and α.
    """

    reference: Floats
    members: Singles
    items: Singles


@kernel
def frame_of(noisy: Floats) -> Floats:
    """The affine map from the reference's frame, given θ's (D, D + 1) regression on it."""
    dims = len(noisy)
    columns = transposed(noisy)[:dims]
    squares, axes = cross(columns, columns), np.empty((dims, dims))
    diagonalise(squares, axes, dims)
    widened, widening = axes.copy(), np.identity(dims + 1)
    for d in range(dims):
        for e in range(dims):
            widened[e, d] *= max(1.0, _LEAST_SPREAD / math.sqrt(squares[d, d]))
    paste(widening, cross(widened, axes))
    frame = np.identity(dims + 1)
    paste(frame, product(noisy, widening))
    return frame


_frame_of = apart(frame_of, numba.float64[:, ::1])


@helper
def _blur(members: int) -> float:
    return max(_LEAST_BLUR, _MOST_BLUR * math.sqrt(min(members / 100, 1.0)))


@helper
def _draw_frame(rng: np.random.Generator, positions: Floats, reference: Floats) -> Floats:
    members = reference.shape[1]
    noisy = cross(positions[:-1], reference)
    for d in range(len(noisy)):
        for k in range(len(reference)):
            noise = _blur(members) * math.sqrt(members) * rng.standard_normal()
            noisy[d, k] = (noisy[d, k] + noise) / members
    return noisy


@helper
def _enter(
    rng: np.random.Generator, target: Target, state: State, metric: Metric, variances: Floats
) -> tuple[Any, Blocks, Floats, Floats]:
    """The members, the items and a noisy frame, on the axes of Σ, and the rotation that leads back.

    `variances` stands for Σ, and is diagonalised in place. On those axes both priors are about
    diagonal, so single precision copes with a nearly singular Σ.
    """
    dims = len(state.covariance)
    axes = np.identity(dims + 1)
    diagonalise(variances, axes, dims)
    onto = transposed(axes)
    positions, priors = product(onto, state.positions), without_votes(target)
    precision = np.identity(dims + 1 + len(state.further))
    precision[dims, dims] = 1 / target.difficulty_scale**2
    for d in range(dims):
        precision[d, d] = 1 / variances[d, d]

    noisy = _draw_frame(rng, positions, metric.reference)
    frame, dual = _frame_of(noisy), np.empty((dims, dims))
    paste(dual, transposed(inverse(frame)))
    bend = restated(metric.members, dual)
    members = target.link.members(priors, state, positions, bend, axes)
    values, whole = stacked(product(onto, state.items), state.further), np.identity(len(precision))
    paste(whole, frame)
    mean, excess = (
        np.zeros(values.shape, np.float32),
        target.link.excess(priors, state, len(values), axes),
    )
    return (
        members,
        at_rest(values, mean, precision, excess, restated(metric.items, whole)),
        noisy,
        axes,
    )


@helper
def _add_frame_force(values: Singles, force: Singles, reference: Floats, noisy: Floats) -> float:
    """Add the noisy frame's force to the members', and return its energy."""
    count, twice = reference.shape[1], 0.0
    precision = 1 / _blur(count) ** 2
    for d in range(len(values)):
        for k in range(len(reference)):
            moment = 0.0
            for i in range(count):
                moment += values[d, i] * reference[k, i]
            gap = moment / count - noisy[d, k]
            twice += count * precision * gap**2
            for i in range(count):
                force[d, i] -= gap * precision * reference[k, i]
    return twice / 2


@helper
def _launch(rng: np.random.Generator, momenta: Singles, count: int) -> None:
    for a in range(len(momenta)):
        for j in range(count):
            momenta[a, j] = rng.standard_normal()


@helper
def _leave(current: Floats, values: Floats | Singles, axes: Floats) -> None:
    paste(current, values)
    paste(current, product(axes, current))


@helper
def _travel(
    target: Target,
    members: Any,
    items: Blocks,
    held: tuple[Floats, Floats, Floats],
    count: int,
    step: float,
    steps: int,
    shared: bool,
) -> float:
    """Take the steps, and return the rise in all the energy but the likelihood's.

    `held` is the reference, the noisy frame, and the noisy covariance of `count` slopes, if any.
    """
    (reference, noisy, variances), theta, force = held, members.values, members.force
    before = besides = 0.0
    for stage in range(2 * steps + 1):
        target.likelihood.gradient(target.votes, theta, items.values, force, items.force, shared)
        lift(target.umbrella, theta, force)
        besides = _add_frame_force(theta, force, reference, noisy)
        if count:
            besides += slope_energy(
                items.values, variances, count, target.separable, items.precision
            )
        if stage == 0:
            before = members.energy() + items.energy() + besides
        members.kick(step * kick_share(stage, steps))
        items.kick(step * kick_share(stage, steps))
        if stage < 2 * steps:
            members.drift(step / 2)
            items.drift(step / 2)
    return float(members.energy() + items.energy() + besides - before)


@helper
def hamiltonian_move(
    rng: np.random.Generator,
    target: Target,
    state: State,
    metric: Metric,
    likelihood: float,
    step: float,
    steps: int,
    shared: bool,
) -> tuple[float, float]:
    """Run one path from a state whose log-likelihood is `likelihood`.

    Returns the new log-likelihood, and by how much the energy rose along the path. See
    `gradient.score` for `shared`.
    """
    count, separable, scale = state.items.shape[1], target.separable, target.salience_scale
    follows, root = len(state.frames) == 1, slope_root(state.items, separable)
    variances = (
        noisy_covariance(rng, root, count, separable) if follows else state.covariance.copy()
    )
    members, items, noisy, axes = _enter(rng, target, state, metric, variances)
    _launch(rng, members.momenta, state.positions.shape[1])
    _launch(rng, items.momenta, state.items.shape[1])

    held = metric.reference, noisy, variances
    loss = _travel(target, members, items, held, count * follows, step, steps, shared)
    proposed = lifted_likelihood(target, members.values, items.values)
    loss += likelihood - proposed

    moved = state.items.copy()
    _leave(moved, items.result(), axes)
    covariance = followed(state.covariance, root, slope_root(moved, separable) if follows else root)
    gain = log_weight(covariance, separable, scale) - log_weight(state.covariance, separable, scale)
    if math.isfinite(loss) and accept(rng, gain - loss):
        _leave(state.positions, members.result(), axes)
        paste(state.items, moved)
        paste(state.covariance, covariance)
        paste(state.further, items.result()[len(axes) :])
        return proposed, loss
    return likelihood, loss
