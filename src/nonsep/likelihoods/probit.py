"""The probit likelihood, in which a vote has the probability Φ(margin)."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial.chebyshev import chebpts1
from numpy.typing import NDArray
from scipy.special import erfcx, log_ndtr

from nonsep.arrays import Floats
from nonsep.likelihoods.interface import Likelihood
from nonsep.numerics.compiled import helper, method
from nonsep.numerics.elementary import coefficients_of, exp, interpolated, log
from nonsep.numerics.lanes import (
    Lanes,
    any_negative,
    doubles,
    if_negative,
    maximum,
    minimum,
    polynomial,
)


def _mills_ratio(x: Floats | float) -> Floats:
    return np.asarray(np.exp(-np.square(x) / 2 - log_ndtr(x)) / math.sqrt(2 * math.pi))


def _fitted_force() -> tuple[tuple[float, ...], tuple[float, ...]]:
    """A quartic p and a monic quintic q, such that t² p / q is close to φ/Φ at `_CERTAIN` − t.

    That form ends in a line, as φ/Φ does. Each round of least squares is weighted by the last q.
    """
    t = np.linspace(0, _CERTAIN + 7, 200)[1:]
    force, below = _mills_ratio(_CERTAIN - t), 1 + t**5
    wanted, powers = force / t**2, np.vander(t, 5)
    terms = np.hstack([powers, -wanted[:, None] * powers])
    for _ in range(8):
        weights = (t / (1 + force)) ** 2 / below
        found = np.linalg.lstsq(terms * weights[:, None], wanted * t**5 * weights)[0].tolist()
        below = t**5 + powers @ found[5:]
    return tuple(found[:5]), (1.0, *found[5:])


def _fitted_loss() -> tuple[float, ...]:
    """Coefficients, highest first, of p such that p⁸ is close to −log Φ between its two limits.

    That falls off like a Gaussian, which no polynomial follows, but its eighth root is gentle. The
    weights aim at absolute error in p⁸; their floor keeps p from wandering where the loss is nil.
    """
    x = np.interp(chebpts1(400), (-1, 1), (_LOSS_LOW, _LOSS_HIGH))
    loss = -log_ndtr(x)
    weights = loss ** (7 / 8) / (1 + loss) ** 3 + 1e-4
    return coefficients_of(Chebyshev.fit(x, loss ** (1 / 8), 18, w=weights))


# A vote with a greater margin exerts no force. Over millions of votes, a force that is wrong by
# 0.0003 costs a path its acceptance however short the steps, and warm-up then shrinks them in vain.
_CERTAIN = 4.7
_FORCE_ABOVE, _FORCE_BELOW = _fitted_force()
_LOSS_LOW, _LOSS_HIGH = -4.5, 6.0
_LOSS, _EDGE = _fitted_loss(), float(_mills_ratio(_LOSS_LOW))
# Φ(−x) exp(x²/2), in u = (x − 4) / (x + 4), which brings every x ≥ 0 into [−1, 1).
_SCALED_TAIL = interpolated(lambda u: erfcx(4 * (1 + u) / (1 - u) / math.sqrt(2)) / 2, -1, 1, 14)


@helper
def _loss(margin: Lanes) -> Lanes:
    value = polynomial(_LOSS, minimum(_LOSS_HIGH, maximum(_LOSS_LOW, margin)))  # Keeps a NaN.
    value = value * value
    value = value * value
    return value * value


@helper
def probit_link(margin: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """−log Φ, its slope reversed, and its curvature. Far left it goes on as a parabola."""
    beyond = maximum(_LOSS_LOW - margin, 0)
    loss = _loss(margin) + beyond * (beyond * 0.49 + _EDGE)
    return loss, PROBIT.slope(margin), PROBIT.bend(margin)


@helper
def scaled_tail(size: Lanes) -> Lanes:
    return polynomial(_SCALED_TAIL, (size - 4) / (size + 4))


class Probit(Likelihood):
    @method
    def log_cdf(self, margin: Lanes) -> Lanes:
        value = doubles(0 - _loss(margin))
        if any_negative(margin - _LOSS_LOW):
            size = doubles(maximum(0 - margin, 0))
            return if_negative(margin - _LOSS_LOW, log(scaled_tail(size)) - size * size / 2, value)
        return value

    @method
    def slope(self, margin: Lanes) -> Lanes:
        """φ/Φ, to 0.0001 for margins above −6, and to 3% below."""
        doubt = maximum(0, _CERTAIN - margin)
        return doubt * doubt * polynomial(_FORCE_ABOVE, doubt) / polynomial(_FORCE_BELOW, doubt)

    @method
    def bend(self, margin: Lanes) -> Lanes:
        margin = maximum(margin, -6)
        ratio = self.slope(margin)
        return ratio * (ratio + margin)

    @method
    def chances(self, margin: Lanes) -> tuple[Lanes, Lanes]:
        """Neither passes 10⁻¹⁵⁰ or its inverse."""
        size = doubles(minimum(maximum(margin, 0 - margin), 26))
        lesser = exp(size * size * -0.5) * scaled_tail(size)
        probability = if_negative(margin, lesser, 1 - lesser)
        return probability, if_negative(margin, 1 - lesser, lesser) / probability

    def log_probabilities(self, margins: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(log_ndtr(margins, out=margins))

    def noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        return rng.standard_normal(shape)


PROBIT = Probit()
