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
        products = self._covariances + shift * shift[:, None] if len(shift) else self._covariances
        per_case = len(precision) * np.log(2 * np.pi) + linear.log_determinant(factor) + np.vdot(precision, products)
        return Expectation(self.total * float(per_case), precision, shift, products)


class Likelihood:
    """The normal likelihood ratio against the sample statistics.

    With K the precision and S the expected products of the complete deviations, the covariances' pull is K S K - K.
    """

    def __init__(self, layout: Layout, groups: Sequence[Normal], statistics: Floats) -> None:
        self.layout, self.groups = layout, groups
        self.incomplete = [group for group in groups if isinstance(group, IncompleteCases)]
        self.is_separable = not self.incomplete
        self.saturated_deviance = 0.0
        saturated = self.at(statistics)
        self.saturated_deviance = saturated.value if saturated else np.nan

    def at(self, implied: Floats) -> Discrepancy | None:
        layout, value, pulls, blocks = self.layout, -self.saturated_deviance, [], []
        for group, own in zip(self.groups, implied.reshape(len(self.groups), -1), strict=True):
            if (expected := group.expect(own)) is None:
                return None
            deviance, precision, shift, products = expected
            on_cells = (precision @ products @ precision - precision).take(layout.flat_cells) * layout.cell_shares
            pulls += [group.total * (precision @ shift) if len(shift) else shift, group.total * on_cells]
            blocks.append(NormalBlock(layout, precision, group.total))
            value += deviance
        return Discrepancy(value, np.concatenate(pulls), BlockWeight(blocks, layout.size))
