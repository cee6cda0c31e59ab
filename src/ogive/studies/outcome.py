"""What running a study gives."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ogive.errors import FitError, Notice
from ogive.files import write_text
from ogive.report.section import Section
from ogive.report.studies import label_text, study_sections
from ogive.report.terminal import printable, section_text
from ogive.result.record import checked_record, json_text, plain, refusing_damage
from ogive.result.result import Printed, Result
from ogive.version import FORMAT, __version__

_CELL_KEYS = ["population", "n", "model", "estimator"]


class StudyResult:
    """The tables of a study. `resumed` counts the replicates that an earlier run had finished."""

    def __init__(self, record: dict[str, Any], inputs: Sequence[Path] = (), resumed: int = 0) -> None:
        self.record: dict[str, Any] = {"analyses": [], "comparisons": [], "cells": [], "warnings": []} | record
        self.inputs, self.resumed = tuple(inputs), resumed

    def _named(self, key: str) -> dict[str, Any]:
        """By a label that holds what tells the analyses apart. A script's later problems are numbered."""
        rows, found = self.record["analyses"] or self.record["cells"], dict[str, Any]()
        for row in (row for row in rows if key in row):
            name = label = label_text(row, rows)
            for number in range(2, len(found) + 2):
                name = f"{label} ({number})" if name in found else name
            found[name] = row[key]
        return found

    @property
    def results(self) -> dict[str, Result]:
        return self._named("result")

    @property
    def errors(self) -> dict[str, str]:
        """The message of each analysis that could not be run."""
        return self._named("error")

    @property
    def status(self) -> int:
        """The command's exit status: that of a refused analysis before that of one that did not converge."""
        rows = [*self.record["analyses"], *self.record["cells"]]
        statuses = [row["status"] for row in rows if "status" in row]
        return int(min(statuses + [FitError.status for own in self.results.values() if not own.converged], default=0))

    @property
    def warnings(self) -> list[Notice]:
        notices = [Notice(**warning) for warning in plain(self.record["warnings"])]
        notices += [Notice("failed-analysis", f"{name}: {error}") for name, error in self.errors.items()]
        own = ((name, notice) for name, result in self.results.items() for notice in result.warnings)
        return notices + [Notice(notice.code, f"{name}: {notice.message}") for name, notice in own]

    @property
    def fit(self) -> pd.DataFrame:
        """A row of fit figures for each model that was fitted."""
        return pd.DataFrame({name: result.fit for name, result in self.results.items()}).T

    @property
    def comparisons(self) -> pd.DataFrame:
        return pd.DataFrame(plain(self.record["comparisons"]))

    @property
    def cells(self) -> pd.DataFrame:
        """For each cell of a Monte Carlo study, its failures and the rejection rate of the model's test."""
        frame = pd.DataFrame(self.record["cells"], columns=None if self.record["cells"] else _CELL_KEYS)
        return frame.drop(columns=["parameters", "failures", "sizes"], errors="ignore").set_index(_CELL_KEYS)

    @property
    def parameters(self) -> pd.DataFrame:
        """For each cell of a Monte Carlo study, each parameter's bias, coverage and rejection rate."""
        cells, index = self.record["cells"], [*_CELL_KEYS, "name"]
        rows = [{key: cell[key] for key in _CELL_KEYS} | row for cell in cells for row in cell.get("parameters", ())]
        return pd.DataFrame(rows, columns=None if rows else index).set_index(index)

    def to_dict(self) -> dict[str, Any]:
        analyses = [
            row | {"result": row["result"].record} if "result" in row else row for row in self.record["analyses"]
        ]
        head = {"study": self.record["study"], "format": FORMAT, "version": __version__}
        record: dict[str, Any] = plain(head | self.record | {"analyses": analyses})
        return record

    def save(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), json_text([self.to_dict()]), self.inputs)

    def sections(self) -> list[Section]:
        shown = ("estimator", "n", "converged", "fit", "warnings")
        analyses = [
            row | {"result": {key: row["result"].record[key] for key in shown}} if "result" in row else row
            for row in self.record["analyses"]
        ]
        return list(study_sections(plain(self.record | {"analyses": analyses})))

    def titled(self) -> list[Result]:
        """Each result under its name in the study."""
        return [
            Result(result.record | {"title": ": ".join(filter(None, [name, result.record["title"]]))}, result.inputs)
            for name, result in self.results.items()
        ]

    def summary(self) -> str:
        """The study's own tables, and then each model's report."""
        title = printable(self.record["study"])
        opening = "\n\n".join([f"{title}\n{'=' * min(len(title), 100)}", *map(section_text, self.sections())])
        return Printed("\n\n\n".join([opening, *(result.summary() for result in self.titled())]))

    def __repr__(self) -> str:
        kind = "cells" if self.record["cells"] else "analyses"
        return (
            f"<ogive.StudyResult: {self.record['study']}; {len(self.record[kind])} {kind}, {len(self.errors)} failed>"
        )


def saved_study(record: dict[str, Any], path: Path) -> StudyResult:
    with refusing_damage(path, "its study"):
        for row in (row for row in record["analyses"] if "result" in row):
            row["result"] = Result(checked_record(row["result"], path))
        study = StudyResult(record)
        study.sections()
    return study
