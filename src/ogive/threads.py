"""Using the cores without leaving anything behind.

Spinning BLAS workers slow every other thread, so a run holds BLAS to one thread and puts the setting back when it
ends. Large jobs are split over plain threads that live for one call, which also makes a later fork safe.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_SECONDS_WORTH_A_THREAD = 1.5e-3


def worker_count(seconds: float) -> int:
    """How many threads to use for work that would take about this long on one."""
    wanted = os.environ.get("OGIVE_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    most = int(wanted) if wanted.isdecimal() else cores
    return max(1, min(most, 1 + int(seconds / _SECONDS_WORTH_A_THREAD)))


def run_all(work: Callable[[Task], Answer], tasks: Sequence[Task], seconds: float) -> list[Answer]:
    """Apply `work` to each task, and return the answers in the tasks' order."""
    workers = min(worker_count(seconds), len(tasks))
    if workers <= 1:
        return [work(task) for task in tasks]
    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(copy_context().run, work, task) for task in tasks]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


def spans(size: int, longest: int, multiple_of: int = 1) -> list[slice]:
    """Cut `range(size)` into nearly equal spans, as many as a multiple of `multiple_of`."""
    count = min(size, -(-size // (longest * multiple_of)) * multiple_of)
    return [slice(size * k // count, size * (k + 1) // count) for k in range(count)]


class _BlasHold:
    """Counts the runs in progress, so that only the last one to end restores the setting."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.runs = 0
        self.restore = ExitStack()

    def forget_other_threads(self) -> None:
        self.restore.close()
        self.lock, self.runs = threading.Lock(), 0


_hold = _BlasHold()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_hold.forget_other_threads)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    with _hold.lock:
        if _hold.runs == 0:
            _hold.restore.enter_context(_blas().limit(limits=1))
        _hold.runs += 1
    try:
        yield
    finally:
        with _hold.lock:
            _hold.runs -= 1
            if _hold.runs == 0:
                _hold.restore.close()
