"""How well a run's models predict each vote when it is left out."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from nonsep.arrays import Floats, Singles, Votes
from nonsep.errors import NonsepError
from nonsep.inference.sampling import Parallel, one_by_one
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.statistics import standard_error
from nonsep.messages import log
from nonsep.models import BASELINE
from nonsep.numerics.lanes import WIDTH
from nonsep.numerics.psis import greatest_good_k, pointwise_loo
from nonsep.runs.addenda import append
from nonsep.runs.progress import tracking
from nonsep.runs.run import Run
from nonsep.runs.workers import workers


def _sums(
    votes: Votes, draws: Mapping[str, tuple[Likelihood, Singles, Singles]], first: int
) -> Floats:
    """For each model, sums over the block of roll calls from `first`. `leave_out` names them."""
    block = slice(first, first + WIDTH)
    found = {
        model: pointwise_loo(likelihood, votes[:, block], positions, items[:, block])
        for model, (likelihood, positions, items) in draws.items()
    }
    rows = []
    for model, (elpd, density, k) in found.items():
        good = k <= greatest_good_k(len(draws[model][2]))
        gain = elpd - found[BASELINE][0] if BASELINE in found else np.zeros(0)
        terms = elpd, elpd**2, gain, gain**2, density, good, k <= 1
        rows.append([each.sum() for each in terms])
    return np.array(rows)


def leave_out(
    votes: Votes,
    draws: Mapping[str, tuple[Likelihood, Singles, Singles]],
    parallel: Parallel = one_by_one,
) -> dict[str, dict[str, Any]]:
    """Each model's row of `loo`, from its likelihood and what its `draws` method gives."""
    arranged = {}
    for model, (likelihood, *both) in draws.items():
        theta, items = (each.reshape(-1, *each.shape[2:]) for each in both)
        arranged[model] = likelihood, np.ascontiguousarray(theta.transpose(1, 2, 0)).mT, items
    parts = parallel(partial(_sums, votes, arranged), range(0, votes.shape[1], WIDTH))
    count, rows = int(np.count_nonzero(votes)), {}
    for model, sums in zip(draws, np.sum(parts, axis=0).tolist(), strict=True):
        elpd, squares, gain, gain_squares, density, good, bearable = sums
        paired = model != BASELINE and BASELINE in draws
        rows[model] = {
            "votes": count,
            "elpd": elpd,
            "se": standard_error(count, elpd, squares),
            "p_loo": density - elpd,
            "difference": gain if paired else None,
            "difference_se": standard_error(count, gain, gain_squares) if paired else None,
            "k_good": int(good),
            "k_bad": int(bearable - good),
            "k_very_bad": int(count - bearable),
        }
    return rows


def loo(run: Run, *, jobs: int | None = None, progress: bool = True) -> pl.DataFrame:
    """PSIS-LOO for each fit, from its stored draws. The run keeps the table, for its report.

    Returns:
        A row per session and model: `votes`, `elpd` with its `se`, `p_loo`, the `difference` in
        elpd from the separable model with its `difference_se`, and the number of votes whose Pareto
        k is low enough to trust (`k_good`; at most 0.67 for the 1,000 draws that a fit stores), at
        most 1 (`k_bad`) and above (`k_very_bad`).
    """
    labels, rows = run.sampled["session"].unique(maintain_order=True), []
    if labels.is_empty():
        raise NonsepError("LOO needs posterior draws, and this run has only point estimates.")
    with workers(jobs) as pool, tracking(len(labels), progress) as tracker:
        for label in labels:
            models = [
                run.sampled_model(label, name)
                for name in run.sampled.filter(session=label)["model"]
            ]
            draws = {m.name: (m.likelihood, *m.draws(run.stored(label, m.name))) for m in models}
            found = leave_out(run.panel[label].votes, draws, pool.map)
            rows += [{"session": label, "model": model, **row} for model, row in found.items()]
            tracker.finish()
    table = pl.DataFrame(
        rows, schema_overrides=dict.fromkeys(["difference", "difference_se"], pl.Float64)
    )
    try:
        append(run, "loo", table)
    except NonsepError as error:
        log.warning("The run does not keep this LOO. %s", error)
    return table
