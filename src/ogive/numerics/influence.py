"""Each case's influence on each statistic: a statistic's error is the weighted sum of its cases' influences."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ogive.arrays import Bytes, Floats, Ints
from ogive.ir.layout import Layout
from ogive.kernels.products import centred_products
from ogive.kernels.tables import look_up


class Influence(Protocol):
    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of statistics and of cases."""

    def fill(self, statistics: Ints, factors: Floats, cases: slice, out: Floats) -> None:
        """Write a row for each of the statistics, times its factor."""


@dataclass(frozen=True)
class StoredInfluence:
    rows: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.rows.shape[1]

    def fill(self, statistics: Ints, factors: Floats, cases: slice, out: Floats) -> None:
        np.multiply(self.rows[statistics, cases], factors[:, None], out=out)


@dataclass(frozen=True)
class TableInfluence:
    """Influences that depend on two ordinal answers alone are looked up. `stored_places` finds the rest, or is -1."""

    codes: Bytes
    tables: Floats
    addresses: Ints
    stored: Floats
    stored_places: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.addresses), self.codes.shape[1]

    def fill(self, statistics: Ints, factors: Floats, cases: slice, out: Floats) -> None:
        stored = self.stored_places[statistics]
        tabled, others = np.flatnonzero(stored < 0), np.flatnonzero(stored >= 0)
        look_up(self.codes, self.tables, self.addresses[statistics[tabled]], factors[tabled], tabled, cases.start, out)
        out[others] = self.stored[stored[others], cases] * factors[others, None]


class ProductInfluence:
    """The influence on means and covariances of complete cases: deviations, and their centred products."""

    def __init__(self, layout: Layout, deviations: Floats, covariances: Floats, total: float) -> None:
        count = len(deviations)
        self._terms = np.concatenate([deviations, np.ones((1, deviations.shape[1]))])
        self._firsts = np.concatenate([np.arange(count), layout.cells[0]])
        self._seconds = np.concatenate([np.full(count, count), layout.cells[1]])
        self._centres, self._total = layout.pack(np.zeros(count), covariances), total
        self._covariances = covariances
        self.shape = (layout.size, deviations.shape[1])

    def fill(self, statistics: Ints, factors: Floats, cases: slice, out: Floats) -> None:
        own = self._firsts[statistics], self._seconds[statistics], self._centres[statistics]
        centred_products(self._terms, *own, factors / self._total, cases.start, out)

    def normal_traces(self, precision: Floats) -> Floats:
        """Each case's tr((K E)^2) / 2, where E = d d' - S is its influence on the covariances."""
        pulls, mixed = precision @ self._terms[:-1], precision @ self._covariances
        lengths, crossed = (np.einsum("ij,ij->j", pulls, own) for own in (self._terms[:-1], self._covariances @ pulls))
        return np.asarray((lengths**2 - 2 * crossed + np.vdot(mixed, mixed.T)) / (2 * self._total**2))
