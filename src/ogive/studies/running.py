"""Running a study. An analysis that fails is reported as such, and the others go on."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ogive.errors import OgiveError, Problems, SpecError
from ogive.language.parser import parse
from ogive.planner.runner import computing
from ogive.progress import doing
from ogive.result.result import Result
from ogive.stages.comparison import compare_models
from ogive.studies.members import Member, data_sets, members, placed, study_inputs
from ogive.studies.outcome import StudyResult
from ogive.studies.reader import Simulation, Study
from ogive.studies.single import run_job

if TYPE_CHECKING:
    from ogive.studies.montecarlo import Cell


def _label(member: Member, **others: Any) -> dict[str, Any]:
    return others | {"model": member.model.name, "estimator": member.estimator and member.estimator.name}


def _failure(error: OgiveError | MemoryError) -> dict[str, Any]:
    if isinstance(error, MemoryError):
        error = OgiveError("There is not enough memory for this analysis.", "Analyse fewer items or rows.")
    return {"error": str(error), "status": error.status}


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
            label = _label(member, data=name)
            try:
                with doing(f"fitting {member.model.name}"), placed(member.model.place):
                    for job in member.jobs(study, source, out):
                        inputs += job.inputs
                        last[label["model"], label["estimator"]] = result = run_job(job, scheduler, shelf)
                        analyses.append(label | {"result": result})
            except (OgiveError, MemoryError) as error:
                last.pop((label["model"], label["estimator"]), None)
                analyses.append(label | _failure(error))
        for estimator in dict.fromkeys(_label(member)["estimator"] for member in everyone):
            for first, second in study.comparisons:
                test = _comparison(last.get((first, estimator)), last.get((second, estimator)))
                comparisons.append({"data": name, "estimator": estimator, "first": first, "second": second} | test)
    return StudyResult({"study": study.title, "analyses": analyses, "comparisons": comparisons}, inputs)


def study_cells(
    study: Study, simulation: Simulation, inputs: list[Path]
) -> "Iterator[tuple[dict[str, Any], Cell | None]]":
    """Each cell's description, with its error if it cannot be run. The files that are read join `inputs`."""
    from ogive.studies.drawing import Drawer
    from ogive.studies.montecarlo import Cell, pilot_frame
    from ogive.studies.population import read_population, stated_population

    everyone, problems, drawn = members(study), Problems(), []
    for entry in simulation.populations:
        with problems.gathered(), placed(entry.place), computing("reading the populations"):
            if entry.path:
                population = read_population(entry.path)
            else:
                statements = parse(study.common, study.path.name) + parse(entry.text, study.path.name)
                population = stated_population(statements, entry.text, study.path.parent)
            inputs += population.inputs
            drawer = Drawer(population)
            for cases, place in simulation.cases:
                with placed(place):
                    drawn.append((entry.name, population, drawer, drawer.checked(cases)))
    problems.raise_any()
    for name, population, drawer, sizes in drawn:
        with computing("finding the true values"):
            pilot = pilot_frame(drawer, sizes)
        for member in everyone:
            label, cell = _label(member, population=name, n=sum(sizes), sizes=sizes), None
            try:
                with placed(member.model.place), computing("finding the true values"):
                    job = next(member.jobs(study, pilot))
                    label["estimator"] = label["estimator"] or job.analysis.options.estimator
                    cell = Cell(population, drawer, sizes, job, simulation.seed)
            except OgiveError as error:
                label |= _failure(error)
            yield label, cell


def kept_folder(study: Study, out: Path | None) -> Path:
    return (out or study.path.parent) / f"{study.path.stem}.replicates"


def _run_simulation(study: Study, simulation: Simulation, out: Path | None, scheduler: Any) -> StudyResult:
    from ogive.studies.ledger import Ledger
    from ogive.studies.montecarlo import summarise
    from ogive.studies.workers import check_kept, run_replicates

    inputs, folder, count = study_inputs(study), kept_folder(study, out), simulation.replicates
    described = list(study_cells(study, simulation, inputs))
    cells = {cell.name: cell for _, cell in described if cell}
    check_kept(count * sum(cell.width for cell in cells.values()))
    ledgers = {name: Ledger(folder / f"{name}.jsonl", count, cell.width) for name, cell in cells.items()}
    run_replicates(list(cells.values()), list(ledgers.values()), scheduler)
    with computing("summarising the replicates"):
        rows = [
            label | (summarise(cell, ledgers[cell.name], simulation.alpha) if cell else {}) for label, cell in described
        ]
    settings = {"replicates": count, "seed": simulation.seed, "alpha": simulation.alpha}
    notices = list(dict.fromkeys(notice for ledger in ledgers.values() for notice in ledger.notices))
    record = {"study": study.title, "simulation": settings, "cells": rows, "warnings": notices}
    return StudyResult(record, inputs, sum(ledger.resumed for ledger in ledgers.values()))


def run_study(study: Study, data: Any = None, out: Path | None = None, scheduler: Any = None) -> StudyResult:
    if study.simulation is None:
        return _run_models(study, data, out, scheduler)
    if data is not None:
        raise SpecError("A Monte Carlo study draws its own data.", "Run it without any.")
    return _run_simulation(study, study.simulation, out, scheduler)
