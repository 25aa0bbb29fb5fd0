"""Placing further people on a run's scale, without fitting it again."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from nonsep.arguments import choose
from nonsep.arrays import Floats, Singles, Votes
from nonsep.data.chambers import side_by_side
from nonsep.data.sessions import Label, Panel, Session, as_panel
from nonsep.errors import NonsepError
from nonsep.inference.placing import place
from nonsep.inference.scale import symmetric_root
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.slices import sliced
from nonsep.messages import listing, log
from nonsep.models import REGISTRY
from nonsep.numerics.diagnostics import Summary, summarise
from nonsep.numerics.lanes import pad
from nonsep.questions.lines import warn_of_unconverged
from nonsep.runs.progress import tracking
from nonsep.runs.run import Run, labelled
from nonsep.runs.workers import workers

_NUMBERED = re.compile(r"^(?:v|x|rc|vote|roll[ _]?call)?[ _.]?0*(\d+)$")


def _keys(session: Session, numbers: bool) -> list[str]:
    """Its roll calls' ids in lower case, or with `numbers`, the 12 of an id such as V012."""
    ids = [str(each).strip().casefold() for each in session.roll_calls["roll_call_id"]]
    bare = [_NUMBERED.sub(r"\1", each) for each in ids]
    return bare if numbers and len(set(bare)) == len(ids) else ids


def _aligned(given: Session, fitted: Session, name: str) -> Votes:
    """The `given` votes, in the columns of the fitted ones."""
    ids = fitted.roll_calls["roll_call_id"]
    if "roll_call_id" in given.made_up and not (
        ids.dtype.is_integer() and ids.is_between(1, given.votes.shape[1]).all()
    ):
        raise NonsepError(
            f"These votes do not name their roll calls, and are not all of {name}'s in order. "
            f"Head each with the run's roll_call_id, such as {listing(ids[:3])}."
        )
    numbered = any(each.roll_calls["roll_call_id"].dtype.is_integer() for each in (given, fitted))
    own, theirs = (_keys(each, numbered) for each in (given, fitted))
    columns = {key: j for j, key in enumerate(own)}
    found = np.array([columns.get(key, -1) for key in theirs])
    if not (matched := int((found >= 0).sum())):
        raise NonsepError(
            f"None of these roll calls ({listing(own[:5])}) is among those fitted in {name} "
            f"({listing(theirs[:5])}). Name each by the run's roll_call_id."
        )
    log.info(
        "%s: %d of the %d roll calls given were fitted, and are used.", name, matched, len(own)
    )
    outcomes = replace(given, middle=fitted.middle).outcomes
    return np.where(found >= 0, outcomes[:, found], 0).astype(np.int8)


def _summary(
    likelihood: Likelihood, items: Singles, priors: Floats, seed: int, votes: Votes
) -> Summary:
    drawn = place(np.random.default_rng(seed), likelihood, sliced(votes[None]), items, priors)
    return summarise(drawn[None])


def _scored(run: Run, label: Label, model: str, given: Session, jobs: int | None) -> pl.DataFrame:
    if run.panel[label].chambers and given.chamber:
        [given] = side_by_side([given])
    votes = _aligned(given, run.panel[label], f"{run.unit} {label}")
    fitted = run.sampled_model(label, model)
    theta, items = map(np.concatenate, fitted.draws(run.stored(label, model)))
    means = theta.mean(axis=1, keepdims=True, dtype=float)
    roots = symmetric_root((theta - means).mT @ (theta - means) / (theta.shape[1] - 1))
    priors = np.ascontiguousarray(np.concatenate([roots, means.mT], axis=-1))
    padded = pad(items.mT.reshape(-1, items.shape[1])).reshape(len(items), items.shape[2], -1)
    with workers(jobs) as pool:
        summaries = pool.map(
            partial(_summary, fitted.likelihood, padded, priors, run.settings.seed), votes
        )
    dims = pl.DataFrame({"dim": range(1, run.settings.dims + 1)})
    people = given.members.select("member_id", "name", "party", votes=(votes != 0).sum(axis=1))
    rows = labelled((label, model), people)
    return rows.join(dims, how="cross", maintain_order="left_right").with_columns(
        pl.when(pl.col("votes") > 0)
        .then(pl.Series(np.concatenate([getattr(each, name)[: len(dims)] for each in summaries])))
        .alias(name)
        for name in ("mean", "sd", "lower", "upper")
    )


def score(
    run: Run,
    votes: Panel | Session,
    *,
    session: Label | None = None,
    model: str | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> pl.DataFrame:
    """Place people who took positions on a run's roll calls. Their votes change nothing else.

    Each has the normal prior that matches that session's members, and no pole.

    Args:
        run: With posterior draws.
        votes: From `read` or `load`. Roll calls are matched by `roll_call_id`.
        session: Which of the run's sessions they belong to. By default, the one that `votes`
            state, or else the run's only one.
        model: By default, the run's first.
        jobs: How many cores to use. By default all.
        progress: Whether to show a progress bar in a terminal or a notebook.

    Returns:
        A row per person and `dim`, with the number of `votes` used, and the `mean`, `sd`, `lower`
        and `upper`. These are missing for anyone with no votes.
    """
    given = as_panel(votes).sessions
    model = model and choose("model", model, REGISTRY)[0]
    given = tuple(each for each in given if str(each.label) == str(session)) or given
    if len(given) > 1 and session is not None:
        raise NonsepError("These votes have several sessions, each with its label. Give no other.")
    stated = session is None and (len(given) > 1 or "label" not in given[0].made_up)
    if not stated and session is None and len(run.labels) > 1:
        raise NonsepError(
            f"Say with --session which these roll calls are from: {listing(run.labels)}."
        )
    slots = [run.select(each.label if stated else session, model) for each in given]
    warn_of_unconverged(run, slots)
    with tracking(len(given), progress) as tracker:
        tables = []
        for slot, each in zip(slots, given, strict=True):
            tables.append(_scored(run, *slot, each, jobs))
            tracker.finish()
    return pl.concat(tables, how="vertical_relaxed")
