"""The likelihood of a correlation, given weighted rectangles of the standard bivariate normal distribution.

The correlation is rho = tanh(z). By Plackett's (1954) identity, the distribution function at a corner (h, k) exceeds
Phi(h) Phi(k) by the integral from 0 to z of

    rate(z) = exp(-((h + k)^2 (1 + exp(-2z)) + (h - k)^2 (1 + exp(2z))) / 8) / (2 pi cosh z),

which is smooth for every z, so one Gauss-Legendre rule serves up to |rho| = 1, and each step of the search only
integrates over that step. The excess is 0 at an infinite corner.

`points` has the rows below, and a column for each finite corner and then one of zeros for all infinite corners.
`corners` gives a rectangle's columns as (high, high), (high, low), (low, high), (low, low).
`cells` has the rows below, and a column for each rectangle.
"""

import math

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.kernels.compiler import formula, kernel, routine
from ogive.kernels.normal import exp, mass, tail

H, K, EXCESS, RATE, BEND, K_GIVEN_H, K_TAIL, H_GIVEN_K, H_TAIL = range(9)
POINT_ROWS = 9
# INDEPENDENT is the probability at rho = 0. Each edge row, times the density at that edge, is |d log P / d edge|.
INDEPENDENT, WEIGHT, PROBABILITY, SCORE, H_HIGH_EDGE, H_LOW_EDGE, K_HIGH_EDGE, K_LOW_EDGE = range(8)
CELL_ROWS = 8

Z_LIMIT = 7.0
TOLERANCE = 1e-5  # On Newton's last step, so the error left is about its square.
MOST_STEPS = 80
_PANEL = 0.3
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)
_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])


@formula
def _rate(h: float, k: float, growth: float, shrinkage: float, factor: float) -> float:
    return factor * exp(-0.125 * ((h + k) * (h + k) * (1.0 + shrinkage) + (h - k) * (h - k) * (1.0 + growth)))


@formula
def _rectangle(points: Floats, row: np.intp, corners: Ints, cell: int) -> float:
    total: float = points[row, corners[cell, 0]] - points[row, corners[cell, 1]]
    return total - points[row, corners[cell, 2]] + points[row, corners[cell, 3]]  # type: ignore[no-any-return]


@routine
def _integrate(points: Floats, count: int, start: float, end: float) -> None:
    """Move each corner's excess from z = start to z = end."""
    panels = math.ceil(abs(end - start) / _PANEL)
    h, k, excess = points[H], points[K], points[EXCESS]
    for panel in range(panels):
        half = 0.5 * (end - start) / panels
        for node in range(6):
            root = exp(start + half * (2 * panel + 1 + _NODES[node]))
            growth = root * root
            shrinkage, factor = 1.0 / growth, half * _WEIGHTS[node] * root / (math.pi * (1.0 + growth))
            for c in range(count):
                excess[c] += _rate(h[c], k[c], growth, shrinkage, factor)


@routine
def _limit_probability(points: Floats, count: int, corners: Ints, cell: int, independent: float, z: float) -> float:
    """A rectangle's probability at rho = 1 or -1, whichever has the sign of z."""
    total = independent
    for which in range(4):
        c = corners[cell, which]
        if c < count:
            below_h, below_k = 0.5 * math.erfc(-points[H, c] / 2**0.5), 0.5 * math.erfc(-points[K, c] / 2**0.5)
            joint = below_h if below_h < below_k else below_k
            if z < 0:
                joint = below_h + below_k - 1.0 if below_h + below_k > 1.0 else 0.0
            total += _SIGNS[which] * (joint - below_h * below_k)
    return total


@routine
def _far_probability(points: Floats, count: int, corners: Ints, cell: int, z: float) -> float:
    """The probability of a rectangle that is empty at |rho| = 1, integrated from there so that nothing cancels."""
    sign = 1.0 if z > 0 else -1.0
    total = 0.0
    for which in range(4):
        c = corners[cell, which]
        if c < count:
            h, k, at = points[H, c], sign * points[K, c], abs(z)
            decay = 0.125 * (h - k) * (h - k)
            last = decay * math.exp(2 * at) + 36.0
            while at < 36.0 and decay * math.exp(2 * at) < last:
                half = 0.5 / (1 / _PANEL + decay * math.exp(2 * at))
                for node in range(6):
                    root = math.exp(at + half * (1 + _NODES[node]))
                    factor = half * _WEIGHTS[node] * root / (math.pi * (1.0 + root * root))
                    total -= sign * _SIGNS[which] * _rate(h, k, root * root, 1.0 / (root * root), factor)
                at += 2 * half
    return total


@routine
def _evaluate(points: Floats, count: int, corners: Ints, cells: Floats, size: int, start: float, z: float) -> None:
    """Move from `start` to z, and set the corners' two derivatives and the rectangles' probabilities."""
    _integrate(points, count, start, z)
    root = exp(z)
    growth = root * root
    shrinkage, factor, rho = 1.0 / growth, root / (math.pi * (1.0 + growth)), (growth - 1.0) / (growth + 1.0)
    h, k, rate, bend = points[H], points[K], points[RATE], points[BEND]
    for c in range(count):
        total, gap = h[c] + k[c], h[c] - k[c]
        value = _rate(h[c], k[c], growth, shrinkage, factor)
        rate[c] = value
        bend[c] = value * (0.25 * (total * total * shrinkage - gap * gap * growth) - rho)
    for cell in range(size):
        independent = cells[INDEPENDENT, cell]
        probability = independent + _rectangle(points, np.intp(EXCESS), corners, cell)
        if probability < 1e-5 * independent and (
            _limit_probability(points, count, corners, cell, independent, z) < 1e-15
        ):
            probability = _far_probability(points, count, corners, cell, z)
        cells[PROBABILITY, cell] = probability if probability > 1e-280 else 1e-280


@routine
def _reset(points: Floats, count: int) -> None:
    for c in range(count + 1):
        points[EXCESS, c] = 0.0
    points[RATE, count] = points[BEND, count] = 0.0


@routine
def guarded_step(z: float, score: float, bend: float, low: float, high: float) -> tuple[float, float, float]:
    """The next z of a Newton search for a maximum between `low` and `high`, and the narrowed bracket."""
    if score > 0:
        low = z
    else:
        high = z
    step = -score / bend if abs(score) < -0.7 * bend else math.copysign(0.7, score)
    return (z + step if low <= z + step <= high else 0.5 * (low + high)), low, high


@routine
def maximise(points: Floats, count: int, corners: Ints, cells: Floats, size: int) -> float:
    """The z of greatest likelihood. It is infinite if nothing fits better than a perfect correlation."""
    _reset(points, count)
    z, previous, low, high, steps = 0.0, 0.0, -Z_LIMIT, Z_LIMIT, 0
    while steps < MOST_STEPS and (steps == 0 or abs(z - previous) > TOLERANCE):
        _evaluate(points, count, corners, cells, size, previous, z)
        score = bend = 0.0
        for cell in range(size):
            inverse = 1.0 / cells[PROBABILITY, cell]
            if inverse > 1e279:  # An observed rectangle has become impossible, so z has gone too far.
                score, bend = -z, 0.0
                break
            first = _rectangle(points, np.intp(RATE), corners, cell) * inverse
            score += cells[WEIGHT, cell] * first
            bend += cells[WEIGHT, cell] * (_rectangle(points, np.intp(BEND), corners, cell) * inverse - first * first)
        previous = z
        z, low, high = guarded_step(z, score, bend, low, high)
        steps += 1
    if steps < 7:
        return z
    gain = total = 0.0
    for cell in range(size):
        limit = _limit_probability(points, count, corners, cell, cells[INDEPENDENT, cell], z)
        if limit < 1e-15:
            return z if abs(z) < Z_LIMIT - 0.1 else math.inf * z
        gain += cells[WEIGHT, cell] * math.log(limit / cells[PROBABILITY, cell])
        total += cells[WEIGHT, cell]
    return math.inf * z if gain > -1e-9 * total else z


@formula
def _edge_mass(points: Floats, count: int, row: np.intp, high: int, low: int) -> float:
    upper, upper_tail = (points[row, high], points[row + 1, high]) if high < count else (1.0, 0.0)
    lower, lower_tail = (points[row, low], points[row + 1, low]) if low < count else (-1.0, 0.0)
    return mass(lower, lower_tail, upper, upper_tail)


@routine
def differentiate(points: Floats, count: int, corners: Ints, cells: Floats, size: int, z: float) -> None:
    """Set each rectangle's score for rho and its edge rows."""
    _reset(points, count)
    _evaluate(points, count, corners, cells, size, 0.0, z)
    cosh, sinh = math.cosh(z), math.sinh(z)
    for side in range(2):
        known, other = points[H + side], points[K - side]
        given, tails = points[K_GIVEN_H + 2 * side], points[K_TAIL + 2 * side]
        for c in range(count):
            standardised = other[c] * cosh - known[c] * sinh
            given[c] = standardised
            tails[c] = tail(standardised)
    for cell in range(size):
        inverse = 1.0 / cells[PROBABILITY, cell]
        cells[SCORE, cell] = _rectangle(points, np.intp(RATE), corners, cell) * inverse * cosh * cosh
        for edge in range(2):
            along_k = _edge_mass(
                points, count, np.intp(K_GIVEN_H), corners[cell, 2 * edge], corners[cell, 2 * edge + 1]
            )
            along_h = _edge_mass(points, count, np.intp(H_GIVEN_K), corners[cell, edge], corners[cell, edge + 2])
            cells[H_HIGH_EDGE + edge, cell] = along_k * inverse
            cells[K_HIGH_EDGE + edge, cell] = along_h * inverse


@kernel
def excess(h: Floats, k: Floats, z: Floats, out: Floats) -> None:
    """Phi2(h, k; tanh z) - Phi(h) Phi(k), entry by entry."""
    points = np.empty((POINT_ROWS, 1))
    for c in range(len(out)):
        points[H, 0], points[K, 0], points[EXCESS, 0] = h[c], k[c], 0.0
        _integrate(points, points.shape[1], 0.0, z[c])
        out[c] = points[EXCESS, 0]
