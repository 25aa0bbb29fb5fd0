from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import log_ndtr

from nonsep.likelihoods.gradient import lend, score
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.slices import sliced
from nonsep.numerics.lanes import pad


def test_spare_threads_change_no_bit_of_a_large_gradient():
    rng = np.random.default_rng(0)
    votes = rng.integers(-1, 2, (701, 4000))
    theta, items = rng.standard_normal((2, 701)), rng.standard_normal((3, 4000))
    given = PROBIT, sliced(votes), pad(theta), pad(items)
    alone, shared = (tuple(map(np.zeros_like, given[2:])) for _ in range(2))
    score(*given, *alone, False)
    with (
        ThreadPoolExecutor(3) as spare,
        ThreadPoolExecutor(1, initializer=lend, initargs=(spare,)) as own,
    ):
        own.submit(score, *given, *shared, True).result()
    margins = votes * (theta.T @ items[:-1] + items[-1])
    pulls = votes * np.exp(-(margins**2) / 2 - log_ndtr(margins)) / np.sqrt(2 * np.pi)
    expected = items[:-1] @ pulls.T, np.vstack([theta, np.ones(701)]) @ pulls
    for exact, found, same in zip(expected, alone, shared, strict=True):
        np.testing.assert_allclose(found, pad(exact), atol=0.002 * np.abs(exact).max())
        np.testing.assert_array_equal(found, same)
