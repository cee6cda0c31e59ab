"""Opening a data file of any format, which its extension tells. Each format's library loads only when it is used."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ogive.data import delimited
from ogive.data.columns import blanks_beside, tidy
from ogive.data.table import Table, pandas_cells
from ogive.errors import DataError, OgiveError, Place, counted, listing
from ogive.files import check_size, opened
from ogive.ir import limits
from ogive.ir.names import Value

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d\d?|\d{4,})")
_PACKAGES = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


@contextmanager
def _refusing(path: Path, place: Place | None) -> Iterator[None]:
    """The libraries raise many kinds of error for a damaged file."""
    try:
        yield
    except (OgiveError, MemoryError, ImportError):
        raise
    except Exception as error:
        cause = f"{path} cannot be read as a {path.suffix} file: {str(error).rstrip('.')}."
        raise DataError(
            cause, "Check its extension, and that it was saved whole and with no password.", place
        ) from None


def _arrow_cells(column: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = column.dictionary_encode()
    if pa.types.is_dictionary(column.type):
        whole = column.unify_dictionaries().combine_chunks()
        codes = whole.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, whole.dictionary.to_pylist(), ordered=column.type.ordered)
    return column.to_numpy()


def _parquet(path: Path, place: Place | None) -> Table:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        names, size = file.schema_arrow.names, file.metadata.num_rows

    def cells(position: int) -> Any:
        pa.default_memory_pool().release_unused()
        with _refusing(path, place), ParquetFile(path) as file:
            return _arrow_cells(file.read([names[position]], use_threads=False).column(0))

    return Table(path.name, [name.strip() for name in names], size, cells)


def _value_labels(path: Path, about: Any) -> dict[int, dict[Value, str]]:
    """SAS keeps its labels in a catalogue beside the data."""
    import pyreadstat

    by_name = about.variable_value_labels
    catalogues = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    if path.suffix.lower() == ".sas7bdat" and (catalogue := next(filter(Path.is_file, catalogues), None)):
        formats = pyreadstat.read_sas7bcat(os.fspath(catalogue))[1].value_labels
        by_name = {name: formats.get(own, {}) for name, own in about.variable_to_label.items()}
    return {
        position: {code: " ".join(text.split()) for raw, text in own.items() if (code := tidy(raw)) is not None}
        for position, name in enumerate(about.column_names)
        if (own := by_name.get(name))
    }


def _statistics_file(path: Path) -> Table:
    """SPSS, Stata and SAS. The library empties the cells that the file itself calls missing."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_PACKAGES[path.suffix.lower()]}")
    frame, about = read(os.fspath(path), disable_datetime_conversion=True)
    remarks = (f"Values that {path.name} itself marks as missing count as no answer.",)
    labels = _value_labels(path, about)
    return Table(path.name, list(frame.columns), len(frame), pandas_cells(frame), remarks=remarks, labels=labels)


def _top(rows: list[list[Any]]) -> list[delimited.Row]:
    filled = ((line, row) for line, row in enumerate(rows, 1) if any(cell != "" for cell in row))
    return [
        (line, ["" if (value := tidy(cell)) is None else str(value) for cell in row])
        for _, (line, row) in zip(range(delimited.SAMPLED_ROWS), filled, strict=False)
    ]


def _choose_sheet(tops: dict[str, list[delimited.Row]], words: Collection[str], origin: str) -> str:
    """The one with most of the spec's words in a row, or the first if none has any."""
    wanted = delimited.possible_names(words)
    matches = {
        name: max(len(wanted.intersection(map(str.casefold, row))) for _, row in top[:10]) for name, top in tops.items()
    }
    best = [name for name, count in matches.items() if count == max(matches.values())]
    if len(best) > 1 and matches[best[0]]:
        cause = f"The sheets {listing(best)} of {origin} have the same columns, so any could be the data."
        raise DataError(cause, "Save the one that you mean as a file of its own.")
    return best[0]


def _workbook(path: Path, place: Place | None, columns: Sequence[str], words: Collection[str]) -> Table:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    if not (tops := {name: top for name, rows in sheets.items() if (top := _top(rows))}):
        raise DataError(f"{path} is empty.", "Check that it is the file you meant.", place)
    sheet = _choose_sheet(tops, words, path.name)
    above, names = delimited.named_columns(tops[sheet], columns, words, path.name, place)
    first = tops[sheet][above + (not columns)][0]
    rows = sheets[sheet][first - 1 :]
    if len(names) != len(rows[0]):
        cause = f"{path.name} has {counted(len(rows[0]), 'column')}, but `columns` names {len(names)}."
        raise DataError(cause, "Name every column, from A on.", place)
    remarks = [f"Of {len(tops)} sheets, {sheet} was read."] * (len(tops) > 1)
    remarks += delimited.passed_over(tops[sheet], above)

    def cells(position: int) -> Any:
        own = [row[position] for row in rows]
        if all(cell == "" or type(cell) in (int, float) for cell in own):
            return np.array([np.nan if cell == "" else cell for cell in own], float)
        return np.array(own, object)

    # Numbers that were typed as text may have decimal commas, but 1,234 alone could be either.
    decimal = "," if any(_DECIMAL_COMMA.fullmatch(cell) for _, row in tops[sheet] for cell in row) else "."
    lines = range(first, first + len(rows))
    return Table(path.name, names, len(rows), cells, lines, decimal, blanks_beside(words), tuple(remarks))


def read_table(
    path: Path,
    place: Place | None,
    columns: Sequence[str] = (),
    words: Collection[str] = (),
    verbatim: str | None = None,
) -> Table:
    """`columns` names the columns of a file without a header. `words` are the names and values in the spec.

    In a text file, the column `verbatim` stays text, so that an id such as 007 comes out as it went in.
    """
    suffix = path.suffix.lower()
    if suffix not in (*_WORKBOOKS, *_PARQUET, *_PACKAGES):
        return delimited.read_delimited(path, place, columns, words, verbatim)
    with opened(path, place) as file:
        check_size(path, os.fstat(file.fileno()).st_size, limits.DATA_BYTES, place)
    if columns and suffix not in _WORKBOOKS:
        raise DataError(f"{path.name} names its own columns.", "Leave out the `columns` line.", place)
    with _refusing(path, place):
        if suffix in _WORKBOOKS:
            return _workbook(path, place, columns, words)
        table = _parquet(path, place) if suffix in _PARQUET else _statistics_file(path)
    if not table.size:
        raise DataError(f"{path.name} has no rows.", "Check that the responses were saved.", place)
    return table
