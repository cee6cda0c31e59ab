"""The test of a restricted model against a more general one (Satorra 2000)."""

from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.numerics import linear
from ogive.numerics.sparse import Sparse
from ogive.stages.chisquare import ChiSquare


class General(NamedTuple):
    """What the test needs of the general model. It has no `meat` if its weights are the efficient ones.

    After a rotation these are for the unrotated parameters, and `basis` has the rotated ones' derivatives for them.
    """

    jacobian: Sparse
    information: Floats
    meat: Floats | None
    is_shifted: bool
    basis: Floats | None = None


def difference_test(value: float, df: int, restricted: Sparse, general: General) -> ChiSquare:
    """`value` is the difference between the two minima, and `restricted` is that model's Jacobian.

    With K the restricted model's directions among the general one's parameters, the difference has the weights of
    (inv(H) - K inv(K' H K) K') M.
    """
    jacobian, information, meat, is_shifted, _ = general
    if meat is None:
        return ChiSquare.corrected(value, df)
    gram, bread = linear.cholesky(jacobian.gram(np.ones(jacobian.height))), linear.inverse(information)
    if gram is None or bread is None:
        return ChiSquare.corrected(value, df, np.nan)
    directions = linear.solve(gram, jacobian.cross(restricted.dense))
    if (kept := linear.inverse(directions.T @ information @ directions)) is None:
        return ChiSquare.corrected(value, df, np.nan)
    product = (bread - directions @ kept @ directions.T) @ meat
    return ChiSquare.corrected(
        value, df, float(product.trace()), float(np.vdot(product, product.T)) if is_shifted else None
    )
