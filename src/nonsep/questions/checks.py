"""Posterior predictive checks: whether votes that a fit makes up look like the real ones."""

import numpy as np
import polars as pl

from nonsep.arrays import Floats, Integers, Votes
from nonsep.data.ballots import leanings
from nonsep.data.chambers import chamber_blocks
from nonsep.data.columns import by_size
from nonsep.data.sessions import Session
from nonsep.questions.lines import Sessions, sampled_slots, summaries
from nonsep.questions.votes import Drawn, drawn
from nonsep.runs.run import Run, labelled

_REPLICATES = 200
# A larger chamber is checked on so many evenly spaced members and roll calls.
_MOST_MEMBERS, _MOST_ROLL_CALLS = 120, 600
_MOST_PARTIES, _LEAST_PARTY = 4, 5
# A margin is close if it is under this share of the yeas and nays.
_CLOSE = 0.1


def _spaced(places: Integers, most: int) -> Integers:
    return places.take(np.linspace(0, len(places) - 1, min(most, len(places))).astype(int))


def _measures(votes: Votes, parties: dict[str, Integers]) -> dict[str, float]:
    sides = leanings(votes)
    margins = np.abs(sides.sum(axis=0)) / np.maximum(np.count_nonzero(sides, axis=0), 1)
    found = {"mean margin": margins.mean(), "share of close votes": (margins < _CLOSE).mean()}
    for name, rows in parties.items():
        lead = np.abs(sides[rows].sum(axis=0)).sum() / max(np.count_nonzero(sides[rows]), 1)
        found[f"unity of {name}"] = (1 + lead) / 2
    return found


def _pair_errors(votes: list[Votes]) -> Floats:
    """For the real and each made-up set: how far pairs agree beyond what their positions explain.

    It is the root mean square, over pairs, of the covariance of their votes' residuals.
    """
    sides, cast = leanings(np.array(votes)).astype(np.float32), (votes[0] != 0).astype(np.float32)
    sides -= sides[1:].mean(axis=0)
    pairs = np.triu_indices(len(cast), 1)
    shared, products = (cast @ cast.T)[pairs], (sides @ sides.mT)[:, *pairs]
    return np.asarray(np.sqrt(products**2 @ (1 / np.maximum(shared, 1)) / shared.sum()) / 2)


def _checked(
    whole: Session, fit: Drawn, seed: int, rows: Integers, columns: Integers
) -> pl.DataFrame:
    rows, columns = _spaced(rows, _MOST_MEMBERS), _spaced(columns, _MOST_ROLL_CALLS)
    session, rng = whole.only(rows, columns), np.random.default_rng(seed)
    likelihood, theta, items = fit
    cast, party = session.outcomes != 0, session.members["party"].cast(pl.String)
    largest = [name for name, n in by_size(party.sort()).items() if n >= _LEAST_PARTY]
    parties = {name: np.flatnonzero(party.eq_missing(name)) for name in largest[:_MOST_PARTIES]}
    # Each replicate takes its noise from another place in one long draw.
    noise, votes = likelihood.noise(rng, (3 * cast.size,)).astype(np.float32), [session.outcomes]
    for own, places in zip(items[:, columns], theta[:, rows], strict=True):
        errors = noise[rng.integers(2 * cast.size) :][: cast.size].reshape(cast.shape)
        votes.append(cast * likelihood.outcomes(likelihood.predictors(places, own) + errors, own))
    measures = pl.DataFrame([_measures(each, parties) for each in votes])
    measures = measures.with_columns(pl.Series("error in pairs' agreement", _pair_errors(votes)))
    values = measures.to_numpy()
    above, below = (values[1:] >= values[0]).mean(axis=0), (values[1:] <= values[0]).mean(axis=0)
    below[-1] = 1  # No error is too small.
    found = {"check": measures.columns, "observed": values[0]}
    table = pl.DataFrame(found).hstack(summaries(values[1:]))
    return table.with_columns(p=above, flagged=np.minimum(above, below) == 0)


def check(run: Run, *, session: Sessions = None, model: str | None = None) -> pl.DataFrame:
    """Set the real votes beside 200 sets that the fit makes up, with the same members absent.

    The checks are of the roll calls' margins, of the share of the largest parties' votes that go
    with their majorities, and of how far pairs of members' rates of agreement lie from the fit's.
    The last finds a missing dimension. A large chamber is cut to 120 members and 600 roll calls.

    Args:
        run: From `fit` or `open_run`, with posterior draws.
        session: One, several or a range. By default, all.
        model: By default, the run's first.

    Returns:
        A row for each `check`: the `observed` value, the `mean`, `sd`, `lower` and `upper` of the
        made-up ones, and the share `p` of those that are at least as large. It is `flagged` if it
        lies beyond them all.
    """
    tables = []
    for slot in sampled_slots(run, session, model):
        whole, fit = run.session(slot[0]), drawn(run, *slot, _REPLICATES)
        for name, block in chamber_blocks(whole).items():
            chamber = [pl.lit(name).alias("chamber")] * bool(whole.chambers)
            rows = _checked(whole, fit, run.settings.seed, *block)
            tables.append(labelled(slot, rows.select(*chamber, pl.all())))
    return pl.concat(tables, how="vertical_relaxed")
