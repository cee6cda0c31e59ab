"""Tables as CSV that a spreadsheet shows as typed, and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import pandas as pd

_FORMULA = re.compile(r"^(?=[\s]*[-+=@]|[\t\r])(?![-+]?\d+\.?\d*$)")


def as_text(cell: object) -> object:
    """A leading apostrophe marks text that would otherwise start a formula."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def rows_as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Figures keep every digit, and one that does not exist is an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def csv_text(frame: pd.DataFrame) -> str:
    guarded = frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(as_text))
    return str(guarded.rename(columns=as_text).to_csv(index=False, float_format="%.6g", lineterminator="\n"))
