"""One problem of a script: the job to run, and what `migrate` needs beyond its IR."""

from dataclasses import dataclass

from ogive.data.job import Job
from ogive.data.table import Table


@dataclass(frozen=True, eq=False)
class RawData:
    """Cases as they were read. `file` is set if a spec can read the same cases from that file, by `format`."""

    table: Table
    file: str | None = None
    format: str | None = None
    has_header: bool = False


@dataclass(frozen=True, eq=False)
class Problem:
    """`maker` is the PRELIS problem that saves this one's matrix.

    `chosen` has the positions of the analysed variables among the `width` that the script reads.
    """

    job: Job
    comments: tuple[str, ...] = ()
    raw: RawData | None = None
    maker: "Problem | None" = None
    chosen: tuple[int, ...] = ()
    width: int = 0
