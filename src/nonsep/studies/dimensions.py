"""How many dimensions the votes support, judged by votes that are held out."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from nonsep.arguments import whole_number
from nonsep.arrays import Floats, Votes
from nonsep.data.sessions import Panel, Session, as_panel
from nonsep.inference.mode import find_mode, polished, with_widths
from nonsep.inference.sampling import Parallel
from nonsep.likelihoods.ordered import ORDERED
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.statistics import standard_error
from nonsep.numerics.chunks import chunks
from nonsep.runs.preparation import screened
from nonsep.runs.progress import tracking
from nonsep.runs.requirements import implied
from nonsep.runs.settings import Settings
from nonsep.runs.workers import workers

_FOLDS, _MOST_STEPS = 5, 100


def _held_out(votes: Votes, folds: Votes, middle: bool, task: tuple[int, int]) -> Floats:
    """(2, votes): one fold's log probabilities at the mode of the rest, and which it predicts."""
    (dims, fold), likelihood = task, ORDERED if middle else PROBIT
    rest, held = votes * (folds != fold), (votes != 0) & (folds == fold)
    mode = polished(rest, find_mode(rest, dims, None, likelihood), _MOST_STEPS, likelihood)[0]
    items, found = with_widths(mode.items, dims).T, []
    for rows in chunks(votes):
        predictors = likelihood.predictors(mode.positions.T[rows], items)
        likeliest = likelihood.likeliest(predictors, items)
        right = votes[rows] == (np.sign(predictors) if likeliest is None else likeliest)
        member, roll_call = np.nonzero(held[rows])
        cast, own = votes[rows][None, member, roll_call], predictors[None, member, roll_call]
        found.append([likelihood.outcome_logs(cast, own, items[roll_call])[0], right[held[rows]]])
    return np.hstack(found)


def _rows(session: Session, most: int, seed: int, parallel: Parallel) -> Iterator[dict[str, Any]]:
    votes = session.outcomes
    folds = np.random.default_rng(seed).integers(_FOLDS, size=votes.shape, dtype=np.int8)
    tried = range(1, min(most, min(votes.shape) - 2) + 1)
    parts = parallel(
        partial(_held_out, votes, folds, session.middle), product(tried, range(_FOLDS))
    )
    logs, right = np.hstack(parts).reshape(2, len(tried), -1)
    best = logs[logs.sum(axis=1).argmax()]
    shortfalls = (each - best for each in logs)
    gaps = [(float(s.sum()), standard_error(len(s), s.sum(), s @ s)) for s in shortfalls]
    enough = next(dims for dims, (gap, se) in enumerate(gaps, 1) if gap >= -2 * se)
    for dims, own, (gap, se) in zip(tried, logs, gaps, strict=True):
        yield {
            "session": session.label,
            "dims": dims,
            "classification": float(right[dims - 1].mean()),
            "gmp": float(np.exp(own.mean())),
            "difference": gap,
            "difference_se": se,
            "recommended": dims == enough,
        }


def dimensions(
    panel: Panel | Session,
    most: int = 8,
    *,
    minority: float = Settings.minority,
    min_votes: int = Settings.min_votes,
    seed: int = 1,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> pl.DataFrame:
    """Five-fold cross-validation of point estimates in 1 to `most` dimensions, on screened votes.

    Returns:
        A row per session and number of `dims`: the held-out `classification` and `gmp`, and the
        `difference` in held-out log-likelihood from the best, with its `difference_se`. The fewest
        dimensions within two standard errors of the best are `recommended`.
    """
    most, seed = whole_number("most", most, 1), whole_number("seed", seed, 0)
    panel, limits = as_panel(panel), {"dims": 1, "minority": minority, "min_votes": min_votes}
    sessions, rows = screened(panel, Settings.of(implied(panel, None) | limits)), []
    with workers(jobs, cluster) as pool, tracking(len(sessions), progress) as tracker:
        for session in sessions:
            rows += list(_rows(session, most, seed, pool.map))
            tracker.finish()
    return pl.DataFrame(rows)
