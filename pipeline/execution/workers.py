"""The one way that work is split: over this process, local processes or a Dask cluster."""

import logging
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from cpg.errors import CPGError

if TYPE_CHECKING:
    from concurrent.futures import Future

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

# Seconds of work done here before processes are started. It is about what they cost, with their
# imports and cold caches, so neither a short job nor a long one loses much.
WORTH_SPLITTING = 1.0
CONNECT_TIMEOUT = 10.0

_pools: WeakSet[Any] = WeakSet()
_worker = threading.local()  # A Dask worker may run several threads, and caches have no locks.


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    if size < 1:
        raise ValueError("size must be at least 1")
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # None: one a core, once that pays.
    scheduler: str | None = None  # The address of a Dask scheduler.

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise CPGError(f"The number of jobs must be at least 1, not {self.jobs}.")

    def map(self, function: Callable[[S, T], R], items: Iterable[T], *, shared: S) -> Iterator[R]:
        """Yield `function(shared, item)` for each item, lazily and in order.

        Each worker keeps its own copy of `shared` from one item to the next.
        """
        faults: list[CPGError] = []

        def until_fault() -> Iterator[T]:
            # Workers read ahead. A bad row must not cost the results that come before it.
            try:
                yield from items
            except CPGError as fault:
                faults.append(fault)

        if self.scheduler:
            yield from _on_cluster(function, shared, until_fault(), self.scheduler)
        else:
            yield from _on_this_machine(function, shared, until_fault(), self.jobs)
        if faults:
            raise faults[0]


def _on_this_machine(
    function: Callable[[S, T], R], shared: S, items: Iterator[T], jobs: int | None
) -> Iterator[R]:
    if jobs is None:
        spent = 0.0
        for item in items:
            start = time.perf_counter()
            result = function(shared, item)
            spent += time.perf_counter() - start
            yield result
            if spent >= WORTH_SPLITTING:
                break
        else:
            return
        import loky

        jobs = loky.cpu_count()  # It knows about affinity and container quotas.
    first = list(islice(items, jobs))
    if len(first) > 1:
        yield from _in_processes(function, shared, chain(first, items), len(first))
    else:
        for item in chain(first, items):
            yield function(shared, item)


def _in_order(submit: Callable[[T], "Future[R]"], items: Iterable[T], workers: int) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > 2 * workers:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _in_processes(
    function: Callable[[S, T], R], shared: S, items: Iterable[T], jobs: int
) -> Iterator[R]:
    # loky starts new interpreters, where a fork could deadlock on the threads of polars or torch,
    # and unlike multiprocessing's spawn it does not run the caller's script again.
    import loky

    pool = loky.ProcessPoolExecutor(jobs, initializer=_start, initargs=(shared, os.getpid()))
    _pools.add(pool)

    def submit(item: T) -> "Future[R]":
        with _interrupts_held():
            future: Future[R] = pool.submit(_call_local, function, item)
        _end_pools_at_exit()
        return future

    try:
        yield from _in_order(submit, items, jobs)
    except loky.process_executor.TerminatedWorkerError:
        raise CPGError(
            "A worker process was killed, perhaps for lack of memory. Try again with fewer --jobs."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


@cache
def _end_pools_at_exit() -> None:
    """Keep Python from waiting at exit for the work of an iterator that was never finished.

    loky waits in a hook that runs before those of `atexit`. Of such hooks the last one added runs
    first, so this is called once loky has added its own.
    """

    def end() -> None:
        for pool in list(_pools):
            pool.shutdown(kill_workers=True)

    threading._register_atexit(end)  # type: ignore[attr-defined]


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started in this block inherit its mask, so Ctrl-C cannot hit them as they load."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it clears the mask, so it goes first.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(shared: object, parent: int) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and ends its workers.
    threading.Thread(target=exit_with_parent, daemon=True).start()
    _worker.shared = shared


def _call_local(function: Callable[[Any, T], R], item: T) -> R:
    return function(_worker.shared, item)


def _on_cluster(
    function: Callable[[S, T], R], shared: S, items: Iterable[T], address: str
) -> Iterator[R]:
    from concurrent.futures import CancelledError

    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise CPGError("--scheduler needs Dask: pip install 'cpg-toolkit[dask]'") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as problem:
        raise CPGError(f"Cannot reach a Dask scheduler at {address}: {problem}") from None
    with _no_dask_tracebacks(), client:
        # The result of a task, unlike scattered data, is made again if its worker dies.
        packed = client.submit(partial(bytes, cloudpickle.dumps(shared)), pure=False)
        pool = client.get_executor(pure=False)

        def submit(item: T) -> "Future[R]":
            # Inside a partial, Dask does not search the item for tasks of its own.
            task = partial(_call_remote, function, item, f"shared {packed.key}")
            future: Future[R] = pool.submit(task, packed)
            return future

        try:
            yield from _in_order(submit, items, max(2, sum(client.nthreads().values())))
        except distributed.KilledWorker:
            raise CPGError(f"The same work killed several Dask workers at {address}.") from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise CPGError(f"The connection to the Dask scheduler at {address} was lost.") from None


@contextmanager
def _no_dask_tracebacks() -> Iterator[None]:
    """The client logs one when it loses its scheduler, which a CPGError already reports."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_plain)
    try:
        yield
    finally:
        logger.removeFilter(is_plain)


def _call_remote(function: Callable[[Any, T], R], item: T, key: str, packed: bytes) -> R:
    if getattr(_worker, "key", None) != key:
        _worker.shared, _worker.key = pickle.loads(packed), key
    return _call_local(function, item)
