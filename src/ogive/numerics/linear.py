"""Symmetric positive definite matrices, straight through LAPACK, whose wrappers cost more than a small problem."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from ogive.arrays import Floats
from ogive.threads import run_all, spans, worker_count

# A matrix with a unit diagonal counts as singular when an eigenvalue is below this.
SINGULAR = 1e-11
_LEAST_IN_BLOCKS = 400
_SECONDS_PER_TERM = 2e-11


def _diagonal_blocks(matrix: Floats) -> list[slice]:
    """Of a large symmetric matrix. Groups that share no parameter each have their own."""
    size = len(matrix)
    if size < _LEAST_IN_BLOCKS or matrix[0, -1]:
        return [slice(0, size)]
    reach = np.maximum.accumulate(size - (matrix != 0)[:, ::-1].argmax(axis=1))
    ends = np.flatnonzero(reach <= np.arange(1, size + 1)) + 1
    ends = np.unique(ends[ends.searchsorted(np.r_[_LEAST_IN_BLOCKS // 4 : size : _LEAST_IN_BLOCKS // 4, size])])
    return [slice(start, end) for start, end in pairwise([0, *ends.tolist()])]


def _by_blocks(work: Callable[[slice], Floats], matrix: Floats) -> Floats:
    """`work` gives each diagonal block of the answer."""
    if len(blocks := _diagonal_blocks(matrix)) == 1:
        return work(blocks[0])
    out = np.zeros_like(matrix)
    for block in blocks:
        out[block, block] = work(block)
    return out


def cholesky(matrix: Floats) -> Floats | None:
    """The triangular factor, or None if the matrix is not positive definite."""

    def factored(block: slice) -> Floats:
        factor, failed = lapack.dpotrf(matrix[block, block].T, lower=1)
        return np.asarray(factor * np.nan if failed else factor)

    factor = _by_blocks(factored, matrix.T)
    return factor if math.isfinite(factor.trace()) else None


def solve(factor: Floats, right: Floats) -> Floats:
    return lapack.dpotrs(factor, right, lower=1)[0] if len(factor) else right


def inverse_from(factor: Floats) -> Floats:
    def inverted(block: slice) -> Floats:
        lower: Floats = lapack.dpotri(factor[block, block], lower=1)[0] if len(factor) else factor
        full = lower + lower.T
        np.einsum("ii->i", full)[:] = lower.diagonal()
        return full if full.flags.c_contiguous else full.T

    return _by_blocks(inverted, factor.T)


def product(left: Floats, right: Floats) -> Floats:
    """The matrix product, on every core if it is large."""
    out, seconds = np.empty((len(left), right.shape[1])), left.size * right.shape[1] * _SECONDS_PER_TERM
    shares = spans(len(left), max(len(left), 1), worker_count(seconds))
    run_all(lambda rows: np.matmul(left[rows], right, out=out[rows]), shares, seconds)
    return out


def times(symmetric: Floats, other: Floats) -> Floats:
    """The product with a symmetric matrix that may be block diagonal."""
    parts = [product(symmetric[block, block], other[block]) for block in _diagonal_blocks(symmetric)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def sandwich(bread: Floats, meat: Floats) -> Floats:
    return times(bread, times(bread, meat).T)


def log_determinant(factor: Floats) -> float:
    return 2 * float(np.log(factor.diagonal()).sum())


def inverse(matrix: Floats) -> Floats | None:
    """The inverse, or None unless the matrix is clearly positive definite, whatever its variables' units."""
    factor = cholesky(matrix)
    if factor is None:
        return None
    result = inverse_from(factor)
    return result if (result.diagonal() * matrix.diagonal() < 1 / SINGULAR).all() else None


def standardised(matrix: Floats) -> tuple[Floats, Floats]:
    """The matrix with a unit diagonal, and the roots of the diagonal. A zero on the diagonal stays."""
    roots = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0))
    return matrix / roots / roots[:, None], roots


def null_share(matrix: Floats) -> Floats:
    """How much each variable takes part in the directions in which the matrix is singular, from 0 to 1."""
    values, vectors = np.linalg.eigh(np.nan_to_num(standardised(matrix)[0]))
    return np.asarray((vectors[:, values <= max(values[0], 100 * SINGULAR)] ** 2).sum(axis=1))


def nearest_correlations(matrix: Floats, least: float = 1e-3) -> Floats:
    """The least squares nearest matrix with a unit diagonal and no eigenvalue below `least`.

    This is Knol & Berger's (1991) smoothing, found by Higham's (2002) alternating projections.
    """
    correction = np.zeros_like(matrix)
    for _ in range(500):
        values, vectors = np.linalg.eigh(shifted := matrix - correction)
        matrix = vectors * np.maximum(values, least) @ vectors.T
        if np.abs(matrix.diagonal() - 1).max() < 1e-9:
            break
        correction, matrix = matrix - shifted, matrix - np.diag(matrix.diagonal() - 1)
    return standardised(vectors * np.maximum(values, least) @ vectors.T)[0]
