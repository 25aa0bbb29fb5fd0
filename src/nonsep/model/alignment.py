"""Laying one configuration of ideal points over another."""

import numpy as np

from nonsep.model.compiled import Floats
from nonsep.model.orientation import procrustes


def _centred(positions: Floats) -> Floats:
    return np.asarray(positions - positions.mean(axis=-2, keepdims=True))


def affine(positions: Floats, target: Floats) -> Floats:
    """The image of (N, D) `positions` nearest `target`, under any linear map and a shift."""
    centred = _centred(positions)
    return np.asarray(centred @ np.linalg.lstsq(centred, target)[0] + target.mean(axis=0))


def rigid(positions: Floats, target: Floats) -> Floats:
    """(..., N, D) `positions` shifted, turned or mirrored onto `target`, and brought to its size.

    All dimensions are stretched alike, so the configuration keeps its shape.
    """
    centred, aim = _centred(positions), _centred(target)
    size = np.linalg.norm(aim) / np.linalg.norm(centred, axis=(-2, -1), keepdims=True)
    return np.asarray(size * centred @ procrustes(centred, aim) + target.mean(axis=0))


def mean_shape(draws: Floats) -> Floats:
    """The mean of (draw, N, D) positions whose axes wander, each laid rigidly over the rest."""
    mean = draws[-1]
    for _ in range(3):
        mean = rigid(draws, mean).mean(axis=0)
    return np.asarray(mean)
