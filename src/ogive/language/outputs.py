"""`save`: the statistics that a spec writes, and where."""

from pathlib import Path

from ogive.errors import SpecError
from ogive.ir.analysis import Analysis, Output
from ogive.ir.layout import Layout
from ogive.language.nodes import Statistic
from ogive.language.scope import group_numbers
from ogive.language.spec import Spec


def read_outputs(spec: Spec, analysis: Analysis, layout: Layout, folder: Path) -> tuple[Output, ...]:
    """A spec writes only inside its own folder."""
    found: dict[Path, Output] = {}
    continuous = not all(layout.is_ordinal) or bool(spec.having("metric"))
    exists = {
        "means": continuous and analysis.has_means,
        "deviations": continuous,
        "thresholds": any(
            count for ordinal, count in zip(layout.is_ordinal, layout.location_counts, strict=True) if ordinal
        ),
        "acov": analysis.options.errors != "none",
    }
    for statement in spec.all(Statistic, "save"):
        assert statement.path is not None
        groups, place = group_numbers(statement.groups, analysis.design.groups), statement.path.place
        path = (folder / statement.path.text.replace("\\", "/").replace("\0", "")).resolve()
        if len(analysis.design.groups) > 1 and len(groups) != 1:
            remedy = f'Name one: save {statement.name} in {analysis.design.groups[0]} "FILE"'
            raise SpecError(f"Each group has its own {statement.name}.", remedy, statement.place)
        if layout.covariates:
            cause = "Statistics that are conditional on covariates cannot be saved, since they could not be read back."
            raise SpecError(cause, "Save them from a spec that lists every variable in `items`.", statement.place)
        if not exists.get(statement.name, True):
            raise SpecError(f"This analysis has no {statement.name} to save.", "Delete the line.", statement.place)
        if not path.is_relative_to(folder.resolve()) or path in found:
            cause = "This file is already being saved." if path in found else "A spec saves only inside its own folder."
            raise SpecError(cause, "Choose another name.", place)
        found[path] = Output(statement.name, str(path.relative_to(folder.resolve())), groups[0] if groups else 0)
    return tuple(found.values())
