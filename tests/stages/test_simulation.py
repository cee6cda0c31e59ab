"""Intervals cover, and tests reject true models at their stated rate. Each range is about three Monte Carlo errors."""

import numpy as np
import pandas as pd
import pytest
from support import simulate

import ogive

LOADINGS = np.kron(np.eye(2), np.array([[0.8], [0.7], [0.6], [0.5]]))
TWO_FACTORS = "factor f: y1 - y4\nfactor g: y5 - y8\n"


@pytest.mark.parametrize(("cuts", "missing"), [((0.3,), 0), ((-1.2, -0.4, 0.3, 1.0), 0.15)], ids=["binary", "gaps"])
def test_coverage_and_rejection(cuts, missing):
    random, covered, rejected = np.random.default_rng(1), [], []
    slopes = LOADINGS.sum(axis=1) / np.sqrt(1 - LOADINGS.sum(axis=1) ** 2)
    for _ in range(500):
        frame = simulate(random, 1000, LOADINGS, cuts)
        result = ogive.fit(TWO_FACTORS, frame.mask(random.random(frame.shape) < missing)).to_dict()
        rows = result["parameters"][:9] + result["irt"][:8]
        truths = [*LOADINGS.sum(axis=1), 0.3, *slopes]
        covered.append(
            [abs(row["estimate"] - truth) < 1.96 * row["se"] for row, truth in zip(rows, truths, strict=True)]
        )
        rejected.append(result["fit"]["p"] < 0.05)
    assert 0.935 < np.mean(covered) < 0.965
    assert np.mean(covered, axis=0).min() > 0.915
    assert 0.02 < np.mean(rejected) < 0.08


@pytest.mark.parametrize("cuts", [(0.2,), (-0.5, 0.6), (-1.0, 0.0, 1.0)], ids=["two", "three", "four"])
def test_difference_tests_hold_their_level(cuts):
    """The groups differ in their factor's mean and variance, and in nothing else."""
    random, rejected = np.random.default_rng(2), []
    loadings = np.array([0.8, 0.7, 0.6, 0.7, 0.6, 0.75])
    cutting = np.array(cuts)[:, None, None] + np.linspace(-0.5, 0.5, 6)
    for _ in range(300):
        group = np.repeat([0, 1], 700)
        factor = (random.normal(size=1400) * (1 + 0.2 * group) + 0.3 * group)[:, None]
        responses = factor * loadings + np.sqrt(1 - loadings**2) * random.normal(size=(1400, 6))
        frame = pd.DataFrame((responses > cutting).sum(axis=0)).add_prefix("y").assign(site=group)
        steps = ogive.fit("groups site\nfactor f: y0 - y5\ninvariance steps", frame).to_dict()["steps"]
        rejected.append([not step["holds"] for step in steps[1:]])
    assert np.mean(rejected, axis=0).max() < 0.09
    assert 0.025 < np.mean(rejected) < 0.075


def test_clustered_errors_match_the_spread_of_estimates():
    random, estimates, errors = np.random.default_rng(3), [], []
    for _ in range(300):
        school = np.repeat(np.arange(80), 10)
        frame = simulate(random, 800, [0.7] * 4, (-0.5, 0.5), shift=random.normal(0, 0.5, (80, 1))[school])
        spec = "factor f: y1 - y4\ncluster school\nweight w"
        rows = ogive.fit(spec, frame.assign(school=school, w=random.uniform(0.3, 2, 800))).to_dict()["parameters"]
        estimates.append([row["estimate"] for row in rows if row["free"]])
        errors.append([row["se"] for row in rows if row["free"]])
    ratios = np.mean(errors, axis=0) / np.std(estimates, axis=0)
    assert ratios.min() > 0.87
    assert ratios.max() < 1.13


@pytest.mark.parametrize("cuts", [(-0.5, 0.8), ()], ids=["ordinal", "continuous"])
def test_omegas_error_matches_its_spread(cuts):
    random = np.random.default_rng(4)
    spec = TWO_FACTORS + "report reliability"
    tables = [ogive.fit(spec, simulate(random, 600, LOADINGS, cuts)).to_dict()["reliability"] for _ in range(250)]
    estimates, errors = (np.array([[row[key] for row in table] for table in tables]) for key in ("estimate", "se"))
    assert errors.mean(axis=0) / estimates.std(axis=0) == pytest.approx(1, abs=0.14)
