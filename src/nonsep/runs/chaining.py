"""What a fitted session hands to the next."""

from dataclasses import dataclass

import numpy as np

from nonsep.data.containers import Session
from nonsep.model.compiled import Flags, Floats, Integers
from nonsep.model.poles import residuals
from nonsep.runs.preparation import Prepared


@dataclass(frozen=True, eq=False)
class Inheritance:
    """For the members of the later session. Newcomers have zeros.

    Attributes:
        positions: (N, D), their posterior means before.
        residuals: (N, D), r.
        anchored: (D,), which dimensions were anchored before.
    """

    positions: Floats
    residuals: Floats
    anchored: Flags


def latest_spells(earlier: Session, later: Session) -> Integers:
    """For each member of `later`, the row of that person's last spell in `earlier`, or −1."""
    last_vote = ((earlier.votes != 0) * np.arange(earlier.votes.shape[1], dtype=np.int32)).max(1)
    people = earlier.members["person_id"].to_list()
    rows = {people[row]: row for row in np.argsort(last_vote, kind="stable")}
    return np.array([rows.get(person, -1) for person in later.members["person_id"]], np.int64)


def inherit(earlier: Prepared, means: Floats, anchored: Flags, later: Prepared) -> Inheritance:
    """Carry the (N, D) posterior `means` of `earlier` to the members of `later`.

    A residual is from the mean of a pole's members, so it lapses when the member's pole changes.
    A dimension that had no poles hands none on, since its axis was only a convention.
    """
    rows = latest_spells(earlier.session, later.session)
    returning = (rows >= 0)[:, None]
    stayed = returning & (earlier.sides[rows] == later.sides) & (np.ptp(earlier.sides, axis=0) > 0)
    carried = np.where(stayed, residuals(means, earlier.sides)[rows], 0.0)
    return Inheritance(np.where(returning, means[rows], 0.0), carried, anchored)
