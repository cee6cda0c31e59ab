"""Recoding values, computing columns and selecting rows, in the order given. The table itself is not changed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.data.table import Table
from ogive.errors import DataError
from ogive.ir.analysis import Change
from ogive.ir.model import Expression, Key, keys_in
from ogive.ir.names import Value, written

OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "abs": np.abs,
    "odd": lambda values: values % 2,
    "known": np.isfinite,
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
}


def columns_read(step: Change) -> list[str]:
    return [step.column] if step.expression is None else [key.target for key in keys_in(step.expression)]


def with_missing(steps: Sequence[Change], codes: Callable[[str], tuple[Value, ...]]) -> tuple[Change, ...]:
    """Tell each step the missing codes. They no longer hold for a column that has been computed."""
    told, computed = [], set()
    for step in steps:
        read = [name for name in dict.fromkeys(columns_read(step)) if name not in computed and codes(name)]
        told.append(step._replace(missing=tuple((name, codes(name)) for name in read)))
        computed |= {step.column} if step.kind == "compute" else set()
    return tuple(told)


class _Changes:
    def __init__(self, table: Table) -> None:
        self.table, self.changed = table, dict[str, Floats]()
        self.kept = np.ones(table.size, bool)

    def numbers(self, name: str, codes: tuple[Value, ...]) -> Floats:
        if name in self.changed:
            numeric = [code for code in codes if not isinstance(code, str)]
            return np.where(np.isin(self.changed[name], numeric), np.nan, self.changed[name])
        column = self.table.column(name)
        if words := [value for value in column.distinct() if isinstance(value, str) and value not in codes]:
            where = self.table.where(column.rows_with(words[0])[0])
            cause = f"{written(name)} has the text {written(words[0])} on {where}."
            raise DataError(cause, "`recode`, `compute` and `select` need numbers. Correct it, or declare it missing.")
        return column.numbers(codes)

    def _value(self, expression: Expression, read: dict[str, Floats]) -> Any:
        if isinstance(expression, Key):
            return read[expression.target]
        if not isinstance(expression, tuple):
            return np.full(self.table.size, float(expression))
        if expression.operator == "row":
            return np.arange(1.0, self.table.size + 1)
        return OPERATIONS[expression.operator](*(self._value(operand, read) for operand in expression.operands))

    def apply(self, step: Change) -> None:
        codes = dict(step.missing)
        if step.expression is None:
            # A missing code is recoded if a rule names it, but not if a range merely takes it in.
            named = [low for low, high, _ in step.rules if low == high]
            old = self.numbers(step.column, tuple(code for code in codes.get(step.column, ()) if code not in named))
            new = self.changed[step.column] = old.copy()
            for low, high, value in reversed(step.rules):
                new[(old >= low) & (old <= high)] = np.nan if value is None else value
            return
        read = {name: self.numbers(name, codes.get(name, ())) for name in columns_read(step)}
        known = ~np.isnan([np.zeros(self.table.size), *read.values()]).any(axis=0)
        with np.errstate(all="ignore"):
            values = self._value(step.expression, read)
        if step.kind == "select":
            self.kept &= known & values
        elif len(wrong := np.flatnonzero(known & self.kept & ~np.isfinite(values))):
            cause = f"{written(step.column)} cannot be computed on {self.table.where(wrong[0])}."
            raise DataError(cause, "Look there for a division by 0, or a logarithm or root of a number below 0.")
        else:
            self.changed[step.column] = np.where(known, values, np.nan)


def transformed(table: Table, steps: Sequence[Change]) -> Table:
    if not steps:
        return table
    changes = _Changes(table)
    for step in steps:
        changes.apply(step)
    if not len(rows := np.flatnonzero(changes.kept)):
        raise DataError(f"No row of {table.origin} meets the selection.", "Check its conditions.")
    names = [*table.names, *(name for name in changes.changed if not table.find(name))]
    changed = {(table.find(name) or [names.index(name)])[0]: values for name, values in changes.changed.items()}

    def cells(position: int) -> Any:
        return (changed[position] if position in changed else table.cells(position))[rows]

    lines = None if table.lines is None else [table.lines[row] for row in rows.tolist()]
    labels = {position: own for position, own in table.labels.items() if position not in changed}
    return replace(table, names=names, size=len(rows), cells=cells, lines=lines, labels=labels)
