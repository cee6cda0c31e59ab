"""A study's analyses: each model under each estimator, and the jobs that it gives on some data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ogive.data.job import Job
from ogive.dialects import tell_dialect
from ogive.errors import OgiveError, Place, Problems, SpecError
from ogive.files import read_text
from ogive.ir import limits
from ogive.jobs import jobs_in
from ogive.language.compiler import compile_statements
from ogive.language.nodes import Listing, Statement, Word
from ogive.language.options import read_choices
from ogive.language.parser import parse
from ogive.language.spec import Spec
from ogive.studies.reader import Entry, Study


@contextmanager
def placed(place: Place) -> Iterator[None]:
    """A problem with no place of its own gets the study's line."""
    try:
        yield
    except OgiveError as error:
        raise type(error)([each._replace(place=each.place or place) for each in error.problems]) from None


class Member(NamedTuple):
    model: Entry
    estimator: Entry | None

    def _restated(self, statements: list[Statement]) -> list[Statement]:
        if self.estimator is None:
            return statements
        return [*(each for each in statements if each.keyword != "estimator"), _estimator_statement(self.estimator)]

    def jobs(self, study: Study, data: Any, out: Path | None = None) -> Iterator[Job]:
        """A script may give several, and each must be run before the next is asked for."""
        path = self.model.path
        text = self.model.text if path is None else read_text(path, limits.SPEC_BYTES, self.model.place)
        if path and tell_dialect(text, path.name) != "spec":
            if self.estimator:
                remedy = "Turn it into a spec with `ogive migrate`, or delete `estimators`."
                raise SpecError("`estimators` is for specs, and this is a script.", remedy, self.model.place)
            yield from jobs_in(path, data, None, out)
            return
        statements = parse(text, (path or study.path).name)
        if path is None and study.common:
            statements, text = (
                parse(study.common, study.path.name) + statements,
                f"{study.common.strip()}\n{text.strip()}",
            )
        job = compile_statements(self._restated(statements), text.strip() + "\n", (path or study.path).parent, data)
        yield replace(job, inputs=(*job.inputs, study.path, *filter(None, [path])), folder=out or job.folder)


def _estimator_statement(estimator: Entry) -> Statement:
    return Listing("estimator", estimator.place, (Word(estimator.name, estimator.place),))


def members(study: Study) -> list[Member]:
    """A mistake that would fail many of them is refused here, once."""
    problems = Problems()
    for estimator in study.estimators:
        read_choices(Spec([_estimator_statement(estimator)]), problems)
    with problems.gathered():
        parse(study.common, study.path.name)
    problems.raise_any()
    estimators: list[Entry | None] = [*study.estimators] or [None]
    return [Member(model, estimator) for estimator in estimators for model in study.models]


def data_sets(study: Study, data: Any) -> list[tuple[str | None, Any]]:
    """`data` takes the place of the study's own. With neither, each model names its data."""
    if data is not None:
        return [(data.stem if isinstance(data, Path) else None, data)]
    return [(entry.name, entry.path) for entry in study.data] or [(None, None)]


def study_inputs(study: Study) -> list[Path]:
    entries = [*study.data, *study.models, *(study.simulation.populations if study.simulation else ())]
    return [study.path, *(entry.path for entry in entries if entry.path)]


def label_of(member: Member, **others: Any) -> dict[str, Any]:
    return others | {"model": member.model.name, "estimator": member.estimator and member.estimator.name}


def failure_of(error: OgiveError | MemoryError) -> dict[str, Any]:
    if isinstance(error, MemoryError):
        error = OgiveError("There is not enough memory for this analysis.", "Analyse fewer items or rows.")
    return {"error": str(error), "status": error.status}
