"""Reading a text table as spreadsheets, survey tools and statistics programs save it."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ogive.data.columns import blanks_beside, tidy
from ogive.data.table import Table, pandas_cells
from ogive.errors import DataError, Place, counted
from ogive.files import text_blocks
from ogive.ir import limits

_SEPARATORS = "\t;|,"
_SEPARATOR_HINT = re.compile(r"sep=.(?=\n)")
SAMPLED_ROWS = 200

Row = tuple[int, list[str]]


def _rows(text: str, separator: str, origin: str, first: int = 1) -> Iterator[Row]:
    """Each row that is not an empty line, with the number of its first line."""
    lines = (match.group() for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, last = csv.reader(lines, delimiter=separator, skipinitialspace=True), first - 1
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and cells[0].strip()):
                yield last + 1, cells
            last = reader.line_num + first - 1
    except csv.Error:
        cause = f"Line {last + 1} of {origin} opens a quotation that never ends, or has an endless cell."
        raise DataError(cause, "Close or remove the quotation mark.") from None


def _choose_separator(text: str, origin: str) -> tuple[str, list[Row]]:
    """The one that cuts most rows into the same number of cells; blanks if no mark does."""
    best, most = " ", 0.5
    for separator in filter(text[:1_000_000].__contains__, _SEPARATORS):
        try:
            widths = [len(cells) for _, cells in islice(_rows(text, separator, origin), SAMPLED_ROWS)]
        except DataError:
            if separator == ",":
                raise
            continue
        share = sum(width > 1 for width in widths) + max(Counter(w for w in widths if w > 1).values(), default=0) / 10
        if share / len(widths) > most:
            best, most = separator, share / len(widths)
    return best, list(islice(_rows(text, best, origin), SAMPLED_ROWS))


def possible_names(words: Collection[str]) -> set[str]:
    """The spec's words that could head a column."""
    return {word.casefold() for word in words if isinstance(tidy(word), str)}


def passed_over(sample: list[Row], above: int) -> tuple[str, ...]:
    """The remark on any rows above the header."""
    return (f"The header is on line {sample[above][0]}; the text above it was passed over.",) if above else ()


def _header(sample: list[Row], words: Collection[str]) -> int:
    """The row with most of the spec's words, or else the first that is about as full as any.

    The words include categories, so a cell that comes again in its column does not count.
    """
    wanted = possible_names(words)
    rows = [
        [(column, text) for column, cell in enumerate(cells) if (text := cell.strip().casefold())]
        for _, cells in sample
    ]
    times, most = Counter(chain.from_iterable(rows)), max(map(len, rows))
    full = [k for k, row in enumerate(rows) if 2 * len(row) > most] or [0]

    def names_in(row: list[tuple[int, str]]) -> int:
        own = {text for column, text in row if times[column, text] == 1}
        return len(own & wanted) * (len(own) >= 0.8 * len(row))

    return max(full[:10], key=lambda k: names_in(rows[k]))


def named_columns(
    sample: list[Row], columns: Sequence[str], words: Collection[str], origin: str, place: Place | None
) -> tuple[int, list[str]]:
    """How many of the first rows stand above the header, and the columns' names."""
    above = 0 if columns or not sample else _header(sample, words)
    body = sample[above + (not columns) :]
    if not any(cell.strip() for _, cells in body for cell in cells) and len(sample) < SAMPLED_ROWS:
        raise DataError(f"{origin} has no rows below its header.", "Check that the responses were saved.", place)
    return above, list(columns) or [" ".join(cell.split()) for cell in sample[above][1]]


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


def _whole_rows(blocks: Iterator[str]) -> Iterator[str]:
    """Join blocks where a quoted cell runs on from one to the next."""
    held, quotes = [], 0
    for block in blocks:
        held.append(block)
        quotes += block.count('"') if '"' in block else 0
        if quotes % 2 == 0:
            yield "".join(held)
            held = []
    if held:
        yield "".join(held)


class _Shape(NamedTuple):
    """How a file's rows are to be read."""

    origin: str
    separator: str
    names: list[str]
    decimal: str
    blanks: tuple[str, ...]
    verbatim: str | None


def _parse(text: str, first: int, shape: _Shape) -> tuple[pd.DataFrame, Sequence[int]]:
    """The rows of a text that starts on line `first`, and their lines."""
    origin, separator, names, decimal, blanks, verbatim = shape
    count, widest = text.count("\n") + 1, len(names)
    lines: Sequence[int] = range(first, first + count)
    if separator == " " or not _is_rectangular(text, separator, len(names), count):
        needed = max(k for k, name in enumerate(names, 1) if name) if any(names) else 0
        lines, widest = _check_widths(_rows(text, separator, origin, first), len(names), needed, origin)
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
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
    return frame, lines


def _is_rectangular(text: str, separator: str, width: int, count: int) -> bool:
    """Whether each of the `count` lines has `width` cells: a quick test that spares clean files the slow one."""
    if '"' in text:
        text = re.sub(f'(?<![^\\n{separator}])"[^"\\n]*"', "", text)
    marks = text.encode().translate(None, bytes(set(range(256)) - set(f'{separator}\n"'.encode())))
    return width > 1 and marks + b"\n" == f"{separator * (width - 1)}\n".encode() * count


def _packed(cells: Any) -> Callable[[], Any]:
    """A block of a column, kept at a byte a cell if it has few values."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "i" and cells.min() >= -128 and cells.max() < 128:
        small = cells.astype(np.int8)
        return lambda: small
    index, found = pd.factorize(cells, use_na_sentinel=False)
    distinct = np.asarray(found)
    if len(distinct) == len(index):
        return lambda: distinct
    narrow = index.astype(np.min_scalar_type(len(distinct)))
    return lambda: distinct.take(narrow)


def _in_blocks(texts: Iterable[str], first: int, shape: _Shape) -> tuple[Callable[[int], Any], Sequence[int]]:
    """The cells and lines of a large file, of which only one block is ever held as text."""
    blocks, runs = [], []
    for text in texts:
        if text.strip():
            frame, lines = _parse(text.rstrip("\n"), first, shape)
            blocks.append([_packed(frame[k].values) for k in range(len(shape.names))])
            runs.append(range(lines[0], lines[-1] + 1) if lines[-1] - lines[0] < len(lines) else array("I", lines))
        first += text.count("\n")
    every: Sequence[int] = range(runs[0][0], runs[-1][-1] + 1)
    if sum(map(len, runs)) < len(every):
        every = array("I", chain.from_iterable(runs))
    return lambda position: np.concatenate([block[position]() for block in blocks]), every


def read_delimited(
    path: Path, place: Place | None, columns: Sequence[str], words: Collection[str], verbatim: str | None
) -> Table:
    origin, texts = path.name, _whole_rows(text_blocks(path, limits.DATA_BYTES, place))
    text = next(texts)
    if hint := _SEPARATOR_HINT.match(text):
        text = text[hint.end() :]
    separator, sample = _choose_separator(text, origin)
    above, names = named_columns(sample, columns, words, origin, place)
    body = sample[above + (not columns) :]
    if not columns and all(len(cells) == len(names) + 1 and cells[-1].strip() for _, cells in body[:1]):
        labels = [cells[0] for _, cells in body if len(cells) > len(names)]
        names = ["", *names] if len(set(labels)) == len(body) > 20 else names  # R leaves its row names unnamed.
    sampled = " ".join(cell for _, cells in body for cell in cells)
    has_commas = separator != "," and re.search(r"\d,\d", sampled) and not re.search(r"\d\.\d+( |$)", sampled)
    shape = _Shape(origin, separator, names, "," if has_commas else ".", blanks_beside(words), verbatim)
    first = body[0][0]
    text = text.split("\n", first - 1)[-1]
    if following := next(texts, ""):
        cells, lines = _in_blocks(chain([text, following], texts), first, shape)
    else:
        frame, lines = _parse(text.rstrip("\n"), first, shape)
        cells = pandas_cells(frame)
    return Table(origin, names, len(lines), cells, lines, shape.decimal, shape.blanks, passed_over(sample, above))
