"""The reported scale, on which every engine's draws and every simulated truth are stated."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Integers, Singles
from nonsep.inference.specification import INTERCEPT, Draws


def symmetric_root(matrices: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.mT)


@dataclass(frozen=True, eq=False)
class Restatement:
    """The map θ ← linear (θ − centre), one for each draw, and what it does to the rest.

    Attributes:
        draws: On the model's own scale.
        centre: (chain, draw, D).
        linear: (chain, draw, D, D).
    """

    draws: Draws
    centre: Floats
    linear: Floats

    def then(self, linear: Floats) -> Self:
        """Follow this map with another linear one."""
        return replace(self, linear=linear @ self.linear)

    def take(self, which: Integers) -> Self:
        """The same draws of every chain."""
        return type(self)(self.draws.take(which), self.centre[:, which], self.linear[:, which])

    def within(self, positions: Integers | slice, roll_calls: Integers | slice) -> Self:
        return replace(self, draws=self.draws.within(positions, roll_calls))

    def positions(self) -> Floats:
        """θ, as (chain, draw, member, dim)."""
        return np.asarray((self.linear @ (self.draws.positions.mT - self.centre[..., None])).mT)

    def covariance(self) -> Floats:
        """Σ = A²."""
        back = np.linalg.inv(self.linear)
        return np.asarray(back.mT @ self.draws.covariance @ back)

    def weights(self) -> Floats:
        """A, the symmetric root of Σ, which leaves β standard normal."""
        return symmetric_root(self.covariance())

    def omega(self) -> Floats:
        """(chain, draw, K, D): the standard deviation of each kind of a link's steps."""
        assert self.draws.omega is not None
        return np.asarray(
            np.linalg.norm(self.linear[:, :, None] * self.draws.omega[..., None, :], axis=-1)
        )

    def discriminations(self) -> NDArray[Any]:
        """b = Aβ, as (chain, draw, roll call, dim)."""
        b = self.draws.items[..., :-1]
        return (np.linalg.inv(self.linear).mT.astype(b.dtype) @ b.mT).mT

    def items(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """β, as (chain, draw, roll call, dim), and α."""
        b, alpha = self.draws.items[..., :-1], self.draws.items[..., -1]
        to_beta = np.linalg.inv(self.linear.mT @ self.weights())
        shift = (self.centre.astype(b.dtype)[..., None, :] @ b.mT)[..., 0, :]
        return (to_beta.astype(b.dtype) @ b.mT).mT, alpha + shift

    def predictor(self, items: Singles) -> list[NDArray[Any]]:
        """The slopes and the intercept of another linear predictor, laid out as `Draws.items`."""
        other = replace(self, draws=replace(self.draws, items=items))
        return [other.discriminations(), other.items()[1]]

    def further(self) -> list[NDArray[Any]]:
        """The parameters of the votes that follow b and α in `Draws.all_items`."""
        second, widths = self.draws.second, self.draws.widths
        found = [] if second is None else self.predictor(second)
        return found if widths is None else [*found, widths[..., 0]]

    def all_items(self) -> Singles:
        """As `Draws.all_items`."""
        parts = *self.predictor(self.draws.items), *self.further()
        return np.concatenate([np.reshape(each, (*parts[0].shape[:3], -1)) for each in parts], -1)

    def coefficients(self) -> Floats:
        """(chain, draw, dim, term)."""
        coefficients = self.draws.coefficients.copy()
        coefficients[..., INTERCEPT] -= self.centre
        return np.asarray(self.linear @ coefficients)


def reported_scale(draws: Draws, among: Integers | None = None) -> Restatement:
    """Give each draw's ideal points a mean of 0 and a standard deviation of 1 on each dimension.

    No vote's probability changes. A position counts as often as it is `among` those given.
    """
    size = draws.positions.shape[-2]
    counts = np.ones(size) if among is None else np.bincount(among, minlength=size)
    centre = draws.positions.mT @ (counts / counts.sum())
    variance = (draws.positions.mT - centre[..., None]) ** 2 @ (counts / (counts.sum() - 1))
    return Restatement(draws, centre, np.eye(centre.shape[-1]) / np.sqrt(variance)[..., None])
