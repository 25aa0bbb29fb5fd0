"""One session's model, and the draws that an engine returns for it.

For member i, roll call j and dimension d:

    P(yea) = Φ(β_j' A θ_i + α_j)        β_j ~ N(0, I)        α_j ~ N(0, 1)
    A = diag(τ) Ω diag(τ)               τ_d ~ half-N(0, 1)   Ω ~ LKJ(1), or I if separable
    θ_id ~ N(c_d + covariates + ρ_d r_id + γ_d z_id, 1)

z is the member's pole and r their residual from the session before. Engines work with b = Aβ,
whose covariance is Σ = A².
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nonsep.errors import NonsepError
from nonsep.model.compiled import Flags, Floats, Integers, Singles

# Where each term stands among a dimension's coefficients. The last two are positive.
INTERCEPT, RESIDUAL, POLE = 0, -2, -1


@dataclass(frozen=True)
class Priors:
    """The standard deviations of the normal and half-normal priors."""

    salience: float = 1.0
    difficulty: float = 1.0
    intercept: float = 10.0
    pole: float = 5.0
    residual: float = 5.0
    covariate: float = 5.0

    def __post_init__(self) -> None:
        for name, scale in vars(self).items():
            if not isinstance(scale, int | float) or not 0 < scale < np.inf:
                raise NonsepError(f"The {name} prior's scale must be positive, not {scale!r}.")
            object.__setattr__(self, name, float(scale))

    @classmethod
    def of(cls, scales: Mapping[str, float]) -> Self:
        names = [field.name for field in fields(cls)]
        for name in scales.keys() - names:
            raise NonsepError(f"There is no prior {name!r}. Choose from: {', '.join(names)}.")
        return cls(**scales)


@dataclass(frozen=True, eq=False)
class Specification:
    """Everything about a session's model but the votes.

    Attributes:
        design: (D, P, N), the predictors of each dimension's ideal points. A term that is left out
            of a dimension is a row of zeros.
        terms: The names of the P terms.
    """

    design: Floats
    terms: tuple[str, ...]
    separable: bool
    priors: Priors

    @property
    def dims(self) -> int:
        return len(self.design)

    @property
    def present(self) -> Flags:
        """(D, P): which terms each dimension has."""
        return np.asarray(self.design.any(axis=2))

    @property
    def scales(self) -> Floats:
        """(P,): the prior standard deviation of each term's coefficient."""
        covariates = [self.priors.covariate] * (len(self.terms) - 3)
        scales = [self.priors.intercept, *covariates, self.priors.residual, self.priors.pole]
        return np.array(scales, float)


def specify(
    poles: Floats,
    *,
    separable: bool,
    residuals: Floats | None = None,
    covariates: Mapping[str, Floats] | None = None,
    priors: Priors | None = None,
) -> Specification:
    """Build a specification from (N, D) `poles` and `residuals`, and (N,) `covariates`.

    Covariates are standardised, and a predictor that does not vary is left out.
    """
    covariates = covariates or {}
    design = np.zeros((poles.shape[1], len(covariates) + 3, len(poles)))
    for term, values in enumerate(covariates.values(), start=1):
        design[:, term] = (values - values.mean()) / (values.std(ddof=1) or 1)
    design[:, POLE] = poles.T
    if residuals is not None:
        design[:, RESIDUAL] = residuals.T * (np.ptp(poles, axis=0) > 0)[:, None]
    design[np.ptp(design, axis=2) == 0] = 0
    design[:, INTERCEPT] = 1
    terms = ("intercept", *covariates, "residual", "pole")
    return Specification(design, terms, separable, priors or Priors())


@dataclass(frozen=True, eq=False)
class Draws:
    """Posterior draws on the model's own scale. Each array starts with (chain, draw).

    Attributes:
        positions: (..., N, D), θ.
        items: (..., J, D + 1), b and then α.
        covariance: (..., D, D), Σ.
        coefficients: (..., D, P). Those of terms that are left out mean nothing.
    """

    positions: Singles
    items: Singles
    covariance: Floats
    coefficients: Floats

    @classmethod
    def combine(cls, function: Callable[[list[Any]], NDArray[Any]], parts: list[Self]) -> Self:
        """Apply `function` to the parts' positions, then to their items, and so on."""
        return cls(*(function([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Each chain's draws in the parts, one after another."""
        return parts[0] if len(parts) == 1 else cls.combine(partial(np.concatenate, axis=1), parts)

    def take(self, which: slice | Integers) -> Self:
        """The same draws of every chain."""
        return self.combine(lambda arrays: arrays[0][:, which], [self])

    def __len__(self) -> int:
        return int(self.positions.shape[1])
