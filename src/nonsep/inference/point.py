"""Point estimates of the item-response model: the joint mode, in the frame that the priors favour.

The votes leave the frame open, and a joint mode would choose it badly. So it alone is sampled, at
no cost in votes, and the mode is laid over the mean.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nonsep.arrays import Floats, Votes
from nonsep.inference.mode import find_mode, polished
from nonsep.inference.orientation import Oriented, orient
from nonsep.inference.sampler.chain import reframe
from nonsep.inference.sampler.state import target_of
from nonsep.inference.sampler.warmup import find_frame, first_tuning
from nonsep.inference.specification import Draws, Specification

_WARM_UP, _FRAMES = 20, 60


@dataclass(frozen=True, eq=False)
class PointEstimate:
    """On the reported scale: (N, D) `positions`, and (J, D + 1) `items`, which are b and then α."""

    positions: Floats
    items: Floats
    frames: Oriented
    steps: int
    converged: bool


def point_estimate(
    votes: Votes, spec: Specification, cap: int, guide: Floats | None, seed: np.random.SeedSequence
) -> PointEstimate:
    """Give up after `cap` Newton steps. `guide` is as for `orient`."""
    start = find_mode(votes, spec.dims, None, spec.likelihood)
    mode, steps, converged = polished(votes, start, cap, spec.likelihood)
    rng, target, tuning = np.random.default_rng(seed), target_of([votes], spec), first_tuning(spec)
    state, drawn = find_frame(rng, target, spec, mode), []
    for turn in range(-_WARM_UP, _FRAMES):
        reframe(rng, target, state, tuning, 0.2 * (turn < 0))
        parts: Any = state.positions[:-1].T, state.items.T, state.covariance, state.coefficients
        drawn.append(Draws(*(each.copy()[None, None] for each in parts)))
    frames = orient(Draws.joined(drawn[_WARM_UP:]), spec, guide)

    design = np.column_stack([mode.positions.T, np.ones(len(votes))])
    affine = np.linalg.lstsq(design, frames.restated.positions().mean(axis=(0, 1)))[0]
    affine /= (design @ affine).std(axis=0, ddof=1)
    items = np.linalg.lstsq(np.column_stack([affine, np.eye(spec.dims + 1)[-1]]), mode.items)[0]
    return PointEstimate(design @ affine, items.T, frames, steps, converged)
