"""How well a run's models predict each vote when it is left out."""

import numpy as np
import polars as pl

from nonsep.arrays import Singles
from nonsep.data.sessions import Label
from nonsep.errors import NonsepError
from nonsep.inference.leaving_out import leave_out
from nonsep.likelihoods.interface import Likelihood
from nonsep.messages import log
from nonsep.models import BASELINE
from nonsep.questions.lines import warn_of_unconverged
from nonsep.runs.addenda import append
from nonsep.runs.progress import tracking
from nonsep.runs.run import KEYS, Run
from nonsep.runs.workers import workers


def _draws(run: Run, label: Label) -> dict[str, tuple[Likelihood, Singles, Singles]]:
    models = [run.sampled_model(label, name) for name in run.sampled.filter(session=label)["model"]]
    return {m.name: (m.likelihood, *m.draws(run.stored(label, m.name))) for m in models}


def _require_same_outcomes(run: Run, other: Run, label: Label) -> None:
    """A fit's elpd is a sum over its own outcomes, so it says nothing beside one of others."""
    if label not in other.sampled["session"].to_list():
        raise NonsepError(f"{other.path} has no posterior draws for {run.unit} {label}.")
    own, theirs = run.panel[label], other.panel[label]
    if own.middle != theirs.middle:
        cause = "one counts abstentions as an outcome, and the other leaves them out"
    elif not np.array_equal(own.outcomes, theirs.outcomes):
        cause = f"in {run.unit} {label} they have other members, roll calls or votes"
    else:
        return
    raise NonsepError(
        f"LOO cannot compare these runs, since their outcomes differ: {cause}. Fit both to the "
        "same votes, with the same --abstentions and screening."
    )


def loo(
    run: Run, *, against: Run | None = None, jobs: int | None = None, progress: bool = True
) -> pl.DataFrame:
    """PSIS-LOO for each fit, from its stored draws. The run keeps the table, for its report.

    Args:
        against: Another run of the same outcomes, such as one in fewer dimensions. Differences are
            then from its first model, and the table is not kept.

    Returns:
        A row per session and model: `votes`, `elpd` with its `se`, `p_loo`, the `difference` in
        elpd from the separable model with its `difference_se`, and the number of votes whose Pareto
        k is low enough to trust (`k_good`; at most 0.67 for the 1,000 draws that a fit stores), at
        most 1 (`k_bad`) and above (`k_very_bad`).
    """
    labels, rows = run.sampled["session"].unique(maintain_order=True), []
    if labels.is_empty():
        raise NonsepError("LOO needs posterior draws, and this run has only point estimates.")
    warn_of_unconverged(run, run.sampled.select(KEYS).rows())
    if against:
        for label in labels:
            _require_same_outcomes(run, against, label)
        baselines = against.sampled.unique("session", keep="first", maintain_order=True)
        warn_of_unconverged(against, (s for s in baselines.select(KEYS).rows() if s[0] in labels))
    with workers(jobs) as pool, tracking(len(labels), progress) as tracker:
        for label in labels:
            draws, baseline = _draws(run, label), BASELINE
            if against:
                name, theirs = next(iter(_draws(against, label).items()))
                baseline = f"{name} in {against.path.resolve().name}"
                draws[baseline] = theirs
            found = leave_out(run.panel[label].outcomes, draws, baseline, pool.map)
            rows += [{"session": label, "model": model, **row} for model, row in found.items()]
            tracker.finish()
    table = pl.DataFrame(
        rows, schema_overrides=dict.fromkeys(["difference", "difference_se"], pl.Float64)
    )
    if against:
        return table
    try:
        append(run, "loo", table)
    except NonsepError as error:
        log.warning("The run does not keep this LOO. %s", error)
    return table
