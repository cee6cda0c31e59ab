"""Products of the cases' answers, and of their statistics' covariances."""

import numpy as np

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


@kernel
def centred_products(
    terms: Floats, firsts: Ints, seconds: Ints, centres: Floats, factors: Floats, start: int, out: Floats
) -> None:
    """Row r is (terms[firsts[r]] terms[seconds[r]] - centres[r]) factors[r], for the cases from `start` on."""
    for row in range(len(out)):
        left, right, target = terms[firsts[row], start:], terms[seconds[row], start:], out[row]
        centre, factor = centres[row], factors[row]
        for case in range(len(target)):
            target[case] = (left[case] * right[case] - centre) * factor


@kernel
def weighted_squares(matrix: Floats, weights: Floats) -> float:
    """The sum of w_a w_b matrix[a, b]^2, for a symmetric matrix."""
    sums, total = np.zeros(len(weights)), 0.0
    for a in range(len(weights)):
        line, weight = matrix[a], weights[a]
        for b in range(a):
            sums[b] += weight * line[b] * line[b]
        total += (weight * line[a]) ** 2
    for b in range(len(weights)):
        total += 2 * weights[b] * sums[b]
    return total


@kernel
def add_term_information(
    us: Ints,
    vs: Ints,
    levers: Floats,
    multipliers: Floats,
    columns: Ints,
    precision: Floats,
    spread: Floats,
    along: Floats,
    cases: float,
    out: Floats,
) -> None:
    """Add tr(E K F B) and the means' part for each two terms. K, B and the sum of a come times the terms' vectors."""
    for first in range(len(us)):
        u, v, lever, line = us[first], vs[first], levers[first], out[columns[first]]
        k_u, k_v, b_u, b_v = precision[u], precision[v], spread[u], spread[v]
        for second in range(len(us)):
            x, y = np.uintp(us[second]), np.uintp(vs[second])
            total = k_v[x] * b_u[y] + k_v[y] * b_u[x] + k_u[x] * b_v[y] + k_u[y] * b_v[x]
            total += lever * (k_u[x] * (cases * levers[second] + along[y]) + k_u[y] * along[x])
            total += levers[second] * (k_u[x] * along[v] + k_v[x] * along[u])
            line[np.uintp(columns[second])] += total * multipliers[first] * multipliers[second]
