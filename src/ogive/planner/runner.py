"""Running a plan."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the pools are limited.

from ogive.data.job import Job
from ogive.planner.plan import Step
from ogive.progress import doing
from ogive.threads import single_threaded_blas

_LARGE_BLOCK = 32_000_000


@contextmanager
def computing(activity: str) -> Iterator[None]:
    """The setting of all numerical work. A figure that does not exist is NaN, and the stages say why."""
    # Once glibc has freed a block this large it keeps smaller ones for reuse, which spares most page faults.
    np.empty(_LARGE_BLOCK, np.uint8)
    with doing(activity), single_threaded_blas(), np.errstate(all="ignore"):
        yield


def value_of(need: str, done: Mapping[str, Any]) -> Any:
    name, _, attribute = need.partition(".")
    return getattr(done[name], attribute) if attribute else done[name]


@cache
def _stage(name: str) -> Callable[..., Any]:
    module, function = name.rsplit(".", 1)
    stage: Callable[..., Any] = getattr(import_module(f"ogive.stages.{module}"), function)
    return stage


def run_step(step: Step, done: Mapping[str, Any]) -> Any:
    bound = partial(_stage(step.function), *(value_of(need, done) for need in step.needs))
    return bound if step.is_open else bound()


def run_stages(
    job: Job, plan: Iterable[Step], keys: Mapping[str, Hashable] | None = None, shelf: dict[Hashable, Any] | None = None
) -> dict[str, Any]:
    """Every step's value. A step that has a key takes its value from the `shelf`, or leaves it there for other jobs."""
    done: dict[str, Any] = {"job": job, "nothing": None}
    with computing("working"):
        for step in plan:
            with doing(step.activity):
                if shelf is None or (key := (keys or {}).get(step.name)) is None:
                    done[step.name] = run_step(step, done)
                else:
                    done[step.name] = shelf[key] = shelf[key] if key in shelf else run_step(step, done)
    return done


def record_of(done: Mapping[str, Any]) -> dict[str, Any]:
    """The dictionaries that the stages gave, joined as the result's record."""
    record: dict[str, Any] = {}
    warnings = []
    for value in done.values():
        if isinstance(value, dict):
            warnings += value.get("warnings", ())
            record |= value
    return record | {"warnings": warnings}
