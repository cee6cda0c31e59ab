"""The asymptotic covariance from the cases' influences, which are made block by block and never kept."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.ir.layout import Layout
from ogive.numerics.acov import DenseAcov, Strip
from ogive.numerics.influence import Influence, ProductInfluence
from ogive.numerics.sparse import Sparse
from ogive.threads import run_all, spans, sum_over, worker_count

_SECONDS_PER_FLOP = 1.5e-11
_TILE = 1_700
_PANEL = 5_120
_BLOCK_ENTRIES = 4_000_000


@dataclass(frozen=True)
class InfluenceAcov:
    """G = Z Z', where Z holds the influences times `factor` and the cases' own factors. Z is made block by block."""

    influence: Influence
    factor: float = 1.0
    case_factors: Floats | None = None
    known_diagonal: Floats | None = None
    precision: type[np.floating] = np.float64
    _norms: dict[bytes, float] = field(default_factory=dict, init=False)

    def block(self, cases: slice, statistics: Ints | None = None, factors: Floats | None = None) -> Floats:
        statistics = np.arange(self.influence.shape[0]) if statistics is None else statistics
        factors = np.ones(len(statistics)) if factors is None else factors
        out = np.empty((len(statistics), cases.stop - cases.start), self.precision)
        self.influence.fill(statistics, factors * self.factor, cases, out)
        if self.case_factors is not None:
            out *= self.case_factors[cases].astype(self.precision)
        return out

    def _sum(
        self, term: Callable[[Floats], Floats], flops_per_entry: float, longest: int = 0, statistics: Ints | None = None
    ) -> Floats:
        """Add a function of Z's blocks, or of some of their rows, over all cases."""
        size, cases = self.influence.shape
        seconds = (size if statistics is None else len(statistics)) * cases * (flops_per_entry + 50) * _SECONDS_PER_FLOP
        blocks = spans(cases, longest or min(max(_BLOCK_ENTRIES // 4 // size, 256), 2048), worker_count(seconds))
        return sum_over(lambda some: term(self.block(some, statistics)), blocks, seconds)

    @cached_property
    def diagonal(self) -> Floats:
        if self.known_diagonal is not None:
            return self.known_diagonal
        return self._sum(lambda block: np.einsum("ij,ij->i", block, block), 20)

    def stored(self) -> DenseAcov:
        size = self.influence.shape[0]
        matrix = self._sum(lambda block: block @ block.T, size, min(max(2 * size, 1024), 4096))
        if self.known_diagonal is not None:
            np.fill_diagonal(matrix, self.known_diagonal)
        return DenseAcov(matrix)

    def dense(self) -> Floats:
        return replace(self, precision=np.float64).stored().matrix

    def product(self, thin: Sparse) -> list[Strip]:
        longest = max(256, min(thin.width, 1024))
        return Strip.whole(self._sum(lambda block: thin.cross(block) @ block.T, 2 * thin.width, longest))

    def quadratic(self, thin: Sparse) -> Floats:
        statistics, thin = thin.without_empty_rows()

        def outer(block: Floats) -> Floats:
            projected = thin.cross(block)
            return projected @ projected.T

        terms = thin.width**2 + 2 * len(thin.values)
        return self._sum(outer, terms / max(thin.height, 1), statistics=statistics)

    def norm(self, weights: Floats) -> float:
        # A model and its baseline usually ask for the same norm, which is most of a large job's time.
        if (key := weights.tobytes()) not in self._norms:
            self._norms[key] = self._norm(weights)
        return self._norms[key]

    def _norm(self, weights: Floats) -> float:
        """||Z Z'|| equals ||Z' Z||, so add up tiles of whichever product is smaller."""
        statistics = np.flatnonzero(weights)
        roots, cases = np.sqrt(weights[statistics]), self.influence.shape[1]
        short, long = sorted((len(statistics), cases))
        if not short:
            return 0.0
        seconds = short * short * long * _SECONDS_PER_FLOP
        tiles = spans(short, _TILE, worker_count(seconds))
        panels = spans(long, _PANEL)

        def panel(tile: slice, along: slice) -> Floats:
            if len(statistics) <= cases:
                return self.block(along, statistics[tile], roots[tile])
            return self.block(tile, statistics[along], roots[along]).T

        def squared_tile(pair: tuple[slice, slice]) -> float:
            first, second = pair
            total = np.zeros((first.stop - first.start, second.stop - second.start), self.precision)
            part = np.empty_like(total)
            for along in panels:
                left = panel(first, along)
                total += np.matmul(left, (left if first == second else panel(second, along)).T, out=part)
            return (1 if first == second else 2) * float(np.einsum("ij,ij->i", total, total).sum(dtype=float))

        pairs = [(first, second) for k, first in enumerate(tiles) for second in tiles[:k]] + [(t, t) for t in tiles]
        return sum(run_all(squared_tile, pairs, seconds))

    def normal_trace(self, rows: slice, layout: Layout, precision: Floats, unique: Floats) -> float:
        """With S = sqrt(unique), write S K S = I - V g V', and expand the square in F = E / (S S')."""
        if isinstance(self.influence, ProductInfluence):
            squares = 1.0 if self.case_factors is None else self.case_factors**2
            return self.factor**2 * float((self.influence.normal_traces(precision) * squares).sum())
        count, places, roots = len(precision), layout.cell_places.ravel(), np.sqrt(unique)
        statistics, factors = rows.start + np.maximum(places, 0), (places >= 0) / np.outer(roots, roots).ravel()
        gaps, vectors = np.linalg.eigh(np.eye(count) - precision * roots * roots[:, None])
        gaps, left = gaps[np.abs(gaps) > 1e-9], vectors[:, np.abs(gaps) > 1e-9].T.astype(self.precision)

        def trace(cases: slice) -> float:
            once = (left @ self.block(cases, statistics, factors).reshape(count, -1)).reshape(len(gaps), count, -1)
            twice = left @ once
            return float(
                gaps @ np.einsum("ijc,ijc->ij", twice, twice) @ gaps / 2 - gaps @ np.einsum("ijc,ijc->i", once, once)
            )

        cases = self.influence.shape[1]
        blocks = spans(cases if len(gaps) else 0, max(_BLOCK_ENTRIES // 2 // count**2, 64))
        seconds = (2 * len(gaps) + 50) * count**2 * cases * _SECONDS_PER_FLOP
        return float(self.diagonal[statistics] @ factors**2) / 2 + sum(run_all(trace, blocks, seconds))
