"""The parameter table as a function of the free parameters: fixed, equal, bounded and constrained entries."""

import numpy as np

from ogive.arrays import Floats
from ogive.ir.model import Key, Model
from ogive.numerics.dual import Dual, Entries, evaluate


class ParameterMap:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.size = model.free_count
        columns = np.array(model.columns, np.intp)
        free = np.flatnonzero(columns >= 0)
        self.links = Entries(free, columns[free], np.ones(len(free)))
        self.fixed = np.array([entry.value if entry.status == "fixed" else 0.0 for entry in model.parameters], float)
        self.lower, self.upper = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        self.constraints = []
        for row, entry in enumerate(model.parameters):
            if entry.lower is not None:
                self.lower[columns[row]] = max(self.lower[columns[row]], entry.lower)
            if entry.upper is not None:
                self.upper[columns[row]] = min(self.upper[columns[row]], entry.upper)
            if entry.expression is not None:
                self.constraints.append((row, entry.expression))

    def entries(self, free: Floats) -> tuple[Floats, Entries]:
        """Every row's value (0 for a derived one), and their derivatives."""
        values = self.fixed.copy()
        values[self.links.rows] = free[self.links.columns]
        links = self.links
        if self.constraints:
            table = Dual.of(values, links)

            def entry(key: Key) -> Dual:
                return table[[self.model.rows[key]]]

            for row, expression in self.constraints:
                figure = evaluate(expression, entry)
                values[row] = figure.values[0]
                links = links.joined(Entries.of(figure.slopes, np.array([row]), figure.columns[0]))
        return values, links

    def nearest(self, values: Floats) -> Floats:
        """The free parameters that come closest to these values of the rows."""
        rows, columns, _ = self.links
        means = np.bincount(columns, values[rows], self.size) / np.bincount(columns, minlength=self.size)
        return np.clip(means, self.lower, self.upper)

    def names(self, columns: list[int]) -> list[str]:
        first_rows = [self.model.columns.index(column) for column in columns]
        return [self.model.describe(self.model.parameters[row].key) for row in first_rows]
