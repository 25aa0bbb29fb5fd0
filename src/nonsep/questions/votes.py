"""Questions about votes: how likely each was, and which define a line or part two members."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.arguments import Several, as_texts, whole_number
from nonsep.arrays import Singles
from nonsep.data.ballots import MIDDLE, Ballot
from nonsep.data.chambers import chamber_blocks
from nonsep.data.columns import details, matches
from nonsep.data.sessions import Label, Session
from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.questions.lines import (
    Dimension,
    Line,
    Sessions,
    lines,
    sampled_slots,
    summaries,
)
from nonsep.questions.names import find_member
from nonsep.questions.standing import seats_of
from nonsep.runs.run import Run, Slot, labelled

if TYPE_CHECKING:
    from nonsep.likelihoods.interface import Likelihood

type Drawn = tuple[Likelihood, Singles, Singles]

# Past so many cells × draws, the draws are thinned, but to no fewer than the second.
_MOST_TERMS, _LEAST_DRAWS = 150_000_000, 100
_BALLOTS = pl.Series([each.name.lower().replace("_", " ") for each in Ballot])


def drawn(run: Run, label: Label, model: str, most: int) -> Drawn:
    """Evenly spaced draws of the positions and of the items, at `most` about so many."""
    fitted = run.sampled_model(label, model)
    theta, items = map(np.concatenate, fitted.draws(run.stored(label, model)))
    every = max(1, len(theta) // most)
    return fitted.likelihood, theta[::every], items[::every]


def _in_words(ballots: NDArray[Any]) -> pl.Series:
    return _BALLOTS.cast(pl.Enum(_BALLOTS)).gather(ballots - min(Ballot).value)


def _predicted(run: Run, slot: Slot, rows: Any, columns: Any) -> pl.DataFrame:
    from nonsep.likelihoods.chances import (
        mean_chances,  # Here, so the rest need not wait for Numba.
    )

    session = run.session(slot[0]).only(rows, columns)
    most = max(_LEAST_DRAWS, _MOST_TERMS // session.votes.size)
    likelihood, theta, items = drawn(run, *slot, most)
    i, j = np.nonzero(session.ballots != Ballot.NOT_A_MEMBER.value)
    found = {
        name: mean_chances(likelihood, outcome, theta[:, rows], items[:, columns])[i, j]
        for name, outcome in [("yea", 1), ("abstain", MIDDLE)][: 1 + session.middle]
    }
    cast, middle = session.outcomes[i, j], found.get("abstain", 0.0)
    chances = [found["yea"], np.maximum(1 - found["yea"] - middle, 0), middle]
    people: pl.DataFrame = session.members.select("member_id", "name", "party")[i]
    table = people.with_columns(
        roll_call_id=session.roll_calls["roll_call_id"].gather(j),
        ballot=_in_words(session.ballots[i, j]),
        **found,
        probability=pl.Series(
            np.select([cast == 1, cast == -1, cast == MIDDLE], chances, np.nan), nan_to_null=True
        ),
    )
    return labelled(slot, table)


def _columns(sessions: Sequence[Session], ids: Sequence[str]) -> list[NDArray[Any]]:
    marks = [[matches(s.roll_calls["roll_call_id"], each) for each in ids] for s in sessions]
    for n, each in enumerate(ids):
        if not any(own[n].any() for own in marks):
            raise NonsepError(
                f"No roll call {each!r} was fitted. Screening leaves out lopsided ones, and the "
                f"ids look like {some(sessions[0].roll_calls['roll_call_id'][:3])}."
            )
    return [np.flatnonzero(np.any(own, axis=0)) for own in marks]


def predict(
    run: Run,
    *,
    session: Sessions = None,
    model: str | None = None,
    member: Several = None,
    roll_call: Several = None,
) -> pl.DataFrame:
    """The probability of each ballot, and how those who were absent would have voted.

    Probabilities are means over the stored draws. Past 150,000 cells, they use fewer draws, but
    at least 100. The votes were fitted, so for a test of prediction, see `loo`.

    Args:
        run: From `fit` or `open_run`, with posterior draws.
        session: One, several or a range. By default, all.
        model: By default, the run's first.
        member: Any part of a name, or several. By default, everyone.
        roll_call: A `roll_call_id`, or several. By default, all.

    Returns:
        A row for each roll call and each member of the time: their `ballot`, the chance of a `yea`
        and of any fitted `abstain`, and the `probability` of the vote that they cast, if any.

    Examples:
        >>> nonsep.predict(run).bottom_k(10, by="probability")  # The most surprising votes.
    """
    slots = sampled_slots(run, session, model)
    sessions = [run.session(label) for label, _ in slots]
    rows: list[Any] = [np.arange(len(each.members)) for each in sessions]
    columns = [np.arange(len(each.roll_calls)) for each in sessions]
    if names := as_texts(member):
        found = [find_member([each.members for each in sessions], name) for name in names]
        rows = [sorted({row for own in each for row in own}) for each in zip(*found, strict=True)]
    if ids := as_texts(roll_call):
        columns = _columns(sessions, ids)
    asked = [each for each in zip(slots, rows, columns, strict=True) if all(map(len, each[1:]))]
    if not asked:
        raise NonsepError("That member did not sit in the session of that roll call.")
    return pl.concat([_predicted(run, *each) for each in asked], how="vertical_relaxed")


def _correlations(places: NDArray[Any], votes: NDArray[Any]) -> NDArray[Any]:
    """(draw, roll call), among those who voted yea or nay."""
    cast, count = (votes != 0).astype(places.dtype), np.maximum(np.abs(votes).sum(axis=0), 1)
    centre, lean = places @ cast / count, votes.sum(axis=0) / count
    spreads = (places**2 @ cast / count - centre**2) * (1 - lean**2)
    return np.asarray(
        (places @ votes / count - centre * lean) / np.sqrt(np.maximum(spreads, 1e-12))
    )


def _defining(run: Run, line: Line, count: int) -> pl.DataFrame:
    session, places = run.session(line.session), line.places.astype(float)
    found, chosen = _correlations(places.mean(axis=0, keepdims=True), session.votes)[0], []
    for _, columns in chamber_blocks(session).values():
        # A correlation among a handful of voters may be chance.
        voters = np.count_nonzero(session.votes[:, columns], axis=0)
        strength = np.abs(found[columns]) * (voters >= np.median(voters) / 4)
        chosen.append(columns[np.argsort(-strength, kind="stable")[:count]])
    best = np.concatenate(chosen)
    own = summaries(_correlations(places, session.votes[:, best]))
    return line.table(details(session.roll_calls)[best].hstack(own))


def _parting(run: Run, slot: Slot, rows: list[int], count: int) -> pl.DataFrame:
    session = run.session(slot[0])
    one, other = session.outcomes[rows]
    parted = np.flatnonzero((one != other) & (one * other != 0))
    likelihood, theta, items = drawn(run, *slot, _MOST_TERMS)
    yeas, items = np.ones((2, len(parted)), np.int8), items[:, parted]
    chances = np.exp(
        likelihood.outcome_logs(yeas, likelihood.predictors(theta[:, rows], items), items)
    )
    first, second = map(_in_words, session.ballots[rows][:, parted])
    table = details(session.roll_calls)[parted].with_columns(first=first, second=second)
    table = table.hstack(summaries(chances[:, 0] - chances[:, 1]))
    return labelled(slot, table.sort(pl.col("mean").abs(), descending=True).head(count))


def key_votes(
    run: Run,
    first: str | int | None = None,
    second: str | int | None = None,
    *,
    count: int = 10,
    session: Sessions = None,
    dim: Dimension = None,
    model: str | None = None,
) -> pl.DataFrame:
    """The roll calls that define the spectrum or a dimension, or that part two members.

    Args:
        first, second: Two members, as for `contrast`.
        count: How many roll calls to give for each session and chamber.
        session, dim, model: As for `ranks`.

    Returns:
        The roll calls with their details, and a `mean`, `sd`, `lower` and `upper`. Those are of the
        correlation between a yea and position. For two members, the roll calls are those on which
        they voted apart, and the numbers are of the first's chance of a yea less the second's.
    """
    count = whole_number("count", count, 1)
    if first is None and second is None:
        tables = [_defining(run, line, count) for line in lines(run, session, dim, model)]
    elif first is None or second is None or dim is not None:
        raise NonsepError("Give either two members, or none and perhaps a dimension.")
    else:
        one, other = (seats_of(run, asked, session) for asked in (first, second))
        if not (both := [label for label in one if label in other]):
            raise NonsepError("They never sat together, so no roll call parts them.")
        slots = sampled_slots(run, both, model)
        tables = [_parting(run, (t, name), [one[t], other[t]], count) for t, name in slots]
    return pl.concat(tables, how="diagonal_relaxed")
