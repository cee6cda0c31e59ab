"""Each variable on its own, given the covariates: a probit or a linear regression, and each case's influence on it.

Influences are scores times the inverse of their summed outer products (Muthén 1984).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ogive.arrays import Bytes, Flags, Floats
from ogive.kernels.casewise import FAR
from ogive.numerics import linear
from ogive.numerics.normal import normal_density

_MOST_STEPS = 60
# A slope of this many residual standard deviations for one of the covariate's own means that nothing bounds it.
_SEPARATING_SLOPE = 20.0


class Margin(NamedTuple):
    """`estimates` are the `locations` (thresholds or a mean), the slopes and, if continuous, the residual variance.

    A case's likelihood depends on them through two numbers: its bounds, or its mean and the variance. `levers` holds
    the derivatives of those, side by side. `residuals` are as the casewise kernels take them, and `expected` are
    their means.
    """

    estimates: Floats
    locations: int
    answered: Flags
    residuals: Floats
    expected: Floats
    levers: Floats
    influences: Floats


def _influences(scores: Floats, weights: Floats) -> Floats | None:
    inverse = linear.inverse(scores * weights @ scores.T)
    return None if inverse is None else inverse @ scores


def probit_margin(codes: Bytes, categories: int, covariates: Floats, weights: Floats) -> Margin | None:
    """None if the covariates separate the categories, so that the likelihood has no maximum."""
    answered, ranks = codes < categories, np.arange(categories - 1)[:, None]
    weights = weights * answered
    has_high, has_low = codes < categories - 1, answered & (codes > 0)
    high_levers = np.concatenate([codes == ranks, -covariates * has_high])
    low_levers = np.concatenate([(codes == ranks + 1) & answered, -covariates * has_low])
    shares = np.bincount(codes, weights, categories)[: categories - 1].cumsum() / weights.sum()

    def bounds(estimates: Floats) -> Floats:
        high, low = np.where(has_high, estimates @ high_levers, FAR), np.where(has_low, estimates @ low_levers, -FAR)
        side = np.where(low > 0, -1.0, 1.0)  # The nearer tail keeps the digits.
        mass = side * (ndtr(side * high) - ndtr(side * low))
        return np.array([high, low, np.maximum(mass, 1e-300)])

    estimates = np.append(ndtri(shares), np.zeros(len(covariates)))
    residuals = bounds(estimates)
    for _ in range(_MOST_STEPS):
        high, low, mass = residuals
        upper, lower = normal_density(high) / mass, normal_density(low) / mass
        scores = high_levers * upper - low_levers * lower
        bends = (
            high_levers * (weights * upper * high) @ high_levers.T - low_levers * (weights * lower * low) @ low_levers.T
        )
        if (factor := linear.cholesky(scores * weights @ scores.T + bends)) is None:
            return None
        step = linear.solve(factor, scores @ weights)
        if np.abs(step @ high_levers).max() < 1e-9 and np.abs(step @ low_levers).max() < 1e-9:
            break
        floor = weights @ np.log(mass) - 1e-9 * weights.sum()
        while not weights @ np.log((residuals := bounds(estimates + step))[2]) >= floor:
            step = step / 2
        estimates = estimates + step
    else:
        return None
    influences = _influences(scores, weights)
    if influences is None or (np.abs(estimates[categories - 1 :]) * covariates.std(axis=1) > _SEPARATING_SLOPE).any():
        return None
    return Margin(
        estimates,
        categories - 1,
        answered,
        residuals,
        lower - upper,
        np.concatenate([high_levers, low_levers], axis=1),
        influences,
    )


def linear_margin(numbers: Floats, covariates: Floats, weights: Floats) -> Margin | None:
    """None if the residuals are too few or too regular to estimate a variance and its error."""
    answered = ~np.isnan(numbers)
    design, values = np.concatenate([answered[None], covariates * answered]), np.nan_to_num(numbers)
    if (inverse := linear.inverse(design * weights @ design.T)) is None:
        return None
    coefficients = inverse @ (design @ (weights * values))
    errors = values - coefficients @ design
    variance = float(weights @ errors**2 / (weights @ answered))
    if not variance > 1e-12 * np.nanvar(numbers):
        return None
    scores = np.concatenate([design * errors / variance, [(errors**2 / variance - answered) / (2 * variance)]])
    if (influences := _influences(scores, weights)) is None:
        return None
    levers = np.zeros((len(scores), 2 * len(numbers)))
    levers[:-1, : len(numbers)], levers[-1, len(numbers) :] = design, answered
    residuals = errors / math.sqrt(variance)
    return Margin(np.append(coefficients, variance), 1, answered, residuals, residuals, levers, influences)
