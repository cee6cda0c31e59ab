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


@kernel
def arrange_information(sums: Floats, cells: Ints, rows: Ints, columns: Ints, out: Floats) -> None:
    """The information of the means and the triangle, whose entry for variables i and j is `cells[i, j]`.

    `sums[cells[i, j]]` adds up, over the cases, K_ij times 1, times each a_k, and times each cell of a a' - K / 2.
    """
    count = len(cells)
    for k in range(count):
        for m in range(count):
            out[k, m] = sums[cells[k, m], 0]
    for first in range(len(rows)):
        i, j = rows[first], columns[first]
        by_i, by_j, half = cells[i], cells[j], 0.5 if i == j else 1.0
        for k in range(count):
            out[k, count + first] = out[count + first, k] = half * (sums[by_i[k], 1 + j] + sums[by_j[k], 1 + i])
        line = out[count + first, count:]
        for second in range(len(rows)):
            line[second] = 0.0
        for k in range(count):
            with_i, with_j, by_k = sums[by_i[k], 1 + count :], sums[by_j[k], 1 + count :], cells[k]
            for m in range(count):
                line[by_k[m]] += half * (with_i[by_j[m]] + with_j[by_i[m]])
