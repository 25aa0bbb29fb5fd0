"""Running independent work on all cores, or on a Dask cluster.

Tasks carry their own data and seeds, so they need no shared files, and one that is lost with its
worker gives the same result on another.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from nonsep.arguments import whole_number
from nonsep.errors import NonsepError
from nonsep.inference.sampling import CHAINS
from nonsep.likelihoods.gradient import lend
from nonsep.messages import log
from nonsep.numerics import aside

_PATIENCE = 10  # Seconds.


@cache
def _prepare(wanted: str) -> None:
    """Once in each worker's process."""
    if (found := version("nonsep")) != wanted:
        raise NonsepError(f"A worker has nonsep {found}, and this is {wanted}. Install the same.")
    threadpool_limits(1)


def _task(wanted: str, work: Callable[..., Any], *arguments: Any) -> Any:
    _prepare(wanted)
    return work(*arguments)


class _ClusterExecutor(Executor):
    def __init__(self, client: Any) -> None:
        self._executor, self._version = client.get_executor(pure=False), version("nonsep")

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(_task, self._version, work, *arguments)
        return future


@contextmanager
def connected(address: str) -> Iterator[tuple[Executor, int]]:
    """The cluster's executor, and how many threads it has."""
    try:
        import distributed
    except ImportError:
        raise NonsepError(
            "--cluster needs Dask. Install it with `pip install distributed`."
        ) from None
    try:
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NonsepError(
            f"No Dask scheduler answers at {address}: {error}. Give the address that "
            "`dask scheduler` printed, as in tcp://node1:8786."
        ) from error
    with client:
        if not client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for one.")
            client.wait_for_workers(1)
        try:
            client.run(version, "nonsep")
        except ImportError:
            raise NonsepError("A worker of the cluster lacks nonsep. Install it on each.") from None
        try:
            yield _ClusterExecutor(client), sum(client.nthreads().values())
        except (
            CancelledError,
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
        ) as error:
            raise NonsepError(
                f"The cluster at {address} dropped the work ({type(error).__name__}). Check its "
                "scheduler and its workers' memory. The same command then resumes."
            ) from error


@dataclass(frozen=True)
class Workers:
    """Two pools: the `executor` computes, and the `coordinators` give it tasks and wait.

    The kernels release the interpreter's lock, so threads serve, and share one compiled copy.
    The executor can run `count` tasks at once.
    """

    executor: Executor
    coordinators: Executor
    count: int

    def map[Task, Result](
        self, work: Callable[[Task], Result], tasks: Iterable[Task], /
    ) -> list[Result]:
        return list(self.executor.map(work, tasks))


@contextmanager
def threads(count: int, **options: Any) -> Iterator[Executor]:
    """Leaving the block abandons whatever is unfinished."""
    pool = ThreadPoolExecutor(count, **options)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _equip(spare: Executor | None, count: int) -> None:
    """Once in each of the `count` local workers."""
    lend(spare)
    aside.allow(count > 1)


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
            executor, count = stack.enter_context(connected(cluster))
        else:
            spare = stack.enter_context(threads(count)) if count > CHAINS else None
            executor = stack.enter_context(
                threads(count, initializer=_equip, initargs=(spare, count))
            )
        yield Workers(executor, stack.enter_context(threads(count)), count)
