"""`ogive migrate`: read old scripts into the IR, and print that as a spec."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ogive.data.summary import Summary
from ogive.dialects import read_problems, tell_dialect
from ogive.dialects.pairing import joined, obstacle
from ogive.dialects.problem import Problem, RawData
from ogive.dialects.workspace import Workspace, base_name
from ogive.errors import DataError, SpecError, listing
from ogive.files import read_text
from ogive.ir import limits
from ogive.ir.names import quoted
from ogive.language.data_printer import block, coding_lines, option_lines, summary_lines
from ogive.language.model_printer import model_lines
from ogive.language.wording import counted_up, wrapped


def _read(paths: Sequence[Path], data: Path | None, dialect: str | None, joins: bool) -> list[Problem]:
    """With `joins`, a file that an earlier PRELIS problem saves is not read, and need not exist."""
    problems, promised = [], dict[str, Problem]()
    for path in paths:
        text = read_text(path, limits.SPEC_BYTES)
        if (own := tell_dialect(text, path.name, dialect)) == "spec":
            raise SpecError(f"{path} is a spec already, or in no language that Ogive knows.", "If not, give --dialect.")
        workspace = Workspace(path.name, path.parent, data=data)
        workspace.promised, workspace.spec_folder = promised, paths[-1].parent
        for problem in read_problems(text, own, workspace):
            problems.append(problem)
            outputs = problem.job.analysis.outputs if joins and not problem.job.analysis.model else ()
            promised |= {base_name(each.path).casefold(): problem for each in outputs if each.statistic != "cases"}
    return problems


def _source_lines(raw: RawData) -> Iterator[str]:
    table = raw.table
    rows = np.column_stack([table.cells(k) for k in range(len(table.names))])
    yield f"data {quoted(raw.file)}" if raw.file else block("data", rows)
    yield wrapped(f"columns {counted_up(table.names)}")
    if raw.file and raw.format:
        yield f"format {quoted(raw.format)}"


def _spec(problem: Problem, reason: str | None) -> str:
    job, maker = problem.job, problem.maker
    analysis = joined(problem, maker) if maker else job.analysis
    origin = maker or problem
    columns = origin.columns or job.layout.names
    comments = [*filter(None, [maker.job.analysis.title, *maker.comments] if maker else ()), *problem.comments]
    comments += [f"This spec holds the matrix in place of the raw data, because {reason}."] * bool(reason)
    if origin.raw:
        data = [*_source_lines(origin.raw), *coding_lines(analysis, columns)]
    elif problem.statements is None:
        assert isinstance(job.source, Summary)
        data = list(summary_lines(analysis, job.layout, job.source))
    else:
        data = list(problem.statements)
    title = analysis.title or ""
    title = quoted(title.replace('"', "'")) if "#" in title else title
    options = list(option_lines(analysis, columns)) if problem.statements is None else []
    head = [f"title {title}"] * bool(title) + [f"# {comment}" for comment in comments]
    text = "\n\n".join("\n".join(part) for part in (head, data, model_lines(analysis, columns), options) if part)
    if not re.search(r"(?<![\w\"])(VAR|ETA|KSI)\d", text):
        text = re.sub(r'"(VAR|ETA|KSI) (\d+)"', r"\1\2", text)
    return text + "\n"


def migrate(
    paths: Sequence[Path], data: Path | None = None, dialect: str | None = None, only: int | None = None
) -> str:
    """A spec holds one problem, so any but the last are printed as comments. `only` picks one, counting from 1."""
    problems = _read(paths, data, dialect, joins=True)
    reasons = [obstacle(problem, problem.maker) if problem.maker else None for problem in problems]
    makers = {
        k for k, each in enumerate(problems) if any(each is maker for other in problems for maker in other.makers)
    }
    if any(reasons):
        try:
            from_files = _read(paths, data, dialect, joins=False)
        except DataError as error:
            cause = f"The script cannot become a spec on the raw data, because {listing(filter(None, reasons))}."
            remedy = "Run the PRELIS script with `ogive run`, and migrate again: the spec will hold its matrix."
            raise DataError([error.problems[0]._replace(cause=cause, remedy=remedy)]) from None
        problems = [other if why else own for own, other, why in zip(problems, from_files, reasons, strict=True)]
    kept = [k for k in range(len(problems)) if k not in makers]
    if only is not None and not 1 <= only <= len(kept):
        raise SpecError(f"There is no problem {only}.", f"Choose a number from 1 to {len(kept)}.")
    *earlier, last = (_spec(problems[k], reasons[k]) for k in (kept if only is None else [kept[only - 1]]))
    note = "An earlier problem. To run it, move it to a file of its own and take away the first # of each line.\n"
    return "".join(re.sub(r"(?m)^(?=.|\n)", "# ", note + spec) + "\n" for spec in earlier) + last
