"""What a fitted session hands to the next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Flags, Floats, Integers
from nonsep.data.poles import residuals
from nonsep.data.sessions import Session
from nonsep.inference.quantities import Quantity
from nonsep.models.interface import DIMENSION_AXES, Fit, Inheritance, Prepared, Variable
from nonsep.numerics.diagnostics import Summary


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
    stayed = returning & (earlier.sides[rows] == later.sides) & ~earlier.unpoled
    carried = np.where(stayed, residuals(means, earlier.sides)[rows], 0.0)
    return Inheritance(np.where(returning, means[rows], 0.0), carried, anchored)


def following(fit: Fit, guide: Floats, free: Flags) -> Fit:
    """Point the `free` dimensions as in `guide`: the (N, D) positions before, 0 for newcomers."""
    if not (returning := guide.any(axis=1)).any():
        return fit
    positions = fit.positions.mean[returning]
    turned = free & (((positions - positions.mean(axis=0)) * guide[returning]).sum(axis=0) < 0)

    def mirrored(found: Sequence[Quantity[Summary]]) -> list[Quantity[Summary]]:
        return [
            replace(q, values=q.values.mirrored(q.signed * turned[list(q.dims)].sum() % 2))
            for q in found
        ]

    def mirrored_draws(axes: tuple[str, ...], values: NDArray[Any]) -> Variable:
        for n in (n for n, axis in enumerate(axes) if axis in DIMENSION_AXES and turned.any()):
            values = np.where(turned.reshape(-1, *[1] * (len(axes) - n - 1)), -values, values)
        return axes, values

    return replace(
        fit,
        positions=fit.positions.mirrored(turned),
        roll_calls=mirrored(fit.roll_calls),
        weights=mirrored(fit.weights),
        coefficients=mirrored(fit.coefficients),
        draws={
            group: {n: mirrored_draws(*v) for n, v in own.items()}
            for group, own in fit.draws.items()
        },
    )
