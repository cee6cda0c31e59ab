"""Weight matrices W for the statistics of all groups, scaled so that r' W r is the test statistic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from ogive.arrays import Floats
from ogive.ir.layout import Layout
from ogive.numerics.acov import Acov
from ogive.numerics.jacobian import Jacobian
from ogive.numerics.sparse import Sparse
from ogive.threads import run_all, spans

_BLOCK_ENTRIES = 60_000


class Weight(Protocol):
    def times(self, rows: Floats) -> Floats:
        """A vector, or each row of a matrix, times W."""

    def applied_to(self, jacobian: Sparse) -> Sparse:
        """W J."""

    def information(self, jacobian: Sparse) -> Floats:
        """J' W J."""

    def trace(self, acov: Acov) -> float:
        """tr(W G)."""


@dataclass(frozen=True)
class DiagonalWeight:
    values: Floats

    def times(self, rows: Floats) -> Floats:
        return rows * self.values

    def applied_to(self, jacobian: Sparse) -> Sparse:
        return jacobian.scaled(self.values)

    def information(self, jacobian: Sparse) -> Floats:
        return jacobian.gram(self.values)

    def trace(self, acov: Acov) -> float:
        return float(self.values @ acov.diagonal)


@dataclass(frozen=True)
class DenseBlock:
    matrix: Floats

    def times(self, rows: Floats) -> Floats:
        return rows @ self.matrix

    def times_columns(self, jacobian: Sparse) -> Floats:
        return jacobian.cross(self.matrix)

    def trace(self, acov: Acov, rows: slice) -> float:
        return float(np.vdot(self.matrix, acov.dense()[rows, rows]))


@dataclass(frozen=True)
class NormalBlock:
    """The normal-theory weight: r' W r = cases (tr((K E)^2) / 2 + d' K d), for residual covariances E and means d.

    Thresholds and slopes get no weight. A factor model's `unique` variances, where they are known, save work.
    """

    layout: Layout
    precision: Floats
    cases: float
    unique: Floats | None = None

    @property
    def _has_means(self) -> bool:
        return bool(self.layout.locations.stop) and not any(self.layout.is_ordinal)

    def times(self, rows: Floats) -> Floats:
        layout, count = self.layout, len(self.precision)
        cells, factors = layout.flat_cells, self.cases * layout.cell_shares
        padded = np.concatenate([rows, np.zeros((len(rows), 1))], axis=1)
        out = np.zeros_like(rows)

        def share(some: slice) -> None:
            matrices = padded[some].take(layout.cell_places.ravel(), axis=1).reshape(-1, count)
            products = self.precision @ (matrices @ self.precision).reshape(-1, count, count)
            out[some, layout.triangle] = products.reshape(-1, count * count).take(cells, axis=1) * factors

        run_all(share, spans(len(rows), max(_BLOCK_ENTRIES // count**2, 1)), len(rows) * count**3 * 1e-10)
        if self._has_means:
            out[:, layout.locations] = rows[:, layout.locations] @ (self.cases * self.precision)
        return out

    def times_columns(self, jacobian: Sparse) -> Floats:
        return self.times(jacobian.dense.T)

    def trace(self, acov: Acov, rows: slice) -> float:
        unique = self.unique if self.unique is not None and self.unique.min() > 0.05 else 1 / self.precision.diagonal()
        total = acov.normal_trace(rows, self.layout, self.precision, unique)
        if self._has_means:
            means = np.zeros(len(acov.diagonal), bool)
            means[rows][self.layout.locations] = True
            total += float(np.vdot(self.precision, acov.quadratic(Sparse.selecting(means))))
        return self.cases * total


def _information(block: DenseBlock | NormalBlock, jacobian: Sparse) -> Floats:
    return jacobian.cross(block.times_columns(jacobian).T)


class BlockWeight:
    """A full weight matrix for each group."""

    def __init__(self, blocks: Sequence[DenseBlock | NormalBlock], size: int) -> None:
        self._blocks = [(slice(k * size, (k + 1) * size), block) for k, block in enumerate(blocks)]

    def times(self, rows: Floats) -> Floats:
        matrix = np.atleast_2d(rows)
        return np.concatenate([block.times(matrix[:, own]) for own, block in self._blocks], 1).reshape(rows.shape)

    def applied_to(self, jacobian: Sparse) -> Sparse:
        parts = []
        for own, block in self._blocks:
            columns, part = jacobian.block(own)
            parts.append(Sparse.from_dense(block.times_columns(part).T, columns, jacobian.width))
        return Sparse.stack(parts)

    def information(self, jacobian: Sparse) -> Floats:
        normals = [block for _, block in self._blocks if isinstance(block, NormalBlock)]
        if not (normals and isinstance(jacobian, Jacobian) and jacobian.outers):
            return jacobian.summed((own, partial(_information, block)) for own, block in self._blocks)
        out = np.zeros((jacobian.width, jacobian.width))
        for block, outer in zip(normals, jacobian.outers, strict=True):
            outer.add_information(out, block.precision, block.cases)
        return out

    def trace(self, acov: Acov) -> float:
        return sum(block.trace(acov, own) for own, block in self._blocks)


def unit_free_weight(layout: Layout, statistics: Floats, amounts: Floats | float = 1.0) -> DiagonalWeight:
    """Each residual counts in standard deviations of the first group, times its amount."""
    roots = np.sqrt(np.abs(layout.matrix(statistics[: layout.size]).diagonal()))
    units = layout.pack(roots[layout.location_owners], np.outer(roots, roots), roots.repeat(len(layout.covariates)))
    return DiagonalWeight(np.tile(units**-2.0, len(statistics) // layout.size) * amounts)
