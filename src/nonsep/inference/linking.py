"""The links of the constant, the dynamic and the issue-adjusted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nonsep.arrays import Flags, Floats, Integers
from nonsep.inference.sampler.link import Link
from nonsep.inference.specification import Priors

# Of the half-normal priors of a walk's step, and of an issue's spread.
_STEP_SCALE, _SPREAD_SCALE = 1.0, 0.5
# An issue with more of the votes than this holds its members in place, and the rest do not.
_DOMINANT = 0.3


@dataclass(frozen=True, eq=False)
class Slice:
    """What a link needs to know of a slice.

    Attributes:
        careers: Each seat's, numbered from 0.
        time: When it sat, counted in sessions. Slices of a walk come in order of time.
        issues: Those that all its roll calls have.
    """

    careers: Integers
    roll_calls: int
    time: int = 0
    chamber: int = 0
    issues: tuple[int, ...] = ()


def _each_seat(slices: Sequence[Slice], values: Sequence[object] | Floats | Flags) -> Integers:
    return np.repeat(values, [len(each.careers) for each in slices], axis=0)  # type: ignore[arg-type]


def _weights(slices: Sequence[Slice], owners: Integers, shares: Floats) -> Floats:
    """(L, owners): how many roll calls bear on each position."""
    sizes = _each_seat(slices, shares * [[each.roll_calls] for each in slices])
    return np.array([np.bincount(owners, layer) for layer in sizes.T])


def constant(slices: Sequence[Slice], priors: Priors, owners: Integers | None = None) -> Link:
    """Each career has one position, unless its seats have other `owners`."""
    careers = np.concatenate([each.careers for each in slices])
    owners = careers if owners is None else owners
    first = np.unique(owners, return_index=True)[1]
    chambers = np.array([each.chamber for each in slices])
    seats, none = _each_seat(slices, chambers), np.full(len(first), -1)
    homes = seats[np.unique(careers, return_index=True)[1]]
    travels = np.bincount(careers, seats != homes[careers]) > 0
    return Link(
        owners=owners,
        shares=np.ones((len(slices), 1)),
        careers=careers[first],
        homes=seats[first],
        previous=none,
        gaps=np.ones(len(first)),
        kinds=none,
        groups=seats[first],
        weights=np.empty((len(first), 0)),
        stepping=np.empty((0, len(owners)), bool),
        bridging=travels[careers],
        chambers=chambers,
        items=np.cumsum([0, *(each.roll_calls for each in slices)]),
        spans=np.empty((0, 5), int),
        fixed=0.0,
        scale=_STEP_SCALE,
        shift_scale=priors.covariate,
    )


def _with_steps(link: Link, previous: Integers, kinds: Integers) -> Link:
    groups = (kinds + 1) * link.chamber_count + link.homes
    return link._replace(previous=previous, kinds=kinds, groups=groups)


def random_walk(slices: Sequence[Slice], priors: Priors, omega: float | None) -> Link:
    """Each career has a position at each time, whichever chambers it then sits in."""
    times = np.array([each.time for each in slices])
    pairs = np.column_stack(
        [_each_seat(slices, times), np.concatenate([s.careers for s in slices])]
    )
    places, owners = np.unique(pairs, axis=0, return_inverse=True)
    link, when = constant(slices, priors, owners), places[:, 0]
    order, previous = np.argsort(link.careers, kind="stable"), np.full(len(when), -1)
    continues = np.diff(link.careers[order]) == 0
    previous[order[1:][continues]] = order[:-1][continues]

    bounds = np.append(np.unique(times), times[-1] + 1)
    starts, first_slices, spans = when.searchsorted(bounds), times.searchsorted(bounds), []
    end = len(bounds) - 1
    for t, u in [*pairwise(range(end + 1)), *((t, end) for t in range(1, end - 1))]:
        tied = np.flatnonzero((previous >= starts[t]) & (previous < starts[u]))
        reach = max(starts[u], tied.max(initial=0) + 1)
        spans.append((starts[t], starts[u], reach, first_slices[t], first_slices[u]))
    [weights] = _weights(slices, owners, link.shares)
    return _with_steps(link, previous, np.where(previous < 0, -1, 0))._replace(
        gaps=np.where(previous < 0, 1.0, when - when[previous]),
        weights=(weights / np.bincount(link.careers, weights)[link.careers])[:, None].copy(),
        stepping=np.ones((1, len(owners)), bool),
        spans=np.array(spans),
        fixed=omega or 0.0,
    )


def by_issue(slices: Sequence[Slice], priors: Priors, count: int) -> Link:
    """Each career has a first position, and a layer of them for each of `count` issues.

    Slices with the same issues must stand together.
    """
    link, shares = constant(slices, priors), np.zeros((len(slices), count + 1))
    for own, each in zip(shares, slices, strict=True):
        own[[k + 1 for k in each.issues] or 0] = 1 / max(len(each.issues), 1)
    size, layers, spans = len(link.careers), np.arange(count + 1), []
    for k in layers[1:]:
        used = np.flatnonzero(shares[:, k])
        if (shares[used, k] == 1).all():
            spans.append((k * size, (k + 1) * size, (k + 1) * size, used[0], used[-1] + 1))
    votes = _weights(slices, link.owners, shares)
    dominant = (votes.sum(axis=1) > _DOMINANT * votes.sum())[1:]
    link = link._replace(
        shares=shares,
        careers=np.tile(link.careers, count + 1),
        homes=np.tile(link.homes, count + 1),
        gaps=np.ones(size * (count + 1)),
        weights=np.outer(votes / votes.sum(axis=0), dominant),
        stepping=np.ascontiguousarray(_each_seat(slices, (shares[:, 1:] > 0) | dominant).T),
        spans=np.array(spans, int).reshape(-1, 5),
        scale=_SPREAD_SCALE,
    )
    kinds = layers.repeat(size) - 1
    return _with_steps(link, np.where(kinds < 0, -1, link.careers), kinds)
