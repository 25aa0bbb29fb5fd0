"""The posterior probability of an outcome, for every member and roll call."""

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.likelihoods.interface import Likelihood
from nonsep.numerics.compiled import kernel
from nonsep.numerics.lanes import WIDTH, doubles, load, pad, singles, store


@kernel
def _summed(likelihood: Likelihood, outcome: float, positions: Singles, items: Singles) -> Floats:
    """From (N, D, draws) `positions`, and `items` in which each draw has `WIDTH` columns."""
    sums, vote = np.empty((len(positions), WIDTH)), singles(outcome)
    for i in range(len(positions)):
        own, total = positions[i], doubles(0)
        for s in range(own.shape[1]):
            predictor = likelihood.predictor(own, items, s, s * WIDTH)
            margin = likelihood.margin(vote, predictor, load(items, len(items) - 1, s * WIDTH))
            total = total + likelihood.chances(margin)[0]
        store(sums, i, 0, total)
    return sums


def mean_chances(
    likelihood: Likelihood, outcome: int, positions: Singles, items: Singles
) -> Floats:
    """(N, J), from (draws, N, D) `positions` and (draws, J, K) `items`."""
    theta, blocks = np.ascontiguousarray(positions.transpose(1, 2, 0)), []
    for first in range(0, items.shape[1], WIDTH):
        own = items[:, first : first + WIDTH].transpose(2, 0, 1)
        rows = pad(own.reshape(-1, own.shape[2])).reshape(len(own), -1)
        blocks.append(_summed(likelihood, float(outcome), theta, rows)[:, : own.shape[2]])
    return np.hstack(blocks) / len(items)
