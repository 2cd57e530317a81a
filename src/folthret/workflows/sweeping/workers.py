"""Many jobs at once: on threads, in forked processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from ctypes import c_bool
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from folthret.errors import FolthretError
from folthret.extras import require
from folthret.workflows.training.pacing import OnProgress

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")
#: Does one job. It passes the callback on to the trainer, through which it can be stopped.
Work = Callable[[Shared, Job, OnProgress | None], Result]

MAX_JOBS = 1024
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
#: Jobs that wait in line, so that no worker idles and a long sweep takes little memory.
_QUEUED = 2048
#: In a forked worker, the function that does its jobs.
_ADOPTED: list[Callable[[Any], Any]] = []


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_threads(
    work: Work[Shared, Job, Result], shared: Shared, jobs: Iterable[Job], count: int | None
) -> Iterator[Iterator[tuple[Job, Result]]]:
    """Jobs with their results, as they finish. Leaving the block stops those under way."""
    stop, count = c_bool(), count or cores()
    pool = ThreadPoolExecutor(count)
    with _stopping(pool, stop):
        yield _finished(pool, partial(_heeding, work, shared, stop), jobs, count)


@contextmanager
def on_cores(
    work: Work[Shared, Job, Result], shared: Shared, jobs: Sequence[Job], count: int | None
) -> Iterator[Iterator[tuple[Job, Result]]]:
    """`on_threads`, but in processes where they can be forked.

    Making a small net takes as long as training it, and holds the interpreter's lock. A process
    that is not forked would spend a second on imports, and run a user's script again.
    """
    count = max(1, min(count or cores(), len(jobs)))
    if count == 1 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        with on_threads(work, shared, jobs, count) as finished:
            yield finished
        return
    context = multiprocessing.get_context("fork")
    # A plain flag, as a worker that is killed while it holds an event's lock would hang the rest.
    stop = context.RawValue(c_bool)
    pool = ProcessPoolExecutor(count, context, _adopt, (partial(_heeding, work, shared, stop),))
    try:
        with _stopping(pool, stop):
            yield _finished(pool, _do_adopted, jobs, count)
    except BrokenExecutor as error:
        raise FolthretError(
            "a worker was killed, perhaps for lack of memory; resume with fewer --jobs"
        ) from error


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


def _finished(
    pool: Executor, do: Callable[[Job], Result], jobs: Iterable[Job], count: int
) -> Iterator[tuple[Job, Result]]:
    waiting, running = iter(jobs), dict[Any, Job]()
    while True:
        for job in islice(waiting, 4 * count - len(running)):
            running[pool.submit(do, job)] = job
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()


@contextmanager
def _stopping(pool: Executor, stop: c_bool) -> Iterator[None]:
    try:
        yield
    finally:
        stop.value = True
        pool.shutdown(cancel_futures=True)


def _heeding(work: Work[Shared, Job, Result], shared: Shared, stop: c_bool, job: Job) -> Result:
    def heed(*_: object) -> None:
        if stop.value:
            raise CancelledError

    heed()
    return work(shared, job, heed)


def _adopt(do: Callable[[Any], Any]) -> None:
    """Set up a forked worker. It leaves Ctrl-C to its parent, and ends when that does."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    _ADOPTED.append(do)


def _do_adopted(job: Any) -> Any:
    return _ADOPTED[-1](job)
