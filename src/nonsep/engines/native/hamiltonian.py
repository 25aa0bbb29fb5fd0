"""The move across the ridge: Hamiltonian Monte Carlo on the positions and the items.

The other moves keep turning, stretching and mirroring the frame, which would spoil a fixed mass
matrix. So the curvature is stored in the frame of some reference positions, and is carried into
the current frame for each path. To find that without making the mass depend on the point that is
being moved, the sampler draws a *sighting*: the regression of θ on the reference, plus Gaussian
noise. The sighting is an auxiliary variable, held fixed along the path, and its density joins the
target. The mass then depends only on what is held, and the move is exact.
"""

import math
from typing import NamedTuple

import numpy as np

from nonsep.engines.blocks import Blocks, at_rest, drift, energy, kick, launch, restated
from nonsep.engines.native.paths import acceptance_of, kick_share
from nonsep.engines.native.state import State, Target, lifted_likelihood, padded
from nonsep.engines.native.stripes import striped_score
from nonsep.engines.native.umbrella import lift
from nonsep.engines.small import (
    cross,
    diagonalise,
    identity,
    inverse,
    paste,
    product,
    transposed,
)
from nonsep.model.compiled import Floats, Singles, helper, kernel

# The noise of a sighting, as if added to each member's position.
_BLUR = 0.5
# θ has a prior spread of at least 1 in every direction. A regression that finds much less has met
# a dimension that the votes barely pin down, which no reference predicts.
_LEAST_SPREAD = 0.7


class Metric(NamedTuple):
    """The likelihood's curvature, and the frame in which it holds.

    Attributes:
        reference: (D + 1, N), orthogonal rows with a mean square of 1, the last of them ones.
        members: (D², N), padded.
        items: ((D + 1)², J), padded.
    """

    reference: Floats
    members: Singles
    items: Singles


@kernel
def frame_of(sighting: Floats) -> Floats:
    """The affine map from the reference's frame, given θ's (D, D + 1) regression on it."""
    dims = len(sighting)
    columns = transposed(sighting)[:dims]
    squares, axes = cross(columns, columns), np.empty((dims, dims))
    diagonalise(squares, axes, dims)
    widened, widening = axes.copy(), identity(dims + 1)
    for d in range(dims):
        for e in range(dims):
            widened[e, d] *= max(1.0, _LEAST_SPREAD / math.sqrt(squares[d, d]))
    paste(widening, cross(widened, axes))
    frame = identity(dims + 1)
    paste(frame, product(sighting, widening))
    return frame


@helper
def _sight(rng: np.random.Generator, positions: Floats, reference: Floats) -> Floats:
    members = reference.shape[1]
    sighting = cross(positions[:-1], reference)
    for d in range(len(sighting)):
        for k in range(len(reference)):
            noise = _BLUR * math.sqrt(members) * rng.standard_normal()
            sighting[d, k] = (sighting[d, k] + noise) / members
    return sighting


@helper
def _enter(
    rng: np.random.Generator, target: Target, state: State, metric: Metric
) -> tuple[Blocks, Blocks, Floats, Floats]:
    """The members, the items and a sighting, on the axes of Σ, and the rotation that leads back.

    On those axes both priors are diagonal, so single precision copes with a nearly singular Σ.
    """
    dims = len(state.covariance)
    variances, axes = state.covariance.copy(), identity(dims + 1)
    diagonalise(variances, axes, dims)
    onto = transposed(axes)
    positions, expected = product(onto, state.positions), state.positions.copy()
    precision = np.full(dims + 1, 1 / target.difficulty_scale**2)
    for d in range(dims):
        paste(expected[d : d + 1], product(state.coefficients[d : d + 1], target.design[d]))
        precision[d] = 1 / variances[d, d]

    sighting = _sight(rng, positions, metric.reference)
    frame, dual = frame_of(sighting), np.empty((dims, dims))
    paste(dual, transposed(inverse(frame)))
    members = at_rest(
        padded(positions, dims),
        padded(product(onto, expected), dims),
        np.full(dims, 1.0),
        restated(metric.members, dual),
    )
    values = padded(product(onto, state.items), dims + 1)
    mean = np.zeros(values.shape, np.float32)
    return members, at_rest(values, mean, precision, restated(metric.items, frame)), sighting, axes


@helper
def _tether(members: Blocks, reference: Floats, sighting: Floats) -> float:
    """Add the sighting's force to the members', and return its energy."""
    values, force, count = members.values, members.force, reference.shape[1]
    twice = 0.0
    for d in range(len(values)):
        for k in range(len(reference)):
            moment = 0.0
            for i in range(count):
                moment += values[d, i] * reference[k, i]
            gap = moment / count - sighting[d, k]
            twice += count * (gap / _BLUR) ** 2
            for i in range(count):
                force[d, i] -= gap / _BLUR**2 * reference[k, i]
    return twice / 2


@helper
def _leave(current: Floats, values: Singles, axes: Floats) -> None:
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
    """Run one path from a state whose log-likelihood is `likelihood`. See `stripes` for `shared`.

    Returns the new log-likelihood, and the probability with which the path was accepted.
    """
    members, items, sighting, axes = _enter(rng, target, state, metric)
    launch(rng, members, state.positions.shape[1])
    launch(rng, items, state.items.shape[1])

    before = energy(members) + energy(items) - likelihood
    tethered = 0.0
    for stage in range(2 * steps + 1):
        striped_score(
            target.votes, members.values, items.values, members.force, items.force, shared
        )
        lift(target.umbrella, members.values, members.force)
        tethered = _tether(members, metric.reference, sighting)
        if stage == 0:
            before += tethered
        for blocks in (members, items):
            kick(blocks, step * kick_share(stage, steps))
            if stage < 2 * steps:
                drift(blocks, step / 2)
    proposed = lifted_likelihood(target, members.values, items.values)
    loss = energy(members) + energy(items) + tethered - proposed - before

    acceptance = acceptance_of(loss)
    if rng.random() < acceptance:
        _leave(state.positions, members.values, axes)
        _leave(state.items, items.values, axes)
        return proposed, acceptance
    return likelihood, acceptance
