"""The probit likelihood, in which a vote has the probability Φ(margin)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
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


def _eighth_root_polynomial(
    function: Callable[[Floats], Floats], low: float, high: float, degree: int
) -> tuple[float, ...]:
    """Coefficients, highest first, of p such that p⁸ is close to `function` on [low, high].

    Both functions fitted here fall off like a Gaussian, which no polynomial follows, but their
    eighth roots are gentle. The weights aim at absolute error in p⁸; their floor keeps p from
    wandering where the function is nil.
    """
    x = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(400) + 0.5) / 400)
    values = function(x)
    weights = values ** (7 / 8) / (1 + values) ** 3 + 1e-4
    return coefficients_of(Chebyshev.fit(x, values ** (1 / 8), degree, w=weights))


# The European Parliament has hundreds of votes with margins under −4. A force that is wrong for
# them costs a path its acceptance however short the steps, and warm-up then shrinks them in vain.
_FORCE_LOW, _FORCE_HIGH = -6.0, 5.5
_FORCE = _eighth_root_polynomial(
    lambda x: np.exp(-(x**2) / 2 - log_ndtr(x)) / math.sqrt(2 * math.pi),
    _FORCE_LOW,
    _FORCE_HIGH,
    degree=12,
)
_LOSS_LOW, _LOSS_HIGH = -4.5, 6.0
_LOSS = _eighth_root_polynomial(lambda x: -log_ndtr(x), _LOSS_LOW, _LOSS_HIGH, degree=18)
_EDGE = math.exp(-(_LOSS_LOW**2) / 2 - log_ndtr(_LOSS_LOW)) / math.sqrt(2 * math.pi)
# Φ(−x) exp(x²/2), in u = (x − 4) / (x + 4), which brings every x ≥ 0 into [−1, 1).
_SCALED_TAIL = interpolated(lambda u: erfcx(4 * (1 + u) / (1 - u) / math.sqrt(2)) / 2, -1, 1, 14)


@helper
def _eighth_power(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    value = polynomial(coefficients, x)
    value = value * value
    value = value * value
    return value * value


@helper
def probit_link(margin: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """−log Φ, its slope reversed, and its curvature. Far left it goes on as a parabola."""
    bounded = maximum(margin, _LOSS_LOW)
    beyond = bounded - margin
    loss = _eighth_power(_LOSS, minimum(bounded, _LOSS_HIGH)) + beyond * (beyond * 0.49 + _EDGE)
    return loss, PROBIT.slope(margin), PROBIT.bend(margin)


@helper
def scaled_tail(size: Lanes) -> Lanes:
    return polynomial(_SCALED_TAIL, (size - 4) / (size + 4))


class Probit(Likelihood):
    @method
    def log_cdf(self, margin: Lanes) -> Lanes:
        value = doubles(0 - _eighth_power(_LOSS, minimum(_LOSS_HIGH, maximum(_LOSS_LOW, margin))))
        if any_negative(margin - _LOSS_LOW):
            size = doubles(maximum(0 - margin, 0))
            return if_negative(margin - _LOSS_LOW, log(scaled_tail(size)) - size * size / 2, value)
        return value

    @method
    def slope(self, margin: Lanes) -> Lanes:
        """φ/Φ to about 0.001, continued as a line on the left."""
        bounded = maximum(margin, _FORCE_LOW)
        return _eighth_power(_FORCE, minimum(bounded, _FORCE_HIGH)) + (bounded - margin)

    @method
    def bend(self, margin: Lanes) -> Lanes:
        margin = minimum(maximum(margin, _FORCE_LOW), _FORCE_HIGH)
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
