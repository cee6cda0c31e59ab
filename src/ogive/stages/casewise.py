"""Correlations that need each case: polyserial, Pearson beside ordinal items, and any given covariates."""

import math

import numpy as np

from ogive.arrays import Floats
from ogive.kernels.casewise import conditional_polychoric, own_influence, polyserial, subtract_margin
from ogive.stages.margins import Margin


def _is_ordinal(margin: Margin) -> bool:
    return margin.residuals.ndim == 2


def _moment_scores(margin: Margin, slopes: Floats, out: Floats) -> None:
    """From the derivative for the standardised residual, those for the mean and the variance."""
    variance = margin.estimates[-1]
    out[0], out[1] = -slopes / math.sqrt(variance), -(margin.residuals * slopes + 1) / (2 * variance)


def _pearson(first: Margin, second: Margin, weights: Floats, scores: Floats) -> float:
    """Given the margins, the likelihood equation is a cubic, whose root is the usual r if no answer is missing."""
    x, y, shares = first.residuals, second.residuals, weights / weights.sum()
    products, squares = x * y, x * x + y * y
    cross, spread = float(shares @ products), float(shares @ squares)
    rho = cross / math.sqrt(float(shares @ (x * x)) * float(shares @ (y * y)))
    if abs(rho) > 1 - 1e-10:
        return math.copysign(math.inf, rho)
    if abs(spread - 2) > 1e-12:
        roots = np.roots([-1, cross, 1 - spread, cross])
        real = roots.real[(np.abs(roots.imag) < 1e-9) & (roots.real * cross >= 0) & (np.abs(roots) < 1)]
        rho = float(real[np.abs(real).argmax()])
    rest = 1 - rho * rho
    scores[0] = (rho * rest + products * (1 + rho * rho) - rho * squares) / rest**2
    _moment_scores(first, (rho * y - x) / rest, scores[1:3])
    _moment_scores(second, (rho * x - y) / rest, scores[3:])
    return math.atanh(rho)


def _rough_polyserial(ordinal: Margin, continuous: Margin, weights: Floats) -> float:
    """As z. The residual's regression on the latent response's expected value has the slope rho."""
    weighted = weights * ordinal.expected
    return math.atanh(max(-0.95, min(float(weighted @ continuous.residuals / (weighted @ ordinal.expected)), 0.95)))


def _varies(margin: Margin, both: np.ndarray) -> bool:
    if _is_ordinal(margin):
        return bool(np.ptp(margin.levers[: margin.locations, : len(both)][:, both], axis=1).any())
    return bool(np.ptp(margin.residuals[both]) > 0)


def casewise_correlation(first: Margin, second: Margin, weights: Floats, influence: Floats) -> float:
    """The correlation of the residuals, or NaN if it is not observed. Writes each case's influence on it."""
    if _is_ordinal(second) and not _is_ordinal(first):
        first, second = second, first
    both = first.answered & second.answered
    if not both.all() and not (both.sum() > 2 and _varies(first, both) and _varies(second, both)):
        return math.nan
    weights, scores = weights * both, np.empty((5, len(both)))
    if _is_ordinal(second):
        z = conditional_polychoric(first.residuals, second.residuals, weights, scores)
    elif _is_ordinal(first):
        z = polyserial(first.residuals, second.residuals, weights, _rough_polyserial(first, second, weights), scores)
        _moment_scores(second, -second.residuals - math.tanh(z) * (scores[1] + scores[2]), scores[3:])
    else:
        z = _pearson(first, second, weights, scores)
    if math.isfinite(z):
        own_influence(scores, both, weights, influence)
        for margin, crossed in zip((first, second), scores[1:].reshape(2, -1), strict=True):
            subtract_margin(crossed, margin.levers, margin.influences, influence)
    return math.tanh(z)
