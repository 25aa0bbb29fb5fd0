"""Running independent work on all cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from nonsep.engines.interface import Result, Task
from nonsep.runs.settings import whole_number


@dataclass(frozen=True)
class Workers:
    """Two pools: `hands` compute, and `leads` hand them tasks and wait for the results.

    The kernels release the interpreter's lock, so threads serve, and share one compiled copy.
    """

    hands: ThreadPoolExecutor
    leads: ThreadPoolExecutor

    def spread(self, work: Callable[[Task], Result], tasks: Iterable[Task], /) -> list[Result]:
        return list(self.hands.map(work, tasks))

    def lead(self, work: Callable[[], Result]) -> Future[Result]:
        return self.leads.submit(work)


@contextmanager
def workers(jobs: int | None) -> Iterator[Workers]:
    """`jobs` workers, or one per core. Leaving the block abandons whatever is unfinished."""
    count = cpu_count() if jobs is None else whole_number("jobs", jobs, 1)
    pools = ThreadPoolExecutor(count), ThreadPoolExecutor(count)
    try:
        # A threaded BLAS would fight the workers, and its sums depend on the number of threads.
        with threadpool_limits(1):
            yield Workers(*pools)
    finally:
        for pool in pools:
            pool.shutdown(wait=False, cancel_futures=True)
