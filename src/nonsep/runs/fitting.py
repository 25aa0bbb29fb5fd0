"""`fit`: from a panel to a run."""

import shutil
import weakref
from collections.abc import Mapping
from dataclasses import fields, replace
from datetime import date
from itertools import pairwise, product
from os import PathLike
from pathlib import Path

import polars as pl

from nonsep.arguments import Names, choose, whole_number
from nonsep.data.ranges import span_of
from nonsep.data.screening import MINORITY
from nonsep.data.sessions import Panel, Session, as_panel
from nonsep.errors import NonsepError
from nonsep.inference.specification import Priors
from nonsep.messages import log
from nonsep.models import REGISTRY, find
from nonsep.runs.folders import folder_for, locked, refuse_conflict
from nonsep.runs.preparation import empty_poles, prepare, screened
from nonsep.runs.progress import tracking
from nonsep.runs.requirements import asked_for, default_models, implied, require
from nonsep.runs.run import Run, open_run
from nonsep.runs.schedule import execute, outstanding, plan
from nonsep.runs.settings import Settings
from nonsep.runs.spectrum import completed, has_spectrum
from nonsep.runs.store import Store
from nonsep.runs.workers import Workers, workers


class ConvergenceError(NonsepError):
    """A session reached the cap on iterations. `run` holds all that was fitted."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


def fit(
    panel: Panel | Session,
    *,
    model: Names | None = None,
    out: str | PathLike[str] | None = None,
    start: pl.DataFrame | None = None,
    jobs: int | Workers | None = None,
    cluster: str | None = None,
    max_iterations: int | None = None,
    progress: bool = True,
    spectrum: bool = True,
    engine: str = "native",
    dims: int | None = None,
    chain: bool = True,
    seed: int = 1,
    low: Names | None = None,
    high: Names | None = None,
    covariates: Names | None = None,
    where: Names | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    minority: float = MINORITY,
    min_votes: int | None = None,
    priors: Priors | Mapping[str, float] | None = None,
    omega: float | None = None,
    abstentions: str | None = None,
    absences: str = "missing",
    issue: Names | None = None,
    trend: int = 0,
    bootstrap: int = 0,
) -> Run:
    """Fit each session of a panel until it has converged.

    Args:
        panel: From `load` or `read`, or one of its sessions.
        model: A name from `nonsep.models.REGISTRY`, or a list. By default the paper's two, if
            the poles allow.
        out: The run folder. What it already holds is kept, and only the rest is fitted. By default
            a temporary folder, which lasts as long as the result; see `Run.save`.
        start: An earlier run's `ideal_points`, to start from wherever they fit at least as well
            as a fresh start. They do not enter the model.
        jobs: How many cores to use. By default all. The results do not depend on it.
        cluster: The address of a Dask scheduler, whose workers are used instead.
        max_iterations: When to give up on a session. By default, from 4,000 iterations of each
            chain for the largest to 200,000 for a Senate, and 4,000 with Stan.
        progress: Whether to show progress on standard error: a bar, or in a pipe, a line at times.
        spectrum: Whether to work out `Run.spectrum` now. Otherwise that waits until it is used.
        engine: "native", "stan", or "map" for point estimates.
        dims: The number of dimensions. By default 2, or the highest that has a pole. It is 1 for a
            U.S. state, the UN, the Court, issues and unfolding.
        chain: Whether each session's residuals predict the next's ideal points.
        seed: The random seed.
        low, high: Poles, each "[DIM:]COLUMN=VALUE". They replace that dimension's defaults.
        covariates: Numeric member columns that also predict the ideal points.
        where: Conditions on roll calls: "COLUMN=VALUE", "COLUMN!=VALUE" or "COLUMN~TEXT".
        since, until: The first and the last day of the roll calls to use.
        minority, min_votes: The limits of screening. By default a member needs 20 votes, or on a
            court one.
        priors: A `Priors`, or a mapping of some of its fields.
        omega: A fixed step size for the dynamic model's random walk.
        abstentions: "missing", or "middle" for an outcome between nay and yea. The latter is the
            default for the UN.
        absences: "missing", or "informative" for a second response to the same position.
        issue: For the issue-adjusted model, the roll calls' column of issues, or several of flags.
        trend: The degree of DW-NOMINATE's career trends, from 0 to 3.
        bootstrap: How many parametric bootstrap fits give NOMINATE's errors.

    Raises:
        ConvergenceError: If a session did not converge. Sessions chained after it are not fitted.
    """
    given = locals()
    panel = as_panel(panel)
    model = asked_for(panel, model)
    options = {each.name: given[each.name] for each in fields(Settings)}
    options |= {k: value for k, value in implied(panel, model).items() if options[k] is None}
    chosen = Settings.of(options, panel.dimensions)
    models = None if model is None else choose("model", model, REGISTRY)
    cap = None if max_iterations is None else whole_number("max_iterations", max_iterations, 1)
    panel = screened(panel, chosen)
    # Checked before anything is written, so that a mistake leaves no folder behind.
    prepared = prepare(panel, chosen)
    models = models or default_models(prepared, panel.unit)
    if out is None or not Path(out, "run.json").expanduser().exists():
        require(prepared, models, chosen, panel.unit)

    with workers(jobs, cluster) as pool, folder_for(out) as path:
        refuse_conflict(path, panel, chosen)
        with locked(path):
            refuse_conflict(path, panel, chosen)
            store = Store(path)
            if store.held:
                panel = _merged(store.held.panel, panel)
                models = choose("model", [*models, *store.held.manifest["models"]], REGISTRY)
                prepared = prepare(panel, chosen)
                require(prepared, models, chosen, panel.unit)
            for remark in empty_poles(panel, chosen):
                log.warning("%s", remark)
            if chosen.chain and any(find(name).inherits for name in models):
                _announce_gaps(panel)
            steps = plan(prepared, models, chosen, cap, start)
            keys = {slot: step.key for step in steps for slot in step.slots}
            store.plan(
                panel,
                chosen,
                {slot: keys[slot] for slot in product([s.label for s in panel], models)},
            )
            due = outstanding(steps, store)
            if len(due) < len(steps):
                log.info(
                    "%s already holds %d of the %d fits.", path, len(steps) - len(due), len(steps)
                )
            with tracking(len(due), progress) as tracker:
                execute(due, store, pool, tracker, panel.unit)
            run = open_run(path)
            if spectrum and has_spectrum(run):
                completed(run, pool, progress, cap)

    if out is None:
        weakref.finalize(run, shutil.rmtree, path, ignore_errors=True)
    _require_convergence(run, len(keys))
    return run


def _merged(held: Panel, asked: Panel) -> Panel:
    """The sessions of both. Numbered ones go in order, and others as they were asked for."""
    labels = [session.label for session in asked]
    sessions = {session.label: session for session in (*held, *asked)}
    if all(isinstance(label, int) for label in sessions):
        return replace(asked, sessions=tuple(sessions[label] for label in sorted(sessions)))
    if len(labels) == len(sessions):
        return asked
    if [label for label in sessions if label in labels] != labels:
        raise NonsepError(
            f"The run holds sessions {', '.join(str(session.label) for session in held)}, and the "
            f"place of {', '.join(map(str, labels))} among them is unclear. Give all the sessions "
            "in order, or choose another folder with --out."
        )
    return replace(asked, sessions=tuple(sessions.values()))


def _announce_gaps(panel: Panel) -> None:
    for earlier, later in pairwise(session.label for session in panel):
        if isinstance(earlier, int) and isinstance(later, int) and later > earlier + 1:
            log.warning(
                "%s %d takes its residuals from %d, across a gap.", panel.unit, later, earlier
            )


def _require_convergence(run: Run, planned: int) -> None:
    fits = run.fit
    if (failed := fits.filter(converged=False)).is_empty():
        return
    reasons = " ".join(
        f"{run.unit} {span_of(rows['session'])}, {rows['model'][0]}, had not converged after "
        f"{rows['iterations'][0]:,} iterations: {rows['problems'][0]}."
        for rows in failed.partition_by("key", "iterations", "problems")
    )
    left = (
        f" The {planned - fits.height} fits after it are not made." if planned > fits.height else ""
    )
    raise ConvergenceError(
        f"{reasons}{left} Raise --max-iterations, or try fewer dimensions or other poles.", run
    )
