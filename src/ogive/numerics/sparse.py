"""A thin sparse matrix with a row for each statistic and a column for each parameter."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.kernels.sparse import add_cross, add_gram

_DENSE_SHARE = 0.25


@dataclass(frozen=True)
class Sparse:
    """Row r has `values[starts[r]:starts[r + 1]]` in those `columns`. Entries in the same column add."""

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @classmethod
    def from_dense(cls, matrix: Floats, columns: Ints | None = None, width: int | None = None) -> "Sparse":
        height, used = matrix.shape
        places = (np.arange(used) if columns is None else columns).astype(np.uint32)
        return cls(np.arange(height + 1) * used, np.tile(places, height), matrix.flatten(), width or used)

    @classmethod
    def selecting(cls, chosen: Flags) -> "Sparse":
        """The identity's columns for the chosen rows."""
        count = int(chosen.sum())
        return cls(np.append(0, np.cumsum(chosen)), np.arange(count, dtype=np.uint32), np.ones(count), count)

    @classmethod
    def stack(cls, parts: Sequence["Sparse"]) -> "Sparse":
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        columns = np.concatenate([part.columns for part in parts])
        return cls(np.cumsum(lengths), columns, np.concatenate([part.values for part in parts]), parts[0].width)

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def entry_rows(self) -> Ints:
        return np.repeat(np.arange(self.height), self.starts[1:] - self.starts[:-1])

    @cached_property
    def dense(self) -> Floats:
        flat = np.bincount(self.entry_rows * self.width + self.columns, self.values, self.height * self.width)
        return flat.astype(float, copy=False).reshape(self.height, self.width)

    def scaled(self, row_factors: Floats) -> "Sparse":
        return Sparse(self.starts, self.columns, self.values * row_factors[self.entry_rows], self.width)

    def keeping(self, kept: Flags) -> "Sparse":
        """The kept columns, renumbered."""
        if kept.all():
            return self
        entries = kept[self.columns]
        columns = (np.cumsum(kept) - 1).astype(np.uint32)[self.columns[entries]]
        return Sparse(np.append(0, np.cumsum(entries))[self.starts], columns, self.values[entries], int(kept.sum()))

    def without_empty_rows(self) -> tuple[Ints, "Sparse"]:
        """The rows that hold anything but 0, and the matrix of those alone."""
        is_entry = self.values != 0
        starts = np.append(0, np.cumsum(is_entry))[self.starts]
        rows = np.flatnonzero(np.diff(starts))
        return rows, Sparse(np.append(0, starts[rows + 1]), self.columns[is_entry], self.values[is_entry], self.width)

    def block(self, rows: slice) -> tuple[Ints, "Sparse"]:
        """The columns that these rows use, and the rows with those columns alone."""
        starts = self.starts[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        part = Sparse(starts - starts[0], self.columns[entries], self.values[entries], self.width)
        used = np.zeros(self.width, bool)
        used[part.columns] = True
        return np.flatnonzero(used), part.keeping(used)

    def summed(self, terms: Iterable[tuple[slice, Callable[["Sparse"], Floats]]]) -> Floats:
        """Each term makes a square matrix from a block of the rows, for the columns that those use."""
        out = np.zeros((self.width, self.width))
        for rows, term in terms:
            columns, block = self.block(rows)
            if len(columns):
                out[np.ix_(columns, columns) if len(columns) < self.width else ...] += term(block)
        return out

    def cross(self, other: Floats) -> Floats:
        """A' other."""
        if other.ndim == 1:
            return self.cross(other[:, None])[:, 0]
        if len(self.values) > _DENSE_SHARE * self.height * self.width:
            return self.dense.T.astype(other.dtype, copy=False) @ other
        out = np.zeros((self.width, other.shape[1]), other.dtype)
        add_cross(
            self.starts, self.columns, self.values.astype(other.dtype, copy=False), np.ascontiguousarray(other), out
        )
        return out

    def gram(self, weights: Floats) -> Floats:
        """A' diag(weights) A."""
        if len(self.values) > _DENSE_SHARE * self.height * self.width:
            return self.dense.T @ (self.dense * weights[:, None])
        out = np.zeros((self.width, self.width))
        add_gram(self.starts, self.columns, self.values, weights, out)
        return out
