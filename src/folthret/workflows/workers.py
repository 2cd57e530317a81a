"""Many jobs at once: on threads, as the models release the interpreter's lock, or on Dask."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from folthret.errors import FolthretError
from folthret.extras import require
from folthret.workflows.pacing import OnProgress

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")
#: Does one job. It passes the callback on to the trainer, through which it can be stopped.
Work = Callable[[Shared, Job, OnProgress | None], Result]

MAX_THREADS = 1024
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
#: Jobs that wait in line, so that no worker idles and a long sweep takes little memory.
_QUEUED = 2048


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_threads(
    work: Work[Shared, Job, Result], shared: Shared, jobs: Iterable[Job], threads: int | None
) -> Iterator[Iterator[tuple[Job, Result]]]:
    """Jobs with their results, as they finish. Leaving the block stops those under way."""
    stop, waiting, threads = threading.Event(), iter(jobs), threads or cores()
    pool = ThreadPoolExecutor(threads)

    def heed(*_: object) -> None:
        if stop.is_set():
            raise CancelledError

    def finished() -> Iterator[tuple[Job, Result]]:
        running: dict[Any, Job] = {}
        while True:
            for job in islice(waiting, 4 * threads - len(running)):
                running[pool.submit(work, shared, job, heed)] = job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()

    try:
        yield finished()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def on_dask(
    work: Work[Shared, Job, Result], shared: Shared, jobs: Iterable[Job], address: str
) -> Iterator[Iterator[tuple[Job, Result]]]:
    """`on_threads` for a Dask scheduler. `shared` is sent to each worker once."""
    distributed, waiting = require("distributed", "cluster"), iter(jobs)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FolthretError(
            f"no Dask scheduler answers at {address} ({error}); start one with `dask scheduler`"
        ) from error

    def finished() -> Iterator[tuple[Job, Result]]:
        running: dict[Any, Job] = {}
        queue = distributed.as_completed(loop=client.loop)
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            (there,) = client.scatter([shared], broadcast=True, hash=False)
            while True:
                for job in islice(waiting, _QUEUED - len(running)):
                    future = client.submit(work, there, job, None, pure=False)
                    running[future] = job
                    queue.add(future)
                if not running:
                    return
                future = next(queue)
                yield running.pop(future), future.result()
        except Exception as error:  # Whatever a worker or the network raised.
            raise FolthretError(
                f"the cluster at {address} failed ({type(error).__name__}: {error}). It needs"
                " workers with this version of folthret; run the command again to resume"
            ) from error

    with client:
        yield finished()
