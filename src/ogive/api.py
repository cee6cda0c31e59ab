"""The Python interface."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ogive.data.job import Job
from ogive.dialects import compile_text
from ogive.errors import SpecError, warn
from ogive.files import is_study
from ogive.jobs import jobs_in
from ogive.language.parser import parse
from ogive.planner.runner import computing
from ogive.result.record import checked_record, read_saved
from ogive.result.result import Result, matrix_frame
from ogive.studies.outcome import StudyResult, saved_study
from ogive.studies.single import run_job

__all__ = ["Result", "StudyResult", "compare", "fit", "load", "polychoric", "run", "simulate"]


def _results(jobs: Iterable[Job], scheduler: Any) -> Any:
    results = [run_job(job, scheduler) for job in jobs]
    warn((notice for result in results for notice in result.record["warnings"]), 3)
    return results[0] if len(results) == 1 else results


def _given(data: Any) -> Any:
    return Path(data) if isinstance(data, PathLike) else data


def fit(spec: str, data: Any = None, *, dialect: str | None = None, scheduler: Any = None) -> Result:
    """Run the text of a spec, or lavaan syntax. `data` is a pandas or Polars frame, or the path of a file.

    Replicates run on the local cores, or on `scheduler`: a Dask scheduler's address, or a client.
    """
    if not isinstance(spec, str) or spec.strip().endswith((".ogive", ".yaml", ".yml")):
        raise SpecError("`fit` takes the text of a spec.", "For a file, use ogive.run(path).")
    result: Result = _results(compile_text(spec, data=_given(data), dialect=dialect), scheduler)
    return result


def run(path: str | PathLike[str], data: Any = None, *, dialect: str | None = None, scheduler: Any = None) -> Any:
    """Run a file, as the command does. It gives a Result, a list of them for several models, or a StudyResult."""
    if not is_study(Path(path)):
        return _results(jobs_in(Path(path), _given(data), dialect), scheduler)
    from ogive.studies.reader import read_study
    from ogive.studies.running import run_study

    found = run_study(read_study(Path(path)), _given(data), None, scheduler)
    warn(found.warnings, 2)
    return found


def load(path: str | PathLike[str]) -> Any:
    """Open what `save` or `--json` wrote: a Result, a list of them, or a StudyResult."""
    saved = read_saved(path := Path(path))
    if isinstance(saved[0], dict) and "study" in saved[0]:
        return saved_study(saved[0], path)
    results = [Result(checked_record(record, path)) for record in saved]
    return results[0] if len(results) == 1 else results


def simulate(
    model: str | PathLike[str] | Result, cases: int | Sequence[int] | None = None, *, seed: int | None = None
) -> pd.DataFrame:
    """Draw data from a Result, the text of a spec with fixed values, or a file of either.

    `cases` is the number in every group, or a number for each.
    """
    from ogive.studies import population
    from ogive.studies.drawing import drawn_frames

    with computing("drawing the cases"):
        if isinstance(model, Result):
            known = population.fitted_population(model.record)
        elif isinstance(model, str) and not model.endswith((".ogive", ".json")):
            known = population.stated_population(parse(model), model, Path())
        elif isinstance(model, str | PathLike):
            known = population.read_population(Path(model))
        else:
            raise SpecError("`simulate` takes a result, a spec's text, or a file.", "Pass one of these first.")
        warn(known.notices, 2)
        sizes = () if cases is None else tuple(cases) if isinstance(cases, Iterable) else (cases,)
        return pd.concat(drawn_frames(known, sizes, seed), ignore_index=True)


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
