"""From a file to the jobs that it holds."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ogive.data.job import Job
from ogive.dialects import compile_text
from ogive.files import read_text
from ogive.ir import limits


def jobs_in(path: Path, data: Any = None, dialect: str | None = None, out: Path | None = None) -> Iterator[Job]:
    """Lazily, since a script's later problem may read what an earlier one saves."""
    text = read_text(path, limits.SPEC_BYTES)
    for job in compile_text(text, path.name, path.parent, data, dialect, out):
        yield replace(job, inputs=(*job.inputs, path))
