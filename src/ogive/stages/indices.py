"""The test and the fit indices of a model fitted to moments, with the robust ones."""

import math
from typing import Any, NamedTuple

import numpy as np

from ogive.numerics import linear
from ogive.numerics.losses import CompleteCases, Likelihood
from ogive.numerics.weights import BlockWeight, NormalBlock
from ogive.stages.chisquare import ChiSquare
from ogive.stages.figures import FIT_KEYS, cfi, figures_of_test, likelihood_figures, rmsea
from ogive.stages.fitted import Fitted
from ogive.stages.residuals import correlation_residuals


class _Excesses(NamedTuple):
    """How far the normal-theory discrepancies of the model and the baseline exceed what chance explains."""

    model: float = math.nan
    baseline: float = math.nan
    reason: str | None = None


def _categorical_excesses(fitted: Fitted) -> _Excesses:
    """The normal-theory discrepancy at the least squares estimates, less its mean under the model (Savalei 2021)."""
    sample, acov, projection = fitted.objective.sample, fitted.objective.acov, fitted.projection
    assert projection is not None
    layout, blocks, value, baseline = sample.layout, [], 0.0, 0.0
    for number, (group, moments) in enumerate(zip(sample.groups, fitted.moments.groups, strict=True)):
        observed, cases = layout.matrix(group.statistics), group.size - 1
        own, implied = linear.cholesky(observed), linear.cholesky(layout.matrix(moments.statistics))
        if own is None or implied is None or not group.observed.all():
            return _Excesses(reason="they need complete and positive definite correlation matrices")
        unique = (moments.residuals.diagonal() * moments.scales**2)[: len(observed)]
        blocks.append(NormalBlock(layout, precision := linear.inverse_from(implied), cases, unique))
        ratio = linear.log_determinant(implied) - linear.log_determinant(own)
        value += group.size * (ratio + float(np.vdot(precision, observed)) - len(observed))
        baseline -= (
            group.size * linear.log_determinant(own) + cases * acov.diagonal[sample.rows(number)][layout.triangle].sum()
        )
    weight, (jacobian, _, bread, product, meat) = BlockWeight(blocks, layout.size), projection
    spread, size = linear.sandwich(bread, meat), layout.size
    for number, block in enumerate(blocks if product else ()):
        columns, part = jacobian.block(rows := sample.rows(number))
        weighted, (parameters, statistics, values) = block.times_columns(part), product[number % len(product)]
        mixed = values[:, rows.start - statistics.start :][:, :size] @ weighted.T
        value += 2 * float(np.vdot(bread[np.ix_(parameters, columns)], mixed))
        value -= float(np.vdot(spread[np.ix_(columns, columns)], part.cross(weighted.T)))
    return _Excesses(value - weight.trace(acov), baseline)


def _robust_excesses(fitted: Fitted, baseline: ChiSquare) -> _Excesses:
    objective, layout = fitted.objective, fitted.objective.sample.layout
    if objective.errors != "sandwich" or not fitted.has_inference:
        return _Excesses()
    if isinstance(objective.loss, Likelihood):
        return _Excesses(fitted.test.unscaled - fitted.test.mean, baseline.unscaled - baseline.mean)
    if objective.job.analysis.is_ranking:
        return _Excesses(reason="the comparisons of a ranking have a singular correlation matrix")
    if fitted.projection is None or not all(layout.is_ordinal) or layout.covariates:
        return _Excesses(reason="they are defined for ML, and for DWLS or ULS on ordinal items without covariates")
    if fitted.projection.weight.values[~objective.sample.is_pair].any():
        return _Excesses(reason="they see the correlations alone, and this model restricts the thresholds too")
    return _categorical_excesses(fitted)


def _srmr(fitted: Fitted) -> float:
    sample = fitted.objective.sample
    lower = np.tri(len(sample.layout.names), dtype=bool)
    roots = [np.sqrt(np.nanmean(residuals[lower] ** 2)) for residuals in correlation_residuals(fitted)]
    return float(np.dot(roots, [group.size for group in sample.groups]) / sample.size)


def model_figures(baseline: ChiSquare, fitted: Fitted) -> dict[str, Any]:
    return figures_of_test(fitted.test, baseline, fitted.objective.sample.mean_multiplier) | {"srmr": _srmr(fitted)}


def _likelihood(fitted: Fitted) -> dict[str, float]:
    """Of all N cases at the estimates, whichever multiplier the fit used, and given any covariates."""
    sample, deviance, count = fitted.objective.sample, 0.0, len(fitted.model.covariates)
    layout, given = sample.layout, slice(len(sample.layout.names) - count, None)
    for group, moments in zip(sample.groups, fitted.moments.groups, strict=True):
        statistics = group.statistics.copy()
        statistics[layout.triangle] *= group.multiplier / group.size
        expected = (group.incomplete or CompleteCases(layout, statistics, group.size)).expect(moments.statistics)
        own = np.linalg.slogdet(layout.matrix(group.statistics)[given, given])[1]
        of_covariates = group.size * (own + count * math.log(2 * math.pi)) + group.multiplier * count
        deviance += expected.deviance - of_covariates if expected else math.nan
    spent = len(sample.groups) * (count * (count + 1) // 2 + count * bool(layout.locations.stop))
    return likelihood_figures(-deviance / 2, fitted.model.free_count - spent, sample.size)


def fit_indices(fitted: Fitted, baseline: ChiSquare) -> dict[str, Any]:
    sample, loss = fitted.objective.sample, fitted.objective.loss
    figures = dict.fromkeys(FIT_KEYS) | model_figures(baseline, fitted)
    robust = _robust_excesses(fitted, baseline)
    if not math.isnan(robust.model):
        cases = sample.mean_multiplier if isinstance(loss, Likelihood) else sample.size / len(sample.groups)
        figures["rmsea_robust"] = rmsea(robust.model, fitted.df, cases)
        figures["cfi_robust"] = cfi(robust.model, robust.baseline)
    if isinstance(loss, Likelihood):
        figures |= _likelihood(fitted)
    figures["no_robust_reason"] = robust.reason
    return {"fit": figures | {"parameters": fitted.model.free_count, "iterations": fitted.found.search.iterations}}
