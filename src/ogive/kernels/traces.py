"""The trace of a normal-theory weight matrix times a covariance matrix of statistics."""

from ogive.arrays import Floats, Ints
from ogive.kernels.compiler import kernel


@kernel
def kronecker_trace(covariance: Floats, start: int, rows: Ints, columns: Ints, precision: Floats) -> float:
    """The sum over cells ij and kl of (K_ik K_jl + K_il K_jk) covariance[ij, kl], with diagonal cells halved."""
    total = 0.0
    for a in range(len(rows)):
        first, second, line = precision[rows[a]], precision[columns[a]], covariance[start + a, start:]
        inner = 0.0
        for c in range(a + 1):
            k, m = rows[c], columns[c]
            term = (first[k] * second[m] + first[m] * second[k]) * line[c]
            inner += term * (0.5 if k == m else 1.0) * (1.0 if c == a else 2.0)
        total += inner * (0.5 if rows[a] == columns[a] else 1.0)
    return total
