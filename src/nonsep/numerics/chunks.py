"""Going through a large session a few members at a time.

A number for every vote would fill gigabytes, and fresh memory costs more than the arithmetic.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Votes

_CELLS, _LEAST_MEMBERS = 2**18, 16


def chunks(votes: Votes) -> list[slice]:
    """Runs of members, the first of which is the longest."""
    height = max(_LEAST_MEMBERS, _CELLS // max(votes.shape[1], 1))
    return [slice(first, min(first + height, len(votes))) for first in range(0, len(votes), height)]


def by_chunks(votes: Votes, work: Callable[[slice], NDArray[Any]], dtype: type) -> NDArray[Any]:
    """(N, J): what `work` gives for each run of members."""
    result: NDArray[Any] = np.empty(votes.shape, dtype)
    for rows in chunks(votes):
        result[rows] = work(rows)
    return result
