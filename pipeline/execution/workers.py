"""The one way that work is split: over this process, local processes or a Dask cluster.

Both kinds of worker are driven as standard executors. `joblib.Parallel` would read its items
without bound when the consumer is slow, and would drop the results that come before an error.
"""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

from cpg.errors import CPGError

if TYPE_CHECKING:
    from concurrent.futures import Future

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

# Processes are started after this many seconds of work. It is about what they cost, with their
# imports and cold caches, so neither a short job nor a long one loses much.
SECONDS_BEFORE_PROCESSES = 1.0
CONNECT_SECONDS = 10.0

_worker = threading.local()  # A Dask worker may run several threads, and caches have no locks.


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # None means one a core, once the work has proved long.
    scheduler: str | None = None  # This is the address of a Dask scheduler.
    most_ahead: int | None = None  # How many items local processes may read past the results.

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise CPGError(f"The number of jobs must be at least 1, not {self.jobs}.")

    def map(self, function: Callable[[S, T], R], items: Iterable[T], *, shared: S) -> Iterator[R]:
        """Yield `function(shared, item)` for each item, lazily and in order.

        Each worker keeps its own copy of `shared` from one item to the next.
        """
        errors: list[CPGError] = []

        def until_error() -> Iterator[T]:
            # Workers read ahead. A bad row must not cost the results that come before it.
            try:
                yield from items
            except CPGError as error:
                errors.append(error)

        if self.scheduler:
            yield from _on_cluster(partial(function, shared), until_error(), self.scheduler)
        else:
            yield from _on_this_machine(partial(function, shared), until_error(), self)
        if errors:
            raise errors[0]


def _on_this_machine(work: Callable[[T], R], items: Iterator[T], workers: Workers) -> Iterator[R]:
    if (jobs := workers.jobs) is None:
        seconds = 0.0
        for item in items:
            start = time.perf_counter()
            result = work(item)
            seconds += time.perf_counter() - start
            yield result
            if seconds >= SECONDS_BEFORE_PROCESSES:
                break
        else:
            return
        import loky

        jobs = loky.cpu_count()  # It knows about affinity and container quotas.
    if workers.most_ahead:
        jobs = min(jobs, max(1, workers.most_ahead // 2))
    first = list(islice(items, jobs))
    if len(first) > 1:
        yield from _in_processes(work, chain(first, items), len(first))
    else:
        yield from map(work, chain(first, items))


def _in_order(
    submit: Callable[[T], "Future[R]"], items: Iterable[T], workers: int
) -> Iterator["Future[R]"]:
    """Submit just enough items ahead to keep the workers busy."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > 2 * workers:
            yield pending.popleft()
    yield from pending


def _in_processes(work: Callable[[T], R], items: Iterable[T], jobs: int) -> Iterator[R]:
    # loky starts new interpreters, where a fork could deadlock on the threads of polars or torch,
    # and unlike multiprocessing's spawn it does not run the caller's script again.
    import loky

    pool = loky.ProcessPoolExecutor(jobs, initializer=_start_process, initargs=(work, os.getpid()))

    def submit(item: T) -> "Future[R]":
        with _interrupts_blocked():
            future: Future[R] = pool.submit(_run, item)
        return future

    try:
        for future in _in_order(submit, items, jobs):
            yield future.result()
    except loky.process_executor.TerminatedWorkerError:
        raise CPGError(
            "A worker process was killed, perhaps for lack of memory. Try again with fewer --jobs."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Processes started in this block inherit its mask, so Ctrl-C cannot hit them as they load."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows has no masks.
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it clears the mask, so it goes first.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_process(work: object, parent: int) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Ctrl-C ends a worker at once and silently, so that the parent has no work to wait for.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    threading.Thread(target=exit_with_parent, daemon=True).start()
    _worker.work = work


def _run(item: object) -> object:
    return _worker.work(item)


def _on_cluster(work: Callable[[T], R], items: Iterable[T], address: str) -> Iterator[R]:
    import logging
    from concurrent.futures import CancelledError, wait

    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise CPGError("--scheduler needs Dask: pip install 'cpg-toolkit[dask]'") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as problem:
        raise CPGError(f"Cannot reach a Dask scheduler at {address}: {problem}") from None

    def has_no_traceback(record: logging.LogRecord) -> bool:
        return not record.exc_info

    def submit(item: T) -> "Future[R]":
        # Inside a partial, Dask does not search the item for tasks of its own.
        future: Future[R] = pool.submit(partial(_run_on_cluster, item, f"of {packed.key}"), packed)
        return future

    # The client logs a traceback when it loses its scheduler, which is reported below.
    logger = logging.getLogger("distributed.client")
    logger.addFilter(has_no_traceback)
    try:
        with client:
            # The result of a task, unlike scattered data, is made again if its worker dies.
            packed = client.submit(partial(bytes, cloudpickle.dumps(work)), pure=False)
            pool = client.get_executor(pure=False)
            for future in _in_order(submit, items, max(2, sum(client.nthreads().values()))):
                while wait([future], timeout=0.5).not_done:
                    if not client.nthreads():
                        print(f"{address} has no Dask workers: waiting for one.", file=sys.stderr)
                        break
                yield future.result()
    except distributed.KilledWorker:
        raise CPGError(f"The same work killed several Dask workers at {address}.") from None
    except (CancelledError, distributed.comm.CommClosedError):
        raise CPGError(f"The connection to the Dask scheduler at {address} was lost.") from None
    finally:
        logger.removeFilter(has_no_traceback)


def _run_on_cluster(item: object, key: str, packed: bytes) -> object:
    import cloudpickle

    if getattr(_worker, "key", None) != key:
        _worker.work, _worker.key = cloudpickle.loads(packed), key
    return _run(item)
