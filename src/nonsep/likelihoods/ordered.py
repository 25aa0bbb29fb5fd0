"""The ordered probit, in which an abstention lies between nay and yea.

After Bailey, Strezhnev and Voeten (2017), a roll call has a *width* δ > 0 after its b and α:

    P(yea) = Φ(η − δ/2)        P(nay) = Φ(−η − δ/2)        P(abstain) = the rest

Each outcome has a *near* margin m, to the cut that is closest. An abstention also has the other
cut at the distance x = |η| + δ/2, and the probability Φ(m) − Φ(−x).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx, log_ndtr, ndtr, ndtri

from nonsep.arrays import Floats, Singles, Votes
from nonsep.data.ballots import MIDDLE, in_zones, tallies
from nonsep.likelihoods.probit import PROBIT, Probit, scaled_tail
from nonsep.likelihoods.statistics import linear_predictor, mean_predictor
from nonsep.numerics.compiled import helper, inlined, method
from nonsep.numerics.elementary import decay, log, logistic, wide_exp
from nonsep.numerics.lanes import (
    Lanes,
    any_negative,
    doubles,
    if_negative,
    maximum,
    minimum,
    singles,
)

# The roll calls' log δ are normal. Their mean is normal with the first two of these, and their
# standard deviation half-normal with the third.
WIDTH_PRIOR = (-1.0, 1.5, 1.0)

# Under this width, the difference of two rough probabilities would be all error.
_NARROW = 0.1
_HEADROOM = 5.0


def _fitted_hazard() -> tuple[float, ...]:
    """a, b, c and d, such that φ(x) / Φ(−x) is close to x + (a + bx) / (1 + cx + dx²)."""
    x = np.linspace(0, 3, 200) ** 2
    excess = math.sqrt(2 / math.pi) / erfcx(x / math.sqrt(2)) - x
    terms = np.column_stack([x**0, x, -excess * x, -excess * x**2]) / (1 + x[:, None] ** 2)
    return tuple(np.linalg.lstsq(terms, excess / (1 + x**2))[0].tolist())


_A, _B, _C, _D = _fitted_hazard()


@inlined
def _near(vote: Lanes, predictor: Lanes, width: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """m, and its derivatives in η and in δ/2, which are ±1. All are 0 for no vote."""
    abstained, one = (MIDDLE - 1) - vote, singles(1)
    side = if_negative(abstained, if_negative(predictor, one, singles(-1)), vote)
    way = if_negative(abstained, one, 0 - vote * vote)
    return side * predictor + way * (width * 0.5), side, way


@inlined
def _densities(vote: Lanes, near: Lanes, width: Lanes) -> tuple[Lanes, Lanes]:
    """Roughly, the normal density at each of the two cuts, over the outcome's probability."""
    ratio, abstained = PROBIT.slope(near), (MIDDLE - 1) - vote
    if not any_negative(abstained):
        return ratio, singles(0)
    far, step = width - near, near * (width * 0.5)
    fall = wide_exp((near - far) * (width * 0.5))
    below = (far * _D + _C) * far + 1
    hazard = far * (below + _B) + _A
    top, bottom = ratio * hazard, hazard - ratio * fall * below
    if any_negative(width - _NARROW):
        top = if_negative(width - _NARROW, 1 + step * (step * (1 / 3) - 1), top)
        bottom = if_negative(width - _NARROW, width, bottom)
    density = top / bottom
    return if_negative(abstained, density, ratio), if_negative(
        abstained, density * fall, singles(0)
    )


@helper
def _log_inside(vote: Lanes, far: Lanes, log_near: Lanes) -> Lanes:
    """log(1 − Φ(−x) / Φ(m)) for an abstention, and otherwise 0."""
    fall = decay(far * far * 0.5 + singles(log_near) + _HEADROOM) * math.exp(_HEADROOM)
    beyond = if_negative((MIDDLE - 1) - vote, scaled_tail(far) * fall, singles(0))
    return log(maximum(1 - beyond, 1e-6))


class Ordered(Probit):
    def predictors(self, positions: NDArray[Any], items: NDArray[Any]) -> Floats:
        return linear_predictor(positions, items[..., :-1])

    def mean_predictors(self, positions: Singles, items: Singles) -> Singles:
        return mean_predictor(positions, items[..., :-1])

    @method
    def margin(self, vote: Lanes, predictor: Lanes, last: Lanes) -> Lanes:
        """The outcome's log odds."""
        near = _near(vote, predictor, last)[0]
        inner, odds = PROBIT.chances(near)
        beyond = if_negative((MIDDLE - 1) - vote, PROBIT.chances(near - last)[0], doubles(0))
        return singles(log(maximum(inner - beyond, 1e-150) / (odds * inner + beyond)))

    @method
    def chances(self, margin: Lanes) -> tuple[Lanes, Lanes]:
        return logistic(margin)

    @method
    def log_chance(self, vote: Lanes, predictor: Lanes, last: Lanes) -> Lanes:
        near, side, _ = _near(vote, predictor, last)
        value = PROBIT.log_cdf(near)
        if any_negative((MIDDLE - 1) - vote):
            value = value + _log_inside(vote, last - near, value)
        return side * side * value

    @method
    def pulls(self, vote: Lanes, predictor: Lanes, last: Lanes) -> tuple[Lanes, ...]:
        near, side, way = _near(vote, predictor, last)
        close, distant = _densities(vote, near, last)
        return side * (close - distant), way * (close + distant) * (last * 0.5)

    @method
    def bends(self, vote: Lanes, predictor: Lanes, last: Lanes) -> tuple[Lanes, ...]:
        """They leave out the curvature of log δ itself, and so are never negative."""
        near, side, way = _near(vote, predictor, last)
        near, half = minimum(maximum(near, -6), 5.5), side * side * last * 0.5
        close, distant = _densities(vote, near, last)
        own, other = close * (close + near), distant * (distant + last - near)
        shared = 2 * close * distant
        on_predictor = minimum(maximum(own + other - shared, 0), 1) * side * side
        on_width = maximum(own + other + shared, 0) * half * half
        mixed = side * way * (own - other) * half
        sound = if_negative(1.01 * on_predictor * on_width - mixed * mixed, singles(0), mixed)
        return on_predictor, sound * 0.99, on_width

    def outcome_logs(self, votes: Votes, predictors: NDArray[Any], items: NDArray[Any]) -> Floats:
        half, middle = items[..., None, :, -1].astype(float) / 2, votes == MIDDLE
        logs = log_ndtr(np.where(middle, half - np.abs(predictors), votes * predictors - half))
        beyond = log_ndtr((-half - np.abs(predictors))[..., middle]) - logs[..., middle]
        logs[..., middle] += np.log(-np.expm1(beyond))
        return np.asarray(logs)

    def outcomes(self, utilities: Floats, items: NDArray[Any]) -> Votes:
        return in_zones(utilities, items[:, -1] / 2)

    def likeliest(self, predictors: NDArray[Any], items: NDArray[Any]) -> Votes:
        return in_zones(predictors, zones(items[:, -1]))


ORDERED = Ordered()


def zones(widths: Floats) -> Floats:
    """An abstention is the likeliest outcome where |η| is below this, if anywhere."""
    half = widths / 2
    edges = half * np.linspace(0, 1, 201)[:, None]
    inside = ndtr(half - edges) - ndtr(-half - edges) > ndtr(edges - half)
    return np.asarray((edges * inside).max(axis=0))


def first_widths(votes: Votes) -> Floats:
    """(J,): log δ, if all members were alike."""
    yeas, nays, _ = (counts := tallies(votes) + 0.5) / counts.sum(axis=0)
    return np.asarray(np.log(-ndtri(yeas) - ndtri(nays)))
