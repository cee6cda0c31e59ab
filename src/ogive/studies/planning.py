"""What `ogive check` and `ogive plan` find out about a study, without fitting it to any data."""

from collections.abc import Hashable, Iterator
from pathlib import Path

from ogive.errors import Problems, counted
from ogive.planner.plan import make_plan
from ogive.report.section import Section
from ogive.report.studies import label_text
from ogive.studies.members import data_sets, label_of, members, placed
from ogive.studies.reader import Simulation, Study
from ogive.studies.sharing import stage_keys


def _model_sections(study: Study, data: Path | None, problems: Problems) -> Iterator[Section]:
    everyone, sets, saved = members(study), data_sets(study, data), 0
    labels = [label_of(member, data=name) for name, _ in sets for member in everyone]
    names = (label_text(label, labels) for label in labels)
    for _, source in sets:
        owners: dict[Hashable, str] = {}
        for member, name in zip(everyone, names, strict=False):
            with problems.gathered(), placed(member.model.place):
                for job in member.jobs(study, source):
                    plan, rows = make_plan(job), []
                    keys = stage_keys(job, plan)
                    for step in plan:
                        owner = owners.get(keys[step.name]) if step.name in keys else None
                        rows.append((step.name, step.activity, f"shared with {owner}" if owner else step.size))
                        saved += bool(owner)
                    owners = dict.fromkeys(keys.values(), name) | owners
                    if replicates := job.analysis.options.bootstrap:
                        rows.append(("bootstrap", "fitting resampled cases", counted(replicates, "replicate")))
                    yield Section(f"Stages of {name}", rows=rows)
    totals = [("Analyses", str(len(labels))), ("Stages saved by sharing", str(saved))]
    yield Section(
        study.title, rows=[*totals, ("Comparisons", str(len(study.comparisons) * len(labels) // len(study.models)))]
    )


def _cell_sections(study: Study, simulation: Simulation, problems: Problems) -> Iterator[Section]:
    from ogive.studies.simulation import study_cells  # Only here does planning need the numerical code.

    rows = []
    for label, cell in study_cells(study, simulation, []):
        if cell is None:
            problems.add(label["error"])
            continue
        stages = ", ".join(["draw", *(step.name for step in cell.refit.fitting), "parameters", "test"])
        rows.append(
            (label["population"], label["n"], label["model"], label["estimator"], "yes" if cell.holds else "no", stages)
        )
    yield Section("Cells", ("population", "n", "model", "estimator", "holds", "stages of a replicate"), rows)
    yield Section(study.title, rows=[("Cells", f"{len(rows):,}"), ("Fits", f"{len(rows) * simulation.replicates:,}")])


def planned_sections(study: Study, data: Path | None) -> list[Section]:
    """The last one sums up. Every analysis's problems are raised together."""
    problems = Problems()
    found = (
        _cell_sections(study, study.simulation, problems)
        if study.simulation
        else _model_sections(study, data, problems)
    )
    sections = list(found)
    problems.raise_any()
    return sections
