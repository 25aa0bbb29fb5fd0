"""Workers on a Dask cluster. Tasks carry their own data and seeds, so they need no shared files,
and one that is lost with its worker gives the same result on another."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from nonsep.errors import NonsepError
from nonsep.messages import log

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


class _Hands(Executor):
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
            yield _Hands(client), sum(client.nthreads().values())
        except (
            CancelledError,
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
        ) as error:
            raise NonsepError(
                f"The cluster at {address} dropped the work ({type(error).__name__}). Check its "
                "scheduler and its workers' memory. The same command then resumes."
            ) from error
