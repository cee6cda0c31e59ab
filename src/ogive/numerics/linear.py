"""Symmetric positive definite matrices, straight through LAPACK, whose wrappers cost more than a small problem."""

import numpy as np
from scipy.linalg import lapack

from ogive.arrays import Floats

# A matrix with a unit diagonal counts as singular when an eigenvalue is below this.
SINGULAR = 1e-11


def cholesky(matrix: Floats) -> Floats | None:
    """The triangular factor, or None if the matrix is not positive definite."""
    factor, failed = lapack.dpotrf(matrix.T, lower=1)
    return None if failed or not np.isfinite(factor.trace()) else factor


def solve(factor: Floats, right: Floats) -> Floats:
    return lapack.dpotrs(factor, right, lower=1)[0] if len(factor) else right


def inverse_from(factor: Floats) -> Floats:
    lower: Floats = lapack.dpotri(factor, lower=1)[0] if len(factor) else factor
    full = lower + lower.T
    np.fill_diagonal(full, lower.diagonal())
    return np.ascontiguousarray(full)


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
