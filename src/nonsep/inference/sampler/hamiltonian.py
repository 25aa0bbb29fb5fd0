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

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.inference.blocks import Blocks, at_rest, restated
from nonsep.inference.sampler.following import followed, noisy_covariance, slope_energy
from nonsep.inference.sampler.metropolis import accept, kick_share
from nonsep.inference.sampler.salience import log_weight, slope_root
from nonsep.inference.sampler.state import State, Target, lifted_likelihood, stacked, without_votes
from nonsep.inference.sampler.umbrella import lift
from nonsep.numerics.compiled import borrowed, helper, kernel
from nonsep.numerics.matrices import cross, diagonalise, inverse, paste, product, transposed

# The noise of a noisy frame, as if added to each member's position.
_BLUR = 0.5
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


@helper
def _draw_frame(rng: np.random.Generator, positions: Floats, reference: Floats) -> Floats:
    members = reference.shape[1]
    noisy = cross(positions[:-1], reference)
    for d in range(len(noisy)):
        for k in range(len(reference)):
            noise = _BLUR * math.sqrt(members) * rng.standard_normal()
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
    frame, dual = frame_of(noisy), np.empty((dims, dims))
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
    for d in range(len(values)):
        for k in range(len(reference)):
            moment = 0.0
            for i in range(count):
                moment += values[d, i] * reference[k, i]
            gap = moment / count - noisy[d, k]
            twice += count * (gap / _BLUR) ** 2
            for i in range(count):
                force[d, i] -= gap / _BLUR**2 * reference[k, i]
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

    before = besides = 0.0
    for stage in range(2 * steps + 1):
        theta, force = members.values, members.force
        target.likelihood.gradient(target.votes, theta, items.values, force, items.force, shared)
        lift(target.umbrella, theta, force)
        besides = _add_frame_force(theta, force, metric.reference, noisy)
        if follows:
            besides += slope_energy(items.values, variances, count, separable, items.precision)
        if stage == 0:
            before = members.energy() + items.energy() + besides - likelihood
        members.kick(step * kick_share(stage, steps))
        items.kick(step * kick_share(stage, steps))
        if stage < 2 * steps:
            members.drift(step / 2)
            items.drift(step / 2)
    proposed = lifted_likelihood(target, members.values, items.values)
    loss = members.energy() + items.energy() + besides - proposed - before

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
