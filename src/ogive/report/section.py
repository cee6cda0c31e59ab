"""A part of a report, and how its figures are written."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

Cell: TypeAlias = str | int | float | None
Record: TypeAlias = dict[str, Any]

ABSENT = "-"


class Section(NamedTuple):
    """A table with notes below it. Either may be empty. None is a figure that does not exist, and "" is a blank."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()

    def is_numeric(self, column: int) -> bool:
        return any(not isinstance(row[column], str) for row in self.rows if column < len(row))


def shown(cell: Cell) -> str:
    if cell is None:
        return ABSENT
    if isinstance(cell, float):
        return f"{cell:.3e}" if abs(cell) >= 1e9 or 1e-9 < abs(cell) < 5e-5 else f"{cell:z.3f}"
    return f"{cell:,}" if isinstance(cell, int) else cell


def probability(p: float | None) -> Cell:
    return None if p is None else round(p, 3)


def titled(title: str, group: str | None) -> str:
    return title if group is None else f"{title}, group {group}"


def by_group(rows: Sequence[Record]) -> dict[str | None, list[Record]]:
    groups: dict[str | None, list[Record]] = {}
    for row in rows:
        groups.setdefault(row["group"], []).append(row)
    return groups
