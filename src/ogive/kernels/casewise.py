"""Correlations whose likelihood differs from case to case: polyserial, and polychoric given covariates.

An ordinal variable comes as the rows LOW and HIGH, each case's bounds on its standardised residual (FAR stands for
infinity), and MASS, the probability between them. Each kernel returns z = atanh(rho), and fills `scores` with the
derivatives of each case's log-likelihood: first for rho, then two for each variable.
"""

import math

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.kernels import bivariate as b
from ogive.kernels.compiler import kernel
from ogive.kernels.normal import density, mass, tail

HIGH, LOW, MASS = range(3)
FAR = 1e6


@kernel
def conditional_polychoric(first: Floats, second: Floats, weights: Floats, scores: Floats) -> float:
    """The two derivatives for a variable are those for its high and its low bound."""
    size = len(weights)
    points, cells = np.empty((b.POINT_ROWS, 4 * size + 1)), np.empty((b.CELL_ROWS, size))
    corners, count = np.empty((size, 4), np.uint32), 0
    for case in range(size):
        cells[b.INDEPENDENT, case], cells[b.WEIGHT, case] = first[MASS, case] * second[MASS, case], weights[case]
        for which in range(4):
            h, k = first[which >> 1, case], second[which & 1, case]
            finite = (abs(h) < FAR) & (abs(k) < FAR)
            points[b.H, count], points[b.K, count] = h, k
            corners[case, which] = count if finite else 4 * size
            count += finite
    for case in range(size):
        for which in range(4):
            corners[case, which] = corners[case, which] if corners[case, which] < count else count
    z = b.maximise(points, count, corners, cells, size)
    if math.isinf(z):
        return z
    b.differentiate(points, count, corners, cells, size, z)
    for case in range(size):
        scores[0, case] = cells[b.SCORE, case]
    for edge in range(4):
        bounds = first[edge] if edge < 2 else second[edge - 2]
        sign, masses, out = 1.0 - 2.0 * (edge & 1), cells[b.H_HIGH_EDGE + edge], scores[1 + edge]
        for case in range(size):
            out[case] = sign * density(bounds[case]) * masses[case] if abs(bounds[case]) < FAR else 0.0
    return z


@kernel
def polyserial(ordinal: Floats, standardised: Floats, weights: Floats, z: float, scores: Floats) -> float:
    """Search from z. The ordinal variable's derivatives are for its bounds; `scores[3:]` is left to the caller.

    Given y, the ordinal variable lies below h with probability Phi(a), where a = h cosh z - y sinh z
    (Olsson, Drasgow & Dorans 1982).
    """
    size = len(weights)
    highs, lows, upper, lower = ordinal[HIGH], ordinal[LOW], scores[1], scores[2]
    low, high, settled = -b.Z_LIMIT, b.Z_LIMIT, False
    for _ in range(b.MOST_STEPS):
        cosh, sinh = math.cosh(z), math.sinh(z)
        for case in range(size):
            top = highs[case] * cosh - standardised[case] * sinh
            bottom = lows[case] * cosh - standardised[case] * sinh
            inverse = 1.0 / (mass(bottom, tail(bottom), top, tail(top)) + 1e-300)
            upper[case] = density(top) * inverse if highs[case] < FAR else 0.0
            lower[case] = -density(bottom) * inverse if lows[case] > -FAR else 0.0
        score = bend = 0.0
        for case in range(size):
            y = standardised[case]
            top, bottom = highs[case] * cosh - y * sinh, lows[case] * cosh - y * sinh
            rise, fall = highs[case] * sinh - y * cosh, lows[case] * sinh - y * cosh
            first = upper[case] * rise + lower[case] * fall
            second = upper[case] * top * (1.0 - rise * rise) + lower[case] * bottom * (1.0 - fall * fall)
            score += weights[case] * first
            bend += weights[case] * (second - first * first)
            scores[0, case], upper[case], lower[case] = first * cosh * cosh, upper[case] * cosh, lower[case] * cosh
        if settled:
            break
        previous = z
        z, low, high = b.guarded_step(z, score, bend, low, high)
        settled = abs(z - previous) <= b.TOLERANCE
    return z if abs(z) < 5.0 else math.inf * z


@kernel
def subtract_margin(crossed: Floats, levers: Floats, influences: Floats, influence: Floats) -> None:
    """Take out what each case does to a correlation through one margin's estimates (Muthen 1984)."""
    for estimate in range(len(levers)):
        own, pull = influences[estimate], np.dot(levers[estimate], crossed)
        for case in range(len(influence)):
            influence[case] -= pull * own[case]


@kernel
def own_influence(scores: Floats, both: Flags, weights: Floats, influence: Floats) -> None:
    """The influence if the margins were known. `scores[1:]` become the terms of its derivatives for the margins."""
    first, information = scores[0], 0.0
    for case in range(len(both)):
        influence[case] = first[case] if both[case] else 0.0
        information += weights[case] * influence[case] * influence[case]
    for case in range(len(both)):
        influence[case] /= information
    for number in range(1, len(scores)):
        row = scores[number]
        for case in range(len(both)):
            row[case] *= influence[case] * weights[case]
