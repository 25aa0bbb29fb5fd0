"""NOMINATE's model of a vote."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from nonsep.data.containers import Votes
from nonsep.model.compiled import Floats


@dataclass(frozen=True, eq=False)
class Nominate:
    """The parameters for one session.

    Attributes:
        positions: (N, D), x.
        midpoints, spreads: (J, D), m and s. Yea is at m − s, and Nay at m + s.
        weights: (D,), w.
        beta: The ratio of signal to noise.
    """

    positions: Floats
    midpoints: Floats
    spreads: Floats
    weights: Floats
    beta: float

    def log_probabilities(self, votes: Votes) -> Floats:
        """(N, J): of each vote cast, where P(yea) = logistic(β [exp(−D_y/2) − exp(−D_n/2)])."""
        x = self.positions * self.weights

        def utility(outcomes: Floats) -> Floats:
            z = outcomes * self.weights
            return np.asarray(np.exp(x @ z.T - ((x**2).sum(1)[:, None] + (z**2).sum(1)) / 2))

        gap = utility(self.midpoints - self.spreads) - utility(self.midpoints + self.spreads)
        return np.asarray(log_expit(votes * self.beta * gap))
