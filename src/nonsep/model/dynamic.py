"""The model in which positions move, after Martin and Quinn (2002).

A career's first θ has the one-session prior, without a residual. After that,

    θ_it ~ N(θ_i,t−1, g diag(ω²))        ω_d ~ half-N(0, 1), unless it is fixed

where g is the number of sessions since the member last sat. Each session has its own roll calls,
and all share one A. That is what holds the scale: with an A of its own, a session could shrink its
positions and raise its saliences, and the walk would reward it for that.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nonsep.model.careers import Careers
from nonsep.model.compiled import Floats, Integers
from nonsep.model.scale import Restatement
from nonsep.model.specification import Draws, Specification


@dataclass(frozen=True, eq=False)
class Dynamics:
    """Everything about the model, with the votes.

    Attributes:
        pooled: As if all M seats were one session's. Only a career's first seat has that prior.
        times: (T,), when each session sat, counted in sessions.
        omega: ω, if it is fixed.
    """

    careers: Careers
    pooled: Specification
    times: Integers
    omega: float | None = None

    @cached_property
    def previous(self) -> Integers:
        """(M,): the seat before each in its career, or −1."""
        order, previous = self.careers.order, np.full(len(self.careers.owners), -1)
        continues = np.diff(self.careers.owners[order]) == 0
        previous[order[1:][continues]] = order[:-1][continues]
        return previous

    @cached_property
    def gaps(self) -> Integers:
        """(M,): g, or 0 for a first seat."""
        times = np.repeat(self.times, [len(votes) for votes in self.careers.votes])
        return np.where(self.previous < 0, 0, times - times[self.previous])

    def draws_of(self, draws: Draws, t: int) -> Draws:
        """One session's part of `JointDraws`."""
        return Draws(
            draws.positions[:, :, self.careers.seats[t]],
            draws.items[:, :, self.careers.roll_calls[t]],
            draws.covariance,
            draws.coefficients,
        )

    def session(self, restated: Restatement, t: int) -> Restatement:
        """The same, still on the scale of all the sessions."""
        return replace(restated, draws=self.draws_of(restated.draws, t))


@dataclass(frozen=True, eq=False)
class JointDraws(Draws):
    """Draws for all the seats and roll calls, with the (..., D) `omega`."""

    omega: Floats


def restated_omega(restated: Restatement) -> Floats:
    """(chain, draw, D): the standard deviation of one session's step, on the reported scale."""
    assert isinstance(restated.draws, JointDraws)
    return np.asarray(np.linalg.norm(restated.linear * restated.draws.omega[..., None, :], axis=-1))
