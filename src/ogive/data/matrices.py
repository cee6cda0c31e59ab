"""Reading summary statistics in the layouts that people have, and writing them so that they read back."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.errors import DataError, Place, counted, did_you_mean
from ogive.ir.names import written

_CELL = re.compile(r"\"[^\"]*\"|'[^']*'|[^\s,;]+")
_COMMA_CELL = re.compile(r"\"[^\"]*\"|'[^']*'|[^\s;]+")
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?)\**")
_TOUCHING = re.compile(r"(\d[eEdD][-+]\d\d)-")  # A Fortran format leaves no blank before a minus.
_MOST_TITLE_LINES = 5
_GAPS = frozenset({".", "NA", "NaN", "nan", "-", "--", "\N{EM DASH}", "\N{EN DASH}"})


class Line(NamedTuple):
    labels: list[str]
    numbers: list[float]
    place: Place


def _first_row(lines: Sequence[Line]) -> int | None:
    """Where the numbers start. A title above them may hold a number too, as in `Table 2. Correlations`."""
    rows = [k for k, line in enumerate(lines) if not np.isnan(line.numbers).all()]
    while len(rows) > 1 and rows[0] < _MOST_TITLE_LINES and _is_title(lines[rows[0]]):
        del rows[0]
    return rows[0] if rows else None


def _is_title(line: Line) -> bool:
    return len(line.labels) > 1 and len(line.numbers) == 1


class Sheet:
    """The lines of a file or a block, each as its leading labels and its numbers. A gap is NaN."""

    def __init__(self, what: str, lines: Sequence[Place], place: Place | None) -> None:
        self.what, self.place = what, place
        sample = " ".join(line.text for line in lines[:100])
        # Commas are decimal marks when every one stands between digits and something else separates the numbers.
        commas = not re.search(r"\d\.\d|,\d+,|\D,|,\D", sample) and bool(re.search(r"\d,\d+[\s;]+[-\d]*,\d", sample))
        read = [self._line(line, commas) for line in lines]
        first = _first_row(read)
        if first is None:
            raise DataError(f"The {what} hold no numbers.", "Give them in a file, or on indented lines.", place)
        self.header = next((line.labels for line in reversed(read[:first]) if line.labels), [])
        self.lines = [line for line in read[first:] if line.labels or line.numbers]
        for line in self.lines:
            if len(line.labels) > 1 or not line.numbers:
                cause = f"The {what} have {written(line.labels[-1])} where a number should be."
                raise DataError(cause, "Correct or delete it. Quote a label that holds a blank.", line.place)
        self.numbers = np.array([number for line in self.lines for number in line.numbers])
        if np.isinf(self.numbers).any():
            raise DataError(f"The {what} hold a number that is too large.", "Correct it.", place)

    @staticmethod
    def _line(place: Place, commas: bool) -> Line:
        labels: list[str] = []
        numbers: list[float] = []
        text = _TOUCHING.sub(r"\1 -", place.text.replace("\N{MINUS SIGN}", "-"))
        for cell in () if text.lstrip().startswith(("#", "(")) else (_COMMA_CELL if commas else _CELL).findall(text):
            bare = cell.strip("\"'").strip()
            number = _NUMBER.fullmatch(bare.replace(",", ".") if commas else bare)
            if number:
                numbers.append(float(number[1].lower().replace("d", "e")))
            elif bare in _GAPS:
                numbers.append(math.nan)
            elif bare:
                labels += [bare] if not numbers else ["", bare]
        return Line(labels, numbers, place)

    @property
    def names(self) -> list[str]:
        """The variables, if the rows or the columns are labelled."""
        if rows := [line.labels[0] for line in self.lines if line.labels]:
            return rows
        widest = max(len(line.numbers) for line in self.lines)
        return self.header if len(self.header) == widest and widest in (len(self.lines), len(self.numbers)) else []

    def _order(self, names: Sequence[str]) -> list[int]:
        own = {name.casefold(): k for k, name in enumerate(self.names)}
        if len(own) < len(self.names):
            raise DataError(f"The {self.what} have two rows with the same label.", "Give each its own.", self.place)
        for name in names:
            if name.casefold() not in own:
                remedy = did_you_mean(name, self.names, "Label the rows as `items` names them.")
                raise DataError(f"The {self.what} have no row for {written(name)}.", remedy, self.place)
        return [own[name.casefold()] for name in names]

    def sizes(self) -> set[int]:
        """The orders of the square matrices that have this many numbers in full or in a triangle."""
        count = len(self.numbers)
        candidates = {math.isqrt(count), (math.isqrt(8 * count + 1) - 1) // 2}
        return {size for size in candidates if count in (size * size, size * (size + 1) // 2)}

    def symmetric(self, size: int, unit_diagonal: bool = False) -> Floats:
        """From the full matrix, or from either triangle by rows. Correlations may come without their diagonal."""
        numbers, lengths = self.numbers, [len(line.numbers) for line in self.lines]
        matrix = np.full((size, size), np.nan)
        if len(numbers) == size * size:
            matrix[:] = numbers.reshape(size, size)
        elif len(numbers) == size * (size + 1) // 2 or (unit_diagonal and len(numbers) == size * (size - 1) // 2):
            offset = int(len(numbers) < size * (size + 1) // 2)
            is_upper = size > 1 + offset and lengths == list(range(size - offset, 0, -1))
            matrix[np.triu_indices(size, offset) if is_upper else np.tril_indices(size, -offset)] = numbers
        else:
            raise DataError(
                f"The {self.what} have {counted(len(numbers), 'number')}, but {size} variables need "
                f"{size * (size + 1) // 2} as a triangle or {size * size} in full.",
                "Check the matrix, and that `items` names every one of its variables.",
                self.place,
            )
        if size > 2 and not np.triu(matrix, 1).any():
            matrix[np.triu_indices(size, 1)] = np.nan  # Zeros stand in for the upper triangle.
        if unit_diagonal:
            np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal(), nan=1.0))
        roots = np.sqrt(np.abs(matrix.diagonal()))
        if len(clashes := np.argwhere(np.abs(matrix - matrix.T) > 1e-6 * np.outer(roots, roots))):
            i, j = clashes[0]
            cause = (
                f"The {self.what} are not symmetric: row {i + 1}, column {j + 1} is {matrix[i, j]:g}, "
                f"but row {j + 1}, column {i + 1} is {matrix[j, i]:g}."
            )
            raise DataError(cause, "Correct one of them, or give one triangle only.", self.place)
        return np.where(np.isnan(matrix), matrix.T, matrix)

    def matrix(self, names: Sequence[str], unit_diagonal: bool) -> Floats:
        """Labelled rows are matched by name, and may include variables that are not wanted."""
        if not self.names:
            return self.symmetric(len(names), unit_diagonal)
        order = self._order(names)
        return self.symmetric(len(self.names), unit_diagonal)[np.ix_(order, order)]

    def vector(self, names: Sequence[str]) -> Floats:
        labelled = len(self.names) == len(self.numbers) and (len(self.lines) > 1 or not self.lines[0].labels)
        values = self.numbers[self._order(names)] if labelled else self.numbers
        if len(values) != len(names) or np.isnan(values).any():
            given = counted(np.isfinite(values).sum(), "number")
            cause = f"The {self.what} have {given} for {counted(len(names), 'variable')}."
            raise DataError(cause, "Give one for each.", self.place)
        return values

    def rows(self, names: Sequence[str]) -> list[Floats]:
        """A row for each variable, of any length. One line with a number for each variable will do too."""
        if len(self.lines) == 1 and len(names) > 1:
            return list(self.vector(names)[:, None])
        lines = [self.lines[k] for k in self._order(names)] if self.lines[0].labels else self.lines
        if len(lines) != len(names):
            cause = f"The {self.what} have {counted(len(lines), 'line')} for {counted(len(names), 'variable')}."
            raise DataError(cause, "Give each variable a line of its own.", self.place)
        return [np.array([number for number in line.numbers if not math.isnan(number)]) for line in lines]


def rows_text(rows: Sequence[Floats], labels: Sequence[str] | None = None) -> str:
    """Numbers are written so that they read back exactly."""
    lines = [" ".join("." if math.isnan(number) else repr(number) for number in row.tolist()) for row in rows]
    if labels is not None:
        lines = [f"{written(label)} {line}" for label, line in zip(labels, lines, strict=True)]
    return "\n".join(lines) + "\n"


def triangle_text(matrix: Floats, labels: Sequence[str] | None = None) -> str:
    return rows_text([row[: k + 1] for k, row in enumerate(matrix)], labels)
