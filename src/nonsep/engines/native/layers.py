"""An affine map T that is built up step by step, with what it does to a session's roll calls."""

import numpy as np

from nonsep.engines.small import cross, identity, paste
from nonsep.model.compiled import Floats, helper

# A point of that walk is one array, in these layers of (D + 1, D + 1): T, the items'
# cross-product, Σ, and each dimension's two deviates. The last two layers are scratch.
MAP, SQUARES, COVARIANCE, DEVIATES, VALUES, VECTORS = range(6)


@helper
def layers_of(items: Floats, covariance: Floats) -> Floats:
    """The point at which T is the identity."""
    point = np.zeros((VECTORS + 1, len(items), len(items)))
    paste(point[MAP], identity(len(items)))
    paste(point[SQUARES], cross(items, items))
    paste(point[COVARIANCE], covariance)
    return point


@helper
def compose(
    point: Floats, d: int, e: int, matrix: tuple[float, float, float, float], layers: int
) -> None:
    """Map coordinates d and e of (θ, 1) by a 2 × 2 `matrix`. The first `layers` follow."""
    dd, de, ed, ee = matrix
    size = point.shape[1]
    for k in range(size):
        x, y = point[MAP, d, k], point[MAP, e, k]
        point[MAP, d, k], point[MAP, e, k] = dd * x + de * y, ed * x + ee * y
    determinant = dd * ee - de * ed
    dd, de, ed, ee = ee / determinant, -ed / determinant, -de / determinant, dd / determinant
    for layer in range(SQUARES, layers):
        for k in range(size):
            x, y = point[layer, d, k], point[layer, e, k]
            point[layer, d, k], point[layer, e, k] = dd * x + de * y, ed * x + ee * y
        for k in range(size):
            x, y = point[layer, k, d], point[layer, k, e]
            point[layer, k, d], point[layer, k, e] = dd * x + de * y, ed * x + ee * y
