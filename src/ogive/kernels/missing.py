"""The multivariate normal distribution of cases with missing values."""

import math

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.kernels.compiler import kernel


@kernel
def complete_cases(
    deviations: Floats,
    starts: Ints,
    absent: Ints,
    weights: Floats,
    precision: Floats,
    uncertainty: Floats,
    own_precisions: Floats,
) -> float:
    """Replace each missing deviation, given as 0, by its conditional mean.

    Case c lacks the variables `absent[starts[c]:starts[c + 1]]`, M. With K the precision matrix, their conditional
    covariance is C = inv(K_MM), which is summed into `uncertainty`, and their mean is -C (K d)_M. Returns the weighted
    sum of log det K_MM. If `own_precisions` has rows, each gets the lower triangle of K - K_M C K_M', the precision
    of the case's observed part.
    """
    width = len(precision)
    block, pull, total = np.empty((width, width)), np.empty(width), 0.0
    for case in range(len(weights)):
        lost, row = absent[starts[case] : starts[case + 1]], deviations[case]
        size = len(lost)
        for a in range(size):
            product = 0.0
            for j in range(width):
                product += precision[lost[a], j] * row[j]
            pull[a] = product
            for c in range(size):
                block[a, c] = precision[lost[a], lost[c]]
        for pivot in range(size):  # Gauss-Jordan inversion in place.
            total += weights[case] * math.log(block[pivot, pivot])
            inverse, block[pivot, pivot] = 1.0 / block[pivot, pivot], 1.0
            for c in range(size):
                block[pivot, c] *= inverse
            for a in range(size):
                if a != pivot:
                    factor, block[a, pivot] = block[a, pivot], 0.0
                    for c in range(size):
                        block[a, c] -= factor * block[pivot, c]
        for a in range(size):
            for c in range(size):
                row[lost[a]] -= block[a, c] * pull[c]
                uncertainty[lost[a], lost[c]] += weights[case] * block[a, c]
        if len(own_precisions):
            for i in range(width):
                out = own_precisions[case, i * (i + 1) // 2 :]
                for j in range(i + 1):
                    out[j] = precision[i, j]
                for a in range(size):
                    factor, source = 0.0, precision[lost[a]]
                    for c in range(size):
                        factor += block[a, c] * precision[lost[c], i]
                    for j in range(i + 1):
                        out[j] -= factor * source[j]
    return total
