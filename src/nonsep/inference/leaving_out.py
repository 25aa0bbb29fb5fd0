"""PSIS-LOO over a session's votes, and the difference between models."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from nonsep.arrays import Floats, Singles, Votes
from nonsep.inference.sampling import Parallel, one_by_one
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.statistics import standard_error
from nonsep.numerics.lanes import WIDTH
from nonsep.numerics.psis import greatest_good_k, pointwise_loo


def _sums(
    votes: Votes,
    draws: Mapping[str, tuple[Likelihood, Singles, Singles]],
    baseline: str,
    first: int,
) -> Floats:
    """For each model, sums over the block of roll calls from `first`. `leave_out` names them."""
    block = slice(first, first + WIDTH)
    found = {
        model: pointwise_loo(likelihood, votes[:, block], positions, items[:, block])
        for model, (likelihood, positions, items) in draws.items()
    }
    rows = []
    for model, (elpd, density, k) in found.items():
        good = k <= greatest_good_k(len(draws[model][2]))
        gain = elpd - found[baseline][0] if baseline in found else np.zeros(0)
        terms = elpd, elpd**2, gain, gain**2, density, good, k <= 1
        rows.append([each.sum() for each in terms])
    return np.array(rows)


def leave_out(
    votes: Votes,
    draws: Mapping[str, tuple[Likelihood, Singles, Singles]],
    baseline: str,
    parallel: Parallel = one_by_one,
) -> dict[str, dict[str, Any]]:
    """Each model's row of `loo`, from its likelihood and what its `draws` method gives."""
    arranged = {}
    for model, (likelihood, *both) in draws.items():
        theta, items = (each.reshape(-1, *each.shape[2:]) for each in both)
        arranged[model] = likelihood, np.ascontiguousarray(theta.transpose(1, 2, 0)).mT, items
    parts = parallel(partial(_sums, votes, arranged, baseline), range(0, votes.shape[1], WIDTH))
    count, rows = int(np.count_nonzero(votes)), {}
    for model, sums in zip(draws, np.sum(parts, axis=0).tolist(), strict=True):
        elpd, squares, gain, gain_squares, density, good, bearable = sums
        paired = model != baseline and baseline in draws
        rows[model] = {
            "votes": count,
            "elpd": elpd,
            "se": standard_error(count, elpd, squares),
            "p_loo": density - elpd,
            "difference": gain if paired else None,
            "difference_se": standard_error(count, gain, gain_squares) if paired else None,
            "k_good": int(good),
            "k_bad": int(bearable - good),
            "k_very_bad": int(count - bearable),
        }
    return rows
