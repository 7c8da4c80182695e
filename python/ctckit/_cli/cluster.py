"""Sharing a manifest's lines among Dask's workers. Only options, lines and results are sent."""

import contextlib
import ctypes
import itertools
import logging
import secrets
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from functools import partial
from multiprocessing import resource_tracker
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster, wait

from .. import _core
from .jobs import Job
from .manifest import Entry
from .outcome import Outcome, heard, outcome_of, warnings_by_thread

_TASK_SECONDS = 0.2
"""Quick items share a task of about this length, as a task costs Dask milliseconds."""
_MOST_IN_A_TASK = 64
_TASKS_PER_THREAD = 8
"""How far the workers may run ahead of the output. It bounds memory, and what a kill loses."""
_WITHOUT_HISTORY = {
    "distributed.admin.low-level-log-length": 0,
    "distributed.admin.system-monitor.log-length": 10,
    "distributed.worker.profile.enabled": False,
}
"""Dask would keep each connection's last 1,000 messages, with the lines in them, an hour of
readings of the machine, and a call tree for every second."""

# A worker's own: the job of each run that it serves.
_jobs: dict[str, Job] = {}
_lock = threading.Lock()
_listening = contextlib.ExitStack()


def _load(run: str, make: Callable[[], Job]) -> list[str]:
    """Make the job once in each worker, a late or restarted one too, and return its warnings."""
    with _lock, heard() as told:
        if not _jobs:
            _listening.close()
            _listening.enter_context(warnings_by_thread())
        if run not in _jobs:
            _jobs[run] = make()
        return list(told)


def _forget(run: str) -> None:
    _jobs.pop(run, None)
    if not _jobs and not _lock.locked():
        _listening.close()


def _work(run: str, make: Callable[[], Job], entries: list[Entry]) -> tuple[list[Outcome], float]:
    _load(run, make)
    job, began = _jobs[run], time.perf_counter()
    return [outcome_of(job, entry) for entry in entries], time.perf_counter() - began


@contextlib.contextmanager
def _without_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile inherit this. Ctrl-C would make each print a traceback."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            ignore = ctypes.windll.kernel32.SetConsoleCtrlHandler
            ignore(None, True)
            stack.callback(ignore, None, False)
        else:
            resource_tracker.ensure_running()  # Its start would unblock the signal.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _local_cluster(workers: int | None) -> Any:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=None,  # Dask would pause a worker whose model passes its share.
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )


@contextlib.contextmanager
def _connected(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    with contextlib.ExitStack() as stack:
        log = logging.getLogger("distributed.client")  # What it logs also comes as an exception.
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        stack.enter_context(dask.config.set(_WITHOUT_HISTORY))
        if scheduler is None:
            with _without_ctrl_c():
                scheduler = stack.enter_context(_local_cluster(workers)).scheduler_address
        yield stack.enter_context(Client(scheduler, set_as_default=False))


def _alone(submit: Callable[[list[Entry]], Any], entry: Entry) -> Outcome:
    try:
        outcome: Outcome = submit([entry]).result()[0][0]
    except KilledWorker:
        return Outcome([], [], "each worker that took this item died: it may need more memory")
    return outcome


def _in_order(
    client: Any, submit: Callable[[list[Entry]], Any], entries: Iterator[Entry]
) -> Iterator[tuple[Entry, Outcome]]:
    pending: deque[tuple[list[Entry], Any]] = deque()
    size = 1
    while True:
        room = _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1)
        while len(pending) < room and (group := list(itertools.islice(entries, size))):
            pending.append((group, submit(group)))
        if not pending:
            return
        group, future = pending.popleft()
        try:
            outcomes, seconds = future.result()
        except KilledWorker:
            # Dask blames all the tasks that a dead worker held, so each item gets a trial alone.
            wait([other for _, other in pending])
            yield from ((entry, _alone(submit, entry)) for entry in group)
            continue
        fitting = int(_TASK_SECONDS * len(group) / max(seconds, 1e-6))
        size = max(min(fitting, 2 * size, _MOST_IN_A_TASK), 1)
        yield from zip(group, outcomes, strict=True)


def on_cluster(
    make: "partial[Job]", entries: Iterator[Entry], workers: int | None, scheduler: str | None
) -> Generator[tuple[Entry, Outcome], None, None]:
    """Yield the outcomes in order, from a running cluster or from `workers` local processes."""
    if workers and "threads" not in make.keywords:
        make = partial(make, threads=max(_core.info()["threads"] // workers, 1))
    run, turn = secrets.token_hex(8), itertools.count()
    with _connected(workers, scheduler) as client:

        def submit(group: list[Entry]) -> Any:
            # In a partial, Dask does not search the arguments for tasks and keys.
            task = partial(_work, run, make, group)
            return client.submit(task, key=f"ctckit-{run}-{(n := next(turn))}", priority=-n)

        try:
            if not client.nthreads():
                warnings.warn(f"{scheduler} has no workers yet: waiting for one", stacklevel=2)
            for message in client.submit(partial(_load, run, make), key=f"load-{run}").result():
                warnings.warn(message, stacklevel=2)
            yield from _in_order(client, submit, entries)
        except KilledWorker:
            raise OSError("loading the model killed each worker: is memory short?") from None
        except CancelledError:
            raise OSError("the scheduler was lost: the same command will go on from here") from None
        finally:
            if scheduler and client.status == "running":
                with contextlib.suppress(OSError):
                    client.run(_forget, run, on_error="ignore")
