"""The parameter table as a function of the free parameters: fixed, equal, bounded and constrained entries."""

from collections import defaultdict
from functools import partial
from itertools import count

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.ir.model import Expression, Key, Model, keys_in, with_keys
from ogive.numerics.dual import Dual, Entries, evaluate


def _form(expression: Expression) -> Expression:
    """With each key in turn replaced by one that only has its number."""
    numbers = count()
    return with_keys(expression, lambda _: Key("extra", "", "", next(numbers)))


def _operand(table: Dual, read: list[Ints], key: Key) -> Dual:
    return table[read[key.index_]]


class ParameterMap:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.size = model.free_count
        columns = np.array(model.columns, np.intp)
        free = np.flatnonzero(columns >= 0)
        self.links = Entries(free, columns[free], np.ones(len(free)))
        self.fixed = np.array([entry.value if entry.status == "fixed" else 0.0 for entry in model.parameters], float)
        self.lower, self.upper = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        forms: dict[Expression, list[list[int]]] = defaultdict(list)
        for row, entry in enumerate(model.parameters):
            if entry.lower is not None:
                self.lower[columns[row]] = max(self.lower[columns[row]], entry.lower)
            if entry.upper is not None:
                self.upper[columns[row]] = min(self.upper[columns[row]], entry.upper)
            if entry.expression is not None:
                read = [model.rows[key] for key in keys_in(entry.expression)]
                forms[_form(entry.expression)].append([row, *read])
        # Each form, with the rows that it sets and then those that it reads. Like constraints are evaluated together.
        self.constraints = [(form, np.array(rows).T) for form, rows in forms.items()]

    def entries(self, free: Floats) -> tuple[Floats, Entries]:
        """Every row's value (0 for a derived one), and their derivatives."""
        values = self.fixed.copy()
        values[self.links.rows] = free[self.links.columns]
        links = self.links
        if self.constraints:
            table = Dual.of(values, links)

            for form, (rows, *read) in self.constraints:
                figures = evaluate(form, partial(_operand, table, read), len(rows))
                values[rows] = figures.values
                links = links.joined(
                    Entries(rows.repeat(figures.slopes.shape[1]), figures.columns.ravel(), figures.slopes.ravel())
                )
            links = links.where(links.slopes != 0)
        return values, links

    def nearest(self, values: Floats) -> Floats:
        """The free parameters that come closest to these values of the rows."""
        rows, columns, _ = self.links
        means = np.bincount(columns, values[rows], self.size) / np.bincount(columns, minlength=self.size)
        return np.clip(means, self.lower, self.upper)

    def names(self, columns: list[int]) -> list[str]:
        first_rows = [self.model.columns.index(column) for column in columns]
        return [self.model.describe(self.model.parameters[row].key) for row in first_rows]
