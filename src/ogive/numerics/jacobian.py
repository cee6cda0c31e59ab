"""The Jacobian of the implied statistics, and the short way from it to a normal likelihood's information.

Among continuous variables, each term of the Jacobian changes the covariances by E = u v' + v u', and the means by u
times a lever. The information tr(E K F B) of two such terms is then a sum of four products of numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.ir.layout import Layout
from ogive.kernels.products import add_term_information
from ogive.numerics.sparse import Sparse


class Outer(NamedTuple):
    """One group's terms. Term t has the rows `us[t]` and `vs[t]` of `vectors`, and belongs to `columns[t]`."""

    vectors: Floats
    us: Ints
    vs: Ints
    levers: Floats
    multipliers: Floats
    columns: Ints

    def add_information(self, out: Floats, precision: Floats, cases: float, sums: Floats | None = None) -> None:
        """The expected information, or with `sums` the observed one. With a = K d, they are of a, and then of a a'."""
        with_precision = self.vectors @ precision @ self.vectors.T
        spread, along = cases / 2 * with_precision, np.zeros(len(self.vectors))
        if sums is not None:
            spread, along = self.vectors @ sums[1:] @ self.vectors.T - spread, self.vectors @ sums[0]
        add_term_information(*self[1:], with_precision, spread, along, float(cases), out)


@dataclass(frozen=True)
class Jacobian(Sparse):
    """`outers` has each group's terms, or is empty where the statistics are not plain means and covariances."""

    outers: Sequence[Outer] = ()

    @classmethod
    def of(cls, matrix: Sparse, outers: Sequence[Outer]) -> "Jacobian":
        return cls(matrix.starts, matrix.columns, matrix.values, matrix.width, outers)

    @classmethod
    def of_free_statistics(cls, layout: Layout, is_free: Flags) -> "Jacobian":
        """Each of these statistics, through all the groups, is its own parameter."""
        count, (rows, columns) = len(layout.names), layout.cells
        us = np.append(layout.location_owners, rows)
        vs = np.append(np.full(layout.locations.stop, count), columns)
        places, vectors = (np.cumsum(is_free) - 1).reshape(-1, layout.size), np.eye(count + 1, count)
        outers = [
            Outer(vectors, us[own], vs[own], 1.0 * (vs[own] == count), 1 - (us[own] == vs[own]) / 2, at[own])
            for own, at in zip(is_free.reshape(places.shape), places, strict=True)
            if not any(layout.is_ordinal)
        ]
        return cls.of(Sparse.selecting(is_free), outers)
