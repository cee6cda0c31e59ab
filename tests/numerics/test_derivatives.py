"""Analytic derivatives against finite differences, at random points."""

import numpy as np
import pytest
from support import THREE_FACTORS, example_data

from ogive.language.compiler import compile_spec
from ogive.numerics.incomplete import IncompleteCases
from ogive.numerics.moments import MomentModel
from ogive.numerics.solution import Solution

MODELS = {
    "delta": THREE_FACTORS + "free calm1 <-> energy1, calm -> social1",
    "theta": THREE_FACTORS + "parameterization theta\nfactor g: calm energy social",
    "covariates": THREE_FACTORS + "regress calm: age sex\nregress energy: calm\nfree age -> calm2",
    "ordinal mediator": "regress calm1: age\nregress calm2: calm1\nregress calm3: calm2 calm1",
    "feedback": THREE_FACTORS + "regress calm: energy age\nregress energy: calm social",
    "mixed": THREE_FACTORS + "continuous calm2 energy1\nregress calm: age",
    "groups": THREE_FACTORS + "groups site\ninvariance loadings",
    "residuals": THREE_FACTORS + "groups site\ninvariance residuals",
    "constrained": THREE_FACTORS + "parameter k\nconstrain [calm -> calm2] = exp(k) * sqrt([calm -> calm1]) / 2",
    "continuous": "continuous calm1 - calm4\nfactor f: calm1 - calm4\nregress f: age w\nfix f -> calm1 = 1",
}


def differences(function, free, step=1e-6):
    return np.array(
        [(function(free + move) - function(free - move)) / (2 * step) for move in step * np.eye(len(free))]
    ).T


@pytest.fixture(params=MODELS, scope="module")
def point(request):
    job = compile_spec(MODELS[request.param], data=example_data("wellbeing"))
    engine = MomentModel(job.analysis.model, job.layout)
    free = np.random.default_rng(0).uniform(0.1, 0.3, engine.table.size)
    for column, entry in zip(engine.model.columns, engine.model.parameters, strict=True):
        if column >= 0 and (entry.key.is_variance or entry.key.kind == "scale"):
            free[column] += 0.8
    return engine, free


def test_jacobian_of_the_moments(point):
    engine, free = point
    wanted = differences(lambda at: engine.at(at).statistics, free)
    np.testing.assert_allclose(engine.at(free).jacobian.dense, wanted, atol=1e-7)


@pytest.mark.parametrize("figure", ["entries", "standardised", "deviations", "means", "total_effects"])
def test_derived_figures(point, figure):
    engine, free = point
    groups, count = len(engine.groups), len(engine.model.conditioned)

    def figures(at):
        own = getattr(
            Solution(engine.at(at), [np.ones(count)] * groups, [np.eye(count) + 0.3] * groups).groups[-1], figure
        )
        return own(*np.indices((engine.count,) * 2).reshape(2, -1)) if figure == "total_effects" else own

    with np.errstate(all="ignore"):
        wanted = differences(lambda at: figures(at).values, free)
        np.testing.assert_allclose(figures(free).matrix(len(free)), wanted, atol=1e-7)


def test_scores_and_information_with_missing_values():
    job = compile_spec("items verbal1 - number3", data=example_data("abilities"))
    weights = np.random.default_rng(0).uniform(0.5, 2, 500)
    cases = IncompleteCases(job.layout, job.source.groups[0].numbers, weights)
    statistics = cases.saturated() * np.random.default_rng(1).uniform(0.98, 1.02, job.layout.size)
    gradient = differences(lambda at: np.array([-cases.expect(at).deviance / 2]), statistics, 1e-4)[0]
    np.testing.assert_allclose(cases.scores(statistics) @ weights, gradient, atol=1e-5)
    hessian = differences(lambda at: cases.scores(at) @ weights, statistics)
    np.testing.assert_allclose(cases.information(statistics), -hessian, atol=1e-6)
