"""Reading numbers and labels as Fortran programs do: from an open file that keeps its place, freely or by format."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, cycle, takewhile
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.data.fortran import Field, Format, parse_format, read_fields
from ogive.data.table import Table
from ogive.errors import DataError, Place, counted
from ogive.ir import limits

_TOUCHING = re.compile(r"(?<=[\d.])(?=-[\d.])")
_REPEATED_ROW = re.compile(r"(\d+)\s*\*?\s*\(([^()]*)\)")
_LABEL = re.compile(r"'([^']*)'|\"([^\"]*)\"|(/)(?=\s|$)|([^\s,]+?)(?=/?(?:\s|,|$))")
_STARTS_NUMERIC = re.compile(r"\s*(?:[-+.,]*\d|/|\.(?:\s|$))")
_MANY_LINES = 20
_GAPS = (".", "NA")


class _FileLines(Sequence[Place]):
    """A file's lines, which become places only when they are asked for."""

    def __init__(self, origin: str, texts: list[str]) -> None:
        self._origin, self.texts, self._numbers = origin, texts, range(1, len(texts) + 1)

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[k] for k in range(len(self))[at]]
        return Place(self._origin, self._numbers[at], self.texts[at], 1, len(self.texts[at]))


class Records:
    """The lines of a file, or of a script, and how far they have been read."""

    def __init__(self, origin: str, lines: Sequence[Place], is_script: bool = False) -> None:
        self.origin, self.lines, self.is_script = origin, lines, is_script
        self.position = 0
        self.format: Format | None = None

    @property
    def _texts(self) -> list[str]:
        """Of a file, which can be read many lines at once."""
        return self.lines.texts if isinstance(self.lines, _FileLines) else []

    @classmethod
    def of_text(cls, origin: str, text: str) -> "Records":
        lines = text.partition("\x1a")[0].rstrip().split("\n")
        return cls(origin, _FileLines(origin, lines))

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
            numbers = list(map(float, text.replace("D", "E").split()))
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
        if layout and (fields := layout.first[0]) and (lines := count // len(fields) - 1) > _MANY_LINES:
            ends = map(len, map(str.rstrip, self._texts[self.position : self.position + lines]))
            is_full = min(ends, default=0) > max(field.start for field in fields)
            if is_full and (rows := self._take_rows(len(fields), lines, layout)) is not None:
                return np.append(rows, self._numbers(count, rows.size, layout, what, place))
        return self._numbers(count, 0, layout, what, place)

    def _numbers(self, whole: int, done: int, layout: Format | None, what: str, place: Place | None) -> Floats:
        found, count = list[float](), whole - done
        records, last = layout.records() if layout else None, self.lines[self.position - 1] if done else place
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
            cause = f"{what} needs {counted(whole, 'number')}, but {self.origin} has only {done + len(found):,} here."
            raise DataError(cause, "Check the numbers, their format and the number of variables.", last)
        return np.array(found)

    def count_left(self, layout: Format | None) -> int:
        """How many numbers come before the end, or before the next line that holds a format."""
        texts = self._texts[self.position :] or (line.stretch for line in self.lines[self.position :])
        is_in_block = (
            _STARTS_NUMERIC.match if self.is_script else lambda text: "(" not in text or text.lstrip()[0] != "("
        )
        block = takewhile(is_in_block, filter(None, map(str.rstrip, texts)))
        if layout:
            first, again = ([sorted(f.start for f in own) for own in part] for part in (layout.first, layout.again))
            return sum(map(bisect_left, chain(first, cycle(again)), map(len, block)))
        lines = (line for line in self.lines[self.position :] if line.stretch.strip())
        return sum(len(self._free(line)[0]) for line, _ in zip(lines, block, strict=False))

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

    def _take_rows(self, width: int, count: int, layout: Format | None) -> Floats | None:
        """A file's next `count` lines at once, or all, if each holds one whole row that needs no rule of Fortran's."""
        texts = self._texts[self.position : self.position + count if count else None]
        if not texts or len(texts) < count or not all(map(str.strip, texts)):
            return None
        values = None
        if layout and len(layout.first) == 1 and layout.again == layout.first and len(layout.first[0]) >= width:
            values = read_fields(texts, layout.first[0][:width])
        elif not layout:
            with suppress(ValueError):
                values = np.loadtxt(texts, comments=None, ndmin=2)
        if values is None or values.shape[1] != width or not np.isfinite(values).all():
            return None
        self.position += len(values)
        return values

    def cases(
        self, width: int, count: int, layout: Format | None, place: Place | None
    ) -> tuple[Floats, Sequence[int], int]:
        """`count` cases, or all if it is 0; the line on which each starts; and how many had values to spare."""
        if (plain := self._take_rows(width, count, layout)) is not None:
            return plain, range(self.position - len(plain) + 1, self.position + 1), 0
        rows: list[list[float]] = []
        starts, spare = [], 0
        while (not count or len(rows) < count) and self.has_numbers():
            first = self.lines[self.position]
            case = self._case(width, layout)
            if len(case) < width or (len(case) > width and self.lines[self.position - 1] != first):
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
