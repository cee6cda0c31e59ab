"""Saying what is going on, on standard error, once a run has taken more than a second."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

_PATIENCE = 1.0
_TICK = 0.2
_activities: ContextVar[list[str] | None] = ContextVar("activities", default=None)


@contextmanager
def doing(activity: str) -> Iterator[None]:
    """Name the work in the block. The outermost block shows the innermost name."""
    running = _activities.get()
    if running is not None:
        running.append(activity)
        try:
            yield
        finally:
            running.pop()
        return
    if os.environ.get("OGIVE_PROGRESS") == "0" or sys.stderr is None:
        yield
        return
    running, finished = [activity], threading.Event()
    token = _activities.set(running)
    watcher = threading.Thread(target=_watch, args=(running, finished), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        _activities.reset(token)


def _watch(running: list[str], finished: threading.Event) -> None:
    """Rewrite one line on a terminal; elsewhere, write a line for each activity that lasts."""
    started, said, line = time.monotonic(), set(), ""
    finished.wait(_PATIENCE - _TICK)
    previous = running[-1]
    with suppress(OSError, ValueError):
        while not finished.wait(_TICK):
            activity = running[-1]
            if sys.stderr.isatty():
                line = f"ogive: {activity} ({time.monotonic() - started:.0f} s)".ljust(len(line))
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            elif activity == previous and activity not in said:
                said.add(activity)
                print(f"ogive: {activity} ...", file=sys.stderr, flush=True)
            previous = activity
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
