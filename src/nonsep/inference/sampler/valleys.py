"""A second warm-up, for chains that mix slowly: it looks for another mode, and for a way across.

The chains are first pushed far along each of the directions in which the positions move most
slowly. If that brings a second mode to light, they learn an umbrella that fills the valley between.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from nonsep.arrays import Floats, Singles
from nonsep.inference.sampler.chain import Chain, run_all
from nonsep.inference.sampler.umbrella import Umbrella, no_umbrella
from nonsep.inference.sampler.warmup import measure
from nonsep.inference.sampling import Parallel
from nonsep.inference.specification import Draws
from nonsep.numerics.diagnostics import summarise

_ROUND, _SETTLING = 50, 15  # Iterations.
# So many directions are searched, out to so many standard deviations.
_DIRECTIONS, _FARTHEST = 4, 4.5
# An umbrella is learnt in a number of rounds between these, until its coordinate has that ESS.
_LEAST_ROUNDS, _MOST_ROUNDS, _ENOUGH_ESS = 5, 9, 30
# Paths are this many times as long under an umbrella, where the way is level.
_REACH = 2
# The roll calls' walls limit the step, so members can be lighter than their curvature suggests.
_MEMBERS_MASS = 0.15
_CANDIDATES, _KNOTS, _BANDWIDTHS = 100, 64, 35
# In log density: the most that is lifted, the least dip that counts as a valley, and how far below
# the first a second mode can lie and still be told from stray draws.
_DEEPEST, _SHALLOWEST, _FAINTEST = 7.0, 1.0, 4.0
# The share of a valley's depth that is filled. With more, too few iterations would count.
_FILL = 0.9


def _fitted(positions: Singles, reference: Floats) -> Floats:
    """(chain, draw, D N): the fitted values of the (D, N) `reference`, given each draw's θ."""
    design = np.concatenate([positions, np.ones_like(positions[..., :1])], axis=-1, dtype=float)
    slopes = np.linalg.solve(design.mT @ design, (reference @ design).mT)
    return np.asarray((design @ slopes).mT.reshape(*positions.shape[:2], -1))


def _slowest(fitted: Floats) -> Floats:
    """Rows of weights, for the sums whose variance is greatest beside that of their steps."""
    steps = np.diff(fitted, axis=1).reshape(-1, fitted.shape[-1])
    values, paces = fitted.reshape(-1, fitted.shape[-1]), steps.var(axis=0) + 1e-12
    chosen = np.argsort(values.var(axis=0) / paces)[-_CANDIDATES:]
    moved = np.cov(steps[:, chosen].T) + 0.3 * np.diag(paces[chosen])
    weights = np.zeros((len(chosen), fitted.shape[-1]))
    weights[:, chosen] = eigh(np.cov(values[:, chosen].T), moved)[1].T[::-1]
    return weights[:_DIRECTIONS]


def _lifts(umbrella: Umbrella, fitted: Floats) -> Floats:
    return np.interp(fitted @ umbrella.weights.ravel(), umbrella.knots, umbrella.lifts).ravel()


def _importance(fitted: Floats, umbrellas: list[Umbrella]) -> Floats:
    """Weights that turn equally many draws from under each umbrella into the posterior's.

    They are the multistate estimator of Shirts and Chodera (2008).
    """
    boosts = np.exp([_lifts(umbrella, fitted) for umbrella in umbrellas])
    weights = np.ones(boosts.shape[1])
    for _ in range(100):
        weights = 1 / (1 / (boosts @ weights) @ boosts)
    return np.asarray(weights / weights.sum())


def _levelling(values: Floats, importance: Floats, deepest: float) -> tuple[Floats, Floats]:
    """The knots and lifts under which a coordinate with these `values` would be about uniform."""
    width = np.ptp(values) / _BANDWIDTHS + 1e-12
    knots = np.linspace(values.min() - 2 * width, values.max() + 2 * width, _KNOTS)
    density = np.exp(-(((knots[:, None] - values.ravel()) / width) ** 2) / 2) @ importance
    lifts = -np.log(density / density.max() + np.exp(-deepest))
    return knots, lifts - lifts.min()


def _valley(lifts: Floats) -> slice | None:
    """The knots from the mode on one side of the deepest valley to the mode on the other."""
    rim = np.maximum(np.minimum.accumulate(lifts), np.minimum.accumulate(lifts[::-1])[::-1])
    floor = int((lifts - rim).argmax())
    if lifts[floor] - rim[floor] < _SHALLOWEST:
        return None
    return slice(lifts[:floor].argmin(), floor + lifts[floor:].argmin() + 1)


@dataclass(eq=False)
class _Explorer:
    """The chains, their `recent` draws, and the fitted values of all that they have `seen`."""

    chains: list[Chain]
    parallel: Parallel
    reference: Floats
    recent: Draws
    seen: Floats
    reach: int

    def umbrella(self, weights: Floats, knots: Floats, lifts: Floats) -> Umbrella:
        return Umbrella(self.reference, weights.reshape(self.reference.shape), knots, _FILL * lifts)

    def run(self, umbrella: Umbrella, iterations: int) -> Draws:
        """Adapt under `umbrella`, with a mass that suits all the recent draws."""
        some = self.recent.take(slice(None, None, 1 + len(self.recent) // 40))
        parts = (np.concatenate(each).mT for each in (some.positions, some.items))
        metric = measure(self.chains[0].target, *parts)
        metric.members[:] *= _MEMBERS_MASS
        for chain in self.chains:
            chain.target, chain.metric = chain.target._replace(umbrella=umbrella), metric
            chain.tuning = chain.tuning._replace(
                reach=max(self.reach, _REACH * bool(umbrella.lifts.size))
            )
        draws = run_all(self.chains, self.parallel, iterations, rate=0.08)
        self.seen = np.concatenate([self.seen, _fitted(draws.positions, self.reference)], axis=1)
        return draws

    def two_modes(self) -> Umbrella | None:
        """A first umbrella, if the draws so far fall into two modes."""
        weights = _slowest(self.seen)[0]
        values = self.seen @ weights
        knots, lifts = _levelling(values, np.ones(values.size), _FAINTEST)
        return self.umbrella(weights, knots, lifts) if _valley(lifts) else None

    def search(self) -> Umbrella | None:
        start, scores = self.seen, np.linspace(-_FARTHEST, _FARTHEST, _KNOTS)
        for weights in _slowest(start):
            if found := self.two_modes():
                return found
            knots = (start @ weights).mean() + (start @ weights).std() * scores
            self.run(self.umbrella(weights, knots, scores**2 / 2), _ROUND)
        return self.two_modes()

    def learn(self, first: Umbrella) -> tuple[Umbrella, float]:
        """The umbrella over the valley, and how many iterations it takes for one to count."""
        umbrellas, rounds = [first], []
        for done in range(1, _MOST_ROUNDS + 1):
            rounds.append(self.run(umbrellas[-1], _ROUND))
            # The early rounds would overweigh whichever mode the chains started in.
            self.recent = Draws.joined(rounds[done // 3 :])
            fitted, weights = self.seen[:, -len(self.recent) :], _slowest(self.seen)[0]
            importance = _importance(fitted, umbrellas[done // 3 :])
            knots, lifts = _levelling(fitted @ weights, importance, _DEEPEST)
            umbrellas.append(self.umbrella(weights, knots, lifts))
            ess = summarise(fitted @ weights[:, None]).ess_bulk[0]
            if (between := _valley(lifts)) and done >= _LEAST_ROUNDS and ess >= _ENOUGH_ESS:
                break
        if not between:
            return no_umbrella(), 1.0
        umbrella = self.umbrella(weights, knots[between], lifts[between])
        return umbrella, float(importance @ np.exp(_lifts(umbrella, fitted)))


def explore(
    chains: list[Chain], draws: Draws, parallel: Parallel, reach: int = 1
) -> tuple[list[Chain], int]:
    """Tune `chains` anew from their `draws`. Without an umbrella, paths have that `reach`.

    Also returns how many ordinary iterations each one that counts now costs.
    """
    reference = chains[0].metric.reference[:-1]
    explorer = _Explorer(
        chains, parallel, reference, draws, _fitted(draws.positions, reference), reach
    )
    first = explorer.search()
    umbrella, tries = explorer.learn(first) if first else (no_umbrella(), 1.0)
    explorer.run(umbrella, _SETTLING)
    return explorer.chains, round(tries * explorer.chains[0].tuning.reach)
