"""What a model leaves of the correlations, and how large that is beside its sampling error."""

from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.numerics import linear
from ogive.stages.chisquare import crossed
from ogive.stages.fitted import Fitted


def correlation_residuals(fitted: Fitted) -> list[Floats]:
    """Each group's residual covariances, in units of the sample's standard deviations."""
    sample, matrices = fitted.objective.sample, list[Floats]()
    for group, moments in zip(sample.groups, fitted.moments.groups, strict=True):
        roots = np.sqrt(sample.layout.matrix(group.statistics).diagonal())
        residuals = np.where(group.observed, group.statistics - moments.statistics, np.nan)
        matrices.append(sample.layout.matrix(residuals, 0.0) / roots / roots[:, None])
    return matrices


def _standardised(fitted: Fitted) -> Floats:
    """The residuals' covariance is (I - P) G (I - P)', where P = J inv(H) J' W."""
    acov, jacobian, bread = fitted.objective.acov, fitted.moments.jacobian, fitted.bread
    assert bread is not None
    weighted = fitted.weight.applied_to(jacobian)
    product, sample = acov.product(weighted), fitted.objective.sample
    spread, variances = linear.sandwich(bread, crossed(product, weighted)), acov.diagonal.copy()
    for parameters, statistics, values in product:
        columns, own = jacobian.block(statistics)
        explained = spread[np.ix_(columns, columns)] @ own.dense.T - 2 * bread[np.ix_(columns, parameters)] @ values
        variances[statistics] += np.einsum("ji,ij->i", explained, own.dense)
    is_tested = sample.observed & (variances > 1e-5 * acov.diagonal)
    return np.asarray((sample.statistics - fitted.moments.statistics) / np.sqrt(np.where(is_tested, variances, np.nan)))


def residual_tables(fitted: Fitted) -> dict[str, Any]:
    sample = fitted.objective.sample
    tables: list[dict[str, Any]] = [
        {"group": label, "variables": sample.layout.names, "matrix": matrix}
        for label, matrix in zip(sample.labels, correlation_residuals(fitted), strict=True)
    ]
    if "residuals" in fitted.objective.job.analysis.options.reports and fitted.has_inference:
        for table, z in zip(tables, _standardised(fitted).reshape(len(tables), -1), strict=True):
            table["standardized"] = sample.layout.matrix(z, np.nan)
    return {"residuals": tables}
