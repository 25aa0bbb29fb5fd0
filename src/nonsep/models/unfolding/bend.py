"""Whether the votes lie along a line, a bent line or a plane, judged by votes that are held out.

Both ends voting against the middle looks like a second dimension to a monotone model, and a true
second dimension can be folded into a line. What tells them apart is how much of a plane's gain over
a line unfolding takes up, and how much it leaves.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nonsep.arrays import Floats, Votes
from nonsep.inference.mode import find_mode
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.statistics import standard_error
from nonsep.models.unfolding.mode import line, unfolded

_FOLDS = 5
# No further fold is held out once so many votes have been.
_ENOUGH = 40_000
# Point estimates are too sure of themselves, so every vote is given at least this chance.
_SLIP = 0.01
# A gain counts if it is this many standard errors.
_CLEAR = 3
# A bent line has more than this bend, and leaves a plane less than this to gain on each vote.
# Past the last, the bend is enough by itself.
_LEAST_BEND, _MOST_LEFT, _SURE_BEND = 0.2, 0.025, 0.5


@dataclass(frozen=True)
class Gains:
    """In mean held-out log-likelihood over a line, or 0 where that could be chance."""

    unfolding: float
    plane: float

    @property
    def bend(self) -> float:
        """Unfolding's gain as a share of the plane's, up to 1."""
        return self.unfolding / max(self.unfolding, self.plane) if self.unfolding else 0.0

    @property
    def folded(self) -> bool:
        """Whether a second dimension remains, which unfolding can only fold into its line."""
        return self.plane - self.unfolding >= _MOST_LEFT

    @property
    def shape(self) -> Literal["line", "bent", "plane"]:
        if self.bend > (_SURE_BEND if self.folded else _LEAST_BEND):
            return "bent"
        return "plane" if self.plane else "line"


def _held_out(votes: Votes, held: Votes, search: bool) -> tuple[Floats, bool]:
    """(3, votes held): their log probabilities under a line, unfolding and a plane.

    Also whether unfolding's `search` for a better start found one.
    """
    rest, (i, j) = votes - held, np.nonzero(held)
    straight, mode = line(rest), find_mode(rest, 2)
    predictors = (mode.positions[:, i] * mode.items[:-1, j]).sum(axis=0) + mode.items[-1, j]
    bent, better = unfolded(rest, straight, search)
    yeas = [each.yea_chances()[i, j] for each in (straight, bent)]
    yeas.append(np.exp(PROBIT.log_probabilities(predictors)))
    return np.log(0.5 + (1 - 2 * _SLIP) * held[i, j] * (np.array(yeas) - 0.5)), better


def gains(votes: Votes) -> Gains:
    """They depend on the votes alone, and not on any seed."""
    folds = np.random.default_rng(0).integers(_FOLDS, size=votes.shape, dtype=np.int8)
    count = min(_FOLDS, 1 + _FOLDS * _ENOUGH // int(np.count_nonzero(votes)))
    first, search = _held_out(votes, votes * (folds == 0), True)
    rest = (_held_out(votes, votes * (folds == fold), search)[0] for fold in range(1, count))
    logs = np.hstack([first, *rest])

    def if_clear(own: Floats) -> float:
        error = standard_error(len(own), own.sum(), float(own @ own))
        return float(own.mean()) if own.sum() > _CLEAR * error else 0.0

    return Gains(*map(if_clear, logs[1:] - logs[0]))
