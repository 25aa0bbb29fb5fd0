"""Which seats of several sessions belong to one career."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import legvander

from nonsep.data.containers import Votes
from nonsep.model.compiled import Floats, Integers

# The sessions that a career needs for a trend of each degree.
SESSIONS_FOR_TREND = (1, 5, 6, 7)


@dataclass(frozen=True, eq=False)
class Careers:
    """A *seat* is one member in one session. The M seats are numbered session after session.

    Attributes:
        votes: Each session's.
        owners: (M,), each seat's career. Careers are numbered from 0 as they first appear.
    """

    votes: tuple[Votes, ...]
    owners: Integers

    @cached_property
    def seats(self) -> list[slice]:
        """Each session's, among all the seats."""
        return _spans([len(each) for each in self.votes])

    @cached_property
    def roll_calls(self) -> list[slice]:
        """Each session's, among all the roll calls."""
        return _spans([each.shape[1] for each in self.votes])

    @cached_property
    def lengths(self) -> Integers:
        """How many sessions each career has."""
        return np.bincount(self.owners)

    @cached_property
    def order(self) -> Integers:
        """The seats, career after career."""
        return np.argsort(self.owners, kind="stable")

    def sums(self, values: Floats) -> Floats:
        """Add up (M, ...) values by career."""
        return np.add.reduceat(values[self.order], np.cumsum(self.lengths) - self.lengths)

    def basis(self, trend: int) -> Floats:
        """(M, trend + 1): Legendre polynomials from −1 to 1 over the sessions of each career.

        Those of a higher degree than a career is long enough for are 0.
        """
        served = np.empty_like(self.owners)
        served[self.order] = np.concatenate([np.arange(length) for length in self.lengths])
        lengths = self.lengths[self.owners]
        allowed = lengths[:, None] >= SESSIONS_FOR_TREND[: trend + 1]
        return np.asarray(legvander(2 * served / np.maximum(lengths - 1, 1) - 1, trend) * allowed)


def _spans(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]
