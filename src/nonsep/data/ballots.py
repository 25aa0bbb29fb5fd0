"""What a member did on a roll call. A session holds one of these codes for each cell."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Singles, Votes


class Ballot(IntEnum):
    """`UNKNOWN` is no vote, with no reason given. Paired votes include announced ones."""

    PAIRED_NAY = -2
    NAY = -1
    UNKNOWN = 0
    YEA = 1
    PAIRED_YEA = 2
    ABSTAINED = 3
    ABSENT = 4
    NOT_A_MEMBER = 5


Ballots = NDArray[np.int8]
# Among the outcomes that a model fits, this is an abstention that lies between nay and yea.
MIDDLE = Ballot.ABSTAINED.value


def votes_of(ballots: Ballots) -> Votes:
    """Paired and announced votes count as cast."""
    return np.asarray(np.sign(ballots) * (ballots <= Ballot.PAIRED_YEA.value))


def leanings(outcomes: Votes) -> Votes:
    """With 0 for an abstention."""
    return np.asarray(outcomes * (outcomes != MIDDLE))


def centred(outcomes: Votes) -> Singles:
    """Each leaning less its roll call's mean, and 0 where there is no outcome."""
    cast, leaning = outcomes != 0, leanings(outcomes)
    means = cast * (leaning.sum(axis=0) / np.maximum(cast.sum(axis=0), 1)).astype(np.float32)
    return np.asarray(np.subtract(leaning, means, out=means))


def in_zones(values: NDArray[Any], reach: NDArray[Any] | float) -> Votes:
    """The outcomes at those values of a predictor. Within `reach` of 0 it is an abstention."""
    return np.where(np.abs(values) < reach, MIDDLE, np.where(values > 0, 1, -1)).astype(np.int8)


def tallies(outcomes: Votes) -> NDArray[np.int64]:
    """(3, roll calls): the yeas, the nays and the abstentions."""
    return np.array([(outcomes == each).sum(axis=0) for each in (1, -1, MIDDLE)])


def absences_of(ballots: Ballots) -> Votes:
    """+1 where an absence begins, −1 where a member took part, and otherwise 0.

    People are away for days or months on end. So the roll call after an absence is left out,
    whatever the member did then, and each spell counts once.
    """
    absent = ballots == Ballot.ABSENT.value
    absences = absent.astype(np.int8) - ((ballots != 0) & (ballots <= MIDDLE))
    absences[:, 1:][absent[:, :-1]] = 0
    return np.asarray(absences)
