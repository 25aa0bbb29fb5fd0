"""Random-walk proposals and Hamiltonian paths, and when each is accepted."""

import math

import numpy as np

from nonsep.numerics.compiled import helper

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


@helper
def redrawn_spread(
    rng: np.random.Generator, old: float, squares: float, count: float, scale: float
) -> float:
    """The standard deviation of `count` normal values, given the sum of their `squares`.

    It is proposed from its conditional under the prior 1/σ, and corrected to a half-normal's.
    """
    new = math.sqrt(squares / rng.chisquare(count))
    return new if accept(rng, math.log(new / old) - (new**2 - old**2) / (2 * scale**2)) else old


_MOST_STEPS = 100
# Long and short paths take turns. A long one carries the slow directions, but takes a typical
# member to their mirror image, as far out as before. A short one, a quarter turn, changes that.
_PATHS = ((3.5, 5.0), (1.3, 2.1))
# A step is kick, drift, kick, drift, kick. Two leapfrog steps would give each outer kick a quarter
# of the time. This share nearly cancels the leading error in energy, at the same cost.
_OUTER_KICK = 0.195


@helper
def next_path(rng: np.random.Generator, iteration: int, step: float) -> tuple[float, int]:
    """The tuned `step`, jittered, and how many to take."""
    least, most = _PATHS[iteration % 2]
    steps = max(1, min(round((least + (most - least) * rng.random()) / step), _MOST_STEPS))
    return step * (0.85 + 0.3 * rng.random()), steps


@helper
def kick_share(stage: int, steps: int) -> float:
    """Of a step's time, for each of a path's 2 `steps` + 1 kicks. The drifts are all equal."""
    if stage % 2:
        return 1 - 2 * _OUTER_KICK
    return _OUTER_KICK * (2 if 0 < stage < 2 * steps else 1)


@helper
def acceptance_of(loss: float) -> float:
    """The probability of accepting a path whose energy rose by `loss`. It is 0 for NaN."""
    return math.exp(-max(loss, 0.0)) if math.isfinite(loss) else 0.0
