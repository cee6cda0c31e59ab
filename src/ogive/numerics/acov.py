"""The asymptotic covariance G of the statistics, as an operator, since the matrix itself may not fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import block_diag

from ogive.arrays import Floats, Ints
from ogive.ir.layout import Layout
from ogive.kernels.products import kronecker_trace, weighted_squares
from ogive.numerics.sparse import Sparse


class Strip(NamedTuple):
    """The part of L' G for some `statistics`, which is 0 but for these `parameters`."""

    parameters: Ints
    statistics: slice
    values: Floats

    @classmethod
    def whole(cls, values: Floats) -> "list[Strip]":
        return [cls(np.arange(len(values)), slice(0, values.shape[1]), values)]


class Acov(Protocol):
    @property
    def diagonal(self) -> Floats: ...

    def dense(self) -> Floats: ...

    def product(self, thin: Sparse) -> list[Strip]:
        """L' G."""

    def quadratic(self, thin: Sparse) -> Floats:
        """L' G L."""

    def norm(self, weights: Floats) -> float:
        """tr((W G)^2), for a diagonal W."""

    def normal_trace(self, rows: slice, layout: Layout, precision: Floats, unique: Floats) -> float:
        """The mean of tr((K E)^2) / 2, where E is the error in the triangle of the group with these rows.

        `unique` is any positive vector. The work is least if inv(K) - diag(unique) has a low rank.
        """


@dataclass(frozen=True)
class DenseAcov:
    matrix: Floats

    @property
    def diagonal(self) -> Floats:
        return self.matrix.diagonal()

    def dense(self) -> Floats:
        return self.matrix

    def product(self, thin: Sparse) -> list[Strip]:
        return Strip.whole(thin.cross(self.matrix).astype(float, copy=False))

    def quadratic(self, thin: Sparse) -> Floats:
        return thin.cross(self.product(thin)[0].values.T)

    def norm(self, weights: Floats) -> float:
        return weighted_squares(self.matrix, weights)

    def normal_trace(self, rows: slice, layout: Layout, precision: Floats, unique: Floats) -> float:
        return kronecker_trace(self.matrix, rows.start + layout.triangle.start, *layout.cells, precision)


class IndependentAcov:
    """Independent groups, whose G is block diagonal."""

    def __init__(self, parts: Sequence[Acov]) -> None:
        self.diagonal = np.concatenate([part.diagonal for part in parts])
        self._size = len(self.diagonal) // len(parts)
        self._parts = [(slice(k * self._size, (k + 1) * self._size), part) for k, part in enumerate(parts)]

    def dense(self) -> Floats:
        return np.asarray(block_diag(*(part.dense() for _, part in self._parts)))

    def product(self, thin: Sparse) -> list[Strip]:
        blocks = ((rows, part, *thin.block(rows)) for rows, part in self._parts)
        return [Strip(columns, rows, part.product(block)[0].values) for rows, part, columns, block in blocks]

    def quadratic(self, thin: Sparse) -> Floats:
        return thin.summed((rows, part.quadratic) for rows, part in self._parts)

    def norm(self, weights: Floats) -> float:
        return sum(part.norm(weights[rows]) for rows, part in self._parts)

    def normal_trace(self, rows: slice, layout: Layout, precision: Floats, unique: Floats) -> float:
        _, part = self._parts[rows.start // self._size]
        return float(part.normal_trace(slice(0, self._size), layout, precision, unique))


def independent(parts: Sequence[Acov]) -> Acov:
    return parts[0] if len(parts) == 1 else IndependentAcov(parts)
