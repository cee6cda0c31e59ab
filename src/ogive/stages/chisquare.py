"""The test of a model against the sample statistics, corrected where the weights are not the efficient ones.

With U = W - W J inv(H) J' W, the minimum is a weighted sum of chi-squares, whose mean is tr(U G) and whose variance
is 2 tr((U G)^2). Diagonal weights get the scaled and shifted statistic (Asparouhov & Muthén 2010), and others the
scaled one (Satorra & Bentler 1994).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from ogive.arrays import Flags, Floats
from ogive.numerics import linear
from ogive.numerics.acov import Acov, Strip
from ogive.numerics.sparse import Sparse
from ogive.numerics.weights import DiagonalWeight, Weight


class ChiSquare(NamedTuple):
    """`mean` is what the unscaled statistic is expected to be if the model holds."""

    statistic: float
    df: int
    unscaled: float
    mean: float
    is_shifted: bool = False

    @property
    def p(self) -> float:
        return float(chdtrc(self.df, self.statistic)) if self.df > 0 else math.nan

    @classmethod
    def corrected(cls, value: float, df: int, mean: float | None = None, square: float | None = None) -> "ChiSquare":
        """Scaled if the `mean` is given, and shifted too if tr((U G)^2) is."""
        value = max(value, 0.0)
        if mean is None or df == 0:
            return cls(value, df, value, df)
        if not mean > 0 or (square is not None and not square > 0):
            return cls(math.nan, df, value, math.nan)
        scale = df / mean if square is None else math.sqrt(df / square)
        return cls(max(scale * (value - mean) + df, 0.0), df, value, mean, square is not None)


class Projection(NamedTuple):
    """The model without the parameters that only fit a threshold, mean or variance exactly, and so drop out of U."""

    jacobian: Sparse
    weight: DiagonalWeight
    bread: Floats
    product: list[Strip]
    meat: Floats


def crossed(product: list[Strip], thin: Sparse) -> Floats:
    """L' G L, from L' G."""
    out = np.zeros((thin.width, thin.width))
    for parameters, statistics, values in product:
        columns, block = thin.block(statistics)
        out[np.ix_(columns, parameters)] += block.cross(values.T)
    return out


def project(jacobian: Sparse, weight: DiagonalWeight, bread: Floats, is_pair: Flags, acov: Acov) -> Projection:
    first, last = np.full(jacobian.width, -1), np.full(jacobian.width, -2)
    first[jacobian.columns[::-1]], last[jacobian.columns] = jacobian.entry_rows[::-1], jacobian.entry_rows
    is_private = (first == last) & ~is_pair[first] & (bread.diagonal() > 0)
    values = weight.values.copy()
    values[first[is_private]] = 0
    kept = jacobian.keeping(~is_private)
    weighted = kept.scaled(values)
    product = acov.product(weighted) if kept.width else []
    meat = crossed(product, weighted)
    return Projection(kept, DiagonalWeight(values), bread[np.ix_(~is_private, ~is_private)], product, meat)


def scaled_and_shifted(value: float, df: int, projection: Projection, acov: Acov) -> ChiSquare:
    _, weight, bread, product, meat = projection
    if df == 0:
        return ChiSquare.corrected(value, df)
    inner, square = linear.times(bread, meat), acov.norm(weight.values)
    for parameters, statistics, values in product:
        rooted = values * np.sqrt(weight.values[statistics])
        square -= 2 * float(np.vdot(bread[np.ix_(parameters, parameters)], rooted @ rooted.T))
    square += float(np.einsum("ij,ji->", inner, inner))
    return ChiSquare.corrected(value, df, weight.trace(acov) - float(inner.trace()), float(square))


def scaled(value: float, df: int, weight: Weight, bread: Floats, meat: Floats, acov: Acov) -> ChiSquare:
    return ChiSquare.corrected(value, df, weight.trace(acov) - float(np.vdot(bread, meat)))
