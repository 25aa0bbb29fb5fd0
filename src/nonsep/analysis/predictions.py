"""What a stored fit says about each vote, whichever model made it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.data.containers import Label
from nonsep.model.compiled import Floats, Singles
from nonsep.model.nominate import Nominate
from nonsep.model.statistics import (
    mean_predictor,
    point_log_probabilities,
    probit_log_probabilities,
)
from nonsep.runs.run import Run
from nonsep.runs.settings import NOMINATE_MODELS


def stored_draws(run: Run, session: Label, model: str) -> tuple[Singles, Singles]:
    """θ, as (chain, draw, member, dim), and b with α, as (chain, draw, roll call, dim + 1)."""
    theta, beta, alpha, weights = run.draws(session, model, "theta", "beta", "alpha", "A")
    items = np.empty((*alpha.shape, beta.shape[-1] + 1), np.float32)
    for chain, own in enumerate(items):
        own[..., :-1], own[..., -1] = beta[chain] @ weights[chain].astype(np.float32), alpha[chain]
    return theta, items


def _estimates(run: Run, session: Label, model: str) -> tuple[Floats, dict[str, float]]:
    """A row for each roll call, and the `weights` table by parameter."""
    items = run.roll_calls.filter(session=session, model=model)["mean"].to_numpy()
    weights = run.weights.filter(session=session, model=model)["parameter", "mean"]
    return items.reshape(run.panel[session].votes.shape[1], -1), dict(weights.rows())


def nominate(run: Run, session: Label, model: str) -> Nominate:
    (items, entries), dims = _estimates(run, session, model), run.settings.dims
    weights = np.array([entries[f"w[{d + 1}]"] for d in range(dims)])
    parts = run.means(session, model), items[:, :dims], items[:, dims:], weights, entries["beta"]
    return Nominate(*parts, probit=model == "dwnominate")


def cutting_planes(run: Run, session: Label, model: str) -> Floats:
    """(J, D + 1): estimates of b and α. A yea is predicted where b'θ + α > 0."""
    if model in NOMINATE_MODELS:
        fit = nominate(run, session, model)
        normals = -(fit.weights**2) * fit.spreads
        planes = np.column_stack([normals, -(normals * fit.midpoints).sum(axis=1)])
        return np.asarray(planes * fit.beta)
    if run.settings.engine == "map":
        return _estimates(run, session, model)[0][:, : run.settings.dims + 1]
    return np.asarray(stored_draws(run, session, model)[1].mean(axis=(0, 1), dtype=float))


def log_probabilities(run: Run, session: Label, model: str) -> NDArray[Any]:
    """(N, J): of each vote cast, as the run's fit statistics take them."""
    votes = run.panel[session].votes
    if model in NOMINATE_MODELS:
        return nominate(run, session, model).log_probabilities(votes)
    if run.settings.engine == "map":
        planes = cutting_planes(run, session, model)
        return point_log_probabilities(votes, run.means(session, model), planes)
    return probit_log_probabilities(votes, mean_predictor(*stored_draws(run, session, model)))
