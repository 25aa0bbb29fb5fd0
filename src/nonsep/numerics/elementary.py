"""Polynomials, exponentials and logarithms of `Lanes`, which the C library does not take."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from nonsep.arrays import Floats
from nonsep.numerics.compiled import helper
from nonsep.numerics.lanes import (
    Lanes,
    doubles,
    exponent_of,
    maximum,
    minimum,
    polynomial,
    power_of_two,
    whole_part,
)


def coefficients_of(series: Chebyshev) -> tuple[float, ...]:
    """As `polynomial` takes them: the highest power first."""
    return tuple(float(c) for c in series.convert(kind=Polynomial).coef[::-1])


def interpolated(
    function: Callable[[Floats], Floats], low: float, high: float, degree: int
) -> tuple[float, ...]:
    return coefficients_of(Chebyshev.interpolate(function, degree, [low, high]))


_LOG_2 = math.log(2)
_SINGLE_EXP2, _DOUBLE_EXP2 = interpolated(np.exp2, -1, 0, 6), interpolated(np.exp2, -1, 1, 12)
_WIDE_EXP2 = tuple(2.0**45 * c for c in interpolated(np.exp2, -1, 0, 4))
# The series of 2 atanh(z) / z, in z².
_ATANH = tuple(2 / (2 * k + 1) for k in range(8, -1, -1))


@helper
def _exp2(coefficients: tuple[float, ...], power: Lanes) -> Lanes:
    return power_of_two(power) * polynomial(coefficients, power - whole_part(power))


@helper
def decay(t: Lanes) -> Lanes:
    """exp(−t) for singles of 0 or more.

    It stops at 2⁻²⁴, so that products of several stay clear of subnormal numbers, which are slow.
    """
    return _exp2(_SINGLE_EXP2, maximum(t * (-1 / _LOG_2), -24))


@helper
def wide_exp(x: Lanes) -> Lanes:
    """To five figures, for singles. It stays within 2⁻⁴⁵ and 2⁴⁵."""
    return _exp2(_WIDE_EXP2, minimum(maximum(x * (1 / _LOG_2) - 45, -90), 0))


@helper
def exp(x: Lanes) -> Lanes:
    """For doubles. It stays between 2⁻⁵⁰⁰ and 2⁵⁰⁰, so that a product of two is a normal float."""
    return _exp2(_DOUBLE_EXP2, minimum(maximum(x * (1 / _LOG_2), -500), 500))


@helper
def _log(x: Lanes, one: float) -> Lanes:
    """log(x + `one`), where that is 0 or 1."""
    power = exponent_of((x + one) * math.sqrt(2))
    scale = power_of_two(0 - power)
    rest = x * scale + (one * scale - 1)
    z = rest / (rest + 2)
    return power * _LOG_2 + z * polynomial(_ATANH, z * z)


@helper
def log(x: Lanes) -> Lanes:
    return _log(x, 0.0)


@helper
def log1p(x: Lanes) -> Lanes:
    return _log(x, 1.0)


@helper
def logistic(x: Lanes) -> tuple[Lanes, Lanes]:
    """The probability that has those log odds, and the odds against, in doubles."""
    odds = exp(doubles(0 - x))
    return 1 / (1 + odds), odds
