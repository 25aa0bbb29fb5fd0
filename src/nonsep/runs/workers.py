"""Running independent work on all cores, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from nonsep.arguments import whole_number
from nonsep.engines.native.stripes import lend
from nonsep.errors import NonsepError
from nonsep.model.convergence import CHAINS
from nonsep.runs.cluster import connected


@dataclass(frozen=True)
class Workers:
    """Two pools: `hands` compute, and `leads` hand them tasks and wait for the results.

    The kernels release the interpreter's lock, so threads serve, and share one compiled copy.
    The hands can run `count` tasks at once.
    """

    hands: Executor
    leads: Executor
    count: int

    def spread[Task, Result](
        self, work: Callable[[Task], Result], tasks: Iterable[Task], /
    ) -> list[Result]:
        return list(self.hands.map(work, tasks))

    def lead[Result](self, work: Callable[[], Result]) -> Future[Result]:
        return self.leads.submit(work)


@contextmanager
def threads(count: int, **options: Any) -> Iterator[Executor]:
    """Leaving the block abandons whatever is unfinished."""
    pool = ThreadPoolExecutor(count, **options)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def workers(jobs: int | Workers | None, cluster: str | None = None) -> Iterator[Workers]:
    """`jobs` workers, or one per core, or those of a `cluster`. `Workers` are used as they are."""
    if isinstance(jobs, Workers):
        yield jobs
        return
    if cluster and jobs is not None:
        raise NonsepError("A cluster's workers decide how many cores are used. Leave out --jobs.")
    count = cpu_count() if jobs is None else whole_number("jobs", jobs, 1)
    with ExitStack() as stack:
        # A threaded BLAS would fight the workers, and its sums depend on the number of threads.
        stack.enter_context(threadpool_limits(1))
        if cluster:
            hands, count = stack.enter_context(connected(cluster))
        else:
            spare = stack.enter_context(threads(count)) if count > CHAINS else None
            hands = stack.enter_context(threads(count, initializer=lend, initargs=(spare,)))
        yield Workers(hands, stack.enter_context(threads(count)), count)
