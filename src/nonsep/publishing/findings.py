"""What a run found, in plain sentences."""

from collections.abc import Iterator
from itertools import combinations

import polars as pl

from nonsep.models import find
from nonsep.publishing.summary import reading
from nonsep.publishing.table import number
from nonsep.questions.cautions import which_sessions
from nonsep.runs.run import KEYS, Run

_MEANINGS = {
    "substitutes": (
        "are substitutes{where}: members accept a move up on one for a move down on the other"
    ),
    "complements": "are complements{where}: members prefer moves the same way on both",
    "unclear": "cannot be told from separable{where}: the 95% interval includes 0",
    "weak anchor": "are too weakly anchored{where} to say whether they are separable",
}


def _span(values: pl.Series) -> str:
    least, most = (number(value) for value in (values.to_numpy().min(), values.to_numpy().max()))
    return least if least == most else f"{least} to {most}"


def _non_separability(run: Run, weights: pl.DataFrame) -> Iterator[str]:
    for (d, first), (e, second) in combinations(enumerate(run.dimensions, 1), 2):
        rows = weights.filter(parameter=f"A[{d},{e}]")
        rows = rows.with_columns(reading=pl.Series(map(reading, rows.to_dicts()), dtype=pl.String))
        for kind, meaning in _MEANINGS.items():
            if (some := rows.filter(reading=kind)).height:
                where = f" in {which_sessions(run, some['session'])}" * (len(run.labels) > 1)
                size = f" Non-separability is {_span(some['mean'])}." * (kind != "weak anchor")
                verdict = meaning.format(where=where)
                yield f"The dimensions “{first}” and “{second}” {verdict}.{size}"


def _by_model(weights: pl.DataFrame, parameter: str) -> list[tuple[str, float]]:
    """Means over the sessions that all the models have."""
    rows = weights.filter(parameter=parameter)
    rows = rows.filter(pl.len().over("session") == pl.col("model").n_unique())
    means = rows.group_by("model", maintain_order=True).agg(pl.col("mean").mean())
    return [(find(model).in_a_sentence, mean) for model, mean in means.rows()]


def findings(run: Run) -> Iterator[str]:
    """From the fits that converged."""
    fits = run.fit.filter("converged")
    weights = run.weights.join(fits, KEYS, "semi", maintain_order="left")
    average = "On average, " if len(run.labels) > 1 else "Here, "
    crossed = weights.filter(parameter="A[1,2]")["model"]
    yield from _non_separability(run, weights.filter(pl.col("model").is_in(crossed[:1].implode())))
    if run.settings.dims > 1 and (shares := _by_model(weights, "share[1]")):
        each = " and ".join(f"{share:.0%} in {model}" for model, share in shares)
        yield f"{average}the share of salience that “{run.dimensions[0]}” carries is {each}."
    if len(across := _by_model(weights, "correlation[1,2]")) > 1:
        each = " and ".join(f"{number(value)} in {model}" for model, value in across)
        yield f"{average}ideal points on the first two dimensions correlate {each}."
    for (model,), rows in fits.group_by("model", maintain_order=True):
        votes = rows["votes"].sum()
        right = rows["classification"].dot(rows["votes"]) or 0
        share = f"{right / float(votes):.1%}"
        yield f"Of {votes:,} votes, {find(model).in_a_sentence} classifies {share} correctly."
    planned = len(run.manifest["sessions"]) * len(run.manifest["models"])
    if fits.height < planned:
        yield f"Only {fits.height} of the run's {planned} fits are finished and converged."
