"""Using the cores without leaving anything behind.

Spinning BLAS workers slow every other thread, so a run holds BLAS to one thread and puts the setting back when it
ends. Large jobs are split over plain threads that live for one call, which also makes a later fork safe.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from ogive.arrays import Floats

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_SECONDS_WORTH_A_THREAD = 1.5e-3
_holding_blas = threading.Lock()
_is_alone: ContextVar[bool] = ContextVar("is_alone", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """For a replicate: the other cores have their own, and the order of its sums must not depend on their number."""
    token = _is_alone.set(True)
    try:
        yield
    finally:
        _is_alone.reset(token)


def worker_count(seconds: float) -> int:
    """How many threads to use for work that would take about this long on one."""
    if seconds < _SECONDS_WORTH_A_THREAD or _is_alone.get():
        return 1
    wanted = os.environ.get("OGIVE_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    most = int(wanted) if wanted.isdecimal() else cores
    return max(1, min(most, 1 + int(seconds / _SECONDS_WORTH_A_THREAD)))


def run_all(work: Callable[[Task], Answer], tasks: Sequence[Task], seconds: float) -> list[Answer]:
    """Apply `work` to each task, and return the answers in the tasks' order."""
    workers = min(worker_count(seconds), len(tasks))
    if workers <= 1:
        return [work(task) for task in tasks]
    waiting, answers, errors = deque(enumerate(tasks)), dict[int, Answer](), dict[int, BaseException]()

    def take_tasks() -> None:
        while not errors:
            try:
                number, task = waiting.popleft()
            except IndexError:
                return
            try:
                answers[number] = work(task)
            except BaseException as error:
                errors[number] = error

    helpers = [threading.Thread(target=copy_context().run, args=(take_tasks,)) for _ in range(workers - 1)]
    for helper in helpers:
        helper.start()
    try:
        take_tasks()
    finally:
        waiting.clear()
        for helper in helpers:
            helper.join()
    if errors:
        raise errors[min(errors)]
    return [answers[number] for number in range(len(tasks))]


def sum_over(work: Callable[[Task], Floats], tasks: Sequence[Task], seconds: float) -> Floats:
    """The sum of `work` over the tasks, in double precision. Each thread keeps one running total."""

    def share(own: Sequence[Task]) -> Floats:
        total = work(own[0]).astype(float, copy=False)
        for task in own[1:]:
            total += work(task)
        return total

    workers = min(worker_count(seconds), len(tasks))
    total, *others = run_all(share, [tasks[k::workers] for k in range(workers)], seconds)
    for other in others:
        total += other
    return total


def spans(size: int, longest: int, multiple_of: int = 1) -> list[slice]:
    """Cut `range(size)` into nearly equal spans, as many as a multiple of `multiple_of`."""
    count = min(size, -(-size // (longest * multiple_of)) * multiple_of)
    return [slice(size * k // count, size * (k + 1) // count) for k in range(count)]


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The setting is the whole process's, so only one of several concurrent runs changes it and puts it back."""
    if not _holding_blas.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _holding_blas.release()
