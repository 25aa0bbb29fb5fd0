"""How well a run's models account for the votes: in the sample, and with each vote left out."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.analysis.predictions import log_probabilities, stored_draws
from nonsep.data.containers import Label, Votes
from nonsep.engines.interface import Spread, one_by_one
from nonsep.errors import NonsepError
from nonsep.model.compiled import Floats, Singles
from nonsep.model.psis import ELPD, LPD, PARETO_K, pointwise_loo
from nonsep.model.statistics import fit_statistics
from nonsep.runs.kept import keep
from nonsep.runs.progress import tracking
from nonsep.runs.run import KEYS, Run
from nonsep.runs.workers import workers

_CELLS_PER_TASK = 10_000


def accuracy(run: Run, by: Literal["member", "roll_call"] | None = None) -> pl.DataFrame:
    """`votes`, `classification`, `apre` and `gmp` for each fit, or for its members or roll calls.

    They are measured at the posterior mean of each vote's linear predictor, or at a point estimate.
    A member who always voted with the majority has no APRE.
    """
    if by is None:
        return run.fit.select(*KEYS, "votes", "classification", "apre", "gmp")
    if by not in ("member", "roll_call"):
        raise NonsepError(f"Accuracy is by member or by roll_call, not by {by!r}.")
    tables = []
    for label, model in run.fit.select(KEYS).rows():
        session = run.panel[label]
        logs = log_probabilities(run, label, model)
        statistics = fit_statistics(session.votes, logs, axis=int(by == "member"))
        units = (
            session.members.select("member_id", "name", "party")
            if by == "member"
            else session.roll_calls.select("roll_call_id")
        )
        keys = pl.DataFrame([(label, model)], KEYS, orient="row")
        table = units.with_columns(**vars(statistics)).fill_nan(None)
        tables.append(keys.join(table, how="cross", maintain_order="right"))
    return pl.concat(tables, how="vertical_relaxed")


def _by_unit(draws: NDArray[Any]) -> Singles:
    """(chain, draw, unit, k) as (unit, k, draws)."""
    return np.ascontiguousarray(np.moveaxis(draws.reshape(-1, *draws.shape[2:]), 0, -1), np.float32)


def _loo_of_part(positions: Singles, part: tuple[Votes, Singles]) -> Floats:
    return pointwise_loo(part[0], positions, part[1])[:, part[0] != 0]


def votewise_loo(
    votes: Votes, positions: Singles, items: Singles, spread: Spread = one_by_one
) -> Floats:
    """(3, votes cast): the layers of `pointwise_loo`, in an order that depends on `votes` alone."""
    width = max(1, _CELLS_PER_TASK // len(votes))
    parts = (
        (votes[:, first : first + width].copy(), _by_unit(items[:, :, first : first + width]))
        for first in range(0, votes.shape[1], width)
    )
    return np.hstack(spread(partial(_loo_of_part, _by_unit(positions)), parts))


def total(values: Floats) -> tuple[float, float]:
    """A sum over votes, and its standard error."""
    return float(values.sum()), float(np.sqrt(len(values) * values.var(ddof=1)))


def _rows(run: Run, label: Label, spread: Spread) -> Iterator[dict[str, Any]]:
    models = run.sampled.filter(session=label)["model"].to_list()
    votes = run.panel[label].votes
    layers = {name: votewise_loo(votes, *stored_draws(run, label, name), spread) for name in models}
    for model, own in layers.items():
        elpd, se = total(own[ELPD])
        paired = model != "separable" and "separable" in layers
        gain = total(own[ELPD] - layers["separable"][ELPD]) if paired else (None, None)
        yield {
            "session": label,
            "model": model,
            "votes": own.shape[1],
            "elpd": elpd,
            "se": se,
            "p_loo": float((own[LPD] - own[ELPD]).sum()),
            "difference": gain[0],
            "difference_se": gain[1],
            "k_good": int((own[PARETO_K] <= 0.7).sum()),
            "k_bad": int(((own[PARETO_K] > 0.7) & (own[PARETO_K] <= 1)).sum()),
            "k_very_bad": int((own[PARETO_K] > 1).sum()),
        }


def loo(run: Run, *, jobs: int | None = None, progress: bool = True) -> pl.DataFrame:
    """PSIS-LOO for each fit, from its stored draws. The run keeps the table, for its report.

    Returns:
        A row per session and model: `votes`, `elpd` with its `se`, `p_loo`, the `difference` in
        elpd from the separable model with its `difference_se`, and the number of votes whose Pareto
        k is at most 0.7 (`k_good`), at most 1 (`k_bad`) and above (`k_very_bad`).
    """
    labels, rows = run.sampled["session"].unique(maintain_order=True), []
    if labels.is_empty():
        raise NonsepError("LOO needs posterior draws, and this run has only point estimates.")
    with workers(jobs) as pool, tracking(len(labels), progress) as tracker:
        for label in labels:
            rows += list(_rows(run, label, pool.spread))
            tracker.finish()
    table = pl.DataFrame(
        rows, schema_overrides=dict.fromkeys(["difference", "difference_se"], pl.Float64)
    )
    if os.access(run.path, os.W_OK):
        keep(run, "loo", table)
    return table
