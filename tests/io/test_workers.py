import itertools
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import cloudpickle
import psutil
import pytest

from cpg.errors import CPGError, DataError, ParseError
from cpg.example import Example
from cpg_data.execution import workers as executor
from cpg_data.execution.workers import Workers, chunks

# Workers cannot import this file, so its functions travel whole.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def remember(seen, item):
    seen.append(item)
    return item, os.getpid(), len(seen)


def refuse(bad, item):
    if item == bad:
        raise ParseError(f"no {item}")
    return item


def die(bad, item):
    if item == bad:
        os.kill(os.getpid(), signal.SIGKILL)
    return item


def processes_of(results):
    return {pid for _, pid, _ in results}


def assert_each_kept_its_copy(results):
    for process in processes_of(results):
        counts = sorted(count for _, pid, count in results if pid == process)
        assert counts == list(range(1, len(counts) + 1))


def assert_ended(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    for _ in range(400):
        if not (processes := list(filter(is_running, processes))):
            return
        psutil.wait_procs(processes, timeout=0.05)
    pytest.fail(f"Still running: {processes}")


def test_chunks():
    assert list(chunks(range(5), 2)) == [[0, 1], [2, 3], [4]]
    assert list(chunks([], 2)) == []
    assert next(chunks(itertools.count(), 2)) == [0, 1]


@pytest.mark.parametrize(("jobs", "size"), [(1, 9), (None, 9), (2, 1), (2, 0)])
def test_small_work_stays_in_this_process(jobs, size):
    results = list(Workers(jobs).map(remember, range(size), shared=[]))
    assert results == [(item, os.getpid(), item + 1) for item in range(size)]


def test_jobs_must_be_positive():
    with pytest.raises(CPGError, match="at least 1"):
        Workers(0)


def test_processes_keep_order_and_their_copy_of_shared():
    results = list(Workers(2).map(remember, range(40), shared=[]))
    assert [item for item, _, _ in results] == list(range(40))
    assert os.getpid() not in processes_of(results)
    assert_each_kept_its_copy(results)


def test_slow_work_moves_to_processes_if_enough_is_left(monkeypatch):
    monkeypatch.setattr(executor, "SECONDS_BEFORE_PROCESSES", 0)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    assert processes_of(Workers().map(remember, range(2), shared=[])) == {os.getpid()}
    results = list(Workers().map(remember, range(6), shared=[]))
    assert [(item, pid == os.getpid()) for item, pid, _ in results] == [
        (item, item == 0) for item in range(6)
    ]


def test_an_abandoned_map_has_read_little_and_leaves_no_process():
    items = itertools.count()
    results = Workers(2).map(remember, items, shared=[])
    worker = psutil.Process(next(results)[1])
    del results
    assert next(items) <= 6
    assert_ended([worker])


@pytest.mark.parametrize("jobs", [1, 2])
def test_errors_arrive_as_themselves_after_the_earlier_results(jobs):
    def rows():
        yield from range(3)
        raise DataError("bad row")

    for items, error in (range(9), ParseError), (rows(), DataError):
        results = Workers(jobs).map(refuse, items, shared=3)
        assert list(itertools.islice(results, 3)) == [0, 1, 2]
        with pytest.raises(error, match=r"^(no 3|bad row)$"):
            next(results)


def test_a_killed_worker_is_a_clear_error():
    with pytest.raises(CPGError, match="worker process was killed"):
        list(Workers(2).map(die, range(9), shared=3))


# It has no `if __name__ == "__main__"`, as many users' scripts have none.
SCRIPT = """
import time
from cpg_data.execution.workers import Workers

def wait(_, seconds):
    time.sleep(seconds)

print("started", flush=True)
try:
    results = Workers(2).map(wait, [0, 600, 600, 600], shared=None)
    next(results)
    print("working", flush=True)
    input()
    next(results)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize("ending", ["ctrl-c", "ctrl-c between results", "kill"])
def test_workers_end_with_their_parent(tmp_path, ending):
    (tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            assert [parent.stdout.readline() for _ in range(2)] == ["started\n", "working\n"]
            children = psutil.Process(parent.pid).children(recursive=True)
            assert len(children) >= 2
            if ending == "ctrl-c":
                print(file=parent.stdin, flush=True)
            if ending == "kill":
                parent.kill()
            else:
                os.killpg(parent.pid, signal.SIGINT)
                parent.wait(timeout=60)
                assert parent.communicate() == ("interrupted\n", "")
            assert_ended(children)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(cluster):
    workers = Workers(scheduler=cluster.scheduler_address)
    items = [[Example(str(number), "")] for number in range(40)]
    whole = list(workers.map(remember, items, shared=[]))
    assert_each_kept_its_copy(whole)
    assert os.getpid() not in processes_of(whole)
    with pytest.raises(ParseError, match="no 3"):
        list(workers.map(refuse, range(9), shared=3))

    results = workers.map(remember, items, shared=[])
    half = list(itertools.islice(results, 20))
    os.kill(half[-1][1], signal.SIGKILL)
    for run in whole, [*half, *results]:
        assert [item[0].input for item, _, _ in run] == [str(number) for number in range(40)]


def test_a_scheduler_that_cannot_be_reached(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executor, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        workers = Workers(scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(CPGError, match="Cannot reach a Dask scheduler"):
            list(workers.map(refuse, range(3), shared=None))


def test_a_scheduler_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CPGError, match=r"cpg-toolkit\[dask\]"):
        list(Workers(scheduler="unused").map(refuse, range(3), shared=None))


def test_a_scheduler_with_no_workers_says_that_it_waits(monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:  # fmt: skip
        said = []

        def start_a_worker(message, file):
            said.append(message)
            cluster.scale(1)

        monkeypatch.setattr(executor, "print", start_a_worker, raising=False)
        workers = Workers(scheduler=cluster.scheduler_address)
        assert list(workers.map(refuse, range(3), shared=None)) == [0, 1, 2]
    assert said == [f"{workers.scheduler} has no Dask workers: waiting for one."]
