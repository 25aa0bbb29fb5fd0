"""Which fits a run still needs, and running them in an order that chaining allows."""

import hashlib
import json
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from nonsep.engines.interface import Spread
from nonsep.messages import log
from nonsep.model.compiled import Floats
from nonsep.runs.chaining import inherit
from nonsep.runs.dynamic import DynamicJob
from nonsep.runs.joint import careers_of
from nonsep.runs.nominate import MOST_ROUNDS, NominateJob
from nonsep.runs.point import PointJob
from nonsep.runs.preparation import Prepared
from nonsep.runs.progress import Tracker
from nonsep.runs.results import Result
from nonsep.runs.run import Slot
from nonsep.runs.sampling import default_cap
from nonsep.runs.session import Job
from nonsep.runs.settings import JOINT_MODELS, NOMINATE_MODELS, STATIC_MODELS, Settings
from nonsep.runs.store import Store
from nonsep.runs.workers import Workers

AnyJob = Job | DynamicJob | NominateJob


@dataclass(frozen=True, eq=False)
class Step:
    """One fit of a run. Its `key` covers its data, its settings and its predecessor's key."""

    job: AnyJob
    before: "Step | None"
    key: str

    @property
    def slots(self) -> list[Slot]:
        """One, or for a joint model, one for each session."""
        return [(each.session.label, self.job.model) for each in self.job.sessions]

    def name(self, unit: str) -> str:
        (first, model), (last, _) = self.slots[0], self.slots[-1]
        return f"{unit} {first}{f' to {last}' * (first != last)}, {model}"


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
    # Defaults stay out of the keys, so that a setting added later leaves stored fits standing.
    defaults = asdict(Settings())
    chosen = {name: value for name, value in asdict(settings).items() if value != defaults[name]}

    def step(some: tuple[Prepared, ...], model: str, before: Step | None = None) -> Step:
        content: list[object] = [
            *(each.digest for each in some),
            model,
            chosen,
            before and before.key,
        ]
        if model in JOINT_MODELS:
            content.append(
                [[each.session.label for each in some], careers_of(some).owners.tolist()]
            )
        key = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
        if model in NOMINATE_MODELS:
            return Step(NominateJob(some, model, settings, cap or MOST_ROUNDS), None, key)
        most = cap or default_cap(sum(each.session.votes.size for each in some), settings.engine)
        if model == "dynamic":
            return Step(DynamicJob(some, model, settings, most), None, key)
        guess = None if start is None else _guess(start, some[0], model)
        kind = PointJob if settings.engine == "map" else Job
        return Step(kind(some[0], model, settings, most, guess=guess), before, key)

    steps = [step(tuple(sessions), model) for model in models if model in JOINT_MODELS]
    latest: dict[str, Step] = {}
    for prepared, model in product(sessions, models):
        if model not in JOINT_MODELS:
            steps.append(step((prepared,), model, latest.get(model)))
            if settings.chain and model in STATIC_MODELS:
                latest[model] = steps[-1]
    return steps


def outstanding(steps: list[Step], store: Store) -> list[Step]:
    """The steps with no stored fit, or with one that gave up sooner than it now would."""
    fits = store.fits()
    return [
        step
        for step in steps
        if any(
            row is None or (not row["converged"] and row["iterations"] < step.job.cap)
            for row in map(fits.get, step.slots)
        )
    ]


def _job(step: Step, store: Store) -> AnyJob:
    """The step's job, with what its stored predecessor hands on."""
    if step.before is None or not isinstance(step.job, Job):
        return step.job
    [earlier], [slot] = step.before.job.sessions, step.before.slots
    means = store.rows("ideal_points", slot)["mean"].to_numpy().reshape(earlier.sides.shape)
    anchored = np.array(store.fits()[slot]["anchored"])
    return replace(step.job, inheritance=inherit(earlier, means, anchored, step.job.prepared))


def _timed(job: AnyJob, spread: Spread, tell: Callable[[str], None]) -> list[Result]:
    """A joint fit's seconds are shared evenly among its sessions."""
    started = time.perf_counter()
    results = job.run(spread, tell)
    seconds = (time.perf_counter() - started) / len(results)
    for result in results:
        result.tables["fit"] = result.tables["fit"].with_columns(seconds=seconds)
    return results


def execute(due: list[Step], store: Store, pool: Workers, tracker: Tracker, unit: str) -> None:
    """Run each step once its predecessor has converged. Only this thread writes."""
    waiting = list(due)
    running: dict[Future[list[Result]], Step] = {}
    while True:
        converged = {slot for slot, row in store.fits().items() if row["converged"]}
        for step in [s for s in waiting if s.before is None or s.before.slots[0] in converged]:
            waiting.remove(step)
            tell = partial(tracker.tell, step.name(unit))
            running[pool.lead(partial(_timed, _job(step, store), pool.spread, tell))] = step
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            step = running.pop(future)
            store.add(step.key, dict(zip(step.slots, future.result(), strict=True)))
            row = store.fits()[step.slots[0]]
            outcome = "converged" if row["converged"] else "had not converged"
            log.info(
                "%s: %s after %s iterations.", step.name(unit), outcome, f"{row['iterations']:,}"
            )
            tracker.finish(step.name(unit))
