"""Figures that carry their derivatives with respect to the free parameters, and the one delta method."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.ir.model import Expression, Key, Operation
from ogive.kernels.sparse import quadratic_forms

Constant: TypeAlias = float | Floats


class Entries(NamedTuple):
    """Derivatives in coordinate form: figure `rows[k]` changes by `slopes[k]` with parameter `columns[k]`."""

    rows: Ints
    columns: Ints
    slopes: Floats

    @classmethod
    def of(cls, matrix: Floats, rows: Ints, columns: Ints) -> "Entries":
        down, across = matrix.nonzero()
        return cls(rows[down], columns[across], matrix[down, across])

    def joined(self, other: "Entries") -> "Entries":
        return Entries(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))  # type: ignore[arg-type]

    def where(self, chosen: Flags) -> "Entries":
        return Entries(self.rows[chosen], self.columns[chosen], self.slopes[chosen])


class Dual:
    """Figure r has derivatives `slopes[r]` for the parameters `columns[r]`. Slopes in the same column add."""

    __slots__ = ("columns", "slopes", "values")
    __array_ufunc__ = None

    def __init__(self, values: Floats, columns: Ints, slopes: Floats) -> None:
        self.values, self.columns, self.slopes = values, columns, slopes

    @classmethod
    def constant(cls, values: Sequence[float] | Floats) -> "Dual":
        return cls(np.asarray(values, float), np.zeros((len(values), 0), np.intp), np.zeros((len(values), 0)))

    @classmethod
    def of(cls, values: Floats, entries: Entries) -> "Dual":
        order = entries.rows.argsort(kind="stable")
        rows = entries.rows[order]
        ranks = np.arange(len(rows)) - rows.searchsorted(rows)
        shape = (len(values), int(ranks.max(initial=-1)) + 1)
        dual = cls(values, np.zeros(shape, np.intp), np.zeros(shape))
        dual.columns[rows, ranks], dual.slopes[rows, ranks] = entries.columns[order], entries.slopes[order]
        return dual

    @classmethod
    def stack(cls, parts: Sequence["Dual"]) -> "Dual":
        values = np.concatenate([part.values for part in parts])
        shape = (len(values), max(part.columns.shape[1] for part in parts))
        dual, start = cls(values, np.zeros(shape, np.intp), np.zeros(shape)), 0
        for part in parts:
            height, width = part.columns.shape
            dual.columns[start : start + height, :width] = part.columns
            dual.slopes[start : start + height, :width] = part.slopes
            start += height
        return dual

    def __getitem__(self, rows: Ints | Flags | slice | list[int]) -> "Dual":
        return Dual(self.values[rows], self.columns[rows], self.slopes[rows])

    def through(self, values: Floats, derivative: Constant) -> "Dual":
        """A function of these figures, given its values and its derivative."""
        return Dual(values, self.columns, self.slopes * np.asarray(derivative)[..., None])

    def _with(self, other: "Dual") -> "Dual":
        columns = np.concatenate([self.columns, other.columns], axis=1)
        return Dual(self.values, columns, np.concatenate([self.slopes, other.slopes], axis=1))

    def __add__(self, other: "Dual | Constant") -> "Dual":
        if not isinstance(other, Dual):
            return Dual(self.values + other, self.columns, self.slopes)
        return Dual(self.values + other.values, self.columns, self.slopes)._with(other)

    def __neg__(self) -> "Dual":
        return Dual(-self.values, self.columns, -self.slopes)

    def __sub__(self, other: "Dual | Constant") -> "Dual":
        return self + -other

    def __mul__(self, other: "Dual | Constant") -> "Dual":
        if not isinstance(other, Dual):
            return self.through(self.values * other, other)
        product = self.values * other.values
        return self.through(product, other.values)._with(other.through(product, self.values))

    def __truediv__(self, other: "Dual") -> "Dual":
        return self * other**-1.0

    def __pow__(self, power: "Dual | float") -> "Dual":
        if isinstance(power, Dual):
            if power.slopes.any():
                return (self.log() * power).exp()
            power = float(power.values[0])
        return self.through(self.values**power, power * self.values ** (power - 1))

    def exp(self) -> "Dual":
        return self.through(np.exp(self.values), np.exp(self.values))

    def log(self) -> "Dual":
        return self.through(np.log(self.values), 1 / self.values)

    def total(self) -> "Dual":
        """The sum, as one figure with one slope for each parameter."""
        columns, places = np.unique(self.columns, return_inverse=True)
        slopes = np.bincount(places.ravel(), self.slopes.ravel(), len(columns)).astype(float)
        return Dual(self.values.sum(keepdims=True), columns[None], slopes[None])

    def matrix(self, size: int) -> Floats:
        """The derivatives for all `size` parameters, with a row for each figure."""
        out = np.zeros((len(self.values), size))
        np.add.at(out, (np.arange(len(out))[:, None], self.columns), self.slopes)
        return out

    def standard_errors(self, covariance: Floats | None) -> Floats:
        """The delta method. A figure that does not exist, or that no free parameter moves, has none."""
        variances = np.zeros(len(self.values))
        if covariance is not None:
            quadratic_forms(
                np.ascontiguousarray(self.columns), np.ascontiguousarray(self.slopes), covariance, variances
            )
        real = np.isfinite(self.values) & (variances > 1e-24 * self.values**2)
        return np.sqrt(np.where(real, variances, np.nan))


_OPERATORS: dict[str, Callable[..., Dual]] = {
    "+": Dual.__add__,
    "-": Dual.__sub__,
    "*": Dual.__mul__,
    "/": Dual.__truediv__,
    "^": Dual.__pow__,
    "neg": Dual.__neg__,
    "exp": Dual.exp,
    "log": Dual.log,
    "sqrt": lambda x: x**0.5,
    "abs": lambda x: x * np.sign(x.values),
}


def evaluate(expression: Expression, entry: Callable[[Key], Dual], size: int = 1) -> Dual:
    """`entry` gives `size` figures for each key."""
    if isinstance(expression, Key):
        return entry(expression)
    if isinstance(expression, Operation):
        return _OPERATORS[expression.operator](*(evaluate(operand, entry, size) for operand in expression.operands))
    return Dual.constant([expression] * size)
