"""The fit indices of LISREL 8's listing, from its chi-squares and its residuals."""

import math
from typing import Any

import numpy as np
from scipy.special import chdtri

from ogive.numerics import linear
from ogive.stages.chisquare import ChiSquare
from ogive.stages.figures import figures_of_test
from ogive.stages.fitted import Fitted


def _independence(fitted: Fitted) -> float:
    """C1 under WLS, and otherwise C2, for the model of uncorrelated variables."""
    sample = fitted.objective.sample
    if fitted.objective.job.analysis.options.estimator == "wls" and (sampling := fitted.objective.sampling):
        pairs = sample.layout.is_pair
        own = zip(sample.groups, sampling.groups, strict=True)
        return sum(
            float(g.statistics[pairs] @ np.linalg.solve(acov.dense()[np.ix_(pairs, pairs)], g.statistics[pairs]))
            for g, acov in own
        )
    correlations = (linear.standardised(sample.layout.matrix(group.statistics))[0] for group in sample.groups)
    return sum(
        g.multiplier * float((np.tril(r, -1) ** 2).sum()) for g, r in zip(sample.groups, correlations, strict=True)
    )


def _residual_indices(fitted: Fitted) -> list[dict[str, Any]]:
    """For each group, and of the covariances alone. GFI is 1 - r' W r / s' W s, with the method's weight W."""
    sample, layout = fitted.objective.sample, fitted.objective.sample.layout
    statistics, residuals = np.zeros((2, len(sample.groups), layout.size))
    for part, whole in ((statistics, sample.statistics), (residuals, sample.statistics - fitted.moments.statistics)):
        part[:, layout.triangle] = whole.reshape(part.shape)[:, layout.triangle]
    misfit, total = ((x * fitted.weight.times(x.ravel()).reshape(x.shape)).sum(axis=1) for x in (residuals, statistics))
    lower, found = np.tri(len(layout.names), dtype=bool), []
    for k, label in enumerate(fitted.model.groups):
        implied = layout.matrix(fitted.moments.groups[k].statistics)
        residual = layout.matrix(statistics[k]) - implied
        # LISREL divides by the fitted deviations, where other programs take the sample's.
        standard = residual / np.sqrt(np.abs(np.outer(implied.diagonal(), implied.diagonal())))
        rmr, srmr = (math.sqrt(np.mean(each[lower] ** 2)) for each in (residual, standard))
        found.append({"group": label, "rmr": rmr, "srmr": srmr, "gfi": 1 - misfit[k] / total[k]})
    if len(found) == 1:
        share, gfi = fitted.df / lower.sum(), found[0]["gfi"]
        found[0] |= {"agfi": 1 - (1 - gfi) / share, "pgfi": share * gfi}
    return found


def lisrel_indices(fitted: Fitted, chi_squares: dict[str, float]) -> dict[str, Any]:
    sample, df = fitted.objective.sample, fitted.df
    basis = next((name for name in ("C3", "C2", "C1") if name in chi_squares), None)
    if basis is None or df < 1 or not sample.is_pair.any():
        return {}
    value, independence, free = chi_squares[basis], _independence(fitted), int(sample.is_pair.sum())
    cases, parameters = sum(group.multiplier for group in sample.groups), fitted.model.free_count
    common = figures_of_test(
        ChiSquare.corrected(value, df), ChiSquare.corrected(independence, free), cases / len(sample.groups)
    )
    nfi, minimum = 1 - np.divide(value, independence), chi_squares.get("C1", value) if basis == "C2" else value
    return {
        "basis": basis,
        "independence": independence,
        "independence_df": free,
        "ncp": max(value - df, 0.0),
        **{key: figure for key, figure in common.items() if key.startswith("rmsea")},
        "ecvi": (value + 2 * parameters) / cases,
        "aic": value + 2 * parameters,
        "caic": value + (1 + math.log(sum(group.size for group in sample.groups))) * parameters,
        "nfi": nfi,
        "nnfi": np.divide(independence / free - value / df, independence / free - 1),
        "pnfi": nfi * df / free,
        "cfi": common["cfi"],
        "ifi": np.divide(independence - value, independence - df),
        "rfi": 1 - np.divide(value / df, independence / free),
        "critical_n": float(chdtri(df, 0.01)) * cases / minimum + 1 if minimum > 1e-6 else math.nan,
        "groups": [] if fitted.objective.is_incomplete else _residual_indices(fitted),
    }
