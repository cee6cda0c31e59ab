"""The order of one group's sample statistics, which the model's implied moments share.

First come each variable's thresholds or its mean, then each variable's slopes on the covariates, then the lower
triangle by rows. An ordinal variable has variance 1, so the triangle has no diagonal entry for it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.ir.analysis import Analysis


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    is_ordinal: tuple[bool, ...]
    location_counts: tuple[int, ...]
    covariates: tuple[str, ...] = ()

    @classmethod
    def of(cls, analysis: Analysis) -> "Layout":
        """Beside ordinal items, covariates are conditioned on. Otherwise their moments are fitted exactly."""
        items = [item for item in analysis.items for _ in item.responses]
        names = tuple(name for item in analysis.items for name in item.responses)
        if analysis.is_continuous:
            names += analysis.terms
            return cls(names, (False,) * len(names), (int(analysis.has_means),) * len(names))
        ordinal = tuple(item.type == "ordinal" for item in items)
        counts = tuple(
            max(len(item.categories) - 1, 0) if item.type == "ordinal" else int(analysis.has_means) for item in items
        )
        return cls(names, ordinal, counts, analysis.terms)

    @cached_property
    def ordinal(self) -> Flags:
        return np.array(self.is_ordinal)

    @cached_property
    def location_starts(self) -> Ints:
        return np.cumsum([0, *self.location_counts])

    @cached_property
    def location_owners(self) -> Ints:
        return np.repeat(np.arange(len(self.names)), self.location_counts)

    @cached_property
    def locations(self) -> slice:
        return slice(0, sum(self.location_counts))

    @cached_property
    def slopes(self) -> slice:
        return slice(self.locations.stop, self.locations.stop + len(self.names) * len(self.covariates))

    @cached_property
    def triangle(self) -> slice:
        count = len(self.names)
        return slice(self.slopes.stop, self.slopes.stop + count * (count + 1) // 2 - sum(self.is_ordinal))

    @property
    def size(self) -> int:
        return int(self.triangle.stop)

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        """The row and column of each entry of the triangle."""
        present = np.tri(len(self.names), dtype=bool)
        np.fill_diagonal(present, ~self.ordinal)
        rows, columns = present.nonzero()
        return np.ascontiguousarray(rows), np.ascontiguousarray(columns)

    @cached_property
    def cell_places(self) -> Ints:
        """The statistic that each cell of the full matrix holds, or -1."""
        places = np.full((len(self.names),) * 2, -1)
        rows, columns = self.cells
        places[rows, columns] = places[columns, rows] = np.arange(self.triangle.start, self.size)
        return places

    @cached_property
    def flat_cells(self) -> Ints:
        """Where each entry of the triangle lies in the flattened matrix."""
        return self.cells[0] * len(self.names) + self.cells[1]

    @cached_property
    def cell_shares(self) -> Floats:
        """For each entry of the triangle, half the number of its cells in the matrix."""
        return np.where(self.cells[0] == self.cells[1], 0.5, 1.0)

    @cached_property
    def is_pair(self) -> Flags:
        pair = np.zeros(self.size, bool)
        pair[self.triangle] = self.cells[0] != self.cells[1]
        return pair

    def locations_of(self, variable: int) -> slice:
        return slice(int(self.location_starts[variable]), int(self.location_starts[variable + 1]))

    def pack(self, locations: Floats, matrix: Floats, slopes: Floats | None = None) -> Floats:
        return np.concatenate([locations, [] if slopes is None else slopes.ravel(), matrix.take(self.flat_cells)])

    def matrix(self, statistics: Floats, diagonal: float = 1.0) -> Floats:
        """The full matrix, with `diagonal` for the ordinal variables."""
        return np.concatenate([statistics, [diagonal]]).take(self.cell_places)

    def location_labels(self) -> list[str]:
        return [
            f"threshold({name}, {k + 1})" if ordinal else f"mean({name})"
            for name, ordinal, count in zip(self.names, self.is_ordinal, self.location_counts, strict=True)
            for k in range(count)
        ]

    def labels(self) -> list[str]:
        slopes = [f"{covariate} -> {name}" for name in self.names for covariate in self.covariates]
        pairs = zip(*(side.tolist() for side in self.cells), strict=True)
        return self.location_labels() + slopes + [f"{self.names[j]} <-> {self.names[i]}" for i, j in pairs]

    def places_of(self, other: "Layout") -> list[int]:
        """Where each statistic of the other layout stands in this one, or -1."""
        places = {frozenset(label.split(" <-> ")): place for place, label in enumerate(self.labels())}
        return [places.get(frozenset(label.split(" <-> ")), -1) for label in other.labels()]
