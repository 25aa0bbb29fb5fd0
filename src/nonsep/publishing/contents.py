"""What the report holds, in order. A part that does not apply to a run yields nothing."""

from collections.abc import Iterable, Iterator

import polars as pl

from nonsep.peers.comparison import WITHIN_PARTIES, agreement, fit_beside, within_parties
from nonsep.plots import curves, members, roll_calls, space, spectrum, trends
from nonsep.plots.figure import Figure
from nonsep.plots.offsets import offsets
from nonsep.publishing.links import bridge_table, chamber_table, issue_table
from nonsep.publishing.spectrum import ends
from nonsep.publishing.table import Table, interval, table
from nonsep.questions.loo import loo
from nonsep.runs.addenda import addendum
from nonsep.runs.run import KEYS, Run
from nonsep.runs.spectrum import has_spectrum
from nonsep.studies.sensitivity import largest_changes

Part = Figure | Table | str

# LOO for this many votes, counted once for each model, takes a few seconds.
_QUICK_LOO = 2_000_000


def _estimates(run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    """A column per parameter, with its mean and interval."""
    cells = [interval(row) + "*" * bool(row.get("weakly_anchored")) for row in rows.to_dicts()]
    rows = run.with_names(rows).with_columns(cell=pl.Series(cells))
    return rows.pivot("parameter", index=KEYS, values="cell")


def _weights(run: Run) -> Iterator[Table]:
    rows = run.weights.filter(pl.col("parameter").str.starts_with("A["))
    weak = " (* weakly anchored)" * rows["weakly_anchored"].any()
    if not rows.is_empty():
        title = f"The weight matrix A: posterior means and 95% intervals{weak}"
        yield table(run, "weights", title, _estimates(run, rows))


def _own_weights(run: Run) -> Iterator[Table]:
    """Of the models that have other weights than A."""
    for axes in dict.fromkeys(model.axes for model in run.models if model.axes):
        rows = run.weights.filter(
            pl.col("model").is_in([m.name for m in run.models if m.axes == axes])
        )
        if not rows.is_empty():
            yield table(run, axes.lower(), f"{axes}'s weights and beta", _estimates(run, rows))


def _coefficients(run: Run) -> Iterator[Table]:
    rows = run.coefficients.filter(pl.col("parameter") != "intercept")
    if not rows.is_empty():
        rows = rows.with_columns(parameter=pl.format("{}[{}]", "parameter", "dim"))
        title = "Coefficients by dimension: posterior means and 95% intervals"
        yield table(run, "coefficients", title, _estimates(run, rows))


def _gaps(run: Run, rows: pl.DataFrame, command: str) -> Iterator[Part]:
    if rows["session"].n_unique() < len(run.labels):
        yield f"Some sessions are missing here. Run nonsep {command} again, and then the report."


def _comparison(run: Run) -> Iterator[Part]:
    if (rows := addendum(run, "comparison")) is None:
        yield "This run has not been compared. Run nonsep compare, and write the report again."
    else:
        yield from _gaps(run, rows, "compare")
        yield from trends.comparison(run, rows)
        title = "Correlations and rank correlations with other tools, by alignment"
        yield table(run, "agreement", title, agreement(rows))
        places = addendum(run, "comparison_members")
        if places is not None and (within := within_parties(places)).height:
            yield WITHIN_PARTIES
            yield table(run, "within-parties", "Correlations within parties", within)
        title = "Each tool's own correlation across dimensions, and its fit"
        yield table(run, "tools", title, fit_beside(run, rows))


def _fit(run: Run) -> Iterator[Part]:
    columns = ("members", "roll_calls", "votes", "classification", "apre", "gmp")
    yield table(run, "fit", "Size and fit", run.fit.select(*KEYS, *columns))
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
        yield table(run, "loo", "PSIS-LOO", rows.drop("votes", "k_good"))


def _sensitivity(run: Run) -> Iterator[Part]:
    if (rows := addendum(run, "sensitivity")) is not None:
        yield from _gaps(run, rows, "sensitivity")
        title = "The largest change in each entry of A under other choices, where they converged"
        yield table(run, "sensitivity", title, largest_changes(rows))


def _convergence(run: Run) -> Iterator[Table]:
    columns = ["converged", "iterations", "least_ess", "greatest_r_hat", "seconds"]
    columns += ["problems"] * (not run.fit["converged"].all())
    yield table(run, "convergence", "Convergence", run.fit.select(*KEYS, *columns))


def contents(run: Run) -> dict[str, list[Part]]:
    """The sections, by their titles."""
    places = run.spectrum if has_spectrum(run) else None
    sections: dict[str, list[Iterable[Part]]] = {
        "The spectrum": (
            [] if places is None else [[spectrum.spectrum(run, places), ends(run, places, "; ")]]
        ),
        "Chambers": [[chamber_table(run), bridge_table(run)] if run.has("chambers") else []],
        "Issues": [[*offsets(run), issue_table(run, "; ")] if run.has("issue_spreads") else []],
        "Non-separability and salience": [
            trends.non_separability(run),
            trends.salience(run),
            _weights(run),
            _sensitivity(run),
        ],
        "What separability changes": [trends.correlation(run), members.largest_shifts(run)],
        "What predicts ideal points": [
            trends.coefficients(run),
            trends.explained(run),
            _coefficients(run),
        ],
        "The policy space": [
            trends.dimensionality(run),
            space.contours(run),
            _own_weights(run),
        ],
        "Members": [space.maps(run), members.path(run, places)],
        "Movement": [members.movement(run)],
        "Roll calls": [roll_calls.cutting_lines(run), curves.curves(run)],
        "Other tools": [_comparison(run)],
        "Fit": [_fit(run)],
        "Convergence": [_convergence(run)],
    }
    filled = {t: [part for each in parts for part in each] for t, parts in sections.items()}
    return {title: parts for title, parts in filled.items() if parts}
