"""The Monte Carlo study of Binding and Stoetzer's section 3."""

import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import as_completed
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nonsep.arguments import whole_number
from nonsep.arrays import Votes
from nonsep.errors import NonsepError
from nonsep.files import claim, parquet_bytes, require_free, write_files
from nonsep.inference.leaving_out import leave_out
from nonsep.inference.quantities import derived
from nonsep.inference.sampling import Sampled
from nonsep.inference.specification import Specification
from nonsep.likelihoods.probit import PROBIT
from nonsep.messages import log
from nonsep.models import BASELINE
from nonsep.models.interface import Task
from nonsep.models.item_response import NONSEPARABLE, SEPARABLE
from nonsep.models.posterior import sample_task
from nonsep.numerics.diagnostics import summarise
from nonsep.runs.folders import locked
from nonsep.runs.preparation import prepare
from nonsep.runs.progress import tracking
from nonsep.runs.settings import Settings
from nonsep.runs.workers import workers
from nonsep.studies.legislature import Simulation, simulate

TABLE = "montecarlo.parquet"

_CAP = 20_000
_SAVE_EVERY = 10
_ESTIMATES = dict.fromkeys(["truth", "mean", "sd", "lower", "upper"], pl.Float64)


@dataclass(frozen=True)
class _Study:
    members: int
    roll_calls: int
    misspecified: bool
    loo: bool
    seed: int


def _estimates(
    simulation: Simulation, spec: Specification, sampled: Sampled
) -> Iterator[dict[str, Any]]:
    for each in derived(sampled.oriented.restated, spec):
        summary = summarise(each.values[..., None])
        estimates = {name: getattr(summary, name)[0] for name in ("mean", "sd", "lower", "upper")}
        yield {"parameter": each.label, "truth": simulation.weights[each.label], **estimates}
    for d, means in enumerate(sampled.verdict.positions.mean.T):
        recovery = np.corrcoef(means, simulation.positions[:, d])[0, 1]
        yield {"parameter": f"recovery[{d + 1}]", "mean": recovery}


def _loo_rows(votes: Votes, fits: dict[str, Sampled]) -> dict[str, list[dict[str, Any]]]:
    stored = {model: sampled.stored.draws for model, sampled in fits.items()}
    found = leave_out(
        votes,
        {model: (PROBIT, own.positions, own.items) for model, own in stored.items()},
        BASELINE,
    )
    columns = {"elpd": ("elpd", "se"), "elpd_difference": ("difference", "difference_se")}
    return {
        model: [
            {"parameter": name, "mean": row[mean], "sd": row[error]}
            for name, (mean, error) in columns.items()
            if row[mean] is not None
        ]
        for model, row in found.items()
    }


def _replicate(study: _Study, number: int) -> pl.DataFrame:
    """Simulate one legislature and fit both models. It depends on its number and the seed alone."""
    rng = np.random.default_rng([study.seed, number])
    design = {
        "nonseparability": rng.uniform(-0.7, 0.7),
        "share": rng.uniform(0.5, 0.7),
        "correlation": rng.uniform(-0.3, 0.3),
    }
    seed = int(rng.integers(2**31))
    simulation = simulate(
        members=study.members,
        roll_calls=study.roll_calls,
        misspecified=study.misspecified,
        seed=seed,
        **design,
    )
    settings = Settings(seed=seed)
    [prepared] = prepare(simulation.panel, settings)
    arm = "misspecified: correlated residuals" if study.misspecified else "correlated poles"
    shared = {"replicate": number, "arm": arm, **design, "true_a12": simulation.weights["A[1,2]"]}
    task, models = Task((prepared,), settings, _CAP), {m.name: m for m in (SEPARABLE, NONSEPARABLE)}
    fits = {name: sample_task(model, task) for name, model in models.items()}
    scores = _loo_rows(prepared.session.votes, fits) if study.loo else {}
    rows = []
    for model, sampled in fits.items():
        about = shared | {"model": model, "converged": not sampled.verdict.problems}
        found = [
            *_estimates(simulation, models[model].specification(task), sampled),
            *scores.get(model, ()),
        ]
        rows += [about | dict.fromkeys(["parameter", *_ESTIMATES]) | row for row in found]
    return pl.DataFrame(rows, schema_overrides=_ESTIMATES)


def _held(folder: Path, study: _Study) -> list[pl.DataFrame]:
    """What an earlier start of the same study finished."""
    about, settings = folder / "study.json", json.dumps(asdict(study)).encode()
    if not (folder / TABLE).exists():
        write_files({about: settings})
        return []
    if not about.is_file() or about.read_bytes() != settings:
        require_free([folder / TABLE])
        raise NonsepError(f"{folder} holds a study with other settings. Choose another --out.")
    claim([folder / TABLE])
    return [pl.read_parquet(folder / TABLE, glob=False)]


def montecarlo(
    replicates: int = 1000,
    *,
    members: int = 100,
    roll_calls: int = 250,
    misspecified: bool = False,
    loo: bool = False,
    seed: int = 1,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> pl.DataFrame:
    """Fit both models, unscreened, to legislatures from `simulate` with random designs.

    Ω₁₂ is uniform within ±0.7, the first dimension's share of salience between 0.5 and 0.7, and
    the ideal points' correlation within ±0.3. With `out`, the table is kept in that folder as it
    grows, and the same call resumes or extends it.

    Returns:
        A row per replicate, model and `parameter`, with the design, the `truth` on the reported
        scale, and the posterior `mean`, `sd`, `lower` and `upper`. `recovery[d]` is the correlation
        of the estimated ideal points with the true ones. With `loo` come `elpd` and
        `elpd_difference`, whose `sd` is a standard error.
    """
    study = _Study(
        whole_number("members", members, 10),
        whole_number("roll_calls", roll_calls, 10),
        misspecified,
        loo,
        whole_number("seed", seed, 0),
    )
    wanted = set(range(1, whole_number("replicates", replicates, 1) + 1))
    with (
        tempfile.TemporaryDirectory() as scratch,
        locked(folder := Path(out or scratch).expanduser()),
    ):
        tables = _held(folder, study)
        due = sorted(wanted.difference(*(table["replicate"] for table in tables)))
        with workers(jobs, cluster) as pool, tracking(len(due), progress) as tracker:
            futures = [pool.executor.submit(_replicate, study, number) for number in due]
            for done, future in enumerate(as_completed(futures), start=1):
                tables.append(future.result())
                tracker.finish()
                if done % _SAVE_EVERY == 0 or done == len(due):
                    tables = [pl.concat(tables).sort("replicate", maintain_order=True)]
                    write_files({folder / TABLE: parquet_bytes(tables[0])})
                if done % (10 * _SAVE_EVERY) == 0:
                    log.info("%d of %d legislatures are fitted.", done, len(due))
    return tables[0].filter(pl.col("replicate") <= replicates)


ERROR = pl.col("mean") - pl.col("truth")
BOTH_CONVERGED = pl.col("converged").all().over("replicate")


def montecarlo_findings(table: pl.DataFrame) -> pl.DataFrame:
    """Each model's errors, over the legislatures in which both converged.

    Returns:
        A row per model and parameter: the mean error (`bias`), the `rmse`, the `coverage` of the
        95% intervals, and the error's slope on the true A₁₂ and on its absolute value.
    """
    usable = table.filter(BOTH_CONVERGED, pl.col("truth").is_not_null())
    a12 = pl.col("true_a12")
    return usable.group_by("model", "parameter", maintain_order=True).agg(
        legislatures=pl.len(),
        bias=ERROR.mean(),
        rmse=(ERROR**2).mean().sqrt(),
        coverage=pl.col("truth").is_between("lower", "upper").mean(),
        slope_on_a12=pl.cov(ERROR, a12) / a12.var(),
        slope_on_abs_a12=pl.cov(ERROR, a12.abs()) / a12.abs().var(),
    )
