"""Reading a text table as spreadsheets, survey tools and statistics programs save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ogive.data.columns import BLANKS
from ogive.data.table import Table, pandas_cells
from ogive.errors import DataError, Place, counted
from ogive.files import read_text
from ogive.ir import limits

_SEPARATORS = "\t;|,"
_SAMPLED_ROWS = 200

Row = tuple[int, list[str]]


def _rows(text: str, separator: str, origin: str) -> Iterator[Row]:
    """Each row that is not an empty line, with the number of its first line."""
    lines = (match.group() for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, last = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and cells[0].strip()):
                yield last + 1, cells
            last = reader.line_num
    except csv.Error:
        cause = f"Line {last + 1} of {origin} opens a quotation that never ends, or has an endless cell."
        raise DataError(cause, "Close or remove the quotation mark.") from None


def _choose_separator(text: str, origin: str) -> tuple[str, list[Row]]:
    """The one that cuts most rows into the same number of cells; blanks if no mark does."""
    best, most = " ", 0.5
    for separator in filter(text[:1_000_000].__contains__, _SEPARATORS):
        try:
            widths = [len(cells) for _, cells in islice(_rows(text, separator, origin), _SAMPLED_ROWS)]
        except DataError:
            if separator == ",":
                raise
            continue
        share = sum(width > 1 for width in widths) + max(Counter(w for w in widths if w > 1).values(), default=0) / 10
        if share / len(widths) > most:
            best, most = separator, share / len(widths)
    return best, list(islice(_rows(text, best, origin), _SAMPLED_ROWS))


def _header(sample: list[Row], words: Collection[str]) -> int:
    """The row with most of the spec's words, or else the first that is about as full as any."""
    wanted = {word.casefold() for word in words}
    filled = [{cell.strip().casefold() for cell in cells} - {""} for _, cells in sample]
    sizes = [sum(bool(cell.strip()) for cell in cells) for _, cells in sample]
    full = [k for k, size in enumerate(sizes) if 2 * size > max(sizes)] or [0]
    return max(full[:10], key=lambda k: len(filled[k] & wanted) * (len(filled[k]) >= 0.8 * sizes[k]))


def _check_widths(rows: Iterator[Row], width: int, needed: int, origin: str) -> tuple[list[int], int]:
    """Refuse ragged rows, where the cells could belong to any column. Returns the rows' lines and the most cells."""
    lines, widest = [], width
    for line, cells in rows:
        if (len(cells) < needed and any(map(str.strip, cells))) or any(map(str.strip, cells[width:])):
            cause = f"Line {line} of {origin} has {counted(len(cells), 'cell')}, but there are {needed} column names."
            raise DataError(cause, "Give every row one cell for each column, and delete any notes below the table.")
        lines.append(line)
        widest = max(widest, len(cells))
    return lines, widest


def read_table(
    path: Path,
    place: Place | None,
    columns: Sequence[str] = (),
    words: Collection[str] = (),
    verbatim: str | None = None,
) -> Table:
    """`columns` names the columns of a file without a header. `words` are the names and values in the spec.

    The column `verbatim` stays text, so that an id such as 007 comes out as it went in.
    """
    origin, text = path.name, read_text(path, limits.DATA_BYTES, place)
    separator, sample = _choose_separator(text, origin)
    above = 0 if columns else _header(sample, words)
    names = list(columns) or [" ".join(cell.split()) for cell in sample[above][1]]
    body = sample[above + (not columns) :]
    if not any(cell.strip() for _, cells in body for cell in cells) and len(sample) < _SAMPLED_ROWS:
        raise DataError(f"{origin} has no rows below its header.", "Check that the responses were saved.", place)
    if not columns and all(len(cells) == len(names) + 1 and cells[-1].strip() for _, cells in body[:1]):
        labels = [cells[0] for _, cells in body if len(cells) > len(names)]
        names = ["", *names] if len(set(labels)) == len(body) > 20 else names  # R leaves its row names unnamed.
    first = body[0][0]
    rest = text.split("\n", first - 1)[-1].rstrip("\n")
    count = rest.count("\n") + 1
    lines: Sequence[int] = range(first, first + count)
    widest = len(names)
    if separator == " " or '"' in rest or not _is_rectangular(rest, separator, len(names), count):
        needed = max(k for k, name in enumerate(names, 1) if name) if any(names) else 0
        rows = (row for row in _rows(text, separator, origin) if row[0] >= first)
        lines, widest = _check_widths(rows, len(names), needed, origin)
    cells = " ".join(cell for _, cells in body for cell in cells)
    decimal = "," if separator != "," and re.search(r"\d,\d", cells) and not re.search(r"\d\.\d+( |$)", cells) else "."
    blanks = tuple(blank for blank in BLANKS if blank not in words)
    try:
        frame = pd.read_csv(
            io.BytesIO(rest.encode()),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=list(range(widest)),
            index_col=False,
            skipinitialspace=True,
            decimal=decimal,
            keep_default_na=False,
            na_values=blanks,
            low_memory=False,
            converters={k: str for k, name in enumerate(names) if verbatim and name.casefold() == verbatim.casefold()},
        )
    except pd.errors.ParserError:
        frame = pd.DataFrame()
    if len(frame) != len(lines):
        cause = f"The rows of {origin} cannot be told apart near line {lines[-1]}, because of a stray quotation mark."
        raise DataError(cause, "Close or remove the quotation mark.")
    remarks = (f"The header is on line {sample[above][0]}; the text above it was passed over.",) if above else ()
    return Table(origin, names, len(frame), pandas_cells(frame), lines, decimal, blanks, remarks)


def _is_rectangular(text: str, separator: str, width: int, count: int) -> bool:
    """Whether each of the `count` lines has `width` cells: a quick test that spares clean files the slow one."""
    raw = np.frombuffer(f"{text}\n".encode(), np.uint8)
    marks = raw[(raw == ord(separator)) | (raw == ord("\n"))]
    return width > 1 and len(marks) == width * count and bool((marks[width - 1 :: width] == ord("\n")).all())
