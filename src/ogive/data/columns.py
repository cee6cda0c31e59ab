"""One column of data, as its distinct values and an index into them, so that each value is judged only once."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ogive.arrays import Bytes, Floats, Ints
from ogive.ir import limits
from ogive.ir.names import Value

BLANKS = ("", ".", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "#NULL!", "NULL")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_BYTE_VALUES = 254


def blanks_beside(words: Collection[str]) -> tuple[str, ...]:
    """What stands for an empty cell. A word that the spec names, such as a group NA, is a value."""
    return tuple(blank for blank in BLANKS if blank not in words)


def tidy(value: Any, decimal: str = ".") -> Value | None:
    """A cell as a whole number, a number, text without stray blanks, or None."""
    if isinstance(value, bool | np.bool_ | int | np.integer):
        return int(value)
    if not isinstance(value, float | np.floating):
        text = " ".join(unicodedata.normalize("NFC", str(value)).split())
        number = text.replace(decimal, ".").replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(number):
            return text or None
        if number.lstrip("+-").isdecimal() and len(number) < 100:
            return int(number)
        value = number
    value = float(value)
    return None if math.isnan(value) else int(value) if value.is_integer() and abs(value) < 2**53 else value


def folded(value: Value) -> Value:
    """What two spellings of one category share."""
    return value.casefold() if isinstance(value, str) else value


@dataclass(frozen=True)
class Column:
    """`values` maps each index that occurs to its value. A column of many numbers has `measurements` instead."""

    values: dict[int, Value | None]
    index: Ints
    order: tuple[Value, ...] | None = None
    measurements: Floats | None = None

    @classmethod
    def of(cls, cells: Any, decimal: str = ".", blanks: tuple[str, ...] = BLANKS) -> "Column":
        """`cells` is a NumPy array or a pandas array."""
        order = None
        if isinstance(cells, pd.Categorical) and cells.ordered:
            order = tuple(value for category in cells.categories if (value := tidy(category)) is not None)
        elif cells.dtype.kind in "biuf" and len(cells):
            if not isinstance(cells, np.ndarray):
                cells = cells.to_numpy(float, na_value=np.nan)
            if column := cls._of_small_integers(cells):
                return column
            if cells.dtype.kind == "f" and any(
                len(np.unique(cells[:rows])) > 5 * limits.CATEGORIES for rows in (700, 5000)
            ):
                return cls({}, np.empty(0, np.intp), measurements=cells.astype(float))
        index, distinct = pd.factorize(cells)
        tidied = (tidy(value, decimal) for value in distinct.tolist())
        values = {k: None if value in blanks else value for k, value in enumerate(tidied)}
        blank = -1 if len(values) > _BYTE_VALUES else _BYTE_VALUES + 1
        values |= {blank: None} if (index < 0).any() else {}
        return cls(values, index if blank < 0 else index.astype(np.uint8), order)

    @classmethod
    def _of_small_integers(cls, cells: np.ndarray) -> "Column | None":
        """The usual item needs no hashing: its index is its value, less the lowest."""
        low, high = np.fmin.reduce(cells).item(), np.fmax.reduce(cells).item()
        if not high - low < _BYTE_VALUES or low != int(low) or abs(low) > 1e6:
            return None
        low, blank = int(low), int(high - low) + 1
        if cells.dtype.kind == "f":
            shifted = cells - low
            np.fmin(shifted, blank, out=shifted)
            index = shifted.astype(np.uint8)
            if (index != shifted).any():
                return None
        else:
            index = cells.astype(np.uint8)
            index -= low % 256
        raw = index.tobytes()
        return cls({k: low + k if k < blank else None for k in range(blank + 1) if k in raw}, index)

    def distinct(self) -> list[Value]:
        """In the order of first appearance or of size, with one spelling of each."""
        spellings: dict[Value, Value] = {}
        for value in self.values.values():
            if value is not None:
                spellings.setdefault(folded(value), value)
        return list(spellings.values())

    def _looked_up(self, entries: Mapping[int, float], dtype: type) -> np.ndarray:
        table: np.ndarray = np.zeros(max(self.values, default=0) + 2, dtype)
        table[list(entries)] = list(entries.values())
        return table.take(self.index)

    def coded(self, codes: Mapping[Value, int], otherwise: int) -> Bytes:
        """`codes` maps folded values to bytes."""
        entries = {
            k: otherwise if value is None else codes.get(folded(value), otherwise) for k, value in self.values.items()
        }
        if self.index.dtype != np.uint8:
            return self._looked_up(entries, np.uint8)
        if all(k == code for k, code in entries.items()):
            return self.index  # type: ignore[return-value]
        table = bytes.maketrans(bytes(entries), bytes(entries.values()))
        return np.frombuffer(self.index.tobytes().translate(table), np.uint8)

    def numbers(self, missing: tuple[Value, ...] = ()) -> Floats:
        """NaN for blanks, missing codes and text."""
        if self.measurements is not None:
            codes = [code for code in missing if not isinstance(code, str)]
            return (
                np.where(np.isin(self.measurements, codes), np.nan, self.measurements) if codes else self.measurements
            )
        entries = {
            k: np.nan if value is None or isinstance(value, str) or value in missing else value
            for k, value in self.values.items()
        }
        return self._looked_up(entries, float)

    def labels(self) -> Ints:
        """A number for each distinct value, and -1 for a blank."""
        if self.measurements is not None:
            return pd.factorize(self.measurements)[0]
        seen: dict[Value, int] = {}
        entries = {k: -1 if v is None else seen.setdefault(folded(v), len(seen)) for k, v in self.values.items()}
        return self._looked_up(entries, np.intp)

    def rows_with(self, value: Value) -> Ints:
        if self.measurements is not None:
            return np.flatnonzero(self.measurements == value)
        return np.flatnonzero(self.coded({folded(value): 1}, 0))
