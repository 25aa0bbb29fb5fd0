"""A run's main findings, as one table and in plain sentences."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from nonsep.data.ranges import span_of
from nonsep.data.sessions import Label
from nonsep.models import find
from nonsep.publishing.links import chamber_findings, chamber_table, issue_findings, issue_table
from nonsep.publishing.spectrum import ends, explanation
from nonsep.publishing.table import Table, number
from nonsep.questions.cautions import (
    unseen_dimensions,
    unsound_order,
    unsound_scale,
    which_sessions,
)
from nonsep.questions.taking_part import absence_findings, unused_abstentions
from nonsep.runs.run import KEYS, Run
from nonsep.runs.spectrum import held

Row = dict[str, Any]
_MEANINGS = {
    "substitutes": (
        "are substitutes{where}: members accept a move up on one for a move down on the other"
    ),
    "complements": "are complements{where}: members prefer moves the same way on both",
    "unclear": "cannot be told from separable{where}: the 95% interval includes 0",
    "weak anchor": "are too weakly anchored{where} to say whether they are separable",
}


@dataclass(frozen=True, repr=False)
class Summary:
    """Shows itself at a prompt, in a notebook, and through `print`."""

    title: str
    parts: list[tuple[Table, list[str]]]

    def __repr__(self) -> str:
        lines = [self.title]
        for table, legend in self.parts:
            lines += [
                "",
                table.text(),
                *[""] * bool(legend),
                *(textwrap.fill(each, 80, break_on_hyphens=False) for each in legend),
            ]
        return "\n".join(lines)


def _reading(row: Row) -> str:
    """What a row of `Run.weights` for an off-diagonal entry of A says about two dimensions."""
    if row["weakly_anchored"]:
        return "weak anchor"
    return "substitutes" if row["lower"] > 0 else "complements" if row["upper"] < 0 else "unclear"


def _convergence(fits: list[Row | None]) -> str:
    if any(fit and not fit["converged"] for fit in fits):
        return "NO"
    return "yes" if all(fits) else "pending"


def _table(run: Run, models: list[str]) -> Table:
    names = run.dimensions
    weights = run.weights.rows_by_key([*KEYS, "parameter"], named=True, unique=True)
    fits = run.fit.rows_by_key(KEYS, named=True, unique=True)
    dims = range(1, len(names) + 1)
    crossed = run.weights.filter(parameter="A[1,2]")["model"]
    short = [name.removeprefix("dimension ") for name in names]
    pairs = list(combinations(dims, 2)) if len(crossed) else []
    first = next((model for model in models if model in crossed), None)

    def non_separability(label: Label) -> list[str]:
        fit = fits.get((label, first))
        if not fit:
            return ["", ""]
        rows = {(d, e): weights[label, first, f"A[{d},{e}]"] for d, e in pairs}
        numbers = (
            (f"{short[d - 1]}, {short[e - 1]}: " if len(pairs) > 1 else "")
            + "{mean:5.2f} [{lower:5.2f},{upper:5.2f}]".format(**row)
            for (d, e), row in rows.items()
        )
        return ["\n".join(numbers), "\n".join(map(_reading, rows.values())) * fit["converged"]]

    def saliences(label: Label, model: str) -> str:
        if (label, model) not in fits:
            return ""
        rows = (weights[label, model, f"A[{d},{d}]"] for d in dims)
        return " ".join(
            f"{row['mean']:.2f}{'*' if row['weakly_anchored'] else ' '}" for row in rows
        )

    headers = [run.unit]
    headers += ["Non-separability\n[95% interval]", "Reading"] if pairs else []
    headers += [f"Saliences,\n{model}" for model in models]
    table, labels = (
        Table([*headers, "Converged"], []),
        [s["label"] for s in run.manifest["sessions"]],
    )
    # Joint models have one A for all sessions.
    shared = all(find(model).joint for model in models) and not run.drifting_scale
    for label in labels[:1] if shared else labels:
        cells = [
            span_of(labels) if shared else str(label),
            *(non_separability(label) if pairs else []),
        ]
        cells += [saliences(label, model) for model in models]
        table.rows.append([*cells, _convergence([fits.get((label, m)) for m in models])])
    return table


def _legend(run: Run) -> list[str]:
    fit, weights = run.sampled, run.weights
    order = f", in the order {', '.join(run.dimensions)}" if len(run.dimensions) > 1 else ""
    lines = [f"Saliences are the diagonal of A{order}."]
    if "A[1,2]" in weights["parameter"]:
        lines.append(
            "Non-separability is A's off-diagonal. Above 0 the dimensions are substitutes: members "
            "accept a move up on one for a move down on the other. Below 0 they are complements."
        )
    if (steps := weights.filter(weights["parameter"].str.starts_with("omega"))).height:
        sizes = ", ".join(f"{size:.2f}" for size in steps["mean"][: len(run.dimensions)])
        lines.append(
            f"A member's step from one session to the next has standard deviation {sizes}."
        )
    if run.settings.omega:
        lines.append(
            f"That is omega, fixed at {run.settings.omega}, restated on the reported scale."
        )
    if weights["weakly_anchored"].any():
        lines.append(
            "* Weak anchor: no pole or residual pins down this dimension's direction, so its sign "
            "and meaning are open. Poles (--low, --high) that divide the votes would fix that."
        )
    for label, dims in fit.filter(fit["overlapping"].list.len() > 0)[
        "session", "overlapping"
    ].rows():
        lines.append(
            f"In {label}, the saliences of dimensions {', '.join(map(str, dims))} overlap, so the "
            "directions of their axes are arbitrary."
        )
    lines += [*unseen_dimensions(run), *unsound_scale(run)]
    ess, r_hat = fit["least_ess"].to_numpy().min(), fit["greatest_r_hat"].to_numpy().max()
    return [*lines, f"Least effective sample size {ess:,.0f}; greatest R-hat {r_hat:.3f}."]


def _estimates(run: Run) -> tuple[Table, list[str]]:
    """The fits that are point estimates."""
    own = dict.fromkeys(model.axes for model in run.models if model.axes)
    headers = ["Classified", "APRE", "GMP", "Converged", *["Weights", "Beta"] * bool(own)]
    table = Table([run.unit, "Model", *headers], [])
    for fit in run.fit.join(run.sampled, KEYS, "anti", maintain_order="left").to_dicts():
        cells = [str(fit["session"]), fit["model"], f"{fit['classification']:.1%}"]
        cells += [f"{fit['apre']:.3f}", f"{fit['gmp']:.3f}", _convergence([fit])]
        scales = run.weights.filter(session=fit["session"], model=fit["model"])["mean"]
        texts = [f"{scale:.2f}" for scale in scales]
        table.rows.append(cells + [" ".join(texts[:-1]), "".join(texts[-1:])] * bool(own))
    count = run.settings.bootstrap
    errors = f"from {count:,} bootstrap fits" if count else "missing without --bootstrap"
    legend = [f"{axes}'s errors are {errors}." for axes in own]
    if not run.settings.trend:
        legend += [
            f"By default, {model.title}'s positions do not move over a career. --trend 1 lets them."
            for model in run.models
            if "trend" in model.options
        ]
    if run.settings.engine == "map":
        legend.append("The map engine gives no A and no intervals. For those, leave out --engine.")
        legend += unseen_dimensions(run)
    return table, legend


def summary(run: Run) -> Summary:
    """Each session's non-separability, saliences, convergence, weak anchors and spectrum."""
    about, models, parts = run.manifest["panel"], run.models, []
    if run.sampled.height:
        sampled = [model.name for model in models if not model.axes]
        parts.append((_table(run, sampled), _legend(run)))
    if run.sampled.height < run.fit.height:
        parts.append(_estimates(run))
    parts[-1][1].extend([*absence_findings(run), *unused_abstentions(run)])
    if run.has("chambers"):
        parts.append(
            (chamber_table(run), [*chamber_findings(run), "run.bridges and the report list them."])
        )
    if run.has("issue_spreads"):
        parts.append((issue_table(run, "\n"), list(issue_findings(run))))
    if (places := held(run)) is not None:
        parts.append((ends(run, places, "\n"), [*explanation(run, places), *unsound_order(run)]))
    several = len(run.manifest["sessions"]) > 1
    chained = run.settings.chain and several and any(model.inherits for model in models)
    return Summary((about["title"] or about["name"]) + ", chained" * chained, parts)


def _span(values: pl.Series) -> str:
    least, most = (number(value) for value in (values.to_numpy().min(), values.to_numpy().max()))
    return least if least == most else f"{least} to {most}"


def _non_separability(run: Run, weights: pl.DataFrame) -> Iterator[str]:
    for (d, first), (e, second) in combinations(enumerate(run.dimensions, 1), 2):
        rows = weights.filter(parameter=f"A[{d},{e}]")
        rows = rows.with_columns(reading=pl.Series(map(_reading, rows.to_dicts()), dtype=pl.String))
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
    if (places := held(run)) is not None:
        last = places.filter(session=places["session"][-1]).sort("mean")["name"]
        where = f"In {run.unit} {places['session'][-1]}, the" if len(run.labels) > 1 else "The"
        yield f"{where} spectrum runs from {last[0]} to {last[-1]}."
    yield from explanation(run, places)
    yield from _non_separability(run, weights.filter(pl.col("model").is_in(crossed[:1].implode())))
    yield from (*absence_findings(run), *chamber_findings(run), *issue_findings(run))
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
