"""Whether votes tie their groups of members, or their sessions, to one scale.

Two groups are on one scale if the members who vote in both fix the shift between them, the stretch
and its sign. That is a regression of one group's positions on the other's, so it needs bridges that
are well measured and stand well apart. Their number alone says little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nonsep.arrays import Flags, Floats, Integers, Votes
from nonsep.data.ballots import centred

# In units of a group's variance: the error of a position from one vote, and that which no number
# of votes removes, since nobody stands quite alike in two chambers or two sessions.
ONE_VOTE, DRIFT = 2.0, 0.04
# Links must say more about the shift than the priors do. In a small body, such as a court, this
# share of what all its members could say is ample.
_OVER_PRIOR, _AMPLE = 1.5, 0.3
# The information that puts a sign two standard errors from 0.
SURE_SIGN = 4.0
# The second singular value of attendance is near 1 if it falls into blocks, and 0 if all is cast.
_BLOCKED = 0.6
_MOST_GROUPS = 64


@dataclass(frozen=True, eq=False)
class Group:
    """Votes that are fitted on one scale, and the number of the person in each of their rows."""

    votes: Votes
    people: Integers


@dataclass(frozen=True, eq=False)
class Gap:
    """Which groups are `linked`, and each person's number of votes in those and in the rest."""

    linked: Flags
    inside: Integers
    outside: Integers

    @property
    def bridges(self) -> Flags:
        return (self.inside > 0) & (self.outside > 0)

    def describe(self, names: Sequence[str]) -> str:
        """What ties the two sides together, and why that is not enough."""
        fewer = np.minimum(self.inside, self.outside)[self.bridges]
        if not len(fewer):
            return "no member votes in both"
        who = "; ".join(names[n] for n in np.flatnonzero(self.bridges)[:3])
        bridges = f"{len(fewer):,} members vote" if len(fewer) > 1 else "one member votes"
        return (
            f"{bridges} in both ({who}{'; ...' * (len(fewer) > 3)}), on at most {fewer.max():,} of "
            "the other side's roll calls. Such links are too few, or stand too close together, to "
            "fix a shift, a stretch and a sign"
        )


def attendance_blocks(votes: Votes) -> list[Integers]:
    """The roll calls, in blocks that mostly different members vote on."""
    blocks: list[Integers] = []
    pending = [np.arange(votes.shape[1])]
    while pending:
        columns = pending.pop()
        side = _cut(votes[:, columns]) if len(blocks) + len(pending) < _MOST_GROUPS else None
        if side is None:
            blocks.append(columns)
        else:
            pending += [columns[side], columns[~side]]
    return blocks


def _cut(votes: Votes) -> Flags | None:
    """The spectral bisection of attendance, by power iteration, if it is a clear one."""
    cast = (votes != 0).astype(np.float32)
    rows, columns = np.maximum(cast.sum(axis=1), 1), np.maximum(cast.sum(axis=0), 1)
    place = np.random.default_rng(0).standard_normal(len(columns), np.float32)
    for step in range(40):
        place -= np.average(place, weights=columns)
        place /= max(np.sqrt(np.average(place**2, weights=columns)), 1e-30)
        place = (cast @ place / rows) @ cast / columns
        if step >= 5 and np.average(place**2, weights=columns) < _BLOCKED**4:
            return None
    return side if 0 < (side := place > 0).sum() < len(side) else None


def principal_scores(votes: Votes, dims: int) -> Floats:
    """Standardised scores on the principal axes, drawn to the middle where votes are few."""
    cast, gaps = (votes != 0).astype(np.float32), centred(votes)
    axes = np.random.default_rng(0).standard_normal((votes.shape[1], dims), np.float32)
    for _ in range(20):
        axes = np.linalg.qr(gaps.T @ (gaps @ axes)).Q
    scores = gaps @ axes / (cast @ axes**2 + 1 / votes.shape[1])
    spread = np.sqrt(np.average(scores**2, axis=0, weights=cast.sum(axis=1) + 1e-9))
    return np.asarray(scores / np.maximum(spread, 1e-9), float)


def _holds(positions: Floats, own: Integers, other: Integers, roll_calls: int) -> bool:
    """Whether a group is tied to others, given each person's position and votes there and in those.

    `roll_calls` is the smaller side's number.
    """
    if not (own > other).any():
        return True
    if not (both := (own > 0) & (other > 0)).any():
        return False
    members = min(int((own > other).sum()), int((other > own).sum()))
    errors = ONE_VOTE / own[both] + ONE_VOTE / other[both]
    # The priors centre each side, with a weight of about 1 for each member and each roll call.
    everyone = min(own.sum(), other.sum()) / (2 * ONE_VOTE)
    if np.sum(1 / errors) < min(_OVER_PRIOR * (members + roll_calls), _AMPLE * everyone):
        return False
    weights = 1 / (errors + DRIFT)
    apart = positions[both] - np.average(positions[both], axis=0, weights=weights)
    stretch = (weights * apart.T) @ apart
    return bool(stretch[0, 0] >= members and np.linalg.eigvalsh(stretch)[0] >= SURE_SIGN)


def find_gap(groups: Sequence[Group], dims: int) -> Gap | None:
    """The most groups that are on one scale, unless all are."""
    if len(groups) == 1:
        return None
    counts = np.zeros((len(groups), 1 + max(each.people.max() for each in groups)), int)
    positions = np.zeros((*counts.shape, dims))
    for g, group in enumerate(groups):
        counts[g, group.people] = np.count_nonzero(group.votes, axis=1)
        scores = principal_scores(group.votes, dims)
        positions[g, group.people, : scores.shape[1]] = scores
    sizes = np.array([group.votes.shape[1] for group in groups])
    best = np.zeros(len(groups), bool)
    for first in np.argsort(-counts.sum(axis=1)):
        linked, grown = np.arange(len(groups)) == first, not best[first]
        while grown:
            inside, grown = counts[linked].sum(axis=0), False
            for g in np.flatnonzero(~linked).tolist():
                smaller = min(sizes[g], sizes[linked].sum())
                linked[g] = _holds(positions[g], counts[g], inside, smaller)
                grown |= linked[g]
        best = max(best, linked, key=np.count_nonzero)
    return None if best.all() else Gap(best, counts[best].sum(axis=0), counts[~best].sum(axis=0))
