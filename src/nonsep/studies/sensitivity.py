"""How far A depends on the choices that define the dimensions."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from nonsep.arguments import Names, whole_number
from nonsep.data.poles import describe, pole_matrix
from nonsep.data.sessions import Panel, Pole
from nonsep.errors import NonsepError
from nonsep.inference.sampling import CHAINS
from nonsep.messages import log
from nonsep.models import BASELINE, find
from nonsep.models.item_response import lack_of_poles
from nonsep.questions.cautions import unsound_scale
from nonsep.runs.addenda import addendum, append
from nonsep.runs.fitting import ConvergenceError, fit
from nonsep.runs.preparation import prepare
from nonsep.runs.progress import tracking
from nonsep.runs.requirements import indistinct_poles, settings_for
from nonsep.runs.run import KEYS, Run
from nonsep.runs.settings import Settings
from nonsep.runs.workers import Workers, threads, workers


@dataclass(frozen=True, eq=False)
class _Variant:
    name: str
    panel: Panel
    settings: Settings


def _has_members(panel: Panel, pole: Pole) -> bool:
    holding = (session for session in panel if pole in session.poles)
    return any(pole_matrix(s.members, [pole], pole.dim).any() for s in holding)


def _without(panel: Panel, pole: Pole) -> Panel:
    sessions = (replace(s, poles=tuple(p for p in s.poles if p != pole)) for s in panel)
    return replace(panel, sessions=tuple(sessions))


def _variants(run: Run, model: str, low: Names, high: Names) -> Iterator[_Variant]:
    # The poles in force become the sessions' defaults, so that any can be left out or replaced.
    sessions = (replace(session, poles=run.settings.poles(session.poles)) for session in run.panel)
    panel = replace(run.panel, sessions=tuple(sessions))
    settings = settings_for(model, replace(run.settings, low=(), high=()))
    if low or high:
        own = Settings.of(asdict(settings) | {"low": low, "high": high, "dims": None})
        if any(pole.dim > settings.dims for pole in own.own_poles):
            raise NonsepError(
                f"A pole is on dimension {own.dims}, and the run has {settings.dims}."
            )
        own = replace(own, dims=settings.dims)
        sides = (f"{s} {' '.join(p)}" for s, p in (("low", own.low), ("high", own.high)) if p)
        prepare(panel, own)  # A mistake in these poles is an error, not a variant to pass over.
        yield _Variant(", ".join(sides), panel, own)
        return
    if settings.chain and len(panel) > 1 and find(model).inherits:
        yield _Variant("without the residual", panel, replace(settings, chain=False))
    for pole in dict.fromkeys(pole for session in panel for pole in session.poles):
        if _has_members(panel, pole):
            yield _Variant(f"without {describe(pole)}", _without(panel, pole), settings)


@contextmanager
def _quietly() -> Iterator[logging.Logger]:
    """Each refit would repeat what the run's own fit said. Yields a logger that is still heard."""
    level, heard = log.level, log.getChild("sensitivity")
    heard.setLevel(log.getEffectiveLevel())
    log.setLevel(max(logging.WARNING, heard.level))
    try:
        yield heard
    finally:
        log.setLevel(level)


def _keeps_poles(variant: _Variant, crossed: bool) -> bool:
    prepared = prepare(variant.panel, variant.settings)
    if crossed and lack_of_poles(prepared, ""):
        log.warning("%s: passed over, as a dimension would have no pole.", variant.name)
    elif fault := indistinct_poles(prepared, variant.panel.unit):
        log.warning("%s: passed over. %s", variant.name, fault)
    else:
        return True
    return False


def _moved(run: Run, model: str, pool: Workers, cap: int | None, variant: _Variant) -> pl.DataFrame:
    work: dict[str, Any] = {"jobs": pool, "max_iterations": cap, "progress": False}
    try:
        refit = fit(variant.panel, model=model, spectrum=False, **work, **asdict(variant.settings))
    except ConvergenceError as error:
        refit = error.run
        log.warning("%s: %s", variant.name, error)
    entries = run.weights.filter(pl.col("parameter").str.starts_with("A["))
    baseline = entries.select(*KEYS, "parameter", baseline="mean", baseline_sd="sd")
    both = refit.weights.join(baseline, [*KEYS, "parameter"], maintain_order="left")
    change = pl.col("mean") - pl.col("baseline")
    return both.join(refit.fit.select(*KEYS, "converged"), KEYS, maintain_order="left").select(
        *KEYS,
        pl.lit(variant.name).alias("variant"),
        *("parameter", "baseline", "mean", "lower", "upper"),
        change.alias("change"),
        (change / pl.col("baseline_sd")).alias("in_sds"),
        *("weakly_anchored", "converged"),
    )


def sensitivity(
    run: Run,
    *,
    low: Names = (),
    high: Names = (),
    jobs: int | None = None,
    cluster: str | None = None,
    max_iterations: int | None = None,
    progress: bool = True,
) -> pl.DataFrame:
    """Fit a run again without the residual, and without each group of its poles in turn.

    Given `low` or `high`, it is fitted once instead, with those poles on the dimensions that they
    name. The model is the run's first sampled one, with the separable baseline coming last.
    Results are kept in the run as they come, and used again. Given `max_iterations`, those
    that had not converged are tried again.

    Returns:
        A row per `variant` that the run holds, session and entry of A: the run's own mean as
        `baseline`; the variant's `mean`, `lower` and `upper`; the `change`, also `in_sds` of the
        baseline; and whether the variant is `weakly_anchored` and `converged`.
    """
    if max_iterations is not None:
        whole_number("max_iterations", max_iterations, 1)
    if run.sampled.is_empty():
        raise NonsepError("This run has only point estimates, and no A whose moves could be shown.")
    model = min(
        (m.name for m in run.models if m.name in run.sampled["model"]),
        key=lambda name: name == BASELINE,
    )
    if find(model).joint and run.drifting_scale:
        raise NonsepError(unsound_scale(run)[0])
    if not (fitted := run.fit.filter(model=model))["converged"].all():
        raise NonsepError(
            f"The {model} fit has not converged. Fit again with more --max-iterations."
        )
    crossed = run.weights.filter(model=model, parameter="A[1,2]").height > 0
    variants = list(_variants(run, model, low, high))
    tables = {}
    if (held := addendum(run, "sensitivity")) is not None:
        tables = {key[0]: rows for key, rows in held.partition_by("variant", as_dict=True).items()}

    def is_due(variant: _Variant) -> bool:
        if (rows := tables.get(variant.name)) is None:
            return True
        if not rows["converged"].all():
            return max_iterations is not None
        return rows["session"].n_unique() < fitted.height

    due = [each for each in variants if is_due(each) and _keeps_poles(each, crossed)]
    with (
        workers(jobs, cluster) as pool,
        threads(1 + pool.count // CHAINS) as fits,
        tracking(len(due), progress) as tracker,
        _quietly() as heard,
    ):
        refit = partial(_moved, run, model, pool, max_iterations)
        for variant, rows in zip(due, fits.map(refit, due), strict=True):
            tables[variant.name] = rows
            append(run, "sensitivity", pl.concat(tables.values()))
            heard.info("%s: %s.", variant.name, "fitted" if rows["converged"].all() else "given up")
            tracker.finish()
    if not tables:
        raise NonsepError(
            "This run has no pole and no residual that could be left out. Try other poles with "
            "--low and --high."
        )
    return pl.concat(tables.values())


def largest_changes(table: pl.DataFrame) -> pl.DataFrame:
    """Of each variant's converged rows in `table`, the one that moved most for each entry of A."""
    rows = table.filter("converged").sort(pl.col("change").abs(), descending=True)
    largest = rows.unique(["variant", "parameter"], keep="first", maintain_order=True)
    columns = ("parameter", "variant", "session", "baseline", "mean", "change", "in_sds")
    return largest.sort("parameter", maintain_order=True).select(*columns, "weakly_anchored")
