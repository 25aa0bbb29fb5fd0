"""The quantities that are reported for a session, draw by draw."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from nonsep.arrays import Floats
from nonsep.inference.scale import Restatement
from nonsep.inference.specification import Specification


@dataclass(frozen=True, eq=False)
class Quantity[Values]:
    """Draws or estimates of a parameter, and the dimensions, from 0, that it concerns.

    A `signed` one changes its sign with each of those dimensions.
    """

    name: str
    dims: tuple[int, ...]
    values: Values
    signed: bool = True

    @property
    def label(self) -> str:
        """Such as A[1,2]."""
        indices = ",".join(str(d + 1) for d in self.dims)
        return f"{self.name}[{indices}]" if self.dims else self.name


def by_dimension(name: str, values: Any, dims: int, signed: bool = True) -> list[Quantity[Any]]:
    """From `values` whose last axis starts with one entry for each dimension."""
    return [Quantity(name, (d,), values[..., d], signed) for d in range(dims)]


def weight_entries(weights: Floats, separable: bool) -> list[Quantity[Floats]]:
    """The free entries of A."""
    dims = range(weights.shape[-1])
    pairs = [(d, e) for d in dims for e in dims if e == d or (e > d and not separable)]
    return [Quantity("A", pair, weights[..., *pair]) for pair in pairs]


def derived(restated: Restatement, specification: Specification) -> list[Quantity[Floats]]:
    """A, and all that follows from it and from the ideal points."""
    weights, positions = restated.weights(), restated.positions()
    dims = range(specification.dims)
    saliences = np.diagonal(weights, axis1=-2, axis2=-1)
    trace = saliences.sum(axis=-1)
    positions -= positions.mean(axis=-2, keepdims=True)
    positions /= np.linalg.norm(positions, axis=-2, keepdims=True)
    correlation = positions.mT @ positions
    coefficients, noise = restated.coefficients(), (restated.linear**2).sum(axis=-1)

    found = weight_entries(weights, specification.separable)
    found += by_dimension("share", saliences / trace[..., None], len(dims), signed=False)
    for d, e in combinations(dims, 2):
        if not specification.separable:
            scale = np.sqrt(saliences[..., d] * saliences[..., e])
            found.append(Quantity("Omega", (d, e), weights[..., d, e] / scale))
        found.append(Quantity("correlation", (d, e), correlation[..., d, e].round(12)))
    # With a link, the predictors explain only where careers start.
    for d in () if specification.link else dims:
        slopes = coefficients[..., d, :]
        explained = (slopes @ np.cov(specification.design[d]) * slopes).sum(axis=-1)
        found.append(Quantity("R2", (d,), explained / (explained + noise[..., d]), False))
    effective = trace**2 / (weights**2).sum(axis=(-2, -1))
    found.append(Quantity("effective_dimensions", (), effective))
    if (absence := restated.draws.absence_scale) is not None:
        found.append(Quantity("absence_scale", (), absence[..., 0, 0]))
    return found
