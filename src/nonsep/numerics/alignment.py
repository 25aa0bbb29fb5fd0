"""Laying one configuration of ideal points over another."""

import numpy as np

from nonsep.arrays import Floats


def procrustes(positions: Floats, reference: Floats) -> Floats:
    """The orthogonal matrices Q for which (..., N, D) `positions` @ Q is nearest `reference`."""
    left, _, right = np.linalg.svd(positions.mT @ reference)
    return np.asarray(left @ right)


def _centred(positions: Floats) -> Floats:
    return np.asarray(positions - positions.mean(axis=-2, keepdims=True))


def affine(positions: Floats, target: Floats) -> Floats:
    """The image of (N, D) `positions` nearest `target`, under any linear map and a shift."""
    centred = _centred(positions)
    return np.asarray(centred @ np.linalg.lstsq(centred, target)[0] + target.mean(axis=0))


def rigid_map(positions: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The matrix and offset that shift, turn or mirror (..., N, D) `positions` onto `target`.

    They are also brought to its size. All dimensions are stretched alike, so they keep their shape.
    """
    centred, aim = _centred(positions), _centred(target)
    size = np.linalg.norm(aim) / np.linalg.norm(centred, axis=(-2, -1), keepdims=True)
    linear = size * procrustes(centred, aim)
    return linear, target.mean(axis=0) - positions.mean(axis=-2, keepdims=True) @ linear


def rigid(positions: Floats, target: Floats) -> Floats:
    linear, offset = rigid_map(positions, target)
    return positions @ linear + offset


def mean_shape(draws: Floats) -> Floats:
    """The mean of (draw, N, D) positions whose axes wander, each laid rigidly over the rest."""
    mean = draws[-1]
    for _ in range(3):
        mean = rigid(draws, mean).mean(axis=0)
    return np.asarray(mean)
