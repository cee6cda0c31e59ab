"""The covariance of binary items' influences, from counts of bits, which take 64 cases at a time.

A case's influence on a statistic of items x and y is a + b x + c y + d x y. So G is L M L', where L has those four
numbers in each row, and M counts the cases that have 1 on both of each two features: 1, each x, and each x y.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from ogive.arrays import Floats, Ints
from ogive.kernels.compiler import kernel, routine


def _popcount(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_ones: Any = intrinsic(_popcount)


@routine
def _count_with(features: Ints, own: int, end: int, counts: Ints) -> None:
    """The row of M for one feature, up to `end`. `features[word, feature]` has a multiple of four words."""
    for other in range(end):
        counts[other] = 0
    for word in range(0, len(features), 4):
        first, second, third, fourth = features[word], features[word + 1], features[word + 2], features[word + 3]
        a, b, c, d = first[own], second[own], third[own], fourth[own]
        for other in range(end):
            counts[other] += (
                _count_ones(a & first[other])
                + _count_ones(b & second[other])
                + _count_ones(c & third[other])
                + _count_ones(d & fourth[other])
            )


@kernel
def count_rows(features: Ints, out: Floats) -> None:
    """The first rows of M."""
    counts = np.empty(features.shape[1], np.int64)
    for row in range(len(out)):
        _count_with(features, row, len(counts), counts)
        for column in range(len(counts)):
            out[row, column] = counts[column]


@kernel
def binary_covariance(
    features: Ints, leading: Floats, lefts: Ints, rights: Ints, terms: Floats, first: int, stride: int, out: Floats
) -> None:
    """Every `stride`th row of G's lower triangle. Statistic r has the features 0, `lefts[r]`, `rights[r]` and r + 1.

    `terms` holds a, b, c and d as rows, and `leading` the rows of M for 1 and the single items.
    """
    counts, mixed = np.empty(features.shape[1], np.int64), np.empty(features.shape[1])
    a, b, c, d = terms[0], terms[1], terms[2], terms[3]
    for row in range(first, len(out), stride):
        _count_with(features, row + 1, row + 2, counts)
        by_one, by_left, by_right, target = leading[0], leading[lefts[row]], leading[rights[row]], out[row]
        own_a, own_b, own_c, own_d = a[row], b[row], c[row], d[row]
        for k in range(row + 2):
            mixed[k] = own_a * by_one[k] + own_b * by_left[k] + own_c * by_right[k] + own_d * counts[k]
        constant = mixed[0]
        for k in range(row + 1):
            target[k] = a[k] * constant + b[k] * mixed[lefts[k]] + c[k] * mixed[rights[k]] + d[k] * mixed[k + 1]


@kernel
def mirror(matrix: Floats, first: int, stride: int) -> None:
    """Copy the lower triangle to the upper, in every `stride`th band of 16 rows."""
    size = len(matrix)
    for band in range(16 * first, size, 16 * stride):
        for column in range(band + 1, size):
            for row in range(band, band + 16 if band + 16 < column else column):
                matrix[np.uintp(row), np.uintp(column)] = matrix[np.uintp(column), np.uintp(row)]
