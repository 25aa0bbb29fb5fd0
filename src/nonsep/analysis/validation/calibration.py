"""Simulation-based calibration: the test that a sampler draws from the posterior that it claims.

Parameters drawn from the prior, with votes drawn from them, are a draw from the posterior given
those votes. So their ranks among an exact sampler's draws are uniform (Talts and others, 2018).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from nonsep.analysis.validation.truths import draw_dynamic, draw_from_prior
from nonsep.data.containers import Votes
from nonsep.engines.dynamic.sampler import dynamic_sampler
from nonsep.engines.interface import Engine, Sampler, Spread, one_by_one
from nonsep.engines.mode import find_mode
from nonsep.engines.native.chain import Chain
from nonsep.engines.native.sampler import Chains, native_sampler
from nonsep.engines.native.state import target_of
from nonsep.engines.native.umbrella import Umbrella
from nonsep.engines.native.warmup import warm_up
from nonsep.model.careers import Careers
from nonsep.model.compiled import Floats
from nonsep.model.diagnostics import summarise
from nonsep.model.dynamic import Dynamics, JointDraws
from nonsep.model.scale import symmetric_root
from nonsep.model.simulation import draw_votes
from nonsep.model.specification import RESIDUAL, Draws, Priors, Specification, specify
from nonsep.model.statistics import linear_predictor, probit_log_probabilities

NARROW = Priors(salience=1, difficulty=1, intercept=0.5, pole=1, residual=1, covariate=0.5)

_DRAWS, _LEAST_ESS = 50, 20


def small_specification(
    members: int, dims: int, *, separable: bool, residual: bool, priors: Priors = NARROW
) -> Specification:
    """Random poles, and with `residual`, random residuals and a covariate too.

    The poles are uneven, since a fault in how a move treats their mean would otherwise hide.
    """
    rng = np.random.default_rng(dims)
    poles = np.column_stack(
        [np.minimum(rng.permutation(members) % 4, 2) - 1.0 for _ in range(dims)]
    )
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
    predictor = linear_predictor(positions, items)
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


def _ranks(
    rng: np.random.Generator,
    sampler: Sampler,
    watch: Callable[[Draws], dict[str, Floats]],
    truth: Draws,
    gaps: Sequence[int],
) -> dict[str, float]:
    """Ranks among correlated draws pile up at both ends, so wider gaps are tried in turn."""
    sampler.extend(5, gaps[0])
    for gap in gaps:
        drawn = watch(sampler.extend(_DRAWS, gap))
        slowest = [values for name, values in drawn.items() if name.startswith(("log", "A"))]
        if summarise(np.column_stack(slowest)[None]).ess_bulk.min() >= _LEAST_ESS:
            break
    return {
        name: float(((drawn[name] < true).sum() + rng.random()) / (_DRAWS + 1))
        for name, true in watch(truth).items()
    }


def _votes(rng: np.random.Generator, truth: Draws) -> Votes:
    return draw_votes(rng, truth.positions[0, 0], truth.items[0, 0], absence=0.1)


def tilted_chain(votes: Votes, spec: Specification, seed: np.random.SeedSequence) -> Chain:
    """A chain under an umbrella that favours positions unlike those that it warmed up at."""
    rng, mode = np.random.default_rng(seed), find_mode(votes, spec.dims)
    chain = warm_up(target_of(votes, spec), spec, mode, rng)
    reference = chain.metric.reference[:-1]
    # The coordinate is then the mean R² of the reference on θ.
    knots = np.linspace(0, 1, 5)
    umbrella = Umbrella(reference, reference / reference.size, knots, np.array([2, 2, 2, 1.5, 0]))
    return replace(chain, target=chain.target._replace(umbrella=umbrella))


def tilted_sampler(
    votes: Votes,
    spec: Specification,
    seeds: list[np.random.SeedSequence],
    spread: Spread,
    _: Floats | None,
) -> Sampler:
    """An engine that always has an umbrella, which small legislatures would seldom call for."""
    return Chains([tilted_chain(votes, spec, seed) for seed in seeds], votes.size, spread)


def ranks(
    specification: Specification,
    roll_calls: int,
    gaps: Sequence[int],
    seed: int,
    truth_from: Specification | None = None,
    engine: Engine = native_sampler,
) -> dict[str, float]:
    """The ranks of one simulated truth among the draws, spread over (0, 1).

    The draws are the first of the `gaps` apart, in iterations, that leaves them nearly independent.
    `truth_from` simulates from another model than the one fitted, which should be caught.
    """
    rng = np.random.default_rng([seed, 0])
    truth = draw_from_prior(rng, truth_from or specification, roll_calls)
    votes = _votes(rng, truth)
    sampler = engine(votes, specification, [np.random.SeedSequence([seed, 1])], one_by_one, None)
    return _ranks(rng, sampler, lambda draws: _watched(draws, votes, specification), truth, gaps)


def small_dynamics(dims: int, *, separable: bool, **options: Any) -> Dynamics:
    """Three sessions of eight members, with a gap in a career, and members who sit once."""
    owners = np.array([*range(8), *range(2, 10), 0, *range(4, 9), 10, 11])
    careers = Careers((np.zeros((8, 10), np.int8),) * 3, owners)
    pooled = small_specification(len(owners), dims, separable=separable, residual=True)
    pooled.design[:, RESIDUAL] = 0
    return Dynamics(careers, pooled, np.arange(3), **options)


def dynamic_ranks(
    model: Dynamics, gaps: Sequence[int], seed: int, truth_from: Dynamics | None = None
) -> dict[str, float]:
    """As `ranks`, for the first and the last session, for ω, and for one member's move."""
    rng = np.random.default_rng([seed, 0])
    truth = draw_dynamic(rng, truth_from or model)
    votes = tuple(_votes(rng, model.draws_of(truth, t)) for t in range(len(model.times)))
    model = replace(model, careers=replace(model.careers, votes=votes))
    seat = int(model.gaps.argmax())

    def watch(draws: Draws) -> dict[str, Floats]:
        assert isinstance(draws, JointDraws)
        found: dict[str, Floats] = {}
        for t, when in ((0, "first"), (-1, "last")):
            own = _watched(model.draws_of(draws, t), votes[t], model.pooled)
            found |= {f"{name}, {when}": values for name, values in own.items()}
        moves = draws.positions[0, :, seat] - draws.positions[0, :, model.previous[seat]]
        for d in range(model.pooled.dims):
            found[f"move[{d + 1}]"] = moves[:, d].astype(float)
            found |= {} if model.omega else {f"omega[{d + 1}]": draws.omega[0, :, d]}
        return found

    sampler = dynamic_sampler(model, [np.random.SeedSequence([seed, 1])])
    return _ranks(rng, sampler, watch, truth, gaps)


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
