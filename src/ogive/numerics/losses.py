"""How far implied moments lie from the sample, on the scale of the chi-square statistic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ogive.arrays import Floats
from ogive.ir.layout import Layout
from ogive.numerics import linear
from ogive.numerics.incomplete import Expectation, IncompleteCases
from ogive.numerics.weights import BlockWeight, DiagonalWeight, NormalBlock, Weight


class Discrepancy(NamedTuple):
    """The loss; minus half its gradient with respect to the moments; and half its expected second derivative."""

    value: float
    pull: Floats
    weight: Weight


class Loss(Protocol):
    @property
    def is_separable(self) -> bool:
        """Whether a model of uncorrelated variables is fitted by the sample's own means, thresholds and variances."""

    def at(self, implied: Floats) -> Discrepancy | None:
        """None where the loss does not exist."""


@dataclass(frozen=True)
class LeastSquares:
    statistics: Floats
    weight: Weight

    @property
    def is_separable(self) -> bool:
        return isinstance(self.weight, DiagonalWeight)

    def at(self, implied: Floats) -> Discrepancy:
        residuals = self.statistics - implied
        pull = self.weight.times(residuals)
        return Discrepancy(float(residuals @ pull), pull, self.weight)


class Normal(Protocol):
    @property
    def total(self) -> float: ...

    def expect(self, statistics: Floats) -> Expectation | None: ...


class CompleteCases:
    """A group whose likelihood depends on its means and covariances alone."""

    def __init__(self, layout: Layout, statistics: Floats, total: float) -> None:
        self.layout, self.total = layout, total
        self._means, self._covariances = statistics[layout.locations], layout.matrix(statistics)

    def expect(self, statistics: Floats) -> Expectation | None:
        factor = linear.cholesky(self.layout.matrix(statistics))
        if factor is None:
            return None
        precision, shift = linear.inverse_from(factor), self._means - statistics[self.layout.locations]
        products = self._covariances + np.outer(shift, shift) if len(shift) else self._covariances
        per_case = len(precision) * np.log(2 * np.pi) + linear.log_determinant(factor) + np.vdot(precision, products)
        return Expectation(self.total * float(per_case), precision, shift, products)


class Likelihood:
    """The normal likelihood ratio against the sample statistics.

    Its gradient is that of least squares with the normal-theory weight, towards the expected complete-data moments.
    """

    def __init__(self, layout: Layout, groups: Sequence[Normal], statistics: Floats) -> None:
        self.layout, self.groups = layout, groups
        self.incomplete = [group for group in groups if isinstance(group, IncompleteCases)]
        self.is_separable = not self.incomplete
        self.saturated_deviance = 0.0
        saturated = self.at(statistics)
        self.saturated_deviance = saturated.value if saturated else np.nan

    def at(self, implied: Floats) -> Discrepancy | None:
        layout, value, residuals, blocks = self.layout, -self.saturated_deviance, [], []
        for group, own in zip(self.groups, implied.reshape(len(self.groups), -1), strict=True):
            if (expected := group.expect(own)) is None:
                return None
            value += expected.deviance
            residuals.append(layout.pack(expected.shift, expected.products - layout.matrix(own)))
            blocks.append(NormalBlock(layout, expected.precision, group.total))
        weight = BlockWeight(blocks, layout.size)
        return Discrepancy(value, weight.times(np.concatenate(residuals)), weight)
