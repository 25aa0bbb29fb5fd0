"""Several chambers on one scale, where only the votes of their bridges say how they lie.

Each chamber's members and roll calls have the usual priors in a frame of its own. An affine map
T = (S, t) takes that frame to the common one, which is the first chamber's. T has a vague prior,

    t ~ N(0, scale²)        p(S) ∝ exp(−|S − I|² / 2 − |S⁻¹ − I|² / 2), where det S > 0

so nothing in the other priors holds two chambers together. A state is kept in the common frame.
"""

import math
from typing import Any

import numpy as np

from nonsep.arrays import Floats
from nonsep.inference.sampler.state import State, Target, regression
from nonsep.inference.sampler.tree import Ties
from nonsep.numerics.compiled import helper
from nonsep.numerics.matrices import cross, inverse, paste, product, transposed


@helper
def log_volume(frame: Floats) -> float:
    """log det S, which is NaN where S is a mirror image."""
    return math.log(np.linalg.det(frame))


@helper
def log_frame_prior(frame: Floats, scale: float) -> float:
    dims, back, twice = len(frame) - 1, inverse(frame), 0.0
    for d in range(dims):
        twice += (frame[d, dims] / scale) ** 2
        for e in range(dims):
            twice += (frame[d, e] - (d == e)) ** 2 + (back[d, e] - (d == e)) ** 2
    return -twice / 2 if math.isfinite(log_volume(frame)) else -math.inf


@helper
def conjugate(frame: Floats, affine: Floats) -> Floats:
    """A chamber's T, once its own frame and the common one have both been mapped."""
    return product(product(affine, frame), inverse(affine))


@helper
def change_frames(link: Any, state: State, to_own: bool) -> None:
    """Take positions and items to their chambers' own frames, or back. A step goes as a whole."""
    if len(state.frames) == 1:
        return
    maps, duals = state.frames.copy(), state.frames.copy()
    for c in range(len(state.frames)):
        frame = state.frames[c]
        paste(maps[c], inverse(frame) if to_own else frame)
        paste(duals[c], transposed(frame if to_own else inverse(frame)))
    positions, old, previous, homes = (
        state.positions,
        state.positions.copy(),
        link.previous,
        link.homes,
    )
    for n, before in enumerate(previous):
        for d in range(len(old) - 1):
            value = 0.0 if before < 0 else positions[d, before]
            for e in range(len(old)):
                value += maps[homes[n], d, e] * (old[e, n] - (0 if before < 0 else old[e, before]))
            positions[d, n] = value
    for t, chamber in enumerate(link.chambers):
        items = state.items[:, link.items[t] : link.items[t + 1]]
        paste(items, product(duals[chamber], items.copy()))


@helper
def ties_of(target: Target, state: State, axes: Floats) -> Ties:
    """The prior of the positions, in the common frame but on other `axes`."""
    link, dims, count = target.link, len(state.covariance), len(state.frames)
    precisions = np.empty(((1 + len(state.omega)) * count, dims, dims))
    expected = regression(target, state)
    means, homes = expected.copy(), link.homes
    for c in range(len(state.frames)):
        frame = state.frames[c]
        back = product(inverse(frame), axes)
        for kind in range(-1, len(state.omega)):
            root = np.empty((dims, dims))
            for d, e in np.ndindex(dims, dims):
                root[d, e] = back[e, d] / (1.0 if kind < 0 else state.omega[kind, e])
            paste(precisions[(kind + 1) * count + c], cross(root, root))
        own = product(product(transposed(axes), frame), expected)
        for d in range(dims):
            for n, home in enumerate(homes):
                means[d, n] = own[d, n] if home == c else means[d, n]
    return Ties(link.previous, link.gaps, link.groups, precisions, means)


@helper
def own_precision(target: Target, state: State) -> Floats:
    """(D + 1, D + 1): of b and α, in a chamber's own frame."""
    own = np.identity(len(state.items))
    own[-1, -1] /= target.difficulty_scale**2
    paste(own, inverse(state.covariance))
    return own


@helper
def item_precisions(target: Target, state: State) -> Floats:
    """(chambers, D + 1, D + 1): of b and α in the common frame."""
    own, precisions = own_precision(target, state), state.frames.copy()
    for c in range(len(state.frames)):
        frame = state.frames[c]
        paste(precisions[c], cross(product(frame, own), frame))
    return precisions
