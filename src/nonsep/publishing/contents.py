"""What the report holds, in order. A part that does not apply to a run yields nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from nonsep.plots import members, roll_calls, space, trends
from nonsep.plots.figure import Figure
from nonsep.publishing import tables
from nonsep.publishing.table import Table
from nonsep.questions.loo import loo
from nonsep.runs.addenda import addendum
from nonsep.runs.run import Run

Part = Figure | Table | str

# LOO for this many votes, counted once for each model, takes a few seconds.
_QUICK_LOO = 2_000_000


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]


def _gaps(run: Run, rows: pl.DataFrame, command: str) -> Iterator[Part]:
    if rows["session"].n_unique() < len(run.labels):
        yield f"Some sessions are missing here. Run nonsep {command} again, and then the report."


def _comparison(run: Run) -> Iterator[Part]:
    if (rows := addendum(run, "comparison")) is None:
        yield "This run has not been compared. Run nonsep compare, and write the report again."
    else:
        yield from _gaps(run, rows, "compare")
        yield from trends.comparison(run, rows)
        yield from tables.comparison(run, rows)


def _fit(run: Run) -> Iterator[Part]:
    yield tables.fit(run)
    rows, fits = addendum(run, "loo"), run.sampled
    if fits.is_empty():
        return
    if (rows is None or rows.height < fits.height) and fits["votes"].sum() <= _QUICK_LOO:
        rows = loo(run, progress=False)
    if rows is None:
        yield "LOO takes a while for this many votes. Run nonsep loo, and write the report again."
    else:
        yield from _gaps(run, rows, "loo")
        yield from trends.loo(run, rows)
        yield tables.loo(run, rows)


def _sensitivity(run: Run) -> Iterator[Part]:
    if (rows := addendum(run, "sensitivity")) is not None:
        yield from _gaps(run, rows, "sensitivity")
        yield tables.sensitivity(run, rows)


def contents(run: Run) -> list[Section]:
    sections: dict[str, list[Iterable[Part]]] = {
        "Non-separability and salience": [
            trends.non_separability(run),
            trends.salience(run),
            tables.weights(run),
            _sensitivity(run),
        ],
        "What separability changes": [trends.correlation(run), members.largest_shifts(run)],
        "What predicts ideal points": [
            trends.coefficients(run),
            trends.explained(run),
            tables.coefficients(run),
        ],
        "The policy space": [
            trends.dimensionality(run),
            space.contours(run),
            tables.own_weights(run),
        ],
        "Members": [space.maps(run), members.path(run)],
        "Movement": [members.movement(run)],
        "Roll calls": [roll_calls.cutting_lines(run)],
        "Other tools": [_comparison(run)],
        "Fit": [_fit(run)],
        "Convergence": [[tables.convergence(run)]],
    }
    filled = (Section(t, [p for each in parts for p in each]) for t, parts in sections.items())
    return [section for section in filled if section.parts]
