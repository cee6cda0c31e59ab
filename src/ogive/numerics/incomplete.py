"""The normal likelihood of continuous cases with missing values: its value, scores and observed information.

For a case whose observed part has precision K (padded with zeros) and deviations d, let a = K d. A change E in the
covariances has the score tr(E (a a' - K)) / 2 and the information tr(E K E (a a' - K / 2)).
"""

from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.ir.layout import Layout
from ogive.kernels.missing import complete_cases
from ogive.numerics import linear
from ogive.threads import run_all, spans

_MOST_CYCLES = 2_000
_BLOCK_ENTRIES = 2_000_000


class Expectation(NamedTuple):
    """Minus twice the log-likelihood, and the expected mean and mean product of the complete deviations."""

    deviance: float
    precision: Floats
    shift: Floats
    products: Floats


class IncompleteCases:
    def __init__(self, layout: Layout, numbers: Floats, weights: Floats) -> None:
        """`numbers` has a row for each variable, with NaN where a value is missing."""
        self.layout, self.weights, self.total = layout, weights, float(weights.sum())
        self.present = np.ascontiguousarray(~np.isnan(numbers.T))
        self._values = np.ascontiguousarray(np.nan_to_num(numbers.T))
        self._absent = np.ascontiguousarray(np.nonzero(~self.present)[1])
        self._starts = np.append(0, np.cumsum((~self.present).sum(axis=1)))
        self._constant = float(np.log(2 * np.pi) * (weights @ self.present.sum(axis=1)))

    def _complete(self, means: Floats, precision: Floats, cases: slice, own: Floats) -> tuple[Floats, Floats, float]:
        deviations = (self._values[cases] - means) * self.present[cases]
        uncertainty, starts = np.zeros_like(precision), self._starts[cases.start : cases.stop + 1]
        extra = complete_cases(deviations, starts, self._absent, self.weights[cases], precision, uncertainty, own)
        return deviations, uncertainty, extra

    def expect(self, statistics: Floats) -> Expectation | None:
        """None if the covariances are not positive definite."""
        factor = linear.cholesky(self.layout.matrix(statistics))
        if factor is None:
            return None
        precision, everyone = linear.inverse_from(factor), slice(0, len(self.weights))
        means = statistics[self.layout.locations]
        deviations, uncertainty, extra = self._complete(means, precision, everyone, np.empty((0, 0)))
        products = deviations.T * self.weights @ deviations
        deviance = self._constant + self.total * linear.log_determinant(factor) + extra + np.vdot(precision, products)
        shift = self.weights @ deviations / self.total
        return Expectation(float(deviance), precision, shift, (products + uncertainty) / self.total)

    def _improved(self, statistics: Floats) -> tuple[float, Floats]:
        """The deviance, and the estimates after one EM step."""
        if (expected := self.expect(statistics)) is None:
            return np.inf, statistics
        means = statistics[self.layout.locations] + expected.shift
        return expected.deviance, self.layout.pack(means, expected.products - np.outer(expected.shift, expected.shift))

    def saturated(self) -> Floats | None:
        """The unrestricted estimates, by EM with squared extrapolation (Varadhan & Roland 2008)."""
        counts = self.weights @ self.present
        means = self.weights @ self._values / counts
        variances = self.weights @ ((self._values - means) * self.present) ** 2 / counts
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

    def _parts(self, statistics: Floats, cases: slice) -> tuple[Floats, Floats, Floats]:
        """Each case's a, and the lower triangles of its K and its a a'."""
        precision = np.linalg.inv(self.layout.matrix(statistics))
        rows, columns = self.layout.cells
        own = np.empty((cases.stop - cases.start, len(rows)))
        pulls = self._complete(statistics[self.layout.locations], precision, cases, own)[0] @ precision
        return pulls, own, pulls.take(rows, axis=1) * pulls.take(columns, axis=1)

    def scores(self, statistics: Floats) -> Floats:
        """A row for each statistic and a column for each case."""
        pulls, own, outer = self._parts(statistics, slice(0, len(self.weights)))
        halves = np.where(self.layout.is_pair[self.layout.triangle], 1.0, 0.5)
        return np.concatenate([pulls.T, ((outer - own) * halves).T])

    def information(self, statistics: Floats) -> Floats:
        layout, count = self.layout, len(self.layout.names)

        def sums(cases: slice) -> Floats:
            pulls, own, outer = self._parts(statistics, cases)
            weights = self.weights[cases, None]
            return own.T @ (np.concatenate([np.ones_like(weights), pulls, outer - own / 2], axis=1) * weights)

        total = np.zeros((layout.size - count, layout.size + 1))
        blocks = spans(len(self.weights), max(_BLOCK_ENTRIES // layout.size, 1000), 2)
        for some in spans(len(blocks), 2):
            total += sum(run_all(sums, blocks[some], 4e-11 * layout.size**2 * len(self.weights)))
        with_pulls, with_moments = total[:, 1 : count + 1], total[:, count + 1 :] + total[:, count + 1 :].T
        cell, (i, j) = layout.cell_places - count, layout.cells
        halves = np.where(i == j, 0.5, 1.0)
        mixed = (with_pulls[cell[:, i], j] + with_pulls[cell[:, j], i]) * halves
        by_i, by_j = cell[i], cell[j]
        second = with_moments[by_i[:, i], by_j[:, j]] + with_moments[by_i[:, j], by_j[:, i]]
        return np.block([[total[cell, 0], mixed], [mixed.T, second * halves * halves[:, None]]])
