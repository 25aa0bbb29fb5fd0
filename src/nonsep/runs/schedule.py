"""Which fits a run still needs, and running them in an order that chaining allows."""

import hashlib
import json
import logging
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from nonsep.model.compiled import Floats
from nonsep.runs.chaining import inherit
from nonsep.runs.preparation import Prepared
from nonsep.runs.progress import Tracker
from nonsep.runs.results import Result
from nonsep.runs.sampling import default_cap
from nonsep.runs.session import Job
from nonsep.runs.settings import Settings
from nonsep.runs.store import Slot, Store
from nonsep.runs.workers import Workers

log = logging.getLogger("nonsep")


@dataclass(frozen=True, eq=False)
class Step:
    """One fit of a run. Its `key` covers its data, its settings and its predecessor's key."""

    job: Job
    before: "Step | None"
    key: str

    @property
    def slot(self) -> Slot:
        return self.job.prepared.session.label, self.job.model


def _guess(points: pl.DataFrame, prepared: Prepared, model: str) -> Floats | None:
    """(N, D): the posterior means in `points` for this fit, with newcomers at the centre."""
    session, dims = prepared.session, range(1, prepared.sides.shape[1] + 1)
    rows = points.filter(pl.col("session").cast(pl.String) == str(session.label), model=model)
    means = {(member, dim): mean for member, dim, mean in rows["member_id", "dim", "mean"].rows()}
    guess = np.array([[means.get((m, d), 0.0) for d in dims] for m in session.members["member_id"]])
    return guess if guess.any(axis=0).all() else None


def plan(
    sessions: list[Prepared],
    models: tuple[str, ...],
    settings: Settings,
    cap: int | None,
    start: pl.DataFrame | None,
) -> list[Step]:
    steps: list[Step] = []
    # Defaults stay out of the keys, so that a setting added later leaves stored fits standing.
    defaults = asdict(Settings())
    chosen = {name: value for name, value in asdict(settings).items() if value != defaults[name]}
    for prepared in sessions:
        for model in models:
            before = steps[-len(models)] if settings.chain and len(steps) >= len(models) else None
            content = [prepared.digest, model, chosen, before and before.key]
            key = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
            most = cap or default_cap(prepared.session.votes, settings.engine)
            guess = None if start is None else _guess(start, prepared, model)
            job = Job(prepared, model, settings, most, guess=guess)
            steps.append(Step(job, before, key))
    return steps


def outstanding(steps: list[Step], store: Store) -> list[Step]:
    """The steps with no stored fit, or with one that gave up sooner than it now would."""
    fits = store.fits()
    return [
        step
        for step in steps
        if (row := fits.get(step.slot)) is None
        or (not row["converged"] and row["iterations"] < step.job.cap)
    ]


def _job(step: Step, store: Store) -> Job:
    """The step's job, with what its stored predecessor hands on."""
    if step.before is None:
        return step.job
    earlier, slot = step.before.job.prepared, step.before.slot
    means = store.rows("ideal_points", slot)["mean"].to_numpy().reshape(earlier.sides.shape)
    anchored = np.array(store.fits()[slot]["anchored"])
    return replace(step.job, inheritance=inherit(earlier, means, anchored, step.job.prepared))


def execute(due: list[Step], store: Store, pool: Workers, tracker: Tracker, unit: str) -> None:
    """Run each step once its predecessor has converged. Only this thread writes."""
    waiting = list(due)
    running: dict[Future[Result], tuple[Step, str]] = {}
    while True:
        converged = {slot for slot, row in store.fits().items() if row["converged"]}
        for step in [s for s in waiting if s.before is None or s.before.slot in converged]:
            waiting.remove(step)
            name = f"{unit} {step.slot[0]}, {step.slot[1]}"
            work = partial(_job(step, store).run, pool.spread, partial(tracker.tell, name))
            running[pool.lead(work)] = step, name
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            step, name = running.pop(future)
            store.add(step.slot, step.key, future.result())
            row = store.fits()[step.slot]
            outcome = "converged" if row["converged"] else "had not converged"
            log.info("%s: %s after %s iterations.", name, outcome, f"{row['iterations']:,}")
            tracker.finish(name)
