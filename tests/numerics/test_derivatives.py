"""Analytic derivatives against finite differences, at random points."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from support import THREE_FACTORS, example_data

import ogive
from ogive.ir.layout import Layout
from ogive.language.compiler import compile_spec
from ogive.numerics.incomplete import IncompleteCases
from ogive.numerics.moments import MomentModel
from ogive.numerics.solution import Solution
from ogive.numerics.weights import BlockWeight, NormalBlock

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


CONTINUOUS = {
    "factors": "factor f: verbal1 - verbal3\nfactor g: number1 - number3\nfree verbal1 <-> number1, f -> number2",
    "means": "factor f: verbal1 - number3\nfix mean(verbal1) = 0\nfree mean(f)\nequal f -> verbal2, f -> verbal3",
    "paths": "factor f: verbal1 - verbal3\nregress number1: f\nregress number2: number1 f\nfix scale(f) = 1",
    "constrained": "factor f: verbal1 - number3\nconstrain [f -> verbal2] = [f -> verbal1] ^ 2",
}


@pytest.mark.parametrize("name", CONTINUOUS)
def test_the_information_from_outer_products_is_the_likelihoods(name):
    frame = example_data("abilities").dropna().reset_index()
    frame.loc[::3, "verbal2"] = frame.loc[1::3, ["number1", "verbal3"]] = np.nan
    result = ogive.fit(CONTINUOUS[name], frame)
    job, free = compile_spec(CONTINUOUS[name], data=frame), result.record["solution"]["free"]
    engine, cases = MomentModel(job.analysis.model, job.layout), job.source.groups[0]
    incomplete = IncompleteCases(job.layout, cases.numbers, cases.row_weights)
    assert incomplete.has_few_patterns

    def gradient(at):
        moments = engine.at(at)
        return moments.jacobian.cross(incomplete.scores(moments.statistics).sum(axis=1))

    wanted = np.linalg.inv(-differences(gradient, free))
    np.testing.assert_allclose(result.record["solution"]["covariance"], wanted, rtol=1e-4, atol=1e-6 * wanted.max())

    moments = engine.at(free)
    weight = BlockWeight(
        [NormalBlock(job.layout, np.linalg.inv(job.layout.matrix(moments.statistics)), 7)], job.layout.size
    )
    dense = moments.jacobian.dense.T
    np.testing.assert_allclose(weight.information(moments.jacobian), weight.times(dense) @ dense.T, atol=1e-9)


def test_a_patterns_stand_ins_have_its_cases_likelihood():
    random, layout = np.random.default_rng(0), Layout(tuple("abcd"), (False,) * 4, (1,) * 4)
    numbers, weights = random.normal(50, [[1], [10], [0.1], [3]], (4, 300)), random.uniform(0.5, 2, 300)
    numbers[0, :100] = numbers[1:3, 100:180] = numbers[3, 297:] = np.nan
    means, covariances = np.full(4, 50.2), np.diag([1, 90, 0.02, 8]) + 0.01
    wanted = sum(
        weight * multivariate_normal(means[seen], covariances[np.ix_(seen, seen)]).logpdf(case[seen])
        for case, seen, weight in zip(numbers.T, ~np.isnan(numbers.T), weights, strict=True)
    )
    found = IncompleteCases(layout, numbers, weights).expect(layout.pack(means, covariances))
    assert found.deviance == pytest.approx(-2 * wanted, rel=1e-11)
