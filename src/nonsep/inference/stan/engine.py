"""The Stan engine, and the data, start and first mass matrix that its program takes."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC, CmdStanModel

from nonsep.arrays import Floats, Singles, Votes
from nonsep.data.ballots import MIDDLE, leanings
from nonsep.errors import NonsepError
from nonsep.inference.mode import Mode, with_widths
from nonsep.inference.sampler.state import State, target_of
from nonsep.inference.sampler.warmup import find_frame
from nonsep.inference.sampling import Sampler
from nonsep.inference.scale import symmetric_root
from nonsep.inference.specification import INTERCEPT, POLE, RESIDUAL, Draws, Specification
from nonsep.inference.stan import program
from nonsep.likelihoods.ordered import WIDTH_PRIOR, Ordered
from nonsep.likelihoods.slices import curvature, sliced
from nonsep.messages import log
from nonsep.numerics.lanes import pad

Values = dict[str, Any]


def model_data(votes: Votes, specification: Specification) -> Values:
    design, abstentions = specification.design, np.argwhere(votes == MIDDLE) + 1
    return {
        "N": votes.shape[0],
        "J": votes.shape[1],
        "D": specification.dims,
        "K": len(specification.terms) - 3,
        "vote": leanings(votes),
        "middle": int(isinstance(specification.likelihood, Ordered)),
        "M": len(abstentions),
        "abstainer": abstentions[:, 0],
        "abstained_on": abstentions[:, 1],
        "width_prior": list(WIDTH_PRIOR),
        "pole": design[:, POLE].T,
        "residual": design[:, RESIDUAL].T,
        "covariates": design[0, 1:RESIDUAL].T,
        "separable": int(specification.separable),
        **{f"{name}_scale": scale for name, scale in vars(specification.priors).items()},
    }


def starting_values(state: State, separable: bool) -> Values:
    """The parameters, in the order of their declaration, with `state` as the working frame."""
    weights = symmetric_root(state.covariance)
    tau = np.sqrt(np.diag(weights))
    return {
        "x": state.positions[:-1].T,
        "slope": state.items[:-1],
        "height": state.items[-1],
        "G": np.eye(len(tau)),
        "m": np.zeros(len(tau)),
        "tau": tau,
        "Omega": [] if separable else [weights / np.outer(tau, tau)],
        "intercept": state.coefficients[:, INTERCEPT],
        "gamma": state.coefficients[:, POLE],
        "rho": state.coefficients[:, RESIDUAL],
        "effect": state.coefficients[:, 1:RESIDUAL].T,
        "log_width": state.further.ravel(),
        "width_mean": state.further.mean(axis=1),
        "width_spread": state.further.std(axis=1),
    }


def _block_variances(blocks: Singles, prior: Floats, count: int) -> Floats:
    precisions = blocks[:, :count].T.reshape(count, *prior.shape) + prior
    return np.asarray(np.diagonal(np.linalg.inv(precisions), axis1=1, axis2=2))


def first_metric(votes: Votes, specification: Specification, state: State) -> tuple[Floats, float]:
    """Rough posterior variances of the unconstrained parameters, and the frame's `slack`.

    With Stan's own first guess, a variance of 1 for all, warm-up costs more than all the rest.
    """
    (members, roll_calls), dims = votes.shape, specification.dims
    point = (
        pad(state.positions[:-1]),
        pad(with_widths(np.vstack([state.items, state.further]), dims)),
    )
    on_members, on_items = curvature(specification.likelihood, sliced(votes), *point)
    prior = np.eye(len(point[1]))
    prior[:dims, :dims] = np.linalg.inv(state.covariance)
    positions = _block_variances(on_members, np.eye(dims), members)
    items = _block_variances(on_items, prior, roll_calls)
    correlations = 0 if specification.separable else dims * (dims - 1) // 2
    positive = np.where(specification.present[:, [POLE, RESIDUAL]].T, 1 / members, 1.0)
    variances = [
        positions.T,
        items[:, :dims],
        items[:, dims],
        np.full(dims * (dims + 2) + correlations, 1 / (members + roll_calls)),
        np.full(dims, 1 / members),
        positive,
        np.full(dims * (len(specification.terms) - 3), 1 / members),
        items[:, dims + 1 :],
        np.full(2 * len(state.further), 1 / roll_calls),
    ]
    slack = np.sqrt(np.median(positions) / members)
    return np.concatenate([each.ravel() for each in variances]), float(slack)


_WARM_UP = 250


@dataclass(frozen=True, eq=False)
class _Chain:
    """What CmdStan needs to go on from where it stopped."""

    rng: np.random.Generator
    data: Values
    values: Values
    metric: Floats
    step: float


def _draws(fit: CmdStanMCMC, data: Values) -> Draws:
    """The model's draws, each dimension turned the way that the program drew for it."""
    get, way = fit.stan_variable, fit.stan_variable("way")[:, None]
    stats = fit.method_variables()
    weights = get("A") * way * way.mT
    effects = [get("effect")] if data["K"] else []
    signed = np.concatenate([get("intercept")[:, None], *effects], axis=1) * way
    coefficients = np.concatenate([signed, get("rho")[:, None], get("gamma")[:, None]], axis=1)
    items = np.concatenate([get("b").mT * way, get("alpha")[..., None]], axis=-1)
    return Draws(
        (get("theta") * way).astype(np.float32)[None],
        items.astype(np.float32)[None],
        (weights @ weights)[None],
        coefficients.mT[None],
        transitions=np.stack([stats["accept_stat__"], stats["divergent__"]], axis=-1)[None],
        widths=np.exp(get("log_width"), dtype=np.float32)[None, ..., None]
        if data["middle"]
        else None,
    )


def _advance(chain: _Chain, **options: Any) -> tuple[_Chain, Draws]:
    """Run CmdStan once."""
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
        return (replace(chain, values=values), _draws(fit, chain.data))


def _warm_up(votes: Votes, spec: Specification, mode: Mode, rng: np.random.Generator) -> _Chain:
    state = find_frame(rng, target_of([votes], spec), spec, mode)
    metric, slack = first_metric(votes, spec, state)
    data = model_data(votes, spec) | {"guess": state.positions[:-1].T, "slack": slack}
    # JSON loses the shape of an empty array, and Stan needs no value for one.
    values = {name: v for name, v in starting_values(state, spec.separable).items() if np.size(v)}
    chain = _Chain(rng, data, values, metric, 0.1)
    # The first metric is good, so one long window serves better than several short ones.
    windows = {"adapt_init_phase": 50, "adapt_metric_window": _WARM_UP - 90, "adapt_step_size": 40}
    return _advance(chain, iter_warmup=_WARM_UP, iter_sampling=1, **windows)[0]


class StanSampler(Sampler[_Chain]):
    def starter(self, mode: Mode) -> Callable[[np.random.Generator], _Chain]:
        [votes] = self.slices
        return partial(_warm_up, votes, self.spec, mode)

    def extend(self, draws: int, every: int) -> Draws:
        advance = partial(
            _advance, iter_warmup=0, adapt_engaged=False, iter_sampling=draws * every, thin=every
        )
        chains, pieces = zip(*self.parallel(advance, self.chains), strict=True)
        self.chains, drawn = list(chains), Draws.combine(np.concatenate, list(pieces))
        if diverged := int(np.asarray(drawn.transitions)[..., 1].sum()):
            log.warning("%d of %d Stan draws diverged.", diverged, draws * len(chains))
        return drawn
