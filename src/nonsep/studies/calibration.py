"""Simulation-based calibration: the test that a sampler draws from the posterior that it claims.

Parameters drawn from the prior, with votes drawn from them, are a draw from the posterior given
those votes. So their ranks among an exact sampler's draws are uniform (Talts and others, 2018).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from nonsep.arrays import Floats, Votes
from nonsep.data.ballots import absences_of
from nonsep.inference.linking import Slice, by_issue, constant, random_walk
from nonsep.inference.sampler.chain import Chain
from nonsep.inference.sampler.engine import NativeSampler
from nonsep.inference.sampler.link import Link
from nonsep.inference.sampler.umbrella import Umbrella
from nonsep.inference.scale import symmetric_root
from nonsep.inference.simulation import draw_votes, with_absences
from nonsep.inference.specification import RESIDUAL, Draws, Priors, Specification, specify
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.ordered import ORDERED
from nonsep.likelihoods.unfolding import UNFOLDING
from nonsep.numerics.diagnostics import summarise
from nonsep.studies.truths import draw_from_prior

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


# Three slices of eight members, with a gap in a career, and members who sit once.
_CAREERS = np.array([range(8), range(2, 10), [0, *range(4, 9), 10, 11]])


def _linked(link: Link, dims: int, separable: bool) -> Specification:
    spec = small_specification(len(link.careers), dims, separable=separable, residual=True)
    spec.design[:, RESIDUAL] = 0
    return replace(spec, link=link)


def small_dynamics(
    dims: int, *, separable: bool, omega: float | None = None, chambers: bool = False
) -> Specification:
    """Each slice has ten roll calls. With `chambers`, the last sits beside the second."""
    places = [(0, 0), (1, 0), (1, 1) if chambers else (2, 0)]
    slices = [Slice(own, 10, *place) for own, place in zip(_CAREERS, places, strict=True)]
    return _linked(random_walk(slices, NARROW, omega), dims, separable)


def small_constant(dims: int, *, separable: bool) -> Specification:
    """The same slices, of which the second is another chamber's."""
    slices = [Slice(own, 10, chamber=t % 2) for t, own in enumerate(_CAREERS)]
    return _linked(constant(slices, NARROW), dims, separable)


def small_issues(dims: int, *, separable: bool) -> Specification:
    """Ten members. Of 30 roll calls, some have no issue, some two, and one issue has most."""
    sizes = {(): 4, (0,): 14, (1,): 4, (1, 2): 8}
    slices = [Slice(np.arange(10), size, issues=own) for own, size in sizes.items()]
    return _linked(by_issue(slices, NARROW, 3), dims, separable)


def small_unfolding(members: int) -> Specification:
    """With slopes and intercepts so widely spread that second flanks matter."""
    priors = replace(NARROW, salience=1.5, difficulty=4)
    spec = small_specification(members, 1, separable=True, residual=True, priors=priors)
    return replace(spec, likelihood=UNFOLDING)


def with_responses(spec: Specification, *, middle: bool, absences: bool) -> Specification:
    """With a link, some of its 30 roll calls are repeats, and the first slice shares none."""
    series = np.arange(30)
    series[[20, 21, 22, 29]] = 10, 11, 12, 28
    spec = replace(spec, absences=absences, series=series if spec.link else None)
    return replace(spec, likelihood=ORDERED) if middle else spec


def _slices(draws: Draws, spec: Specification) -> list[Draws]:
    """The draws of each slice's seats and roll calls. A link's slices have equally many seats."""
    if not (link := spec.link):
        return [draws]
    layers = np.stack(np.split(draws.positions, link.shares.shape[1], axis=2), axis=-1)
    return [
        replace(draws, positions=layers @ link.shares[t]).within(own, slice(*link.items[t : t + 2]))
        for t, own in enumerate(np.split(link.owners, len(link.shares)))
    ]


def _simulated(rng: np.random.Generator, truth: Draws, spec: Specification) -> list[Votes]:
    slices = []
    for own in _slices(truth, spec):
        theta = own.positions[0, 0]
        votes = draw_votes(rng, theta, own.all_items[0, 0], 0.1, spec.likelihood)
        if own.absence is not None and own.habits is not None:
            # Votes that are missing at random must hide an absence too.
            drawn = with_absences(rng, votes, theta, own.absence[0, 0], own.habits[0, 0, :, 0])
            ballots = drawn * (votes != 0)
            votes = np.hstack([votes * (ballots == votes), absences_of(ballots)])
        slices.append(votes)
    return slices


def _log_likelihood(draws: Draws, votes: Votes, likelihood: Likelihood) -> Floats:
    positions, items = draws.positions[0].astype(float), draws.all_items[0].astype(float)
    logs = likelihood.outcome_logs(votes, likelihood.predictors(positions, items), items)
    return np.asarray((logs * (votes != 0)).sum((1, 2)))


def _watched(draws: Draws, votes: list[Votes], spec: Specification) -> dict[str, Floats]:
    """One chain's raw parameters, some members and roll calls standing for all, and two sums."""
    positions, items = draws.positions[0].astype(float), draws.all_items[0].astype(float)
    pairs = zip(_slices(draws, spec), votes, strict=True)
    weights = symmetric_root(draws.covariance[0])
    found = {
        "log-likelihood": np.sum(
            [_log_likelihood(*each, spec.likelihood) for each in pairs], axis=0
        ),
        "spread of theta": np.log(positions.std(axis=1)).sum(axis=1),
    }
    if draws.second is not None:  # α breaks the ties of a count.
        slopes = draws.second[0, :, :, 0]
        found["second slopes in use"] = np.count_nonzero(slopes, axis=1) + items[:, 0, 1] / 1000
        found["size of second slopes"] = np.abs(slopes).sum(axis=1) + items[:, 0, 1] / 1000
    for name in ("widths", "absence", "habits", "absence_scale"):
        if (values := getattr(draws, name)) is not None:
            found[f"{name}[first]"], found[f"{name}[last]"] = (
                values[0, :, 0, 0],
                values[0, :, -1, -1],
            )
            spread = np.log(values[0]) if name == "widths" else values[0]
            found[f"mean of {name}"] = spread[..., -1].mean(axis=1)
            found[f"squares of {name}"] = (spread[..., 0] ** 2).sum(axis=1)
    for d in range(spec.dims):
        for n, which in ((0, "first"), (-1, "last"))[: 2 if spec.link else 1]:
            found[f"theta[{which},{d + 1}]"], found[f"b[{which},{d + 1}]"] = (
                positions[:, n, d],
                items[:, n, d],
            )
            found[f"alpha[{which}]"] = items[:, n, spec.dims]
        for e in [d] if spec.separable else range(d, spec.dims):
            found[f"A[{d + 1},{e + 1}]"] = weights[:, d, e]
        for term in np.flatnonzero(spec.present[d]):
            found[f"{spec.terms[term]}[{d + 1}]"] = draws.coefficients[0, :, d, term]
        if link := spec.link:
            for k in range(len(link.stepping)):
                n = int(np.argmax(link.gaps * (link.kinds == k)))
                found[f"step[{k},{d + 1}]"] = positions[:, n, d] - positions[:, link.previous[n], d]
                if not link.fixed:
                    found[f"omega[{k},{d + 1}]"] = np.asarray(draws.omega)[0, :, k, d]
            for c in range(1, link.chamber_count):
                own = positions[:, link.homes == c, d]
                found[f"mean of chamber {c}[{d + 1}]"] = own.mean(axis=1)
                slopes = items[:, link.chambers.repeat(np.diff(link.items)) == c, d]
                found[f"slopes of chamber {c}[{d + 1}]"] = slopes.std(axis=1)
    return found


def tilt(chain: Chain) -> None:
    """Give a chain an umbrella, which a small legislature would seldom call for."""
    reference = chain.metric.reference[:-1]
    # The coordinate is then the mean R² of the reference on θ.
    knots, lifts = np.linspace(0, 1, 5), np.array([2, 2, 2, 1.5, 0])
    chain.target = chain.target._replace(
        umbrella=Umbrella(reference, reference / reference.size, knots, lifts)
    )


def ranks(
    spec: Specification,
    roll_calls: int,
    gaps: Sequence[int],
    seed: int,
    truth_from: Specification | None = None,
    tilted: bool = False,
    engine: type[NativeSampler] = NativeSampler,
) -> dict[str, float]:
    """The ranks of one simulated truth among the draws, spread over (0, 1).

    Ranks among correlated draws pile up at both ends, so wider `gaps` between draws are tried in
    turn. `truth_from` simulates from another model than the one fitted, which should be caught.
    """
    rng = np.random.default_rng([seed, 0])
    truth = draw_from_prior(rng, truth_from or spec, roll_calls)
    slices = _simulated(rng, truth, spec)
    sampler = engine(slices, spec, [np.random.SeedSequence([seed, 1])])
    votes = [np.hsplit(each, 1 + spec.absences)[0] for each in slices]
    if tilted:
        tilt(sampler.chains[0])
    sampler.extend(5, gaps[0])
    for gap in gaps:
        drawn = _watched(sampler.extend(_DRAWS, gap), votes, spec)
        slowest = [
            values for name, values in drawn.items() if name.startswith(("log", "A", "mean"))
        ]
        if summarise(np.column_stack(slowest)[None]).ess_bulk.min() >= _LEAST_ESS:
            break
    return {
        name: float(((drawn[name] < true).sum() + rng.random()) / (_DRAWS + 1))
        for name, true in _watched(truth, votes, spec).items()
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
