"""The rule by which a session has converged."""

from dataclasses import dataclass

import numpy as np

from nonsep.inference.orientation import Oriented
from nonsep.inference.quantities import weight_entries
from nonsep.inference.specification import POLE, Specification
from nonsep.numerics.diagnostics import Summary, summarise

CHAINS = 4
LEAST_ESS = 400
MOST_R_HAT, MOST_R_HAT_OF_POSITIONS = 1.01, 1.05
MOST_DISAGREEMENT = 0.1


@dataclass(frozen=True, eq=False)
class Verdict:
    """The least ESS and the greatest R-hat among all that the rule covers, and what fails it."""

    ess: float
    r_hat: float
    problems: tuple[str, ...]
    positions: Summary


def judge(oriented: Oriented, specification: Specification) -> Verdict:
    """Check A, the coefficients, every ideal point, and that the chains agree on orientations.

    Among dimensions without poles the axes may be arbitrary, so A's eigenvalues stand in for it.
    A random walk's ω is held to A's rule, unless it is fixed.
    """
    restated, poled = oriented.restated, specification.present[:, POLE]
    free, weights = np.flatnonzero(~poled), restated.weights()
    entries = weight_entries(weights, specification.separable)
    saliences = [entry.values for entry in entries if poled[entry.dims[0]]]
    saliences += list(np.moveaxis(np.linalg.eigvalsh(weights[..., free[:, None], free]), -1, 0))
    positions = summarise(restated.positions())
    link = specification.link
    checks = (
        ("A", summarise(np.stack(saliences, axis=-1)), MOST_R_HAT),
        (
            "a coefficient",
            summarise(restated.coefficients()[..., specification.present]),
            MOST_R_HAT,
        ),
        *([("omega", summarise(restated.omega()), MOST_R_HAT)] if link and not link.fixed else []),
        ("an ideal point", positions, MOST_R_HAT_OF_POSITIONS),
    )
    problems, sizes, ratios = [], [], []
    for name, summary, limit in checks:
        sizes.append(np.minimum(summary.ess_bulk, summary.ess_tail).min())
        ratios.append(summary.r_hat.max())
        # Written so that NaN fails.
        if not sizes[-1] >= LEAST_ESS:
            problems.append(f"{name} has an ESS of {sizes[-1]:.0f}")
        if not ratios[-1] <= limit:
            problems.append(f"{name} has an R-hat of {ratios[-1]:.3f}")
    for d in np.flatnonzero(np.ptp(oriented.shares, axis=0) > MOST_DISAGREEMENT):
        problems.append(f"the chains disagree on which way dimension {d + 1} points")
    return Verdict(float(np.min(sizes)), float(np.max(ratios)), tuple(problems), positions)
