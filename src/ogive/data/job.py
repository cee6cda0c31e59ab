"""What a front end hands to the planner: the IR, with the data that it was bound to."""

from dataclasses import dataclass
from pathlib import Path

from ogive.data.coding import Coded
from ogive.data.summary import Summary
from ogive.errors import Notice
from ogive.ir.analysis import Analysis
from ogive.ir.layout import Layout


@dataclass(frozen=True, eq=False)
class Job:
    """`inputs` are the files that were read, which nothing may write over.

    A search for the estimates of a moment model ends within `tolerance` standard errors of them.
    """

    analysis: Analysis
    layout: Layout
    source: Coded | Summary
    text: str
    folder: Path
    inputs: tuple[Path, ...] = ()
    notices: tuple[Notice, ...] = ()
    remarks: tuple[str, ...] = ()
    tolerance: float = 3e-7

    @property
    def sizes(self) -> list[int]:
        return [group.size for group in self.source.groups]
