"""The people and the roll calls that put several chambers on one scale, and what they find."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from nonsep.arrays import Floats, Integers, Votes
from nonsep.data.links import SURE_SIGN, principal_scores
from nonsep.errors import NonsepError
from nonsep.inference.common_space import chamber_spaces
from nonsep.inference.specification import Specification
from nonsep.messages import some
from nonsep.models.interface import series_labels, summary_table
from nonsep.models.linked.seating import Seating
from nonsep.numerics.diagnostics import summarise


def bridges(seating: Seating) -> pl.DataFrame:
    """A row for each bridge in each session `t` and `chamber`, with its number of `votes` there."""
    parts = []
    for block, votes in zip(seating.blocks, seating.votes(), strict=True):
        session = seating.sessions[block.t]
        place = {"t": pl.lit(block.t), "chamber": pl.lit(block.chamber, pl.String)}
        people = session.members[block.rows].select(
            "member_id",
            "name",
            "party",
            **place,
            votes=np.count_nonzero(votes, axis=1),
            bridge=pl.Series(seating.careers[block.t][block.rows]).cast(pl.String),
        )
        label = series_labels(session).gather(block.columns)
        repeats = pl.DataFrame().select(
            name="The roll calls marked " + label,
            **place,
            votes=np.count_nonzero(votes, axis=0),
            bridge="same as " + label,
        )
        parts += [people, repeats.drop_nulls("bridge")]
    rows = pl.concat(parts, how="diagonal_relaxed")
    return rows.filter(pl.col("chamber").n_unique().over("bridge") > 1).drop("bridge")


def require_bridges(seating: Seating, spec: Specification) -> None:
    """Refuse chambers whose bridges leave a sign open. A doubtful shift only widens intervals."""

    def shapes(slices: list[Votes]) -> list[Floats]:
        return [principal_scores(votes, spec.dims) for votes in slices]

    spaces = chamber_spaces(seating.votes(), spec, shapes)
    sure = np.array([[own.sureness(other) >= SURE_SIGN for other in spaces] for own in spaces])
    if not (apart := connected_components(sure, directed=False)[1]).any():
        return
    names, found = np.array(seating.chambers), bridges(seating)["name"].unique(maintain_order=True)
    cause = (
        f"Their bridges ({some(found, 5)}) are too few, or stand too close together, to fix which "
        "way one lies against the other"
        if len(found)
        else "Nobody votes in both. Someone who changes party counts as a new member, and in a "
        "list of votes, the column chamber must name the chamber that voted"
    )
    fewer = " Try --dims 1." * (spec.dims > 1 and len(found) > 1)
    raise NonsepError(
        f"The chambers {some(names[apart == 0])} and {some(names[apart != 0])} cannot be put on "
        f"one scale. {cause}.{fewer} Add sessions, or presidents with --presidents, or "
        "give roll calls that were the same in both one value in a column same_as. Otherwise fit "
        "each chamber by itself."
    )


def chamber_table(seating: Seating, theta: Floats, positions: Sequence[Integers]) -> pl.DataFrame:
    """Each chamber's `shift` and `stretch` against the first: of its members' mean and spread."""
    seats = pl.concat(
        each.members["chamber"] if each.chambers else pl.Series([each.chamber] * len(each.members))
        for each in seating.sessions
    )
    (first, *others), places = seating.chambers, np.concatenate(positions)

    def moments(name: str | None) -> tuple[Floats, Floats]:
        own = theta[:, :, places[seats.eq_missing(name).to_numpy()]]
        return own.mean(axis=2), own.std(axis=2)

    mean, spread = moments(first)
    drawn = np.stack([[own - mean, wide / spread] for own, wide in map(moments, others)])
    return summary_table(
        summarise(drawn.transpose(2, 3, 0, 1, 4)),
        pl.DataFrame({"chamber": others, "against": first}),
        pl.DataFrame({"parameter": ["shift", "stretch"]}),
        pl.DataFrame({"dim": range(1, theta.shape[-1] + 1)}),
    )
