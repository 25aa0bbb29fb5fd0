"""The spectrum: one ordering of each session's members, for the question of who is left of whom."""

from typing import TYPE_CHECKING, Any

import polars as pl
from numpy.typing import NDArray

from nonsep.errors import NonsepError
from nonsep.models import BENT, find
from nonsep.runs.addenda import SPECTRUM, addendum
from nonsep.runs.run import KEYS, Run

if TYPE_CHECKING:
    from nonsep.runs.workers import Workers

MAIN_AXIS = "main axis"


def sources(run: Run) -> pl.DataFrame:
    """For each session, the converged fit that its spectrum starts from.

    That is the run's first monotone one, or failing that its unfolding, or any.
    """
    order = sorted(run.models, key=lambda model: (bool(model.axes), model.name == BENT))
    place = pl.col("model").replace_strict({model.name: n for n, model in enumerate(order)})
    return run.fit.filter("converged").filter(place == place.min().over("session")).select(KEYS)


def has_spectrum(run: Run) -> bool:
    """Whether it comes unasked. A model with axes of its own is fitted to be seen as it is."""
    return any(not find(name).axes for name in sources(run)["model"])


def held(run: Run) -> pl.DataFrame | None:
    """The rows that the run keeps, if any still stand. Their `model` is their source."""
    if (rows := addendum(run, SPECTRUM)) is None:
        return None
    rows = rows.join(sources(run), KEYS, "semi", maintain_order="left")
    return rows if rows.height else None


def sessions_with(rows: pl.DataFrame, **values: object) -> pl.Series:
    return rows.filter(**values)["session"].unique(maintain_order=True)


def completed(
    run: Run, jobs: int | Workers | None = None, progress: bool = True, cap: int | None = None
) -> pl.DataFrame:
    """The kept table, with any sessions that it lacks. A `cap` tries unconverged ones again."""
    if (wanted := sources(run)["session"]).is_empty():
        raise NonsepError("The spectrum needs a fit that has converged, and this run has none.")
    if (rows := held(run)) is not None:
        rows = rows.filter(pl.col("converged") | (cap is None))
        if rows["session"].n_unique() == len(wanted):
            return rows
    from nonsep.runs.ordering import order  # Here, so that reading does not wait for Numba.

    return order(run, rows, jobs, progress, cap)


def spectrum_draws(rows: pl.DataFrame) -> NDArray[Any]:
    """(draw, member), from some rows of the kept table. A point estimate has one draw."""
    return rows["draws"].explode().to_numpy().reshape(rows.height, -1).T


def spectrum(run: Run, *, jobs: int | None = None, progress: bool = True) -> pl.DataFrame:
    """Each member's place from one end of the legislature to the other.

    Where both ends vote against the middle, the line is *bent*, and the places come from the
    unfolding model. Elsewhere they are along the main axis of the run's first model. A run that
    lacks them gains them, and none of its fits is made again.

    Returns:
        A row per session and member, with the summary columns, and the `basis`, which is
        "unfolding" or "main axis". The votes' `shape` is "line", "bent" or "plane", and their
        `bend` is the share of a second dimension's gain that unfolding takes up.
    """
    return completed(run, jobs, progress).drop("model", "draws")
