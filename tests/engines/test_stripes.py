from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from nonsep.engines.native.stripes import lend, striped_score
from nonsep.model.probit import pad, score


def test_spare_threads_change_no_bit_of_a_large_gradient():
    rng = np.random.default_rng(0)
    votes = pad(rng.integers(-1, 2, (701, 4000)), np.int8)
    point = pad(rng.standard_normal((2, 701))), pad(rng.standard_normal((3, 4000)))
    whole, alone, shared = (tuple(map(np.zeros_like, point)) for _ in range(3))
    striped = numba.njit(lambda arrays, lent: striped_score(*arrays, lent))
    score(votes, *point, *whole)
    striped((votes, *point, *alone), False)
    with (
        ThreadPoolExecutor(3) as spare,
        ThreadPoolExecutor(1, initializer=lend, initargs=(spare,)) as hand,
    ):
        hand.submit(striped, (votes, *point, *shared), True).result()
    for expected, found, same in zip(whole, alone, shared, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())
        np.testing.assert_array_equal(found, same)
