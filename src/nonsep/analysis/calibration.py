"""Simulation-based calibration: the test that a sampler draws from the posterior that it claims.

Parameters drawn from the prior, with votes drawn from them, are a draw from the posterior given
those votes. So their ranks among an exact sampler's draws are uniform (Talts and others, 2018).
"""

import numpy as np
from scipy import stats

from nonsep.data.containers import Votes
from nonsep.engines.native.sampler import NativeSampler
from nonsep.model.compiled import Floats
from nonsep.model.diagnostics import summarise
from nonsep.model.scale import symmetric_root
from nonsep.model.simulation import draw_from_prior, draw_votes
from nonsep.model.specification import Draws, Priors, Specification, specify
from nonsep.model.statistics import probit_log_probabilities

NARROW = Priors(salience=1, difficulty=1, intercept=0.5, pole=1, residual=1, covariate=0.5)

_DRAWS, _LEAST_ESS, _DOUBLINGS = 50, 20, 5


def small_specification(
    members: int, dims: int, *, separable: bool, residual: bool, priors: Priors = NARROW
) -> Specification:
    """Random poles, and with `residual`, random residuals and a covariate too."""
    rng = np.random.default_rng(dims)
    poles = np.column_stack([rng.permutation(members) % 3 - 1.0 for _ in range(dims)])
    return specify(
        poles.astype(np.float64),
        separable=separable,
        residuals=rng.standard_normal((members, dims)) if residual else None,
        covariates={"covariate": rng.standard_normal(members)} if residual else None,
        priors=priors,
    )


def _watched(draws: Draws, votes: Votes, specification: Specification) -> dict[str, Floats]:
    """One chain's raw parameters, some members and roll calls standing for all, and two sums."""
    positions, items = draws.positions[0].astype(float), draws.items[0].astype(float)
    predictor = positions @ items[..., :-1].mT + items[:, None, :, -1]
    weights = symmetric_root(draws.covariance[0])
    found = {
        "log-likelihood": (probit_log_probabilities(votes, predictor) * (votes != 0)).sum((1, 2)),
        "spread of theta": np.log(positions.std(axis=1)).sum(axis=1),
        "alpha[1]": items[:, 0, -1],
    }
    for d in range(specification.dims):
        found |= {f"theta[1,{d + 1}]": positions[:, 0, d], f"b[1,{d + 1}]": items[:, 0, d]}
        for e in [d] if specification.separable else range(d, specification.dims):
            found[f"A[{d + 1},{e + 1}]"] = weights[:, d, e]
        for term in np.flatnonzero(specification.present[d]):
            found[f"{specification.terms[term]}[{d + 1}]"] = draws.coefficients[0, :, d, term]
    return found


def ranks(
    specification: Specification,
    roll_calls: int,
    every: int,
    seed: int,
    truth_from: Specification | None = None,
) -> dict[str, float]:
    """The ranks of one simulated truth among draws `every` iterations apart, spread over (0, 1).

    Ranks among correlated draws pile up at both ends, so the gap is doubled while they are
    correlated. `truth_from` simulates from another model than the one fitted, to be caught.
    """
    rng = np.random.default_rng([seed, 0])
    truth = draw_from_prior(rng, truth_from or specification, roll_calls)
    votes = draw_votes(rng, truth.positions[0, 0], truth.items[0, 0], absence=0.1)
    sampler = NativeSampler(votes, specification, [np.random.SeedSequence([seed, 1])])
    sampler.extend(5, every)
    for doubling in range(_DOUBLINGS + 1):
        drawn = _watched(sampler.extend(_DRAWS, every << doubling), votes, specification)
        slowest = [values for name, values in drawn.items() if name.startswith(("log", "A"))]
        if summarise(np.column_stack(slowest)[None]).ess_bulk.min() >= _LEAST_ESS:
            break
    return {
        name: float(((drawn[name] < true).sum() + rng.random()) / (_DRAWS + 1))
        for name, true in _watched(truth, votes, specification).items()
    }


def least_p_value(replicates: list[dict[str, float]]) -> tuple[str, float]:
    """The quantity whose ranks are least uniform, and its p-value, corrected for the choice.

    Cramér-von Mises tests on the ranks catch a bias, and on the folded ranks a wrong spread.
    """
    values = {}
    for name in replicates[0]:
        uniform = np.array([replicate[name] for replicate in replicates])
        tests = (stats.cramervonmises(u, "uniform") for u in (uniform, np.abs(2 * uniform - 1)))
        values[name] = min(float(test.pvalue) for test in tests)
    worst = min(values, key=values.__getitem__)
    return worst, min(1.0, 2 * len(values) * values[worst])
