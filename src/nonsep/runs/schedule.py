"""Which fits a run still needs, and running them in an order that chaining allows."""

import hashlib
import json
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from nonsep.arrays import Floats
from nonsep.inference.sampling import Parallel
from nonsep.messages import log
from nonsep.models import find
from nonsep.models.interface import Fit, Inheritance, Model, Prepared, Task, Tell
from nonsep.runs.chaining import following, inherit
from nonsep.runs.progress import Tracker
from nonsep.runs.run import Slot
from nonsep.runs.settings import Settings
from nonsep.runs.store import Store
from nonsep.runs.workers import Workers


@dataclass(frozen=True, eq=False)
class Step:
    """One fit of a run. Its `key` covers its data, settings, revision and predecessor's key."""

    model: Model
    task: Task
    before: Step | None
    key: str

    @property
    def chained(self) -> bool:
        """Whether the fit before enters its model. Otherwise that only points its free axes."""
        return self.model.inherits and self.task.options.chain

    @property
    def slots(self) -> list[Slot]:
        """One, or for a joint model, one for each session."""
        return [(each.session.label, self.model.name) for each in self.task.sessions]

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


def _digest(prepared: Prepared, settings: Settings) -> str:
    """Identifies all that a fit takes from the data."""
    session = prepared.session
    names = session.members.select("member_id", "person_id").rows()
    digest = hashlib.sha256(repr((names, session.roll_calls["roll_call_id"].to_list())).encode())
    cells = session.outcomes if settings.absences == "missing" else session.ballots
    digest.update(repr(session.chambers).encode() * bool(session.chambers))
    for array in (cells, prepared.sides, *prepared.covariates.values()):
        digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()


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
    digests = {prepared: _digest(prepared, settings) for prepared in sessions}

    def step(some: tuple[Prepared, ...], model: Model, before: Step | None = None) -> Step:
        held = [each.session for each in some]
        content: list[object] = [
            *(digests[each] for each in some),
            model.name,
            model.revision,
            chosen,
            before and before.key,
            *model.identity(held, settings),
        ]
        key = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
        most = cap or model.cap(sum(each.votes.size for each in held), settings.engine)
        guess = None if start is None or model.joint else _guess(start, some[0], model.name)
        return Step(model, Task(some, settings, most, guess=guess), before, key)

    steps = [step(tuple(sessions), model) for model in map(find, models) if model.joint]
    latest: dict[Model, Step] = {}
    for prepared, model in product(sessions, map(find, models)):
        if not model.joint:
            # Unchained, a fit needs the one before only to point the axes that no poles define.
            follows = settings.chain or model.axes or prepared.unpoled.any()
            latest[model] = step((prepared,), model, latest.get(model) if follows else None)
            steps.append(latest[model])
    return steps


def outstanding(steps: list[Step], store: Store) -> list[Step]:
    """The steps with no stored fit, or with one that gave up sooner than it now would."""
    return [
        step
        for step in steps
        if any(
            row is None or (not row["converged"] and row["iterations"] < step.task.cap)
            for row in map(store.fits.get, step.slots)
        )
    ]


def _inheritance(step: Step, before: Step, store: Store) -> Inheritance:
    """What a stored fit hands on to the next."""
    [earlier], [later], [slot] = before.task.sessions, step.task.sessions, before.slots
    means = store.rows("ideal_points", slot)["mean"].to_numpy().reshape(earlier.sides.shape)
    return inherit(earlier, means, np.array(store.fits[slot]["anchored"]), later)


def _task(step: Step, store: Store) -> Task | None:
    """The step's task, or None while it waits for its predecessor to converge."""
    if step.before is None or not step.chained:
        return step.task
    if not store.fits.get(step.before.slots[0], {}).get("converged"):
        return None
    return replace(step.task, inheritance=_inheritance(step, step.before, store))


def _timed(model: Model, task: Task, parallel: Parallel, tell: Tell) -> tuple[list[Fit], float]:
    started = time.perf_counter()
    return model.fit(task, parallel, tell), time.perf_counter() - started


def _store(step: Step, fits: list[Fit], seconds: float, store: Store, name: str) -> None:
    if step.before and not step.chained:
        free = ~fits[0].anchored if step.model.axes else step.task.sessions[0].unpoled
        fits = [following(fits[0], _inheritance(step, step.before, store).positions, free)]
    store.add(step.key, step.model, dict(zip(step.task.sessions, fits, strict=True)), seconds)
    row = store.fits[step.slots[0]]
    outcome = "converged" if row["converged"] else "had not converged"
    log.info("%s: %s after %s iterations.", name, outcome, f"{row['iterations']:,}")


def execute(due: list[Step], store: Store, pool: Workers, tracker: Tracker, unit: str) -> None:
    """Run each step as soon as it can be, and store it after its predecessor.

    Only this thread writes.
    """
    waiting = list(due)
    started: dict[Step, Future[tuple[list[Fit], float]]] = {}
    while True:
        for step in list(waiting):
            if step.before in waiting or (task := _task(step, store)) is None:
                continue
            waiting.remove(step)
            tell = partial(tracker.tell, step.name(unit))
            started[step] = pool.coordinators.submit(_timed, step.model, task, pool.map, tell)
        if not (next_up := {f: step for step, f in started.items() if step.before not in started}):
            return
        for future in wait(next_up, return_when=FIRST_COMPLETED).done:
            del started[step := next_up[future]]
            _store(step, *future.result(), store, step.name(unit))
            tracker.finish(step.name(unit))
