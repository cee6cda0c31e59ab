"""Running one job: its plan, and then its bootstrap."""

from collections.abc import Hashable
from typing import Any

from ogive.data.job import Job
from ogive.planner.plan import make_plan
from ogive.planner.runner import record_of, run_stages
from ogive.result.result import Result
from ogive.studies.sharing import stage_keys


def run_job(job: Job, scheduler: Any = None, shelf: dict[Hashable, Any] | None = None) -> Result:
    """Jobs that are given the same `shelf` run their equal stages once."""
    plan = make_plan(job)
    done = run_stages(job, plan, None if shelf is None else stage_keys(job, plan), shelf)
    record = record_of(done)
    if job.analysis.options.bootstrap:
        from ogive.studies.bootstrap import with_bootstrap

        record = with_bootstrap(job, record, done["fit"].estimates, scheduler)
    return Result(record, job.inputs)
