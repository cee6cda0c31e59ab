"""The baseline model of CFI and TLI: the variables are uncorrelated, and everything else is free."""

import math
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.numerics import linear
from ogive.numerics.jacobian import Jacobian
from ogive.numerics.optimiser import minimise
from ogive.numerics.sparse import Sparse
from ogive.numerics.weights import DiagonalWeight
from ogive.stages.chisquare import ChiSquare, scaled
from ogive.stages.objective import Objective
from ogive.stages.search import points


class _Selection(NamedTuple):
    statistics: Floats
    jacobian: Sparse


def baseline_test(objective: Objective) -> ChiSquare:
    sample, layout = objective.sample, objective.sample.layout
    is_covariate = np.isin(layout.names, objective.job.analysis.terms)
    is_free = ~layout.is_pair
    is_free[layout.triangle] |= is_covariate[layout.cells[0]] & is_covariate[layout.cells[1]]
    is_free = np.tile(is_free, len(sample.groups)) & sample.observed
    df = int((sample.observed & ~is_free).sum()) - objective.job.analysis.redundant
    jacobian = Jacobian.of_free_statistics(layout, is_free)
    missing = ChiSquare(math.nan, df, math.nan, math.nan)

    def implied(free: Floats) -> _Selection:
        statistics = np.zeros(len(is_free))
        statistics[is_free] = free
        return _Selection(statistics, jacobian)

    at, start = points(implied, objective.loss), sample.statistics[is_free]
    point = at(start)
    if not objective.loss.is_separable:
        search = minimise(at, start, np.full(len(start), -np.inf), np.full(len(start), np.inf))
        point = search.point if search and search.converged else None
    if point is None or objective.errors == "none":
        return missing
    if objective.errors != "sandwich":
        return ChiSquare.corrected(point.value, df)
    weight, acov = objective.curvature or point.discrepancy.weight, objective.acov
    if isinstance(weight, DiagonalWeight):
        tested = DiagonalWeight(weight.values * ~is_free)
        return ChiSquare.corrected(point.value, df, tested.trace(acov), acov.norm(tested.values))
    if (bread := linear.inverse(weight.information(jacobian))) is None:
        return missing
    return scaled(point.value, df, weight, bread, acov.quadratic(weight.applied_to(jacobian)), acov)
