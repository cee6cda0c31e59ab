"""Running a study. An analysis that fails is reported as such, and the others go on."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

from ogive.errors import OgiveError, SpecError
from ogive.planner.runner import computing
from ogive.progress import doing
from ogive.result.result import Result
from ogive.stages.comparison import compare_models
from ogive.studies.members import data_sets, failure_of, label_of, members, placed, study_inputs
from ogive.studies.outcome import StudyResult
from ogive.studies.reader import Study
from ogive.studies.simulation import run_simulation
from ogive.studies.single import run_job


def _comparison(first: Result | None, second: Result | None) -> dict[str, Any]:
    if first is None or second is None:
        return {"reason": "One of the two has no result."}
    try:
        with computing("comparing the models"):
            return compare_models(first.record, second.record) | {"reason": None}
    except OgiveError as error:
        return {"reason": error.problems[0].cause}


def _run_models(study: Study, data: Any, out: Path | None, scheduler: Any) -> StudyResult:
    analyses, comparisons, inputs = list[dict[str, Any]](), [], study_inputs(study)
    everyone = members(study)
    for name, source in data_sets(study, data):
        shelf: dict[Hashable, Any] = {}
        last: dict[tuple[str, str | None], Result] = {}
        for member in everyone:
            label = label_of(member, data=name)
            try:
                with doing(f"fitting {member.model.name}"), placed(member.model.place):
                    for job in member.jobs(study, source, out):
                        inputs += job.inputs
                        last[label["model"], label["estimator"]] = result = run_job(job, scheduler, shelf)
                        analyses.append(label | {"result": result})
            except (OgiveError, MemoryError) as error:
                last.pop((label["model"], label["estimator"]), None)
                analyses.append(label | failure_of(error))
        for estimator in dict.fromkeys(label_of(member)["estimator"] for member in everyone):
            for first, second in study.comparisons:
                test = _comparison(last.get((first, estimator)), last.get((second, estimator)))
                comparisons.append({"data": name, "estimator": estimator, "first": first, "second": second} | test)
    return StudyResult({"study": study.title, "analyses": analyses, "comparisons": comparisons}, inputs)


def run_study(study: Study, data: Any = None, out: Path | None = None, scheduler: Any = None) -> StudyResult:
    if study.simulation is None:
        return _run_models(study, data, out, scheduler)
    if data is not None:
        raise SpecError("A Monte Carlo study draws its own data.", "Run it without any.")
    return run_simulation(study, study.simulation, out, scheduler)
