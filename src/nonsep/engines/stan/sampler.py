"""The Stan engine."""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC, CmdStanModel

from nonsep.data.containers import Votes
from nonsep.engines.interface import Spread, one_by_one
from nonsep.engines.mode import Mode, find_mode
from nonsep.engines.native.start import find_frame
from nonsep.engines.native.state import target_of
from nonsep.engines.stan import program
from nonsep.engines.stan.inputs import Values, first_metric, model_data, starting_values
from nonsep.errors import NonsepError
from nonsep.messages import log
from nonsep.model.compiled import Floats
from nonsep.model.specification import Draws, Specification

_WARM_UP = 250


@dataclass(frozen=True, eq=False)
class _Chain:
    """What CmdStan needs to go on from where it stopped."""

    rng: np.random.Generator
    data: Values
    values: Values
    metric: Floats
    step: float


def _draws(fit: CmdStanMCMC, covariates: int) -> Draws:
    """The model's draws, each dimension turned the way that the program drew for it."""
    get, way = fit.stan_variable, fit.stan_variable("way")[:, None]
    weights = get("A") * way * way.mT
    effects = [get("effect")] if covariates else []
    signed = np.concatenate([get("intercept")[:, None], *effects], axis=1) * way
    coefficients = np.concatenate([signed, get("rho")[:, None], get("gamma")[:, None]], axis=1)
    items = np.concatenate([get("b").mT * way, get("alpha")[..., None]], axis=-1)
    return Draws(
        (get("theta") * way).astype(np.float32)[None],
        items.astype(np.float32)[None],
        (weights @ weights)[None],
        coefficients.mT[None],
    )


def _advance(chain: _Chain, **options: Any) -> tuple[_Chain, Draws, int]:
    """Run CmdStan once. Also returns how many of the draws kept had diverged."""
    model: CmdStanModel = program.compiled(program.source())
    with tempfile.TemporaryDirectory(prefix="nonsep-") as folder:
        try:
            fit = model.sample(
                chain.data,
                chains=1,
                seed=int(chain.rng.integers(2**31)),
                inits=chain.values,
                inv_metric=chain.metric,
                step_size=chain.step,
                sig_figs=17,
                output_dir=folder,
                show_progress=False,
                **options,
            )
        except RuntimeError as error:
            raise NonsepError(
                f"Stan stopped. Try --engine native. It said: {str(error)[:500]}"
            ) from error
        values = {name: fit.stan_variable(name)[-1] for name in chain.values}
        if options["iter_warmup"]:
            metric, step = np.asarray(fit.inv_metric)[0], np.asarray(fit.step_size)[0]
            chain = replace(chain, metric=metric, step=step)
        return (
            replace(chain, values=values),
            _draws(fit, chain.data["K"]),
            int(np.asarray(fit.divergences).sum()),
        )


def _warm_up(votes: Votes, spec: Specification, mode: Mode, rng: np.random.Generator) -> _Chain:
    state = find_frame(rng, target_of(votes, spec), spec, mode)
    metric, slack = first_metric(votes, spec, state)
    data = model_data(votes, spec) | {"guess": state.positions[:-1].T, "slack": slack}
    # JSON loses the shape of an empty array, and Stan needs no value for one.
    values = {name: v for name, v in starting_values(state, spec.separable).items() if np.size(v)}
    chain = _Chain(rng, data, values, metric, 0.1)
    # The first metric is good, so one long window serves better than several short ones.
    windows = {"adapt_init_phase": 50, "adapt_metric_window": _WARM_UP - 90, "adapt_step_size": 40}
    return _advance(chain, iter_warmup=_WARM_UP, iter_sampling=1, **windows)[0]


class StanSampler:
    """One warmed-up chain for each of the `seeds`, started near the optimiser's mode."""

    def __init__(
        self,
        votes: Votes,
        specification: Specification,
        seeds: list[np.random.SeedSequence],
        spread: Spread = one_by_one,
        guess: Floats | None = None,
    ) -> None:
        self._spread = spread
        [mode] = spread(partial(find_mode, dims=specification.dims, guess=guess), [votes])
        start = partial(_warm_up, votes, specification, mode)
        self._chains = spread(start, map(np.random.default_rng, seeds))

    def extend(self, draws: int, every: int = 1) -> Draws:
        advance = partial(
            _advance, iter_warmup=0, adapt_engaged=False, iter_sampling=draws * every, thin=every
        )
        chains, pieces, divergences = zip(*self._spread(advance, self._chains), strict=True)
        self._chains = list(chains)
        if sum(divergences):
            log.warning("%d of %d Stan draws diverged.", sum(divergences), draws * len(chains))
        return Draws.combine(np.concatenate, list(pieces))

    def retune(self, draws: Draws) -> None:
        return None
