"""The Python interface."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ogive.data.job import Job
from ogive.dialects import compile_text
from ogive.errors import SpecError, warn
from ogive.jobs import jobs_in
from ogive.planner.plan import make_plan
from ogive.planner.runner import computing, run_plan
from ogive.result.record import read_records
from ogive.result.result import Result, matrix_frame

__all__ = ["Result", "compare", "fit", "load", "polychoric", "run", "run_job"]


def run_job(job: Job, scheduler: Any = None) -> Result:
    return Result(run_plan(job, make_plan(job)), job.inputs)


def _results(jobs: Iterable[Job]) -> Any:
    results = [run_job(job) for job in jobs]
    warn((notice for result in results for notice in result.record["warnings"]), 3)
    return results[0] if len(results) == 1 else results


def _given(data: Any) -> Any:
    return Path(data) if isinstance(data, PathLike) else data


def fit(spec: str, data: Any = None, *, dialect: str | None = None) -> Result:
    """Run the text of a spec, or lavaan syntax. `data` is a pandas or Polars frame, or the path of a file."""
    if not isinstance(spec, str) or spec.strip().endswith(".ogive"):
        raise SpecError("`fit` takes the text of a spec.", "For a file, use ogive.run(path).")
    result: Result = _results(compile_text(spec, data=_given(data), dialect=dialect))
    return result


def run(path: str | PathLike[str], data: Any = None, *, dialect: str | None = None) -> Any:
    """Run a file, as the command does. It gives a Result, or a list of them if the file holds several models."""
    return _results(jobs_in(Path(path), _given(data), dialect))


def load(path: str | PathLike[str]) -> Any:
    """Open what `Result.save` or `--json` wrote: a Result, or a list of them."""
    results = [Result(record) for record in read_records(Path(path))]
    return results[0] if len(results) == 1 else results


def polychoric(data: Any, spec: str = "") -> pd.DataFrame:
    """The correlation matrix of every column. `spec` may hold statements about the data, such as `missing -9`."""
    from ogive.numerics.linear import standardised
    from ogive.stages.statistics import sample_statistics

    (job,) = compile_text(spec, data=_given(data), dialect="spec")
    with computing("estimating correlations"):
        sample = sample_statistics(job)
    warn((*job.notices, *sample.notices), 2)
    matrices = (standardised(job.layout.matrix(group.known))[0] for group in sample.groups)
    return matrix_frame(dict(zip(sample.labels, matrices, strict=True)), job.layout.names)


def compare(restricted: Result, general: Result) -> "pd.Series[float]":
    """The difference test of two nested models for the same data, given in either order."""
    from ogive.stages.comparison import compare_models

    if not isinstance(restricted, Result) or not isinstance(general, Result):
        raise SpecError("`compare` takes two results.", "Pass what ogive.fit, ogive.run or ogive.load returned.")
    with computing("comparing the models"):
        test = compare_models(restricted.record, general.record)
    return pd.Series(test, dtype=float, name="difference")
