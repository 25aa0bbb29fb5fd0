"""An item-response model, and the draws that an engine returns for it.

For member i, roll call j and dimension d:

    P(yea) = Φ(β_j' A θ_i + α_j)        β_j ~ N(0, I)        α_j ~ N(0, 1)
    A = diag(τ) Ω diag(τ)               τ_d ~ half-N(0, 1)   Ω ~ LKJ(1), or I if separable
    θ_id ~ N(c_d + covariates + ρ_d r_id + γ_d z_id, 1)

z is the member's pole and r their residual from the session before. Engines work with b = Aβ,
whose covariance is Σ = A². Another likelihood takes the place of Φ. With several slices, θ has that
prior only at a career's start, and a *link* gives the rest.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Flags, Floats, Integers, Singles
from nonsep.errors import NonsepError

if TYPE_CHECKING:
    from nonsep.inference.sampler.link import Link
    from nonsep.likelihoods.interface import Likelihood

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
    """Everything about a model but the votes.

    Attributes:
        design: (D, P, N), the predictors of each dimension's ideal points. A term that is left out
            of a dimension is a row of zeros.
        terms: The names of the P terms.
        link: How positions in different slices are related, if there are several.
        absences: Whether absence is a second response. Each slice then has a column for each roll
            call's absences, after those for its votes.
        series: (J,), a number for each roll call, if those with the same share their parameters.
        reported: The position of each member of each session, if that is not simply each in turn.
    """

    design: Floats
    terms: tuple[str, ...]
    separable: bool
    priors: Priors
    likelihood: Likelihood
    link: Link | None = None
    absences: bool = False
    series: Integers | None = None
    reported: Integers | None = None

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
    likelihood: Likelihood | None = None,
) -> Specification:
    """Build a specification from (N, D) `poles` and `residuals`, and (N,) `covariates`.

    Covariates are standardised, and a predictor that does not vary is left out.
    """
    from nonsep.likelihoods.probit import PROBIT  # Here, so that `Priors` does not wait for Numba.

    covariates, likelihood = covariates or {}, PROBIT if likelihood is None else likelihood
    design = np.zeros((poles.shape[1], len(covariates) + 3, len(poles)))
    for term, values in enumerate(covariates.values(), start=1):
        design[:, term] = (values - values.mean()) / (values.std(ddof=1) or 1)
    design[:, POLE] = poles.T
    if residuals is not None:
        design[:, RESIDUAL] = residuals.T * (np.ptp(poles, axis=0) > 0)[:, None]
    design[np.ptp(design, axis=2) == 0] = 0
    design[:, INTERCEPT] = 1
    terms = ("intercept", *covariates, "residual", "pole")
    return Specification(design, terms, separable, priors or Priors(), likelihood)


@dataclass(frozen=True, eq=False)
class Draws:
    """Posterior draws on the model's own scale. Each array starts with (chain, draw).

    Attributes:
        positions: (..., N, D), θ.
        items: (..., J, D + 1), b and then α.
        covariance: (..., D, D), Σ.
        coefficients: (..., D, P). Those of terms that are left out mean nothing.
        omega: (..., K, D), the size of each kind of a link's steps.
        transitions: (..., 1, 2), the mean acceptance and the divergences since the draw before.
        second: Like `items`, for a likelihood in which roll calls have a second linear predictor.
        widths: (..., J, 1), δ, if abstentions lie in the middle.
        absence: Like `items`, for absence as a second response.
        habits, absence_scale: (..., N, 1) and (..., 1, 1), u and s of that response.
        own: (..., K), what a likelihood keeps for itself, until its sampler has read it.
    """

    positions: Singles
    items: Singles
    covariance: Floats
    coefficients: Floats
    omega: Floats | None = None
    transitions: Floats | None = None
    second: Singles | None = None
    widths: Singles | None = None
    absence: Singles | None = None
    habits: Singles | None = None
    absence_scale: Floats | None = None
    own: Floats | None = None

    @classmethod
    def combine(cls, function: Callable[[list[Any]], NDArray[Any]], parts: list[Self]) -> Self:
        """Apply `function` to the parts' positions, then to their items, and so on."""
        held = (name for name, array in vars(parts[0]).items() if array is not None)
        return cls(**{name: function([getattr(part, name) for part in parts]) for name in held})

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Each chain's draws in the parts, one after another."""
        return parts[0] if len(parts) == 1 else cls.combine(partial(np.concatenate, axis=1), parts)

    def take(self, which: slice | Integers) -> Self:
        """The same draws of every chain, in order. Each takes over the transitions passed over."""
        taken = self.combine(lambda arrays: arrays[0][:, which], [self])
        if self.transitions is None:
            return taken
        ends = np.arange(len(self))[which]
        sums = np.diff(self.transitions.cumsum(axis=1)[:, ends], axis=1, prepend=0)
        sums[..., 0] /= np.diff(ends, prepend=-1)[:, None]
        return replace(taken, transitions=sums)

    def within(self, seats: slice | Integers, roll_calls: slice | Integers) -> Self:
        """With only those positions and roll calls."""
        spans = dict.fromkeys(["items", "second", "widths", "absence"], roll_calls)
        spans |= dict.fromkeys(["positions", "habits"], seats)
        held = ((name, array) for name, array in vars(self).items() if array is not None)
        return type(self)(**{name: each[:, :, spans.get(name, slice(None))] for name, each in held})

    @property
    def all_items(self) -> Singles:
        """(..., J, K): each roll call's parameters, as the likelihood takes them."""
        further = [each for each in (self.second, self.widths) if each is not None]
        return np.concatenate([self.items, *further], -1) if further else self.items

    def __len__(self) -> int:
        return int(self.positions.shape[1])
