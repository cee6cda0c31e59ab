"""The figures that LISREL 8 prints, for laying a run beside an old listing.

C1 is the minimum of the fit function. With residuals r, Jacobian J and a weight V, Browne's (1984) statistic is
r' V r - r' V J inv(J' V J) J' V r. C2 takes for V the normal-theory weight at the fitted moments, and C4 the inverse of
the asymptotic covariance G. C3 is C2 times df / tr(U G), where U is the matrix of C2's quadratic form.
"""

import math
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.data.summary import Summary
from ogive.numerics import linear
from ogive.numerics.weights import BlockWeight, DenseBlock, NormalBlock, Weight
from ogive.stages.chisquare import ChiSquare
from ogive.stages.fitted import Fitted
from ogive.stages.lisrel.errors import has_markers, printed_errors
from ogive.stages.lisrel.indices import lisrel_indices
from ogive.stages.lisrel.matrices import further_tables, variables
from ogive.stages.sampling import asymptotic_covariance
from ogive.stages.search import inverse_information

_TITLES = {
    "C1": "Minimum fit function",
    "C2": "Normal theory weighted least squares",
    "C3": "Satorra-Bentler scaled",
    "C4": "Corrected for non-normality",
}


def _has_acov(fitted: Fitted) -> bool:
    source = fitted.objective.job.source
    return isinstance(source, Summary) and source.groups[0].acov is not None and fitted.objective.errors != "none"


def _normal_weight(fitted: Fitted) -> Weight | None:
    sample, blocks = fitted.objective.sample, []
    for group, implied in zip(sample.groups, fitted.moments.groups, strict=True):
        if (precision := linear.inverse(sample.layout.matrix(implied.statistics))) is None:
            return None
        blocks.append(NormalBlock(sample.layout, precision, group.multiplier))
    return BlockWeight(blocks, sample.layout.size)


def _browne(fitted: Fitted, weight: Weight, bread: Floats | None = None) -> tuple[float, Floats | None]:
    """The statistic, and inv(J' V J)."""
    residuals, jacobian = fitted.objective.sample.statistics - fitted.moments.statistics, fitted.moments.jacobian
    if bread is None:
        bread = inverse_information(weight.information(jacobian), fitted.found.search.held)
    weighted = weight.times(residuals)
    pull = jacobian.cross(weighted)
    return (math.nan if bread is None else float(residuals @ weighted - pull @ bread @ pull)), bread


def chi_squares(fitted: Fitted) -> dict[str, float]:
    """Those that LISREL 8 prints for this method."""
    objective = fitted.objective
    estimator = objective.job.analysis.options.estimator
    found = {} if estimator in ("uls", "dwls") else {"C1": fitted.value}
    if estimator == "wls" or objective.is_incomplete or (weight := _normal_weight(fitted)) is None:
        return found
    found["C2"], bread = _browne(fitted, weight, fitted.bread if estimator == "ml" else None)
    if _has_acov(fitted) and bread is not None and objective.sampling:
        meat = objective.acov.quadratic(weight.applied_to(fitted.moments.jacobian))
        mean = weight.trace(objective.acov) - float(np.vdot(bread, meat))
        found["C3"] = ChiSquare.corrected(found["C2"], fitted.df, mean).statistic
        inverses = [linear.inverse(acov.dense()) for acov in objective.sampling.groups]
        if len(blocks := [DenseBlock(inverse) for inverse in inverses if inverse is not None]) == len(inverses):
            found["C4"] = _browne(fitted, BlockWeight(blocks, objective.sample.layout.size))[0]
    return found


def printed_covariance(fitted: Fitted) -> Floats | None:
    """Of the estimates, as LISREL has it: where the sampling covariance is not known, as if the data were normal."""
    objective, bread = fitted.objective, fitted.bread
    if objective.errors != "none" or bread is None or not fitted.found.converged:
        return fitted.covariance
    if objective.job.analysis.options.estimator != "uls":
        return bread
    acov = asymptotic_covariance(objective.job, objective.sample).acov
    return bread @ acov.quadratic(fitted.weight.applied_to(fitted.moments.jacobian)) @ bread


def lisrel_table(fitted: Fitted) -> dict[str, Any]:
    found = chi_squares(fitted) if fitted.found.converged else {}
    tests = {name: ChiSquare.corrected(value, fitted.df) for name, value in found.items()}
    covariance, is_false = printed_covariance(fitted), fitted.objective.errors == "none"
    table = {
        "variables": variables(fitted.model),
        "chi_squares": [
            {"name": name, "title": _TITLES[name], "chi_square": test.statistic, "df": test.df, "p": test.p}
            for name, test in tests.items()
        ],
        "indices": lisrel_indices(fitted, found),
        "is_false": is_false,
        "has_rescaled_factors": has_markers(fitted),
        "standard_errors": printed_errors(fitted, covariance),
        "tables": further_tables(fitted, covariance),
    }
    return {"lisrel": table}
