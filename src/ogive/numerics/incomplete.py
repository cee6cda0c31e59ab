"""The normal likelihood of continuous cases with missing values: its value, scores and observed information.

For a case whose observed part has precision K (padded with zeros) and deviations d, let a = K d. A change E in the
covariances has the score tr(E (a a' - K)) / 2 and the information tr(E K E (a a' - K / 2)).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from ogive.arrays import Flags, Floats, Ints
from ogive.ir.layout import Layout
from ogive.kernels.missing import arrange_information, complete_cases
from ogive.numerics import linear
from ogive.numerics.jacobian import Outer
from ogive.threads import spans, sum_over

_MOST_CYCLES = 2_000
_BLOCK_ENTRIES = 2_000_000


class Expectation(NamedTuple):
    """Minus twice the log-likelihood, and the expected mean and mean product of the complete deviations."""

    deviance: float
    precision: Floats
    shift: Floats
    products: Floats


class _Rows:
    """Weighted cases. A value that is not `present` is never read."""

    def __init__(self, values: Floats, present: Flags, weights: Floats) -> None:
        self.values, self.present, self.weights = values, present, weights
        self._absent = np.ascontiguousarray(np.nonzero(~present)[1])
        self._starts = np.append(0, np.cumsum((~present).sum(axis=1)))

    def runs(self, cases: slice = slice(None)) -> Ints:
        """Where each run of cases with one pattern starts."""
        return np.flatnonzero(np.append(True, np.diff(self.present[cases], axis=0).any(axis=1)))

    def completed(self, means: Floats, precision: Floats, cases: slice, own: Floats) -> tuple[Floats, Floats, float]:
        deviations = (self.values[cases] - means) * self.present[cases]
        uncertainty, starts = np.zeros_like(precision), self._starts[cases.start : cases.stop + 1]
        extra = complete_cases(deviations, starts, self._absent, self.weights[cases], precision, uncertainty, own)
        return deviations, uncertainty, extra


def _stand_ins(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """One case more than there are variables, with the same total weight, means and covariances as these."""
    count, total = values.shape[1] + 1, weights.sum()
    centred = values - (means := weights @ values / total)
    matrix, roots = linear.standardised(centred.T * weights @ centred / total)
    sizes, axes = np.linalg.eigh(matrix)
    corners = helmert(count).T * count**0.5
    return means + corners * np.sqrt(np.maximum(sizes, 0)) @ axes.T * roots, np.full(count, total / count)


def _condensed(values: Floats, present: Flags, weights: Floats) -> _Rows:
    """The cases by their pattern of gaps. A pattern's likelihood needs only its moments, which few cases can carry."""
    order = np.lexsort(packed := np.packbits(present, axis=1).T)
    starts = np.flatnonzero(np.r_[True, np.diff(packed[:, order]).any(axis=0), True])
    is_common = np.diff(starts) > 2 * values.shape[1] + 20
    rare = order[~is_common.repeat(np.diff(starts))]
    parts = [(values[rare], present[rare], weights[rare])]
    for rows in (order[starts[k] : starts[k + 1]] for k in np.flatnonzero(is_common)):
        own, shares = _stand_ins(values[rows], weights[rows])
        parts.append((own, np.tile(present[rows[0]], (len(own), 1)), shares))
    return _Rows(*map(np.concatenate, zip(*parts, strict=True)))


class IncompleteCases:
    def __init__(self, layout: Layout, numbers: Floats, weights: Floats) -> None:
        """`numbers` has a row for each variable, with NaN where a value is missing."""
        self.layout, self.total = layout, float(weights.sum())
        present = np.ascontiguousarray(~np.isnan(numbers.T))
        self._given = np.where(present, np.ascontiguousarray(numbers.T), 0.0), present, weights
        self._rows = rows = _condensed(*self._given)
        self.is_seen_together = (seen := rows.present.astype(np.float32)).T @ seen > 0
        self._constant = float(np.log(2 * np.pi) * (rows.weights @ rows.present.sum(axis=1)))

    def expect(self, statistics: Floats) -> Expectation | None:
        """None if the covariances are not positive definite."""
        factor = linear.cholesky(self.layout.matrix(statistics))
        if factor is None:
            return None
        precision, weights, means = linear.inverse_from(factor), self._rows.weights, statistics[self.layout.locations]
        deviations, uncertainty, extra = self._rows.completed(
            means, precision, slice(0, len(weights)), np.empty((0, 0))
        )
        products = deviations.T * weights @ deviations
        deviance = self._constant + self.total * linear.log_determinant(factor) + extra + np.vdot(precision, products)
        shift = weights @ deviations / self.total
        return Expectation(float(deviance), precision, shift, (products + uncertainty) / self.total)

    def _improved(self, statistics: Floats) -> tuple[float, Floats]:
        """The deviance, and the estimates after one EM step."""
        if (expected := self.expect(statistics)) is None:
            return np.inf, statistics
        means = statistics[self.layout.locations] + expected.shift
        return expected.deviance, self.layout.pack(means, expected.products - np.outer(expected.shift, expected.shift))

    def saturated(self) -> Floats | None:
        """The unrestricted estimates, by EM with squared extrapolation (Varadhan & Roland 2008)."""
        values, present, weights = self._rows.values, self._rows.present, self._rows.weights
        means = weights @ (values * present) / (counts := weights @ present)
        variances = weights @ ((values - means) * present) ** 2 / counts
        current = self.layout.pack(means, np.diag(variances))
        units = self.layout.pack(np.sqrt(variances), np.sqrt(np.outer(variances, variances)))
        for _ in range(_MOST_CYCLES):
            _, once = self._improved(current)
            deviance, twice = self._improved(once)
            if not np.isfinite(deviance):
                return None
            step, turn = once - current, twice - 2 * once + current
            if np.abs(step / units).max() < 1e-10:
                return twice
            length = max(1.0, float(np.linalg.norm(step / units) / (np.linalg.norm(turn / units) + 1e-300)))
            leapt, landed = self._improved(current + 2 * length * step + length**2 * turn)
            current = landed if leapt <= deviance + 1e-12 * abs(deviance) else twice
        return None

    def _parts(self, rows: _Rows, statistics: Floats, cases: slice) -> tuple[Floats, Floats, Floats]:
        """Each case's a, and the lower triangles of its K and its a a'."""
        precision, (i, j) = np.linalg.inv(self.layout.matrix(statistics)), self.layout.cells
        own = np.empty((cases.stop - cases.start, len(i)))
        pulls = rows.completed(statistics[self.layout.locations], precision, cases, own)[0] @ precision
        return pulls, own, pulls.take(i, axis=1) * pulls.take(j, axis=1)

    def scores(self, statistics: Floats) -> Floats:
        """A row for each statistic and a column for each case."""
        rows = _Rows(*self._given)
        pulls, own, outer = self._parts(rows, statistics, slice(0, len(rows.weights)))
        return np.concatenate([pulls.T, ((outer - own) * self.layout.cell_shares).T])

    def information(self, statistics: Floats) -> Floats:
        layout, rows, count = self.layout, self._rows, len(self.layout.names)

        def sums(cases: slice) -> Floats:
            pulls, own, outer = self._parts(rows, statistics, cases)
            weights = rows.weights[cases, None]
            terms = np.concatenate([np.ones_like(weights), pulls, outer - own / 2], axis=1) * weights
            if 2 * len(firsts := rows.runs(cases)) < len(terms):  # Cases with one pattern share their K.
                own, terms = own[firsts], np.add.reduceat(terms, firsts)
            return own.T @ terms

        blocks, information = (
            spans(len(rows.weights), max(_BLOCK_ENTRIES // layout.size, 1000)),
            np.empty((layout.size,) * 2),
        )
        total = sum_over(sums, blocks, 4e-11 * layout.size**2 * len(rows.weights))
        arrange_information(total, layout.cell_places - count, *layout.cells, information)
        return information

    @property
    def has_few_patterns(self) -> bool:
        """So few that a pass for each is quicker than the information of all the statistics."""
        return (2 * len(self._rows.runs())) ** 2 < len(self.layout.names) ** 3

    def add_information(self, out: Floats, statistics: Floats, outer: Outer) -> None:
        """The information of a model's terms, pattern by pattern."""
        rows, covariances = self._rows, self.layout.matrix(statistics)
        for start, end in pairwise([*rows.runs(), len(rows.weights)]):
            seen, weights = np.ix_(rows.present[start], rows.present[start]), rows.weights[start:end]
            precision = np.zeros_like(covariances)
            precision[seen] = np.linalg.inv(covariances[seen])
            pulls = (rows.values[start:end] - statistics[self.layout.locations]) @ precision
            outer.add_information(out, precision, weights.sum(), np.vstack([weights, pulls.T * weights]) @ pulls)
