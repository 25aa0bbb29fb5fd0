"""The quantities that are reported for a session, draw by draw."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nonsep.model.compiled import Floats
from nonsep.model.scale import Restatement
from nonsep.model.specification import Specification


@dataclass(frozen=True, eq=False)
class Quantity:
    """(chain, draw) `values`, and the dimensions, from 0, that they concern."""

    name: str
    dims: tuple[int, ...]
    values: Floats

    @property
    def label(self) -> str:
        """Such as A[1,2]."""
        indices = ",".join(str(d + 1) for d in self.dims)
        return f"{self.name}[{indices}]" if self.dims else self.name


def weight_entries(weights: Floats, separable: bool) -> list[Quantity]:
    """The free entries of A."""
    dims = range(weights.shape[-1])
    pairs = [(d, e) for d in dims for e in dims if e == d or (e > d and not separable)]
    return [Quantity("A", pair, weights[..., *pair]) for pair in pairs]


def derived(restated: Restatement, specification: Specification) -> list[Quantity]:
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
    found += [Quantity("share", (d,), saliences[..., d] / trace) for d in dims]
    for d, e in combinations(dims, 2):
        if not specification.separable:
            scale = np.sqrt(saliences[..., d] * saliences[..., e])
            found.append(Quantity("Omega", (d, e), weights[..., d, e] / scale))
        found.append(Quantity("correlation", (d, e), correlation[..., d, e].round(12)))
    for d in dims:
        slopes = coefficients[..., d, :]
        explained = (slopes @ np.cov(specification.design[d]) * slopes).sum(axis=-1)
        found.append(Quantity("R2", (d,), explained / (explained + noise[..., d])))
    effective = trace**2 / (weights**2).sum(axis=(-2, -1))
    return [*found, Quantity("effective_dimensions", (), effective)]
