"""Running a plan."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the pools are limited.

from ogive.data.job import Job
from ogive.planner.plan import Step
from ogive.progress import doing
from ogive.threads import single_threaded_blas


@contextmanager
def computing(activity: str) -> Iterator[None]:
    """The setting of all numerical work. A figure that does not exist is NaN, and the stages say why."""
    with doing(activity), single_threaded_blas(), np.errstate(all="ignore"):
        yield


def _value(need: str, done: dict[str, Any]) -> Any:
    name, _, attribute = need.partition(".")
    return getattr(done[name], attribute) if attribute else done[name]


def run_plan(job: Job, plan: Iterable[Step]) -> dict[str, Any]:
    """The result's record."""
    done: dict[str, Any] = {"job": job, "nothing": None}
    record: dict[str, Any] = {}
    warnings = []
    with computing("working"):
        for step in plan:
            with doing(step.activity):
                module, function = step.function.rsplit(".", 1)
                stage = getattr(import_module(f"ogive.stages.{module}"), function)
                bound = partial(stage, *(_value(need, done) for need in step.needs))
                done[step.name] = value = bound if step.is_open else bound()
            if isinstance(value, dict):
                warnings += value.get("warnings", ())
                record |= value
    return record | {"warnings": warnings}
