"""A run's ideal points beside those of other tools."""

from collections.abc import Iterator
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from nonsep.arguments import Names, choose
from nonsep.arrays import Floats
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.messages import log
from nonsep.numerics import alignment
from nonsep.peers import bridge, scalings
from nonsep.peers.scalings import STATISTICS, TOOLS, Scaling
from nonsep.peers.tools import PACKAGES
from nonsep.runs.addenda import SPECTRUM, append
from nonsep.runs.progress import tracking
from nonsep.runs.run import KEYS, Run, labelled
from nonsep.runs.spectrum import has_spectrum
from nonsep.runs.workers import workers

_ALIGNMENTS = {"affine": alignment.affine, "rigid": alignment.rigid}
_MOST_DIFFERENT = 5
# A large party has at least so many members, and this share of them.
_LARGE, _LARGE_SHARE = 10, 0.1


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found. The manual's page on the run folder gives the columns.

    Attributes:
        table: A row per session, model, tool, alignment and dimension. The spectrum counts as a
            model.
        members: The same for each member.
        unavailable: The tools that could not be used, each with the reason and the cure.
    """

    table: pl.DataFrame
    members: pl.DataFrame
    unavailable: dict[str, str]

    @property
    def parties(self) -> pl.DataFrame:
        """Correlations within each large party."""
        return within_parties(self.members)


class ComparisonError(NonsepError):
    """A tool failed, or was asked for and is missing. `comparison` holds the other results."""

    def __init__(self, message: str, comparison: Comparison) -> None:
        super().__init__(message)
        self.comparison = comparison


def _across(positions: Floats) -> float | None:
    return (
        float(np.corrcoef(positions[:, 0], positions[:, 1])[0, 1])
        if positions.shape[1] > 1
        else None
    )


def _members(session: Session, ours: Floats, theirs: Scaling) -> Iterator[pl.DataFrame]:
    """Both sets of positions, in the members and dimensions that both have."""
    dims = min(ours.shape[1], theirs.positions.shape[1])
    rows = np.asarray(np.isfinite(theirs.positions).all(axis=1))
    ours, own = ours[rows, :dims], theirs.positions[rows, :dims]
    own = own * np.where(((own - own.mean(axis=0)) * ours).sum(axis=0) < 0, -1, 1)
    members = session.members.filter(rows).select("member_id", "name", "party")
    about = {
        "our_correlation_across": _across(ours),
        "their_correlation_across": _across(own),
        **dict(zip(STATISTICS, theirs.statistics, strict=True)),
    }
    for name, align in _ALIGNMENTS.items():
        for d, aligned in enumerate(align(own, ours).T):
            yield members.with_columns(
                alignment=pl.lit(name),
                dim=pl.lit(d + 1, pl.Int64),
                ours=ours[:, d],
                original=own[:, d],
                aligned=aligned,
                difference=aligned - ours[:, d],
                **{column: pl.lit(value, pl.Float64) for column, value in about.items()},
            )


def _tables(run: Run) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From all the results at hand, whichever call made them."""
    parts = []
    held = {
        key: scalings.held(run, run.panel[key[0]], key[1]) for key in product(run.labels, TOOLS)
    }
    ours = {(label, model): run.means(label, model) for label, model in run.fit[KEYS].rows()}
    for (label,), rows in run.spectrum.group_by("session") if has_spectrum(run) else ():
        ours[label, SPECTRUM] = rows.select("mean").to_numpy()
    slots = sorted(ours, key=lambda slot: run.labels.index(slot[0]))
    for (label, model), tool in product(slots, TOOLS):
        if theirs := held[label, tool]:
            if (model, tool) == (SPECTRUM, "ideal"):  # It has no first dimension of its own.
                line = alignment.affine(theirs.positions, ours[label, model])
                theirs = replace(theirs, positions=line)
            found = pl.concat(_members(run.panel[label], ours[label, model], theirs))
            parts.append(labelled((label, model), found.select(pl.lit(tool).alias("tool"), "*")))
    if not parts:
        return pl.DataFrame(), pl.DataFrame()
    members = pl.concat(parts, how="vertical_relaxed").fill_nan(None)
    shared = ["our_correlation_across", "their_correlation_across", *STATISTICS]
    table = members.group_by(*KEYS, "tool", "alignment", "dim", maintain_order=True).agg(
        pl.len().alias("members"),
        pl.corr("ours", "aligned").alias("correlation"),
        pl.corr("ours", "aligned", method="spearman").alias("rank_correlation"),
        pl.col(shared).first(),
        differ_most=pl.col("name")
        .sort_by(pl.col("difference").abs(), descending=True)
        .head(_MOST_DIFFERENT),
    )
    return table, members.drop(shared)


def _unavailable(run: Run, tool: str) -> str | None:
    if tool == "published":
        scored = any(map(scalings.published, run.panel))
        return (
            None
            if scored
            else "These members have no scores in a column nominate_dim1 or published_score."
        )
    try:
        bridge.version(PACKAGES[tool])
    except NonsepError as error:
        return str(error)
    return None


def compare(
    run: Run, against: Names | None = None, *, jobs: int | None = None, progress: bool = True
) -> Comparison:
    """Scale a run's votes with other tools, align them to each model, and keep the results.

    Args:
        run: From `fit` or `open_run`.
        against: Of "wnominate" and "ideal", which need R, and "published". By default, whichever
            are available. Results that the run holds are used again, and always included.
        jobs: How many R processes to run at once. By default, one per core.
        progress: Whether to show a progress bar in a terminal or a notebook.

    Raises:
        ComparisonError: If a tool failed, or one named in `against` is not available.
    """
    asked = TOOLS if against is None else choose("tool", against, TOOLS)
    sessions = [run.panel[label] for label in run.labels]
    lacking = {tool: [s for s in sessions if not scalings.held(run, s, tool)] for tool in asked}
    unavailable = {t: why for t in asked if lacking[t] and (why := _unavailable(run, t))}
    due = [(s, t) for t in PACKAGES if t in asked and t not in unavailable for s in lacking[t]]
    for session, tool in [each for each in due if against is None and scalings.too_sparse(*each)]:
        due.remove((session, tool))
        log.warning("%s %s has too few yeas and nays for %s.", run.unit, session.label, tool)

    reasons = [f"{tool}: {why}" for tool, why in unavailable.items()]
    failures = [] if against is None else [*reasons]
    with workers(jobs) as pool, tracking(len(due), progress) as tracker:
        futures = {pool.executor.submit(scalings.scale, run, *task): task for task in due}
        for future in as_completed(futures):
            session, tool = futures[future]
            name = f"{run.unit} {session.label}, {tool}"
            try:
                future.result()
                log.info("%s: done.", name)
            except NonsepError as error:
                failures.append(f"{name}: {error}")
            tracker.finish()

    comparison = Comparison(*_tables(run), unavailable)
    if not comparison.table.is_empty():
        append(run, "comparison_members", comparison.members)
        append(run, "comparison", comparison.table)
    elif not failures:
        failures = ["There is nothing to compare with.", *reasons]
    if failures:
        raise ComparisonError("\n".join(failures), comparison)
    for tool, why in unavailable.items():
        log.warning("Not compared with %s. %s", tool, why)
    return comparison


ALIGNMENTS = (
    "Each tool's ideal points are aligned to ours before they are correlated. An affine alignment "
    "may shear them, which hides just what the two models differ in. A rigid one only shifts, "
    "turns, mirrors and resizes them. pscl::ideal fixes no axes, so its own correlation across "
    "dimensions is arbitrary."
)
WITHIN_PARTIES = (
    "The gap between parties can make a correlation high though the members of each are out of "
    "order. These are within each large party, with the tool's own axis and with its affine "
    "alignment."
)
TOOL_NAMES = {"wnominate": "R's wnominate", "ideal": "R's ideal"}


def agreement(table: pl.DataFrame) -> pl.DataFrame:
    """Both alignments side by side, and who differs most under the affine one."""
    index, table = [*KEYS, "tool", "dim"], table.with_columns(pl.col("tool").replace(TOOL_NAMES))
    affine, rigid = (table.filter(alignment=name) for name in ("affine", "rigid"))
    return affine.join(rigid, index, suffix="_rigid", maintain_order="left").select(
        *index,
        affine="correlation",
        affine_rank="rank_correlation",
        rigid="correlation_rigid",
        rigid_rank="rank_correlation_rigid",
        differ_most=pl.col("differ_most").list.head(2).list.join("; "),
    )


def within_parties(members: pl.DataFrame) -> pl.DataFrame:
    """A row per session, model, tool, dimension and large party."""
    if members.is_empty():
        return members
    index = [*KEYS, "tool", "dim"]
    rows = members.filter(alignment="affine").with_columns(everyone=pl.len().over(index))
    least = pl.max_horizontal(_LARGE, _LARGE_SHARE * pl.col("everyone"))
    rows = rows.filter(pl.col("party").is_not_null(), pl.len().over(*index, "party") >= least)
    return rows.group_by(*index, "party", maintain_order=True).agg(
        members=pl.len(),
        correlation=pl.corr("ours", "original"),
        rank_correlation=pl.corr("ours", "original", method="spearman"),
        affine=pl.corr("ours", "aligned"),
        affine_rank=pl.corr("ours", "aligned", method="spearman"),
    )


def fit_beside(run: Run, table: pl.DataFrame) -> pl.DataFrame:
    """A row per session and model or tool: its correlation across dimensions, and its fit."""
    widest = table.sort("members", descending=True, maintain_order=True)
    across = widest.unique(KEYS, keep="first").select(*KEYS, across="our_correlation_across")
    ours = run.fit.join(across, KEYS, maintain_order="left")
    theirs = table.unique(["session", "tool"], keep="first", maintain_order=True)
    theirs = theirs.with_columns(
        model=pl.col("tool").replace(TOOL_NAMES), across="their_correlation_across"
    )
    columns = [pl.col("session"), pl.col("model").alias("tool"), "across", *STATISTICS]
    both = pl.concat([ours.select(columns), theirs.select(columns)], how="vertical_relaxed")
    order = ours.select("session").unique(maintain_order=True)
    named = both.rename({"across": "correlation_across"})
    return order.join(named, "session", maintain_order="left_right")
