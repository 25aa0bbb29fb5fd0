"""What the native kernels know of the posterior, and a chain's place in it and its tuning."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nonsep.arrays import Floats, Integers, Singles, Votes
from nonsep.inference.blocks import at_rest
from nonsep.inference.sampler.umbrella import Umbrella, lift, no_umbrella
from nonsep.inference.specification import Specification
from nonsep.likelihoods.slices import Slices, sliced
from nonsep.numerics.compiled import borrowed, helper, jitable, method
from nonsep.numerics.lanes import padded_zeros
from nonsep.numerics.matrices import paste, product, transposed


class Independent(NamedTuple):
    """The link of a single slice, where each seat has a prior of its own.

    A link's methods are all that the sampler's kernels know of it.
    """

    blank: bool = False  # Numba cannot call the methods of an empty record.

    @method
    def members(
        self, target: Target, state: State, positions: Floats, curvature: Singles, axes: Floats
    ) -> Any:
        """The `positions`, which are on the `axes` of Σ, as `Blocks` or their like."""
        dims, means = len(axes) - 1, product(transposed(axes), regression(target, state))
        values, precision = padded(positions, dims), np.identity(dims)
        return at_rest(values, padded(means, dims), precision, values[:0], curvature)

    @method
    def excess(self, target: Target, state: State, size: int, axes: Floats) -> Singles:
        """As `Blocks` takes it, for items of that `size`."""
        return padded(axes, 0)

    @method
    def in_own_frames(self, state: State, own: bool) -> None:
        """Take the state to the frames in which its priors are the usual ones, or back."""

    @method
    def step_squares(self, positions: Floats, count: int) -> Floats:
        """What the next two need to know of θ, given the `count` of rows of ω."""
        return positions[:0]

    @method
    def log_mapped(self, squares: Floats, linear: Floats, omega: Floats, d: int) -> float:
        """The link's part of dimension d's log prior, after an affine map of θ."""
        return 0.0

    @method
    def follow(self, squares: Floats, linear: Floats, omega: Floats) -> None:
        """Take the link's parameters along with that map."""

    @method
    def log_carried(self, frames: Floats, affine: Floats) -> float:
        """The log prior of the chambers' frames after an affine map of θ, with its Jacobian."""
        return 0.0

    @method
    def carry(self, frames: Floats, affine: Floats) -> None:
        """Take the frames along with that map."""

    @method
    def own_moves(
        self,
        rng: np.random.Generator,
        target: Target,
        state: State,
        likelihood: float,
        widths: Floats,
        rate: float,
    ) -> float:
        """Any moves that the link needs besides. Returns the new log-likelihood."""
        return likelihood


@borrowed
class Target(NamedTuple):
    """The votes, the fields of a `Specification`, and any umbrella.

    `first` is 1 for the positions whose prior is the regression, and `design` is 0 elsewhere.
    """

    likelihood: Any
    votes: Slices
    link: Any
    first: Floats
    design: Floats
    scales: Floats
    separable: bool
    salience_scale: float
    difficulty_scale: float
    umbrella: Umbrella


class State(NamedTuple):
    """One point of the posterior. The moves change its arrays in place.

    Attributes:
        positions: (D + 1, N), θ and then a row of ones, so that an affine map is a matrix.
        items: (D + 1, J), b and then α.
        covariance: (D, D), Σ.
        coefficients: (D, P).
        omega: (K, D), the size of each kind of a link's steps.
        further: (0 or 1, J), a roll call's parameter that no frame changes. It is standard normal.
        frames: (chambers, D + 1, D + 1), the map from each chamber's own frame.
    """

    positions: Floats
    items: Floats
    covariance: Floats
    coefficients: Floats
    omega: Floats
    further: Floats
    frames: Floats


@borrowed
class Tuning(NamedTuple):
    """What warm-up adapts, besides the metric.

    Attributes:
        step: The size of a Hamiltonian step, as an array of one.
        reach: By how many times each path is lengthened.
        frame_steps, frame_widths: The inner steps of the frame move, and their widths.
        sweeps: How often the frame move goes through its steps.
        noncentred_steps, noncentred_widths: The non-centred steps, if any are needed.
        link_widths: Those of the link's own moves.
    """

    step: Floats
    reach: int
    frame_steps: Integers
    frame_widths: Floats
    sweeps: int
    noncentred_steps: Integers
    noncentred_widths: Floats
    link_widths: Floats


def target_of(slices: Sequence[Votes], spec: Specification) -> Target:
    first = (spec.link.previous < 0).astype(float) if spec.link else np.ones(spec.design.shape[2])
    link, design = spec.link or Independent(), np.ascontiguousarray(spec.design * first)
    priors = spec.scales, spec.separable, spec.priors.salience, spec.priors.difficulty
    owners, shares = (spec.link.owners, spec.link.shares) if spec.link else (None, None)
    votes = sliced(*slices, owners=owners, shares=shares)
    return Target(spec.likelihood, votes, link, first, design, *priors, no_umbrella())


@jitable
def without_votes(target: Target) -> Target:
    """For moves that read no vote, so that one compilation of them serves every likelihood."""
    return Target(None, *target[1:])


@helper
def copied(state: State) -> State:
    """For a proposal, which leaves the further parameters alone."""
    positions, items, covariance, coefficients, omega, further, frames = state
    return State(
        positions.copy(),
        items.copy(),
        covariance.copy(),
        coefficients.copy(),
        omega.copy(),
        further,
        frames.copy(),
    )


@helper
def adopt(state: State, trial: State) -> None:
    for part in range(5):
        paste(state[:5][part], trial[:5][part])
    for c in range(len(state.frames)):
        paste(state.frames[c], trial.frames[c])


@helper
def regression(target: Target, state: State) -> Floats:
    """The prior means of θ, above a row of ones."""
    means = state.positions.copy()
    for d in range(len(means) - 1):
        paste(means[d : d + 1], product(state.coefficients[d : d + 1], target.design[d]))
    return means


@helper
def padded(matrix: Floats, rows: int) -> Singles:
    """The first `rows` of `matrix`, as the likelihood's kernels take them."""
    result: Singles = padded_zeros(rows, matrix.shape[1], np.float32)
    paste(result, matrix)
    return result


@helper
def stacked(items: Floats, further: Floats) -> Singles:
    """As the likelihood takes them."""
    result = padded(items, len(items) + len(further))
    paste(result[len(items) :], further)
    return result


@helper
def lifted_likelihood(target: Target, positions: Singles, items: Singles) -> float:
    """The log-likelihood, plus the umbrella's lift."""
    lifted = lift(target.umbrella, positions, positions[:0])
    return float(target.likelihood.log_total(target.votes, positions, items) + lifted)


@helper
def likelihood_at(target: Target, state: State) -> float:
    positions = padded(state.positions, len(state.covariance))
    return lifted_likelihood(target, positions, stacked(state.items, state.further))
