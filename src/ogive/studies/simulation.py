"""A Monte Carlo study: its cells, and running their replicates."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ogive.errors import OgiveError, Problems
from ogive.language.parser import parse
from ogive.planner.runner import computing
from ogive.studies.drawing import Drawer
from ogive.studies.ledger import Ledger
from ogive.studies.members import failure_of, label_of, members, placed, study_inputs
from ogive.studies.montecarlo import Cell, pilot_frame, summarise
from ogive.studies.outcome import StudyResult
from ogive.studies.population import read_population, stated_population
from ogive.studies.reader import Simulation, Study
from ogive.studies.workers import check_kept, run_replicates


def study_cells(
    study: Study, simulation: Simulation, inputs: list[Path]
) -> Iterator[tuple[dict[str, Any], Cell | None]]:
    """Each cell's description, with its error if it cannot be run. The files that are read join `inputs`."""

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
            label, cell = label_of(member, population=name, n=sum(sizes), sizes=sizes), None
            try:
                with placed(member.model.place), computing("finding the true values"):
                    job = next(member.jobs(study, pilot))
                    label["estimator"] = label["estimator"] or job.analysis.options.estimator
                    cell = Cell(population, drawer, sizes, job, simulation.seed)
            except OgiveError as error:
                label |= failure_of(error)
            yield label, cell


def kept_folder(study: Study, out: Path | None) -> Path:
    return (out or study.path.parent) / f"{study.path.stem}.replicates"


def run_simulation(study: Study, simulation: Simulation, out: Path | None, scheduler: Any) -> StudyResult:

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
