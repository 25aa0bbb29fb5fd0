"""Random-walk proposals that tune their own widths."""

import math

import numpy as np

from nonsep.model.compiled import helper

_ACCEPTANCE = 0.35


@helper
def jump(rng: np.random.Generator, width: float) -> float:
    """A symmetric step that is never tiny, and so wastes no accepted proposal."""
    uniform = 2 * rng.random() - 1
    return width * (uniform + math.copysign(0.5, uniform))


@helper
def accept(rng: np.random.Generator, log_ratio: float) -> bool:
    """Metropolis's rule. It rejects NaN."""
    return log_ratio > -rng.standard_exponential()


@helper
def retuned(width: float, accepted: bool, rate: float) -> float:
    """The width to use next. A `rate` of 0 leaves it alone."""
    return min(width * (1 + rate * (accepted - _ACCEPTANCE)), 3.0)
