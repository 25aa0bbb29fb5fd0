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
from nonsep.runs.chaining import Inheritance, inherit
from nonsep.runs.dynamic import DynamicJob
from nonsep.runs.joint import careers_of
from nonsep.runs.mirroring import following
from nonsep.runs.nominate import MOST_ROUNDS, NominateJob
from nonsep.runs.point import PointJob
from nonsep.runs.preparation import Prepared
from nonsep.runs.progress import Tracker
from nonsep.runs.provenance import REVISIONS
from nonsep.runs.results import Result
from nonsep.runs.run import Slot
from nonsep.runs.sampling import default_cap
from nonsep.runs.session import Job
from nonsep.runs.settings import JOINT_MODELS, NOMINATE_MODELS, Settings
from nonsep.runs.store import Store
from nonsep.runs.workers import Workers

AnyJob = Job | DynamicJob | NominateJob


@dataclass(frozen=True, eq=False)
class Step:
    """One fit of a run. Its `key` covers its data, settings, revision and predecessor's key."""

    job: AnyJob
    before: Step | None
    key: str

    @property
    def chained(self) -> bool:
        """Whether the fit before enters its model. Otherwise that only points its free axes."""
        return isinstance(self.job, Job) and self.job.settings.chain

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
            REVISIONS[model],
            chosen,
            before and before.key,
        ]
        if model in JOINT_MODELS:
            content.append(
                [[each.session.label for each in some], careers_of(some).owners.tolist()]
            )
        key = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
        if model in NOMINATE_MODELS:
            return Step(NominateJob(some, model, settings, cap or MOST_ROUNDS), before, key)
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
            # Unchained, a fit needs the one before only to point the axes that have no poles.
            free = model in NOMINATE_MODELS or not np.ptp(prepared.sides, axis=0).all()
            before = latest.get(model) if settings.chain or free else None
            steps.append(step((prepared,), model, before))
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


def _inheritance(step: Step, before: Step, store: Store) -> Inheritance:
    """What a stored fit hands on to the next."""
    [earlier], [later], [slot] = before.job.sessions, step.job.sessions, before.slots
    means = store.rows("ideal_points", slot)["mean"].to_numpy().reshape(earlier.sides.shape)
    return inherit(earlier, means, np.array(store.fits()[slot]["anchored"]), later)


def _job(step: Step, store: Store) -> AnyJob | None:
    """The step's job, or None while it waits for its predecessor to converge."""
    if step.before is None or not step.chained or not isinstance(step.job, Job):
        return step.job
    if not store.fits().get(step.before.slots[0], {}).get("converged"):
        return None
    return replace(step.job, inheritance=_inheritance(step, step.before, store))


def _timed(job: AnyJob, spread: Spread, tell: Callable[[str], None]) -> list[Result]:
    """A joint fit's seconds are shared evenly among its sessions."""
    started = time.perf_counter()
    results = job.run(spread, tell)
    seconds = (time.perf_counter() - started) / len(results)
    for result in results:
        result.tables["fit"] = result.tables["fit"].with_columns(seconds=seconds)
    return results


def _store(step: Step, results: list[Result], store: Store, name: str) -> None:
    if step.before and not step.chained:
        free = np.ptp(step.job.sessions[0].sides, axis=0) == 0
        if isinstance(step.job, NominateJob):
            free = ~results[0].tables["fit"]["anchored"][0].to_numpy()
        results = [following(results[0], _inheritance(step, step.before, store).positions, free)]
    store.add(step.key, dict(zip(step.slots, results, strict=True)))
    row = store.fits()[step.slots[0]]
    outcome = "converged" if row["converged"] else "had not converged"
    log.info("%s: %s after %s iterations.", name, outcome, f"{row['iterations']:,}")


def execute(due: list[Step], store: Store, pool: Workers, tracker: Tracker, unit: str) -> None:
    """Run each step as soon as it can be, and store it after its predecessor.

    Only this thread writes.
    """
    waiting = list(due)
    started: dict[Step, Future[list[Result]]] = {}
    while True:
        for step in list(waiting):
            if step.before in waiting or (job := _job(step, store)) is None:
                continue
            waiting.remove(step)
            tell = partial(tracker.tell, step.name(unit))
            started[step] = pool.lead(partial(_timed, job, pool.spread, tell))
        if not (next_up := {f: step for step, f in started.items() if step.before not in started}):
            return
        for future in wait(next_up, return_when=FIRST_COMPLETED).done:
            del started[step := next_up[future]]
            _store(step, future.result(), store, step.name(unit))
            tracker.finish(step.name(unit))
