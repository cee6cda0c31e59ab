"""The whole asymptotic covariance of binary items that everyone answered, from bit counts."""

import numpy as np

from ogive.arrays import Floats
from ogive.kernels.bits import binary_covariance, count_rows, mirror
from ogive.numerics.influence import TableInfluence
from ogive.threads import run_all, worker_count

_SECONDS_PER_WORD = 1e-10


def binary_acov(influence: TableInfluence, factor: float) -> Floats:
    """The sum of the influences' outer products, times `factor`."""
    (size, cases), count = influence.shape, len(influence.codes)
    left, right, stride, start, _ = influence.addresses.T
    neither, only_right, only_left, both = (influence.tables[start + at] for at in (0, 1, stride, stride + 1))
    terms = np.array([neither, only_left - neither, only_right - neither, both - only_left - only_right + neither])
    terms *= factor**0.5

    packed = np.zeros((count + 1, -(-cases // 256) * 32), np.uint8)
    packed[:, : -(-cases // 8)] = np.packbits(np.concatenate([np.ones((1, cases), np.uint8), influence.codes]), axis=1)
    words, lefts, rights = packed.view(np.int64).T, (left + 1).astype(np.uint32), (right + 1).astype(np.uint32)
    features = words.take(np.append(0, lefts), axis=1)
    features &= words.take(np.append(0, rights), axis=1)

    leading, matrix = np.empty((count + 1, size + 1)), np.empty((size, size))
    count_rows(features, leading)
    workers = worker_count(seconds := size * size / 2 * (len(words) + 20) * _SECONDS_PER_WORD)
    run_all(
        lambda k: binary_covariance(features, leading, lefts, rights, terms, k, workers, matrix),
        range(workers),
        seconds,
    )
    run_all(lambda k: mirror(matrix, k, workers), range(workers), seconds)
    return matrix
