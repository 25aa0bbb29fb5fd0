"""From a panel to sessions that can be fitted. Whatever would spoil a fit is refused here."""

import shlex
from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.arrays import Floats
from nonsep.data.chambers import chambers_apart
from nonsep.data.columns import column_of, matches
from nonsep.data.links import Group, attendance_blocks, find_gap
from nonsep.data.poles import describe, pole_matrix
from nonsep.data.screening import screen, tallied
from nonsep.data.selection import selected
from nonsep.data.sessions import Label, Panel, Pole, Session, check_size
from nonsep.errors import NonsepError
from nonsep.messages import listing, log, some
from nonsep.models.interface import Prepared
from nonsep.runs.settings import Settings


def screened(panel: Panel, settings: Settings) -> Panel:
    """The sessions that are large enough to scale, each with a note of what it lost."""
    least = settings.dims + 2
    kept, reasons = [], []
    for whole in panel:
        check_size(whole.members.height, whole.roll_calls.height, f"{panel.unit} {whole.label}")
    for whole in selected(panel, settings.where, settings.since, settings.until):
        session = screen(
            replace(whole, roll_calls=tallied(whole), middle=settings.abstentions == "middle"),
            settings.minority,
            settings.min_votes,
        )
        (members, roll_calls), name = session.votes.shape, f"{panel.unit} {whole.label}"
        if min(members, roll_calls) < least:
            reasons.append(
                f"{name} has too few votes to scale: of {whole.votes.shape[0]:,} members and "
                f"{whole.votes.shape[1]:,} roll calls, screening leaves {members} and {roll_calls}."
                + " This fit leaves its abstentions out."
                * (whole.middle and not session.middle)
            )
            continue
        dropped = whole.members.join(session.members, on="member_id", how="anti")["name"]
        who = f" ({listing(dropped)})" if len(dropped) else ""
        note = (
            f"{name}: kept {members:,} members and {roll_calls:,} roll calls, dropped "
            f"{len(dropped):,}{who} and {whole.votes.shape[1] - roll_calls:,}."
        )
        log.info("%s", note)
        kept.append(replace(session, notes=(*session.notes, note)))
    if not kept:
        raise NonsepError(
            f"{reasons[0] if reasons else 'There are no sessions.'} A member needs "
            f"{settings.min_votes} votes (--min-votes) on roll calls with a minority above "
            f"{settings.minority:.1%} (--minority)."
        )
    for reason in reasons:
        log.warning("%s It is skipped.", reason)
    return replace(panel, sessions=tuple(kept))


def prepare(panel: Panel, settings: Settings) -> list[Prepared]:
    """Find the poles and covariates of each of a screened panel's sessions."""
    for pole in settings.own_poles:
        columns = [column_of(session.members, pole.column) for session in panel]
        if not any(matches(column, pole.value).any() for column in columns):
            raise NonsepError(
                f"The pole {describe(pole)} matches nobody. The values of {pole.column} are "
                f"{listing(value for column in columns for value in column)}."
            )
    for session in (part for whole in panel for part in chambers_apart(whole)):
        _require_one_scale(session, settings.dims, f"{panel.unit} {session.label}")
    return [prepared_session(session, settings, panel.unit) for session in panel]


def prepared_session(session: Session, settings: Settings, unit: str) -> Prepared:
    sides = pole_matrix(session.members, settings.poles(session.poles), settings.dims)
    name = f"{unit} {session.label}"
    return Prepared(session, sides, {c: _covariate(session, c, name) for c in settings.covariates})


def empty_poles(panel: Panel, settings: Settings) -> list[str]:
    """A sentence for each pole of the user's, and each end of a default axis, that sessions lack.

    An end can have several default groups, and some of those come and go.
    """
    lacking: dict[str, list[Label]] = {}
    for session in panel:
        groups: dict[str, list[Pole]] = {}
        for pole in settings.poles(session.poles):
            end = f"{'low' if pole.side < 0 else 'high'} pole of dimension {pole.dim}"
            name = f"pole {describe(pole)}" if pole in settings.own_poles else end
            groups.setdefault(name, []).append(pole)
        for name, poles in groups.items():
            if not pole_matrix(session.members, poles, settings.dims).any():
                lacking.setdefault(name, []).append(session.label)
    return [
        f"The {name} matches nobody in {panel.unit} {listing(labels)}, so that dimension may mean "
        "something else there."
        for name, labels in lacking.items()
    ]


def _require_one_scale(session: Session, dims: int, name: str) -> None:
    members, everyone = session.members, np.arange(len(session.votes))
    blocks = attendance_blocks(session.outcomes)
    if not (
        gap := find_gap([Group(session.outcomes[:, block], everyone) for block in blocks], dims)
    ):
        return
    outside = gap.outside > gap.inside
    sides = [members["name"].filter(side) for side in (~outside, outside)]
    groups = " and ".join(f"{len(names):,} members ({some(names, 3)})" for names in sides)
    dividing = (
        column.name
        for column in members
        if column.n_unique() < len(column) / 4
        and not column.has_nulls()
        and set(column.filter(gap.outside > 3 * gap.inside)).isdisjoint(
            column.filter(gap.inside > 3 * gap.outside)
        )
    )
    if column := next(dividing, None):
        cure = f"--session {shlex.quote(column)}"
    else:
        cure = (
            "--session COLUMN, where a column of the votes or of --members names each one's group"
        )
    raise NonsepError(
        f"In {name}, two groups are barely linked: {groups}. They vote on different roll calls, "
        f"and {gap.describe(members['name'].to_list())}. So no one scale can hold both. Fit them "
        f"apart, with {cure}."
    )


def _covariate(session: Session, column: str, name: str) -> Floats:
    given = column_of(session.members, column)
    values = given.cast(pl.Float64, strict=False).to_numpy()
    if (bad := ~np.isfinite(values)).any():
        raise NonsepError(
            f"The covariate {column} must be a number for every member, but in {name} it is not "
            f"for {listing(session.members['name'].filter(bad))}. Fill it in, or code groups as 0 "
            "and 1."
        )
    return values
