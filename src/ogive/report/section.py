"""A part of a report, and how its figures are written."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

Cell: TypeAlias = str | int | float | None
Record: TypeAlias = dict[str, Any]

ABSENT = "-"
_COLUMNS_AT_ONCE = 6


class Section(NamedTuple):
    """A table with notes below it. Either may be empty. None is a figure that does not exist, and "" is a blank."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()

    def is_numeric(self, column: int) -> bool:
        return any(not isinstance(row[column], str) for row in self.rows if column < len(row))


class Probability(float):
    """A p-value, which a spreadsheet gets whole and a reader to three places."""

    __slots__ = ()


def shown(cell: Cell) -> str:
    if cell is None:
        return ABSENT
    if isinstance(cell, Probability):
        return f"{cell:.3f}"
    if isinstance(cell, float):
        return f"{cell:.3e}" if abs(cell) >= 1e9 or 1e-9 < abs(cell) < 5e-5 else f"{cell:z.3f}"
    return f"{cell:,}" if isinstance(cell, int) else cell


def probability(p: float | None) -> Cell:
    return None if p is None else Probability(p)


def typeset(section: Section) -> list[list[str]]:
    """The cells as a paper prints them. Arrows are drawn only in names, and not in lines to paste into a spec."""

    def text(cell: Cell, is_name: bool) -> str:
        if isinstance(cell, str):
            return cell.replace(" <-> ", " ↔ ").replace(" -> ", " → ") if is_name else cell
        if isinstance(cell, Probability) and cell < 0.001:
            return "< 0.001"
        return ABSENT if cell is None else shown(cell).replace("-", "\N{MINUS SIGN}")

    has_names = bool(section.header) and not section.header[0]
    return [[text(cell, has_names and not column) for column, cell in enumerate(row)] for row in section.rows]


def titled(title: str, group: str | None) -> str:
    return title if group is None else f"{title}, group {group}"


def by_group(rows: Sequence[Record]) -> dict[str | None, list[Record]]:
    groups: dict[str | None, list[Record]] = {}
    for row in rows:
        groups.setdefault(row["group"], []).append(row)
    return groups


def panels(
    title: str, rows: Sequence[str], columns: Sequence[str], cell: Callable[[int, int], Cell], is_triangle: bool
) -> Iterator[Section]:
    """A matrix, or its lower triangle, a few columns at a time."""
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        own = range(start, min(start + _COLUMNS_AT_ONCE, len(columns)))
        lines: list[list[Cell]] = [
            [rows[i], *("" if is_triangle and j > i else cell(i, j) for j in own)]
            for i in range(start * is_triangle, len(rows))
        ]
        yield Section(f"{title} (continued)" if start else title, ("", *(columns[j] for j in own)), lines)
