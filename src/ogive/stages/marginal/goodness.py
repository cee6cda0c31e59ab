"""The fit of a marginal likelihood model: the likelihood itself, G2, and the limited-information test.

C2 (Cai & Monroe 2014) compares each item's proportions and each pair's mean product with the model's. For binary
items it is M2 (Maydeu-Olivares & Joe 2005). Given the factors the items are independent, so the covariance of these
statistics is that of their conditional means, plus a part for each item that two of them share.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import chdtrc

from ogive.arrays import Bytes, Floats
from ogive.errors import Notice
from ogive.ir.analysis import Variable
from ogive.numerics import linear
from ogive.numerics.marginal.curves import Curves, curves, population
from ogive.stages.chisquare import ChiSquare
from ogive.stages.figures import FIT_KEYS, figures_of_test, likelihood_figures
from ogive.stages.marginal.fit import MarginalFit

_MOST_FLOPS = 3e11
_MOST_CELLS = 100_000


def category_scores(item: Variable, own: Curves) -> Floats:
    """0, 1, 2 and so on. A nominal item's categories are put in the order of their slopes."""
    if item.type != "nominal" or not len(own.by_dimension):
        return np.arange(len(own.chances), dtype=float)
    slopes = own.by_dimension[:, :, 0]
    return np.asarray(slopes[np.ptp(slopes, axis=1).argmax()].argsort().argsort(), float)


def why_untestable(fit: MarginalFit) -> str | None:
    analysis = fit.job.analysis
    if analysis.covariates or any(item.type == "continuous" for item in analysis.items):
        return "it is for categorical items without covariates"
    if analysis.design.weight or analysis.design.cluster:
        return "it does not allow for weights or clusters"
    return None if fit.has_inference else "the fit did not converge"


class _Implied(NamedTuple):
    """The statistics are each category's proportion but the first's, and then each pair's mean product."""

    means: Floats
    covariance: Floats
    jacobian: Floats
    correlations: Floats
    scores: list[Floats]


def _implied(fit: MarginalFit, group: int) -> _Implied:
    terms, natural, moving = fit.mapping.groups[group], fit.search.point.naturals[group], fit.mapping.moving[group]
    theta, weights = population(terms, natural, nothing := np.empty(0))
    items = [curves(terms, natural, item.name, theta, nothing, moving) for item in terms.items]
    scores = list(map(category_scores, terms.items, items))
    means = np.array([own @ item.chances for own, item in zip(scores, items, strict=True)])
    variances = np.array([own**2 @ item.chances for own, item in zip(scores, items, strict=True)]) - means**2
    (i, j), starts = np.tril_indices(len(items), -1), np.cumsum([0] + [len(own) - 1 for own in scores])
    rooted = np.concatenate([*(item.chances[1:] for item in items), means[i] * means[j]])
    expected, pair_places = rooted @ weights, np.zeros((len(items),) * 2, np.intp)
    pair_places[i, j] = pair_places[j, i] = pairs = starts[-1] + np.arange(len(i))
    rooted -= expected[:, None]
    rooted *= np.sqrt(weights)
    covariance, jacobian, places = rooted @ rooted.T, np.zeros((int(moving.sum()), len(rooted))), np.cumsum(moving) - 1
    covariance[pairs, pairs] += (variances * weights @ variances.T)[i, j]
    for k, (item, own) in enumerate(zip(items, scores, strict=True)):
        single, others = slice(starts[k], starts[k + 1]), np.arange(len(items)) != k
        shared, partners, chances = pair_places[k, others], means[others], item.chances[1:] * weights
        covariance[single, single] += np.diag(chances.sum(axis=1)) - chances @ item.chances[1:].T
        covariance[single, shared] += (crossed := chances * (own[1:, None] - means[k]) @ partners.T)
        covariance[shared, single] += crossed.T
        covariance[shared[:, None], shared] += partners * (weights * variances[k]) @ partners.T
        rows, rates = places[item.span][moving[item.span]], item.by_parameter * (item.chances * weights)
        jacobian[rows, single], jacobian[rows[:, None], shared] = rates[:, 1:].sum(axis=2), own @ rates @ partners.T
    for name in terms.dimensions:
        prior = curves(terms, natural, name, theta, nothing, moving)
        jacobian[places[prior.span][moving[prior.span]]] = prior.by_parameter[:, 0] * np.sqrt(weights) @ rooted.T
    centred = means - (means @ weights)[:, None]
    correlations = linear.standardised(centred * weights @ centred.T + np.diag(variances @ weights))[0][i, j]
    return _Implied(expected, covariance, fit.search.point.jacobians[group] @ jacobian, correlations, scores)


class _Observed(NamedTuple):
    """`counts` are the numbers of people behind each statistic. The correlations are Pearson's."""

    means: Floats
    counts: Floats
    correlations: Floats


def _observed(codes: Bytes, amounts: Floats, scores: list[Floats]) -> _Observed:
    margins = [np.bincount(row, amounts, len(own) + 1)[: len(own)] for row, own in zip(codes, scores, strict=True)]
    values = np.empty(codes.shape)
    for row, own, out in zip(codes, scores, values, strict=True):
        np.append(own, 0).take(row, out=out, mode="clip")
    (i, j), weighted = np.tril_indices(len(codes), -1), values * amounts
    answered = codes < np.array([len(own) for own in scores], np.uint8)[:, None]
    if answered.all():
        together = np.full((len(codes),) * 2, amounts.sum())
        sums, squares = (
            own[:, None] / together for own in (weighted.sum(axis=1), np.einsum("ij,ij->i", weighted, values))
        )
    else:
        together = answered * amounts @ answered.T
        sums, squares = weighted @ answered.T / together, (weighted * values) @ answered.T / together
    products, spreads = weighted @ values.T / together, squares - sums**2
    means = np.concatenate([*(own[1:] / own.sum() for own in margins), products[i, j]])
    counts = np.concatenate([*(np.full(len(own) - 1, own.sum()) for own in margins), together[i, j]])
    return _Observed(means, counts, ((products - sums * sums.T) / np.sqrt(spreads * spreads.T))[i, j])


def _overlaps(codes: Bytes, amounts: Floats, scores: list[Floats]) -> Floats | float:
    """How many people lie behind both of each two statistics."""
    sizes = np.array([len(own) for own in scores])
    if (answered := codes < sizes.astype(np.uint8)[:, None]).all():
        return float(amounts.sum())
    _, firsts, kinds = np.unique(np.packbits(answered, axis=0), axis=1, return_index=True, return_inverse=True)
    answered, (i, j) = answered[:, firsts], np.tril_indices(len(codes), -1)
    rows = np.concatenate([answered.repeat(sizes - 1, axis=0), answered[i] & answered[j]])
    rooted = rows * np.sqrt(np.bincount(kinds.ravel(), amounts)).astype(np.float32)
    return np.asarray((rooted @ rooted.T).round(), float)


def _limited_information(fit: MarginalFit, tables: list[dict[str, Any]]) -> dict[str, Any]:
    """Each group's residual correlations, of the items' scores, are added to `tables`."""
    items, residuals, jacobians, baseline, pairs, srmr = fit.job.analysis.items, [], [], 0.0, 0, 0.0
    size = sum(len(item.categories) - 1 for item in items) + (count := len(items) * (len(items) - 1) // 2)
    gaps = sum(own.people.size for own in fit.patterns) * fit.job.source.has_gaps
    if size**2 * (size * len(fit.patterns) + gaps) > _MOST_FLOPS:
        return {"no_test_reason": f"its {size:,} statistics are too many"}
    for group, own in enumerate(fit.patterns):
        implied, answers = _implied(fit, group), (own.people.codes[:-1], own.amounts)
        observed = _observed(*answers, implied.scores)
        lower = np.zeros((len(items), len(items)))
        lower[np.tril_indices(len(items), -1)] = observed.correlations - implied.correlations
        names = [item.name for item in items]
        tables.append({"group": fit.model.groups[group], "variables": names, "matrix": lower + lower.T})
        kept, counts = observed.counts > 0, observed.counts
        covariance = implied.covariance * _overlaps(*answers, implied.scores)
        if (factor := linear.cholesky(covariance if kept.all() else covariance[np.ix_(kept, kept)])) is None:
            return {"no_test_reason": "the model makes some of its statistics determine others"}
        columns = (np.vstack([observed.means - implied.means, implied.jacobian]) * counts)[:, kept].T
        whitened = solve_triangular(factor, columns, lower=True, check_finite=False)
        residuals.append(whitened[:, 0])
        jacobians.append(whitened[:, 1:])
        baseline, pairs = (
            baseline + np.nansum(counts[-count:] * observed.correlations**2),
            pairs + int(kept[-count:].sum()),
        )
        srmr += (
            np.sqrt(np.nanmean((observed.correlations - implied.correlations) ** 2))
            * own.amounts.sum()
            / sum(fit.job.sizes)
        )
    residual, jacobian = np.concatenate(residuals), np.concatenate(jacobians)
    if (df := len(residual) - jacobian.shape[1]) < 0 or (factor := linear.cholesky(jacobian.T @ jacobian)) is None:
        return {"no_test_reason": "its statistics do not identify the model", "srmr": srmr}
    left = residual - jacobian @ linear.solve(factor, residual @ jacobian)
    cases = sum(size - 1 for size in fit.job.sizes) / len(fit.patterns)
    figures = figures_of_test(
        ChiSquare.corrected(float(left @ left), df), ChiSquare.corrected(float(baseline), pairs), cases
    )
    return figures | {"srmr": srmr, "test": "M2" if size == len(items) + count else "C2"}


def _whole_table(fit: MarginalFit) -> dict[str, Any]:
    """G2 keeps its distribution only while there are several people for each possible pattern."""
    cells = math.prod(len(item.categories) for item in fit.job.analysis.items)
    df = (cells - 1) * len(fit.patterns) - fit.model.free_count
    if cells > min(_MOST_CELLS, min(fit.job.sizes) / 5) or df < 1 or fit.job.source.has_gaps:
        return {}
    statistic = fit.value + 2 * sum(own.amounts @ np.log(own.amounts / own.amounts.sum()) for own in fit.patterns)
    return {"g2": statistic, "g2_df": df, "g2_p": chdtrc(df, statistic)}


def marginal_figures(fit: MarginalFit, tables: list[dict[str, Any]] | None = None) -> dict[str, Any]:
    figures = dict.fromkeys((*FIT_KEYS, "g2", "g2_df", "g2_p", "test", "no_test_reason"))
    figures |= likelihood_figures(-fit.value / 2, fit.model.free_count, sum(fit.job.sizes))
    reason = why_untestable(fit)
    if reason:
        return figures | {"no_test_reason": reason}
    return figures | _limited_information(fit, [] if tables is None else tables) | _whole_table(fit)


def marginal_fit_table(fit: MarginalFit) -> dict[str, Any]:
    described = {"parameters": fit.model.free_count, "integration_error": fit.error}
    message = (
        f"The log-likelihood is only known to about {fit.error:.1f}, so a likelihood ratio test may mislead. "
        "DWLS needs no integration."
    )
    residuals: list[dict[str, Any]] = []
    return {
        "fit": marginal_figures(fit, residuals) | described,
        "residuals": residuals,
        "integration": fit.mapping.groups[0].factoring.describe(),
        "warnings": [Notice("integration-error", message)] if fit.error > 1 and fit.has_inference else [],
    }
