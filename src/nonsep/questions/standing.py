"""Who stands where: ranks, medians, pivots and contrasts, each worked out in every draw."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.arguments import Names
from nonsep.data.ballots import Ballot
from nonsep.data.chambers import PRESIDENT, chamber_blocks, presidents_among
from nonsep.data.columns import by_size, column_of
from nonsep.data.sessions import Label
from nonsep.errors import NonsepError
from nonsep.questions.lines import Dimension, Line, Sessions, lines, summaries
from nonsep.questions.names import doubtful, find_member
from nonsep.runs.run import Run

# Distances are given among so many of the largest groups.
_MOST_GROUPS = 12


def _stacked(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables, how="diagonal_relaxed")


def rank_summaries(places: NDArray[Any]) -> pl.DataFrame:
    """From draws whose second axis is the members'. Rank 1 is the lowest."""
    drawn = places.argsort(axis=1).argsort(axis=1) + 1
    lower, upper = np.quantile(drawn, [0.025, 0.975], axis=0, method="inverted_cdf")
    found = {"mean": drawn.mean(axis=0), "lower": lower, "upper": upper}
    return pl.DataFrame({name: values.ravel() for name, values in found.items()})


def ranks(
    run: Run,
    *,
    session: Sessions = None,
    dim: Dimension = None,
    model: str | None = None,
    where: Names | None = None,
) -> pl.DataFrame:
    """Each member's rank in their session, from 1 at the low end, and how sure it is.

    Args:
        run: From `fit` or `open_run`, with posterior draws.
        session: One, several or a range. By default, all.
        dim: A dimension's number or name. By default, the spectrum.
        model: Whose dimension. By default, the run's first.
        where: Conditions on the members who count, such as "party=Democrat".

    Returns:
        A row per session and member, in order: the `rank` of their mean position, and their `mean`
        rank over the draws, with the `lower` and `upper` ends of its 95% interval.

    Examples:
        >>> nonsep.ranks(run, where="state=NY")
    """
    tables = []
    for line in lines(run, session, dim, model, where):
        rank = line.places.mean(axis=0, dtype=float).argsort().argsort() + 1
        rows = line.people().with_columns(rank=rank).hstack(rank_summaries(line.places))
        tables.append(line.table(rows.sort("rank")))
    return _stacked(tables)


def group_medians(line: Line, by: str) -> pl.DataFrame:
    """A president counts only in a group of presidents."""
    column = column_of(line.members, by).cast(pl.String)
    column = column.set(
        pl.Series(presidents_among(line.members)) & column.ne_missing(PRESIDENT), None
    )
    sizes = by_size(column.sort())
    drawn = {
        name: np.median(line.places[:, np.flatnonzero(column.to_numpy() == name)], axis=1)
        for name in sizes
    }
    rows: list[tuple[str, str | None, int | None]] = [(name, None, n) for name, n in sizes.items()]
    pairs = [(b, a) for a, b in combinations(sorted(list(sizes)[:_MOST_GROUPS]), 2)]
    rows += [(*pair, None) for pair in pairs]
    values = [*drawn.values(), *(drawn[own] - drawn[other] for own, other in pairs)]
    schema = {"group": pl.String, "against": pl.String, "members": pl.Int64}
    groups = pl.DataFrame(rows, schema, orient="row")
    return line.table(groups.hstack(summaries(np.array(values).reshape(-1, len(line.places)).T)))


def medians(
    run: Run,
    by: str = "party",
    *,
    session: Sessions = None,
    dim: Dimension = None,
    model: str | None = None,
    where: Names | None = None,
) -> pl.DataFrame:
    """Each group's median position, and the distances between those.

    Args:
        by: Any column of the members, such as "party", "state" or "chamber". Only the last counts a
            president.
        session, dim, model, where: As for `ranks`.

    Returns:
        For each session, a row for each `group` with its number of `members`, and the `mean`, `sd`,
        `lower` and `upper` of its median. Then, for each pair of the 12 largest, a row with the
        group's median less that of the one that it is set `against`.
    """
    table = _stacked([group_medians(line, by) for line in lines(run, session, dim, model, where)])
    if table.is_empty():
        raise NonsepError(f"No member has a {by}. Give --by another column.")
    return table


def _chambers(run: Run, line: Line) -> dict[str | None, Line]:
    """Each chamber's members as they sat together for the most roll calls."""
    session, found = run.session(line.session), {}
    for name, (_, columns) in chamber_blocks(session).items():
        members = np.not_equal(session.ballots[:, columns].T, Ballot.NOT_A_MEMBER.value)
        sitting = members & ~presidents_among(session.members)
        rosters = pl.Series([row.tobytes() for row in np.packbits(sitting, axis=1)])
        own = sitting[rosters.is_in(rosters.mode().implode()).arg_max()][line.rows]
        # A member who crossed over is no reason to show a chamber that was not asked for.
        if own.any() and (not session.chambers or name in line.members["chamber"]):
            found[name if session.chambers else None] = line.only(own)
    return found


def _pivots(line: Line, at: float | None) -> pl.DataFrame:
    seats = len(line.rows)
    if at is not None and not math.isfinite(at):
        raise NonsepError(f"--at must be a number of votes or their share, not {at}.")
    needed = seats // 2 + 1 if at is None else math.ceil(round(at * seats, 9) if at < 1 else at)
    if not 0 < needed <= seats or (at is not None and at > 1 and at % 1):
        raise NonsepError(
            f"--at must be a whole number up to the {seats} seats, or a share below 1, not {at:g}."
        )
    order, ordered = line.places.argsort(axis=1), np.sort(line.places, axis=1)
    low, high = sorted([seats + 1 - needed, needed])
    width = summaries(ordered[:, [high - 1]] - ordered[:, [low - 1]]).drop("sd")
    tables = []
    for place in sorted({low, high}):
        chances = np.bincount(order[:, place - 1], minlength=seats) / len(order)
        rows = line.people().select(
            pl.lit(place).alias("place"),
            pl.lit(seats).alias("seats"),
            pl.exclude("chamber"),
            probability=chances,
        )
        rows = rows.filter(chances > 0).sort("probability", descending=True, maintain_order=True)
        tables.append(
            rows.join(summaries(ordered[:, [place - 1]]), how="cross", maintain_order="left")
        )
    gridlock = width.rename(lambda name: f"gridlock_{name}")
    return pl.concat(tables).join(gridlock, how="cross", maintain_order="left")


def pivots(
    run: Run,
    at: float | None = None,
    *,
    session: Sessions = None,
    dim: Dimension = None,
    model: str | None = None,
    where: Names | None = None,
) -> pl.DataFrame:
    """Who casts the deciding vote, counting from each end, and the gridlock interval between.

    Each chamber is taken by itself, without any president. Where seats changed hands, it has the
    members who sat together for the most roll calls.

    Args:
        at: The votes that are needed, such as 60, or their share, such as 0.6. By default, a
            majority.
        session, dim, model, where: As for `ranks`.

    Returns:
        For each pivot's `place` among the `seats`, counted from the low end, a row for each member
        with their `probability` of being it. The `mean`, `sd`, `lower` and `upper` are of the
        pivot's position, whoever it is. The `gridlock_` columns are of the distance between them.
    """
    tables = []
    for line in lines(run, session, dim, model, where):
        if len(chambers := _chambers(run, line)) > 1 and at is not None and at >= 1:
            raise NonsepError(
                f"--at {at:g} is a number of votes in one chamber. Choose it, as in --where "
                f"chamber={[*chambers][-1]}, or give a share, such as 0.6."
            )
        for name, own in chambers.items():
            chamber = [pl.lit(name).alias("chamber")] * (name is not None)
            tables.append(line.table(_pivots(own, at).select(*chamber, pl.all())))
    if not tables:
        raise NonsepError("None of these members sat in a chamber.")
    return _stacked(tables)


def seats_of(run: Run, asked: object, session: Sessions) -> dict[Label, int]:
    """The row of one member in each session that they sat in. `asked` may end in @SESSION."""
    name, at, when = str(asked).rpartition("@")
    labels = run.among(when.strip() if at else session)
    rosters = [run.members(label) for label in labels]
    found = find_member(rosters, name if at else when)
    for members, rows in zip(rosters, found, strict=True):
        if len(rows) > 1:
            raise doubtful(asked, members[rows].to_dicts())
    return {label: rows[0] for label, rows in zip(labels, found, strict=True) if rows}


def contrast(
    run: Run,
    first: str | int,
    second: str | int,
    *,
    session: Sessions = None,
    dim: Dimension = None,
    model: str | None = None,
) -> pl.DataFrame:
    """Whether one member stands below another, or below their own place at another time.

    Args:
        first, second: Any part of a name, or a `member_id`. For a time, add it as in "Byrd@90".
        session, dim, model: As for `ranks`.

    Returns:
        A row for each session in which both sat, or one for two times: the `mean`, `sd`, `lower`
        and `upper` of the first's position less the second's, and the `probability` that the first
        is the lower.

    Raises:
        NonsepError: If a name is doubtful, or the model does not put the two on one scale.
    """
    one, other = (seats_of(run, asked, session) for asked in (first, second))
    pairs = [(label, label) for label in one if label in other]
    if not pairs and len(one) == len(other) == 1:
        pairs = list(zip(one, other, strict=True))
    if not pairs:
        raise NonsepError(
            f"They never sat together. Say when each is meant, as in NAME@{[*one][-1]}."
        )
    labels = list(dict.fromkeys(label for pair in pairs for label in pair))
    found = {line.session: line for line in lines(run, labels, dim, model)}
    tables = []
    for own, theirs in pairs:
        a, b = found[own].only(np.array([one[own]])), found[theirs].only(np.array([other[theirs]]))
        if own != theirs and not (
            a.model == b.model and run.model(a.model).joint and not run.drifting_scale
        ):
            raise NonsepError(
                f"In the {a.model} model each {run.unit} has a scale of its own, so positions in "
                f"{own} and {theirs} cannot be compared. Fit with --model dynamic, and ask that."
            )
        if not (gap := a.places - b.places).any():
            raise NonsepError(
                f"In the {a.model} model, both are one position. To see a member move, fit with "
                "--model dynamic, and give two times, as in NAME@90 NAME@99."
            )
        names = {
            "first": a.members["name"],
            "second": b.members["name"],
            "second_session": [theirs],
        }
        rows = pl.DataFrame(names).hstack(summaries(gap)).with_columns(probability=(gap < 0).mean())
        tables.append(a.table(rows))
    return _stacked(tables)
