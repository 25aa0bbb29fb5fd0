"""Umbrella sampling (Torrie and Valleau, 1977), for a posterior with a valley between two modes.

The chain runs on the posterior times exp(lift), where the lift is highest in the valley and 0 at
the likeliest place. Each iteration then counts with probability exp(−lift). A Markov chain that is
watched only while it is in some set has its own distribution restricted to that set, so the
iterations that count are a chain on the posterior itself, and need no weights.

The lift depends on one *coordinate* of the positions: a weighted sum of the fitted values when
some reference positions are regressed on θ. No affine map of θ changes those, so the frame move
need not know of the lift, and the other moves treat it as a part of the likelihood.
"""

from typing import NamedTuple

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.numerics.compiled import borrowed, helper
from nonsep.numerics.matrices import cross, inverse, paste, product


@borrowed
class Umbrella(NamedTuple):
    """With no `lifts`, it does nothing.

    Attributes:
        reference: (D, N).
        weights: (D, N), of the fitted values.
        knots: Evenly spaced values of the coordinate.
        lifts: At the knots. The lift is linear between them, and level beyond.
    """

    reference: Floats
    weights: Floats
    knots: Floats
    lifts: Floats


def no_umbrella() -> Umbrella:
    return Umbrella(np.empty((0, 0)), np.empty((0, 0)), np.empty(0), np.empty(0))


@helper
def lift(umbrella: Umbrella, positions: Singles, force: Singles) -> float:
    """The lift at padded (D, N) `positions`. Adds its gradient to as many rows as `force` has."""
    reference, weights, knots, lifts = umbrella
    if not len(lifts):
        return 0.0
    dims, members = reference.shape
    design = np.full((dims + 1, members), 1.0)
    paste(design, positions)
    inverted, moments = inverse(cross(design, design)), cross(weights, design)
    of_reference = product(cross(reference, design), inverted)
    of_weights = product(moments, inverted)
    coordinate = 0.0
    for d in range(dims):
        for a in range(dims + 1):
            coordinate += of_reference[d, a] * moments[d, a]

    place = (coordinate - knots[0]) / (knots[1] - knots[0])
    if not 0 < place < len(knots) - 1:
        return float(lifts[-1 if place > 0 else 0])
    below = int(place)
    rise = lifts[below + 1] - lifts[below]
    for own, other, target in (
        (of_reference, of_weights, weights),
        (of_weights, of_reference, reference),
    ):
        fitted = product(other, design)
        for a in range(len(force)):
            for d in range(dims):
                factor = own[d, a] * rise / (knots[1] - knots[0])
                for i in range(members):
                    force[a, i] += factor * (target[d, i] - fitted[d, i])
    return float(lifts[below] + (place - below) * rise)
