"""Reading numbers and labels as Fortran programs do: from an open file that keeps its place, freely or by format."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ogive.arrays import Floats
from ogive.data.fortran import Field, Format, parse_format
from ogive.data.table import Table
from ogive.errors import DataError, Place, counted
from ogive.ir import limits

_TOUCHING = re.compile(r"(?<=[\d.])(?=-[\d.])")
_REPEATED_ROW = re.compile(r"(\d+)\s*\*?\s*\(([^()]*)\)")
_LABEL = re.compile(r"'([^']*)'|\"([^\"]*)\"|(/)(?=\s|$)|([^\s,]+?)(?=/?(?:\s|,|$))")
_STARTS_NUMERIC = re.compile(r"\s*(?:[-+.,]*\d|/|\.(?:\s|$))")
_GAPS = (".", "NA")


class Records:
    """The lines of a file, or of a script, and how far they have been read."""

    def __init__(self, origin: str, lines: Sequence[Place], is_script: bool = False) -> None:
        self.origin, self.lines, self.is_script = origin, lines, is_script
        self.position = 0
        self.format: Format | None = None

    @classmethod
    def of_text(cls, origin: str, text: str) -> "Records":
        lines = text.partition("\x1a")[0].rstrip().split("\n")
        return cls(origin, [Place(origin, k, line, 1, len(line)) for k, line in enumerate(lines, 1)])

    def peek(self) -> Place | None:
        """The next line that is not blank."""
        while self.position < len(self.lines) and not self.lines[self.position].stretch.strip():
            self.position += 1
        return self.lines[self.position] if self.position < len(self.lines) else None

    def take(self) -> Place | None:
        line = self.peek()
        self.position += line is not None
        return line

    def take_format(self, goes_on: bool = False) -> Format | None:
        """A format holds for the block that it heads. With `goes_on`, a file's last format holds still."""
        line = self.peek()
        text = line.stretch.strip() if line else ""
        if self.is_script or not goes_on:
            self.format = None
        if text.startswith("(") or text == "*":
            self.position += 1
            while text.count("(") > text.count(")") and text[-1] in ",/" and (more := self.take()):
                text += more.stretch.strip()
            self.format = None if text in ("*", "(*)") else parse_format(text, line)
        return self.format

    def has_numbers(self) -> bool:
        line = self.peek()
        return line is not None and (not self.is_script or bool(_STARTS_NUMERIC.match(line.stretch)))

    def _free(self, line: Place, gaps: bool = False) -> tuple[list[float], bool]:
        """The numbers on a line, and whether a slash ends the list there."""
        text, slash, _ = line.stretch.partition("!")[0].partition("/")
        try:
            numbers = list(map(float, text.split()))
            if math.isfinite(sum(numbers)) and "_" not in text:
                return numbers, bool(slash)
        except ValueError:
            pass
        if gaps and ("," in text or ";" in text) and re.search(r"^\s*[,;]|[,;]\s*[,;]", text):
            text = " ".join(cell.strip() or "." for cell in re.split("[,;]", text))
        numbers = []
        for k, part in enumerate(parts := _REPEATED_ROW.split(text)):
            if k % 3 != 1:
                row = self._cells(part, line, gaps)
                numbers += row * (_repeats(parts[k - 1], len(row), len(numbers), line) if k % 3 else 1)
        return numbers, bool(slash)

    def _cells(self, text: str, line: Place, gaps: bool) -> list[float]:
        numbers: list[float] = []
        for cell in _TOUCHING.sub(" ", re.sub("[,;]", " ", text).replace("\N{MINUS SIGN}", "-")).split():
            count, _, value = cell.rpartition("*")
            number = math.nan if gaps and cell in _GAPS else Field(0, len(value), 0).number(value)
            if number is None or math.isinf(number) or not value or not (count or "1").isdecimal():
                place = line._replace(column=max(line.text.find(cell, line.column - 1), 0) + 1, length=len(cell))
                raise DataError(f"{cell[:40]} is not a number.", "Correct it, or give the format of the data.", place)
            numbers += [number] * (_repeats(count, 1, len(numbers), line) if count else 1)
        return numbers

    def _fixed(self, line: Place, fields: Sequence[Field]) -> list[float]:
        text = line.stretch
        numbers = [field.number(text) for field in fields]
        for field, number in zip(fields, numbers, strict=True):
            if number is None or math.isinf(number):
                cause = f"Columns {field.start + 1} to {field.end} hold {text[field.start : field.end].strip()}"
                place = line._replace(column=line.column + field.start, length=field.end - field.start)
                raise DataError(f"{cause}, which is not a number.", "Check the format against this line.", place)
        return numbers  # type: ignore[return-value]

    def numbers(self, count: int, layout: Format | None, what: str, place: Place | None) -> Floats:
        """At least `count` numbers. A script's block is read to its end, and a file to the end of a line."""
        found: list[float] = []
        records, last = layout.records() if layout else None, place
        while (len(found) < count or self.is_script) and self.has_numbers() and len(found) <= limits.REPEATS + count:
            last = line = self.lines[self.position]
            self.position += 1
            if records:
                # A short line ends a row of the matrix, so it has no zeros past its end.
                end = len(line.stretch.rstrip())
                found += self._fixed(line, [field for field in next(records) if field.start < end])
                continue
            numbers, ended = self._free(line)
            found += numbers
            if ended:
                return np.array(found + [0.0] * (count - len(found)))
        if len(found) < count:
            cause = f"{what} needs {counted(count, 'number')}, but {self.origin} has only {len(found):,} here."
            raise DataError(cause, "Check the numbers, their format and the number of variables.", last)
        return np.array(found)

    def count_left(self, layout: Format | None) -> int:
        """How many numbers come before the end, or before the next line that holds a format."""
        start, count = self.position, 0
        records = layout.records() if layout else None
        while self.has_numbers() and not (text := (line := self.lines[self.position]).stretch).lstrip().startswith("("):
            self.position += 1
            end = len(text.rstrip())
            count += sum(field.start < end for field in next(records)) if records else len(self._free(line)[0])
        self.position = start
        return count

    def labels(self, count: int, layout: Format | None = None) -> list[str]:
        """Fewer if a slash or the end of the file comes first."""
        found: list[str] = []
        records = layout.records() if layout else None
        while len(found) < count and (line := self.take()):
            text = line.stretch
            if records:
                found += filter(None, (text[field.start : field.end].strip() for field in next(records)))
                continue
            for match in _LABEL.finditer(text.partition("!")[0]):
                if match[3]:
                    return found
                found.append((match[1] or match[2] or match[4] or "").strip())
        return found

    def header(self) -> list[str]:
        """The labels on the first lines of a file of raw data, if it has any."""
        found: list[str] = []
        while not self.is_script and (line := self.peek()) and re.match(r"\s*['\"]?(?!NA\b)[^\W\d]", line.text):
            found += self.labels(1)
        return found

    def _case(self, width: int, layout: Format | None) -> list[float]:
        case: list[float] = []
        records = layout.records() if layout else None
        while len(case) < width and (self.position < len(self.lines) if records else self.has_numbers()):
            line = self.lines[self.position]
            self.position += 1
            case += self._fixed(line, next(records)[: width - len(case)]) if records else self._free(line, True)[0]
        return case

    def cases(
        self, width: int, count: int, layout: Format | None, place: Place | None
    ) -> tuple[Floats, list[int], int]:
        """`count` cases, or all if it is 0; the line on which each starts; and how many had values to spare."""
        rows: list[list[float]] = []
        starts, spare = [], 0
        while (not count or len(rows) < count) and self.has_numbers():
            first = self.lines[self.position]
            case = self._case(width, layout)
            if len(case) < width or (len(case) > width and self.lines[self.position - 1] is not first):
                cause = f"Case {len(rows) + 1} has {counted(len(case), 'value')}, but there are {width} variables."
                raise DataError(cause, "Check this case, the number of variables and the format.", first)
            spare += len(case) > width
            rows.append(case[:width])
            starts.append(first.line)
        if len(rows) < max(count, 1):
            cause = f"{self.origin} has {counted(len(rows), 'case')} here, but {count or 'some'} are needed."
            raise DataError(cause, "Correct the number of cases (0 has them counted), or the format.", place)
        return np.array(rows), starts, spare


def _repeats(count: str, size: int, before: int, line: Place) -> int:
    if len(count) > 7 or int(count) * size + before > limits.REPEATS:
        cause = f"The repeat count {count[:20]} is past the limit of {limits.REPEATS:,} numbers on a line."
        raise DataError(cause, "Correct it.", line)
    return int(count)


def numeric_table(origin: str, names: Sequence[str], values: Floats, lines: Sequence[int] | None = None) -> Table:
    return Table(origin, names, len(values), lambda position: np.ascontiguousarray(values[:, position]), lines)
