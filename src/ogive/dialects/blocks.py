"""The data that a command reads, from the lines below it or from a file: labels, matrices, vectors and cases."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.fortran import Format
from ogive.data.records import Records, numeric_table
from ogive.data.system_files import read_acm, read_psf, symmetric
from ogive.dialects.labels import completed
from ogive.dialects.problem import RawData
from ogive.dialects.script import Command, Option, Script
from ogive.errors import DataError, Place, SpecError, counted
from ogive.ir import limits

BLOCK_OPTIONS = ("FI", "FO", "RE", "SY", "FU")
_NAMES_ELEMENTS = re.compile(r"\s*(?:fr|fi|eq|va|st)[a-z]*\s+(?:[-.\d]+\s+)?[a-z]{2}[\s(]+\d", re.I)


class Block(NamedTuple):
    """Where a command's data are. With `has_format`, the script's next line is the format of the file."""

    script: Script
    what: str
    place: Place
    file: str | None = None
    has_format: bool = False
    rewinds: bool = False
    is_full: bool = False

    @classmethod
    def of(cls, script: Script, command: Command, options: Sequence[Option] | None = None) -> "Block":
        given = {option.key: option for option in (command.options(BLOCK_OPTIONS) if options is None else options)}
        file = given["FI"].text if "FI" in given else None
        return cls(script, command.key, command.place, file, "FO" in given, "RE" in given, "FU" in given)

    @classmethod
    def of_labels(cls, script: Script, command: Command) -> "Block":
        """Labels may start on the command's own line."""
        rest = command.rest.parts[-1]
        if "=" in rest.stretch or all(word.upper() in BLOCK_OPTIONS for word in rest.stretch.split()):
            return cls.of(script, command)
        script.put_back(command.rest.parts[0], len(command.rest.parts))
        return cls(script, command.key, command.place)

    @contextmanager
    def opened(self, goes_on: bool = False) -> Iterator[tuple[Records, Format | None]]:
        layout = self.script.lines.take_format()
        if self.file is None:
            yield self.script.lines, layout
            return
        workspace = self.script.workspace
        records = workspace.records(path := workspace.find(self.file, self.place), self.place)
        if records.peek() is None:
            records.position = 0
            self.script.notes.warn("rewound", f"{path.name} was used up, so it is read from its start.", self.place)
        own = records.take_format(goes_on)
        yield records, layout or own
        if self.rewinds:
            workspace.close(path)

    def binary(self) -> bytes | None:
        workspace = self.script.workspace
        return workspace.binary(workspace.find(self.file, self.place), self.place) if self.file else None

    def labels(self, count: int) -> list[str]:
        with self.opened() as (records, layout):
            start = records.position
            labels = records.labels(count, layout)
        for line in records.lines[start : records.position] if records.is_script else ():
            if _NAMES_ELEMENTS.match(line.stretch):
                message = f"{self.what} needs {counted(count, 'label')}, so as in LISREL this line is read as labels"
                remedy = "To keep it a command, end the labels with /."
                self.script.notes.warn("command-as-labels", f"{message}, not as a command. {remedy}", line)
        if swallowed := [label for label in labels[:count] if "=" in label and self.file is None]:
            cause = f"{self.what} needs {counted(count, 'label')}, and would take {swallowed[0]} for one."
            raise SpecError(cause, "Give every label, or end the list with /.", self.place)
        if len(labels) > count:
            self.script.notes.remarks.append(
                f"Line {self.place.line}: the labels after the first {count} were dropped."
            )
        return labels[:count]

    def numbers(self, count: int, *others: int) -> Floats:
        """`count` numbers. A block in the script may have one of the other counts instead."""
        with self.opened() as (records, layout):
            least = min(count, *others, count) if records.is_script else count
            found = records.numbers(least, layout, self.what, self.place)
            if len(found) in (count, *others):
                return found
            if len(found) < count or (records.is_script and others):
                cause = f"{self.what} needs {counted(count, 'number')}, but has {len(found):,}."
                raise DataError(cause, "Check the numbers against the size and the form of the matrix.", self.place)
        message = f"{self.what} needs {counted(count, 'number')}; the {len(found) - count} after them were dropped."
        self.script.notes.warn("surplus-values", message, self.place)
        return found[:count]

    def _is_square_file(self, size: int) -> bool:
        """Whether a file holds whole rows, as a spreadsheet saves them, though the script does not say FU."""
        if self.file is None or size < 2:
            return False
        workspace = self.script.workspace
        records = workspace.records(workspace.find(self.file, self.place), self.place)
        rows = [
            line.text.replace(",", " ").split() for line in records.lines[records.position : records.position + size]
        ]
        return [len(row) for row in rows] == [size] * size and all(rows[k][0] == rows[0][k] for k in range(size))

    def matrix(self, size: int) -> Floats:
        square, triangle = size * size, size * (size + 1) // 2
        if self.is_full or self._is_square_file(size):
            numbers = self.numbers(square)
        else:
            numbers = self.numbers(triangle, *([] if self.file else [square]))
        if len(numbers) == triangle:
            return symmetric(numbers, size)
        full = numbers.reshape(size, size)
        if np.triu(full, 1).any() and not np.allclose(full, full.T, rtol=1e-4, atol=1e-6):
            raise DataError(f"The matrix of {self.what} is not symmetric.", "Correct it.", self.place)
        return symmetric(full[np.tril_indices(size)], size)

    def acov(self, sizes: list[int]) -> Floats:
        """Of the first of these orders, or of another if the file's length says so."""
        if sizes[0] > limits.DENSE_STATISTICS:
            cause = f"{self.what} would cover {sizes[0]:,} statistics, and the limit is {limits.DENSE_STATISTICS:,}."
            raise DataError(cause, "Analyse fewer variables.", self.place)
        if content := self.binary():
            return read_acm(content, sizes, self.file or "", self.place)
        counts = {size * (size + 1) // 2: size for size in sizes}
        with self.opened() as (records, layout):
            # A file may hold one matrix after another, one for each group.
            left = records.count_left(layout)
            count = left if left in counts else next((count for count in counts if left and not left % count), 0)
            if not count:
                cause = (
                    f"{self.what} needs {next(iter(counts)):,} numbers, for {sizes[0]} statistics, but has {left:,}."
                )
                raise DataError(cause, "Check that it was saved for these variables and this matrix.", self.place)
            return symmetric(records.numbers(count, layout, self.what, self.place)[:count], counts[count])

    def cases(self, width: int, count: int) -> tuple[RawData, list[str]]:
        """The cases, and the labels that their file has. A width of 0 is for the file to tell."""
        if content := self.binary():
            labels, values = read_psf(content, self.file or "", self.place)
            if width not in (0, len(labels)):
                raise DataError(f"{self.file} has {len(labels)} variables, not {width}.", "Correct NI.", self.place)
            return RawData(numeric_table(self.file or "", labels, values)), labels
        notes, workspace = self.script.notes, self.script.workspace
        with self.opened(goes_on=True) as (records, layout):
            is_at_start = not any(re.match(r"\s*[^\s(*]", line.text) for line in records.lines[: records.position])
            labels = [] if layout else records.header()
            if not (width := width or len(labels)):
                raise SpecError(
                    "The number of variables is not yet known.", "Give it, or their names, first.", self.place
                )
            values, lines, spare = records.cases(width, count, layout, self.place)
            is_whole = is_at_start and not records.is_script and not records.has_numbers()
        if spare:
            notes.warn("surplus-values", f"{counted(spare, 'case')} had values past the first {width}.", self.place)
        if is_at_start and self.file and not is_whole:
            notes.remarks.append(f"Line {self.place.line} reads only the first {count:,} cases of {records.origin}.")
        table = numeric_table(records.origin, completed(labels, width, "VAR"), values, lines)
        if not self.file or not is_whole or spare:
            return RawData(table), labels
        file = os.path.relpath(workspace.find(self.file, self.place), workspace.spec_folder or workspace.folder)
        is_plain = lines[-1] == len(lines) == len(records.lines) and not re.search(
            "[^-+.0-9 \t]", records.lines[0].text
        )
        return RawData(table, file, layout.text if layout else None if is_plain else "(*)"), labels
