"""The gradient of a large session, in stripes of members that spare cores can share.

The stripes depend on the votes alone, and are added up in order. So the result is the same, to the
last bit, however many threads there are.
"""

import threading
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numba
import numpy as np

from nonsep.data.containers import Votes
from nonsep.model.compiled import Singles, helper, kernel
from nonsep.model.lanes import aligned_zeros
from nonsep.model.probit import score_rows

# A stripe's work must dwarf the cost of handing it to another thread.
_LEAST_CELLS, _MOST_STRIPES = 800_000, 16

_local = threading.local()


def lend(spare: Executor | None) -> None:
    """Let the chains that run in this thread hand stripes to the `spare` threads."""
    _local.spare = spare


def lent() -> bool:
    return getattr(_local, "spare", None) is not None


@kernel
def _stripe(
    votes: Votes, positions: Singles, items: Singles, on_positions: Singles, parts: Singles, k: int
) -> None:
    first, last = k * len(votes) // len(parts), (k + 1) * len(votes) // len(parts)
    score_rows(votes, positions, items, on_positions, parts[k], first, last)


def _share(*arrays: Any) -> None:
    list(_local.spare.map(partial(_stripe, *arrays), range(len(arrays[-1]))))


@numba.njit  # type: ignore[untyped-decorator]
def _call_share(
    votes: Votes, positions: Singles, items: Singles, on_positions: Singles, parts: Singles
) -> None:
    with numba.objmode():
        _share(votes, positions, items, on_positions, parts)


@helper
def striped_score(
    votes: Votes,
    positions: Singles,
    items: Singles,
    on_positions: Singles,
    on_items: Singles,
    shared: bool,
) -> None:
    """As `score`. The stripes are `shared` only if threads were `lent`."""
    count = min(votes.size // _LEAST_CELLS, _MOST_STRIPES)
    if count < 2:
        score_rows(votes, positions, items, on_positions, on_items, 0, len(votes))
        return
    parts = aligned_zeros(count, on_items.size, np.float32).reshape((count, *on_items.shape))
    if shared:
        _call_share(votes, positions, items, on_positions, parts)
    else:
        for k in range(count):
            _stripe(votes, positions, items, on_positions, parts, k)
    on_items.fill(0)
    for k in range(count):
        for a in range(len(on_items)):
            for j in range(on_items.shape[1]):
                on_items[a, j] += parts[k, a, j]
