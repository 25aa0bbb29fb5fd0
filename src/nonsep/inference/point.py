"""Point estimates of the item-response model: the joint mode, in the frame that the priors favour.

The votes leave the frame open, and a joint mode would choose it badly. So it alone is sampled, at
no cost in votes, and the mode is laid over the mean.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nonsep.arrays import Floats
from nonsep.inference.mode import Mode
from nonsep.inference.orientation import Oriented, orient
from nonsep.inference.sampler.chain import reframe
from nonsep.inference.sampler.state import target_of, without_votes
from nonsep.inference.sampler.warmup import find_frame, first_tuning
from nonsep.inference.specification import Draws, Specification

_WARM_UP, _FRAMES = 20, 60


@dataclass(frozen=True, eq=False)
class PointEstimate:
    """On the reported scale: (N, D) `positions`, and (J, K) `items`, which start with b and α."""

    positions: Floats
    items: Floats
    frames: Oriented


def point_estimate(
    mode: Mode, spec: Specification, guide: Floats | None, seed: np.random.SeedSequence
) -> PointEstimate:
    """`guide` is as for `orient`."""
    *predictors, widths = np.split(
        mode.items, range(spec.dims + 1, len(mode.items) + 1, spec.dims + 1)
    )
    target = without_votes(target_of([np.zeros((1, 1), np.int8)], spec))
    rng, tuning = np.random.default_rng(seed), first_tuning(spec)
    state, drawn = find_frame(rng, target, spec, replace(mode, items=predictors[0])), []
    for turn in range(-_WARM_UP, _FRAMES):
        reframe(rng, target, state, tuning, 0.2 * (turn < 0))
        parts: Any = state.positions[:-1].T, state.items.T, state.covariance, state.coefficients
        drawn.append(Draws(*(each.copy()[None, None] for each in parts)))
    frames = orient(Draws.joined(drawn[_WARM_UP:]), spec, guide)

    design = np.column_stack([mode.positions.T, np.ones(mode.positions.shape[1])])
    affine = np.linalg.lstsq(design, frames.restated.positions().mean(axis=(0, 1)))[0]
    affine /= (design @ affine).std(axis=0, ddof=1)
    frame = np.column_stack([affine, np.eye(spec.dims + 1)[-1]])
    items = np.vstack([*(np.linalg.lstsq(frame, each)[0] for each in predictors), np.exp(widths)])
    return PointEstimate(design @ affine, items.T, frames)
