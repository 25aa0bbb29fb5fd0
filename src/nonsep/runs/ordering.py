"""Working out the spectrum: the check for a bend, and then unfolding or the main axis."""

from concurrent.futures import as_completed
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from nonsep.arrays import Floats
from nonsep.data.ballots import tallies
from nonsep.data.chambers import chambers_apart
from nonsep.data.sessions import Label
from nonsep.errors import NonsepError
from nonsep.inference.orientation import main_axis
from nonsep.inference.scale import symmetric_root
from nonsep.messages import log
from nonsep.models import BENT, find
from nonsep.models.interface import Prepared, Task, Tell
from nonsep.models.unfolding.bend import gains
from nonsep.numerics.diagnostics import Summary, point_summary, summarise
from nonsep.runs.addenda import SPECTRUM, append
from nonsep.runs.preparation import prepared_session
from nonsep.runs.progress import tracking
from nonsep.runs.requirements import settings_for
from nonsep.runs.run import Run
from nonsep.runs.spectrum import MAIN_AXIS, sources
from nonsep.runs.workers import Workers, workers

# Unfolding sees only yeas and nays. With this many fitted abstentions for each nay, as at the UN,
# those say too little to judge the shape by, or to overrule the fit.
_FEW_ABSTENTIONS = 0.5
# A summary, the (chain, draw, member) draws, and whether they converged.
Places = tuple[Summary, Floats, bool]


def _positions(run: Run, label: Label, model: str) -> tuple[Floats, Floats]:
    """Draws of θ and of A. A point estimate is one draw, with the A that its roll calls imply."""
    stored = run.stored(label, model)
    if stored.draws:
        theta, weights = stored.draws("theta", "A")
        return theta.astype(float), weights
    slopes = find(model).cutting_planes(stored)[:, :-1]
    return stored.positions[None, None], symmetric_root(slopes.T @ slopes)[None, None]


def _along_main_axis(run: Run, labels: list[Label], model: str) -> dict[Label, Places]:
    """Of sessions that are on one scale. The axis points as the first dimension does."""
    parts = [_positions(run, label, model) for label in labels]
    theta = np.concatenate([theta for theta, _ in parts], axis=2)
    places = main_axis(theta, parts[0][1])
    summary = summarise if places.shape[1] > 1 else lambda own: point_summary(own[0, 0])
    ends = np.cumsum([theta.shape[2] for theta, _ in parts])[:-1]
    return {
        label: (summary(own), own, True)
        for label, own in zip(labels, np.split(places, ends, axis=2), strict=True)
    }


def _unfolded(
    run: Run, label: Label, source: str, folded: bool, pool: Workers, cap: int | None, tell: Tell
) -> Places:
    """By itself, with the first dimension's poles, and pointing as it does.

    A plane can be `folded` into a line in too many ways to sample, so that gets a point estimate.
    """
    whole = prepared_session(replace(run.panel[label], middle=False), run.settings, run.unit)
    sampled = not folded and run.sampled.filter(session=label, model=source).height > 0
    options = replace(
        settings_for(BENT, run.settings), dims=1, engine="native" if sampled else "map"
    )
    model, prepared = find(BENT), Prepared(whole.session, whole.sides[:, :1], whole.covariates)
    task = Task((prepared,), options, cap or model.cap(whole.session.votes.size, options.engine))
    [fit] = model.fit(task, pool.map, tell)
    summary = fit.positions[:, 0]
    places = fit.draws["posterior"]["theta"][1][..., 0] if sampled else summary.mean[None, None]
    turned = prepared.unpoled[0] and summary.mean @ run.means(label, source)[:, 0] < 0
    return summary.mirrored(turned), -places if turned else places, not fit.problems


def _rows(
    run: Run,
    label: Label,
    source: str,
    known: Places | None,
    pool: Workers,
    cap: int | None,
    tell: Tell,
) -> pl.DataFrame:
    """A joint model's places are `known`, since unfolding would take them off its one scale."""
    session = run.panel[label]
    _, nays, abstentions = tallies(session.outcomes).sum(axis=1)
    votes = max((part.votes for part in chambers_apart(session)), key=len)
    judged = abstentions < _FEW_ABSTENTIONS * nays and not run.panel.small
    found = pool.map(gains, [votes])[0] if judged else None
    unfolds = source == BENT or (not known and found is not None and found.shape == "bent")
    if unfolds and run.fit.filter(session=label, model=BENT, converged=True).is_empty():
        folded = found is not None and found.folded
        summary, places, converged = _unfolded(run, label, source, folded, pool, cap, tell)
    else:
        own = BENT if unfolds else source
        summary, places, converged = known or _along_main_axis(run, [label], own)[label]
    draws = pl.Series("draws", places.reshape(-1, places.shape[-1]).T.astype(np.float32))
    return session.members.select(
        pl.lit(pl.Series("session", [label])).first(),
        "member_id",
        "name",
        "party",
        *["chamber"] * bool(session.chambers),
        *(pl.Series(name, values).fill_nan(None) for name, values in vars(summary).items()),
        basis=pl.lit(BENT if unfolds else MAIN_AXIS),
        shape=pl.lit(found and found.shape, pl.String),
        bend=pl.lit(found and found.bend, pl.Float64),
        converged=converged,
        model=pl.lit(source),
        draws=draws.arr.to_list(),
    )


def order(
    run: Run, kept: pl.DataFrame | None, jobs: int | Workers | None, progress: bool, cap: int | None
) -> pl.DataFrame:
    """The table of the `kept` sessions and of all the others, which the run keeps if it can."""
    slots: dict[Label, str] = dict(sources(run).rows())
    parts = {} if kept is None else {k[0]: t for k, t in kept.group_by("session")}
    known: dict[Label, Places] = {}
    for model in (name for name in set(slots.values()) if find(name).joint):
        known |= _along_main_axis(run, [s for s in slots if slots[s] == model], model)

    def table() -> pl.DataFrame:
        return pl.concat((parts[each] for each in slots if each in parts), how="vertical_relaxed")

    def name(label: Label) -> str:
        return f"{run.unit} {label}, spectrum"

    due, refusal = [label for label in slots if label not in parts], None
    with workers(jobs) as pool, tracking(len(due), progress) as tracker:
        futures = {}
        for label in due:
            work = slots[label], known.get(label), pool, cap, partial(tracker.tell, name(label))
            futures[pool.coordinators.submit(_rows, run, label, *work)] = label
        for left, future in zip(reversed(range(len(due))), as_completed(futures), strict=True):
            parts[futures[future]] = rows = future.result()
            tracker.finish(name(futures[future]))
            try:
                if not left or rows["basis"][0] == BENT:  # An interrupt should lose little.
                    append(run, SPECTRUM, table())
            except NonsepError as error:
                refusal = error
    if refusal:
        log.warning("The run does not keep its spectrum. %s", refusal)
    return table()
