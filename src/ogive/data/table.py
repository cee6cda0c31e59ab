"""A table of responses, whatever it came from. The caller's frame is only ever read."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ogive.data.columns import BLANKS, Column
from ogive.errors import DataError, did_you_mean
from ogive.ir.names import Value

_FEW_CELLS = 500_000
_PLAIN_TYPES = {np.dtype(np.int64), np.dtype(np.float64)}


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` gives a column by its position. A file's rows have `lines`, and its codes may have `labels`."""

    origin: str
    names: Sequence[str]
    size: int
    cells: Callable[[int], Any]
    lines: Sequence[int] | None = None
    decimal: str = "."
    blanks: tuple[str, ...] = BLANKS
    remarks: tuple[str, ...] = ()
    labels: Mapping[int, Mapping[Value, str]] = field(default_factory=dict)
    _columns: dict[str, Column] = field(default_factory=dict, init=False)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[name.casefold()].append(position)
        return dict(positions)

    def find(self, name: str) -> list[int]:
        """The columns with this name or, if none has it, with this name in another letter case."""
        alike = self._positions.get(name.casefold(), [])
        return [position for position in alike if self.names[position] == name] or alike

    def column(self, name: str) -> Column:
        if name not in self._columns:
            found = self.find(name)
            if not found:
                raise DataError(f"There is no column {name} in {self.origin}.", did_you_mean(name, self.names))
            if len(found) > 1:
                cause = f"Columns {found[0] + 1} and {found[1] + 1} of {self.origin} are both called {name}."
                raise DataError(cause, "Rename or delete one of them.")
            try:
                self._columns[name] = Column.of(self.cells(found[0]), self.decimal, self.blanks)
            except TypeError:
                cause = f"Column {name} of {self.origin} holds lists or other compound values."
                raise DataError(cause, "Give each cell one number or one word.") from None
        return self._columns[name]

    def value_labels(self, name: str) -> Mapping[Value, str]:
        return self.labels.get(self.find(name)[0], {})

    def where(self, row: int) -> str:
        return f"row {row + 1} of {self.origin}" if self.lines is None else f"line {self.lines[row]} of {self.origin}"


def pandas_cells(frame: pd.DataFrame) -> Callable[[int], Any]:
    # Asking pandas for a short column costs more than reading it.
    if frame.size <= _FEW_CELLS and len(types := set(frame.dtypes.values)) == 1 and types <= _PLAIN_TYPES:
        return frame.to_numpy().T.__getitem__
    labels, is_unique = frame.columns.tolist(), frame.columns.is_unique
    return lambda position: (frame[labels[position]] if is_unique else frame.iloc[:, position]).values


def _polars_cells(series: Any) -> Any:
    if series.dtype.is_numeric():
        return series.to_numpy()
    if type(series.dtype).__name__ == "Enum":
        return pd.Categorical(series.to_list(), series.dtype.categories.to_list(), ordered=True)
    return np.fromiter(series.to_list(), object, len(series))


def from_frame(frame: Any) -> Table:
    cells: Callable[[int], Any]
    if isinstance(frame, pd.DataFrame):
        names, cells = frame.columns.tolist(), pandas_cells(frame)
    elif type(frame).__module__.startswith("polars") and hasattr(frame, "to_series"):
        names, cells = frame.columns, lambda position: _polars_cells(frame.to_series(position))
    else:
        cause = f"The data must be a pandas or Polars frame or a file's path, not {type(frame).__name__}."
        raise DataError(cause, "Wrap an array or a dictionary in pandas.DataFrame, with a name for each column.")
    if not len(frame):
        raise DataError("The data frame has no rows.", "Check any filter that made it.")
    return Table("the data frame", [str(name).strip() for name in names], len(frame), cells)
