"""What a member did on a roll call. A session holds one of these codes for each cell."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Votes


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


def votes_of(ballots: Ballots) -> Votes:
    """Paired and announced votes count as cast."""
    return np.asarray(np.sign(ballots) * (ballots <= Ballot.PAIRED_YEA.value))
