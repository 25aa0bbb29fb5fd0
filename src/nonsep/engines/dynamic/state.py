"""What the dynamic sampler's kernels know about the posterior, and where a chain stands in it."""

from typing import NamedTuple

import numpy as np

from nonsep.data.containers import Votes
from nonsep.engines.native.state import padded
from nonsep.model.compiled import Floats, Integers, Singles, helper
from nonsep.model.dynamic import Dynamics
from nonsep.model.probit import log_likelihood, pad

SEAT, ROLL_CALL, CELL = range(3)


class Target(NamedTuple):
    """The fields of `Dynamics` and of its specification.

    Attributes:
        votes: Each session's, padded and flattened, one after another.
        starts: (T + 1, 3): where each session's seats, roll calls and votes begin.
        order: The seats, career after career.
    """

    votes: Votes
    starts: Integers
    order: Integers
    previous: Integers
    gaps: Floats
    design: Floats
    scales: Floats
    separable: bool
    fixed_omega: bool
    salience_scale: float
    difficulty_scale: float


class State(NamedTuple):
    """One point of the posterior. The moves change its arrays in place.

    Attributes:
        positions: (D + 1, M), θ and then a row of ones.
        items: (D + 1, all roll calls), b and then α.
        covariance: (D, D), Σ.
        coefficients: (D, P).
        omega: (D,).
    """

    positions: Floats
    items: Floats
    covariance: Floats
    coefficients: Floats
    omega: Floats


def target_of(model: Dynamics) -> Target:
    votes, spec = [pad(each, np.int8) for each in model.careers.votes], model.pooled
    sizes = [(*own.shape, wide.size) for own, wide in zip(model.careers.votes, votes, strict=True)]
    return Target(
        np.concatenate(votes, axis=None),
        np.cumsum([(0, 0, 0), *sizes], axis=0),
        model.careers.order,
        model.previous,
        model.gaps.astype(float),
        spec.design,
        spec.scales,
        spec.separable,
        model.omega is not None,
        spec.priors.salience,
        spec.priors.difficulty,
    )


@helper
def part(target: Target, matrix: Floats, kind: int, t: int) -> Floats:
    """A copy of the columns that are session t's seats or roll calls."""
    first = target.starts[t, kind]
    result = np.empty((len(matrix), target.starts[t + 1, kind] - first))
    for a in range(len(result)):
        for k in range(result.shape[1]):
            result[a, k] = matrix[a, first + k]
    return result


@helper
def put(target: Target, matrix: Floats, kind: int, t: int, values: Floats) -> None:
    """The reverse of `part`."""
    for a in range(len(values)):
        for k in range(values.shape[1]):
            matrix[a, target.starts[t, kind] + k] = values[a, k]


@helper
def votes_in(target: Target, t: int) -> Votes:
    members = target.starts[t + 1, SEAT] - target.starts[t, SEAT]
    flat = target.votes[target.starts[t, CELL] : target.starts[t + 1, CELL]]
    return flat.reshape((members, len(flat) // members))


@helper
def padded_part(target: Target, matrix: Floats, kind: int, t: int) -> Singles:
    return padded(part(target, matrix, kind, t), len(matrix))


@helper
def joint_likelihood(target: Target, state: State) -> float:
    result = 0.0
    for t in range(len(target.starts) - 1):
        positions = padded_part(target, state.positions[:-1], SEAT, t)
        items = padded_part(target, state.items, ROLL_CALL, t)
        result += log_likelihood(votes_in(target, t), positions, items)
    return result
