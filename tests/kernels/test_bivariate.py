"""The normal kernels against SciPy's quadrature and optimiser."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize
from scipy.special import ndtr, ndtri

import ogive
from ogive.kernels.bivariate import excess


def rectangle(low, high, bottom, top, rho):
    def slice_at(x):
        a, b = (np.array([bottom, top]) - rho * x) / np.sqrt(1 - rho * rho)
        return np.exp(-x * x / 2) / np.sqrt(2 * np.pi) * (ndtr(-a) - ndtr(-b) if a > 0 else ndtr(b) - ndtr(a))

    low, high = max(low, -9), min(high, 9)
    kinks = [edge / rho for edge in (bottom, top) if low < edge / rho < high]
    return integrate.quad(slice_at, low, high, points=kinks or None, epsabs=0, epsrel=1e-11, limit=200)[0]


@pytest.mark.parametrize("rho", [-0.9999, -0.95, -0.3, 0.05, 0.6, 0.99])
def test_distribution_function(rho):
    h, k = np.random.default_rng(0).uniform(-3, 3, (2, 20))
    found = np.empty(20)
    excess(h, k, np.full(20, np.arctanh(rho)), found)
    wanted = [rectangle(-np.inf, a, -np.inf, b, rho) for a, b in zip(h, k, strict=True)]
    np.testing.assert_allclose(found + ndtr(h) * ndtr(k), wanted, atol=1e-10)


@pytest.mark.parametrize(
    "table",
    [
        [[30, 10], [12, 48]],
        [[9990, 4], [5, 1]],
        [[500, 1], [2, 497]],
        [[1, 5, 40], [6, 30, 7], [35, 4, 0]],
        [[900, 10, 0, 1], [8, 700, 9, 0], [0, 11, 800, 7], [0, 0, 6, 600]],
        [[20, 15, 9, 3, 0], [4, 9, 14, 18, 25]],
    ],
    ids=["plain", "rare", "near 1", "negative", "a stray case in a far corner", "unequal"],
)
def test_polychoric_maximises_the_likelihood(table):
    table = np.array(table)
    rows, columns = (ndtri(np.append(0, table.sum(axis).cumsum()) / table.sum()) for axis in (1, 0))
    cells = np.argwhere(table)

    def deviance(rho):
        return -sum(
            table[u, v] * np.log(rectangle(*rows[u : u + 2], *columns[v : v + 2], rho) + 1e-300) for u, v in cells
        )

    wanted = optimize.minimize_scalar(deviance, bounds=(-0.99999, 0.99999), method="bounded", options={"xatol": 1e-9}).x
    frame = pd.DataFrame(cells.repeat(table[table > 0], axis=0), columns=["a", "b"])
    assert ogive.polychoric(frame).loc["a", "b"] == pytest.approx(wanted, abs=1e-6)
