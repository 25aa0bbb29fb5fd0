"""A comparison, arranged for reading."""

import polars as pl

from nonsep.analysis.peers import STATISTICS
from nonsep.runs.run import KEYS, Run

ALIGNMENTS = (
    "Each tool's ideal points are aligned to ours before they are correlated. An affine alignment "
    "may shear them, which hides just what the two models differ in. A rigid one only shifts, "
    "turns, mirrors and resizes them. pscl::ideal fixes no axes, so its own correlation across "
    "dimensions is arbitrary."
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
