"""The paper's two applications, from the publishers' files to its figures and claims."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from nonsep.errors import NonsepError
from nonsep.files import write_files
from nonsep.messages import log
from nonsep.plots import members, trends
from nonsep.plots.figure import Figure, save, titles
from nonsep.publishing.export import as_csv
from nonsep.runs.fitting import ConvergenceError, fit
from nonsep.runs.run import Run
from nonsep.sources.datasets import load
from nonsep.studies.claims import SESSIONS, check_claims, ranked_senators
from nonsep.studies.shifts import ENOUGH_SESSIONS


@dataclass(frozen=True, eq=False)
class Replication:
    """`claims` has a row per `claim`: the `rule`, what was `found`, and the `verdict`."""

    run: Run
    claims: pl.DataFrame
    figures: list[Path]


def _figures(run: Run) -> Iterator[Figure]:
    if run.panel.name == "ep":
        drawn = {"7": trends.non_separability}
    else:
        drawn = {"4a": trends.non_separability, "4b": trends.salience, "5": trends.correlation}
        if (senators := ranked_senators(run)).height:
            yield replace(
                members.shifted(senators, titles(run)[2], ENOUGH_SESSIONS), name="figure-6"
            )
    for number, draw in drawn.items():
        yield from (replace(figure, name=f"figure-{number}") for figure in draw(run))


def replicate(
    dataset: str,
    *,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> Replication:
    """Fit Senates 79-115 ("senate") or European Parliaments 1-5 ("ep"), chained, in both models.

    The run goes in `out`, by default `runs/replicate-DATASET`, with `claims.csv` and `figures/`.
    Claims are not checked if they need a session that the source lacks, or that did not converge.
    """
    if (name := dataset.strip().lower()) not in SESSIONS:
        raise NonsepError(f"The paper has no application to {dataset!r}. Choose senate or ep.")
    panel = load(name, SESSIONS[name], progress=progress)
    folder = out or Path("runs", f"replicate-{name}")
    try:
        run = fit(panel, out=folder, spectrum=False, jobs=jobs, cluster=cluster, progress=progress)
    except ConvergenceError as error:
        log.warning("%s", error)
        run = error.run
    claims = check_claims(run)
    write_files({run.path / "claims.csv": as_csv(claims)})
    return Replication(run, claims, sorted(save(_figures(run), run.path / "figures")))
