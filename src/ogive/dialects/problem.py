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


@dataclass(frozen=True, eq=False)
class Problem:
    """`makers` are the PRELIS problems that save this one's matrices. `columns` is the order that ranges follow.

    `chosen` has the positions of the analysed variables among the `width` that the script reads.
    `statements` are those about the data and the options, where the script has them in the spec language.
    """

    job: Job
    comments: tuple[str, ...] = ()
    raw: RawData | None = None
    columns: tuple[str, ...] = ()
    makers: tuple["Problem", ...] = ()
    chosen: tuple[int, ...] = ()
    width: int = 0
    statements: tuple[str, ...] | None = None

    @property
    def maker(self) -> "Problem | None":
        return self.makers[0] if self.makers else None
