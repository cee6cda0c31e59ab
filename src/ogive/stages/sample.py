"""The sample statistics that models are fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data.coding import Cases
from ogive.errors import Notice
from ogive.ir.layout import Layout
from ogive.numerics.incomplete import IncompleteCases
from ogive.numerics.influence import Influence


def covariate_moments(cases: Cases) -> tuple[Floats, Floats]:
    means = cases.covariates @ cases.row_weights / cases.size
    centred = cases.covariates - means[:, None]
    return means, centred * cases.row_weights @ centred.T / (cases.size - 1)


class Influences(NamedTuple):
    """`variances` are the summed squares, where they are known without a pass over the cases."""

    rows: Influence
    variances: Floats | None = None


@dataclass(frozen=True, eq=False)
class GroupSample:
    """A statistic that is not `observed` is only a placeholder. `mended` marks those from a table with an empty cell.

    The influences cost more than the statistics, so they are made on request.
    """

    statistics: Floats
    observed: Flags
    size: int
    influences: Callable[[], Influences] | None = None
    mended: Flags | None = None
    incomplete: IncompleteCases | None = None
    covariate_means: Floats = field(default_factory=lambda: np.empty(0))
    covariate_covariances: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @property
    def known(self) -> Floats:
        """The statistics, with NaN for those that are not observed."""
        return np.where(self.observed, self.statistics, np.nan)

    @property
    def multiplier(self) -> int:
        """What turns a discrepancy into a test statistic."""
        return self.size if self.incomplete else max(self.size - 1, 1)


@dataclass(frozen=True, eq=False)
class Sample:
    """`statistics` and `observed` run through the groups, one after another."""

    layout: Layout
    labels: tuple[str | None, ...]
    groups: tuple[GroupSample, ...]
    notices: tuple[Notice, ...] = ()

    @cached_property
    def statistics(self) -> Floats:
        return np.concatenate([group.statistics for group in self.groups])

    @cached_property
    def observed(self) -> Flags:
        return np.concatenate([group.observed for group in self.groups])

    @cached_property
    def is_pair(self) -> Flags:
        return np.tile(self.layout.is_pair, len(self.groups))

    @property
    def size(self) -> int:
        return sum(group.size for group in self.groups)

    @property
    def mean_multiplier(self) -> float:
        return sum(group.multiplier for group in self.groups) / len(self.groups)

    def origin_gaps(self, implied: Floats) -> Floats:
        """For each group and variable, what the model's slopes miss between covariates of 0 and the covariates' means.

        Least squares fits the thresholds at 0, so at the means they are out by this much.
        """
        gaps = (self.statistics - implied).reshape(len(self.groups), -1)[:, self.layout.slopes]
        shape = len(self.layout.names), len(self.layout.covariates)
        return np.array(
            [own.reshape(shape) @ group.covariate_means for own, group in zip(gaps, self.groups, strict=True)]
        )

    def rows(self, group: int) -> slice:
        return slice(group * self.layout.size, (group + 1) * self.layout.size)
