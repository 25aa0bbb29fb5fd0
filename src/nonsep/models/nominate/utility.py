"""NOMINATE's model of a vote.

A roll call has its Yea at m − s and its Nay at m + s. With D the squared distance from a member at
x, weighted by w²:

    W-NOMINATE     P(yea) = logistic(β [exp(−D_y/2) − exp(−D_n/2)])
    DW-NOMINATE    P(yea) = Φ(β [exp(−D_y) − exp(−D_n)])
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, log_ndtr

from nonsep.arrays import Floats, Votes
from nonsep.numerics.chunks import by_chunks


def customary_scales(dims: int, probit: bool) -> list[float]:
    """The weights and then β: those behind Voteview's scores, or W-NOMINATE's usual start."""
    return [1, *[0.4158] * (dims - 1), 7.779] if probit else [*[0.5] * dims, 15]


def sharpness(probit: bool) -> float:
    """The factor on the weights that makes either model's utility exp(−D)."""
    return 1.0 if probit else 0.5**0.5


@dataclass(frozen=True, eq=False)
class Nominate:
    """The parameters for one session.

    Attributes:
        positions: (N, D), x.
        midpoints, spreads: (J, D), m and s.
        weights: (D,), w.
        beta: The ratio of signal to noise.
        probit: Whether the model is DW-NOMINATE.
    """

    positions: Floats
    midpoints: Floats
    spreads: Floats
    weights: Floats
    beta: float
    probit: bool = False

    def log_probabilities(self, votes: Votes) -> Floats:
        """(N, J): of each vote cast. Other cells mean nothing."""
        weights = self.weights * sharpness(self.probit)
        link = log_ndtr if self.probit else log_expit
        yea, nay = ((self.midpoints + side * self.spreads) * weights for side in (-1, 1))

        def utility(x: Floats, z: Floats) -> Floats:
            return np.asarray(np.exp(2 * x @ z.T - (x**2).sum(1)[:, None] - (z**2).sum(1)))

        def logs(rows: slice) -> Floats:
            x = self.positions[rows] * weights
            return np.asarray(link(votes[rows] * self.beta * (utility(x, yea) - utility(x, nay))))

        return by_chunks(votes, logs, float)

    def draw_votes(self, rng: np.random.Generator, cast: Votes) -> Votes:
        """New votes, wherever `cast` has one."""
        yea = rng.random(cast.shape) < np.exp(self.log_probabilities(np.ones_like(cast)))
        return np.asarray((2 * yea - 1) * (cast != 0), np.int8)
