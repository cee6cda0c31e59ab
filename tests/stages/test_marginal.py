"""Marginal likelihood and scores, against independent integrals, finite differences and simulation."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import ndtr
from scipy.stats import multivariate_normal
from support import SPECS, THREE_FACTORS, codes, example_data, fit_example, simulate

import ogive
from ogive.cli import commands
from ogive.language.compiler import compile_spec
from ogive.numerics.marginal.likelihood import marginal_point
from ogive.stages.marginal.search import fit_marginal
from ogive.stages.marginal.starts import outline_sample

MML = "\nestimator mml\n"
CALM = "factor calm: calm1 - calm4\n"
TWO = CALM + "factor energy: energy1 - energy4\n"


def engine_fit(spec, frame):
    job = compile_spec(spec + MML, data=frame)
    return fit_marginal(job, outline_sample(job))


def test_item_response_theory_and_factor_analysis_give_the_same_pattern_probabilities():
    """Takane & de Leeuw's equation 1, by Ogive's integral over the factors, against their equation 4, an orthant."""
    loadings, correlation = np.array([[0.8, 0], [0.6, 0.3], [0, 0.7], [0.2, 0.5]]), 0.4
    thresholds, among = np.array([-0.5, 0.2, 0.8, 0.0]), np.array([[1, correlation], [correlation, 1]])
    rows = "".join(f"  y{k + 1} {a} {b}\n" for k, (a, b) in enumerate(loadings))
    fixed = "".join(f"fix threshold(y{k + 1}, 1) = {value}\n" for k, value in enumerate(thresholds))
    frame = pd.DataFrame(product((0, 1), repeat=4), columns=["y1", "y2", "y3", "y4"])
    fit = engine_fit(f"pattern f g\n{rows}{fixed}fix f <-> f = 1, g <-> g = 1, f <-> g = {correlation}", frame)
    by_factors = np.exp(fit.search.point.log_likelihoods[0][fit.patterns[0].of_row])
    responses = multivariate_normal(cov=loadings @ among @ loadings.T + np.eye(4), seed=0)
    is_high = frame.to_numpy() == 1
    limits = zip(np.where(is_high, 12, thresholds), np.where(is_high, thresholds, -12), strict=True)
    assert by_factors == approx([responses.cdf(high, lower_limit=low) for high, low in limits], abs=2e-5)
    assert by_factors.sum() == approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "spec",
    [
        TWO + "link logit",
        TWO + "regress energy: calm age\nfree sex -> calm1",
        THREE_FACTORS + "factor g: calm energy social",
        CALM + "nominal calm1\ncontinuous calm2",
        CALM + "groups site\ninvariance loadings",
        CALM + "constrain [calm -> calm2] = [calm -> calm1] ^ 2",
    ],
    ids=["correlated", "regressions", "second order", "mixed", "groups", "constrained"],
)
def test_scores_and_information_are_the_likelihoods_derivatives(spec, monkeypatch):
    monkeypatch.setattr("ogive.numerics.marginal.integral._INFORMATION_FLOPS", np.inf)
    fit = engine_fit(spec, example_data("wellbeing")[:600])
    direction = np.random.default_rng(0).normal(size=len(fit.search.free)) * 1e-5
    ahead, behind = (marginal_point(fit.mapping, fit.integrals, fit.search.free + sign * direction) for sign in (1, -1))
    assert (behind.pull - ahead.pull) / 2 == approx(
        fit.information @ direction, rel=2e-3, abs=2e-3 * np.abs(fit.information @ direction).max()
    )
    away = fit.search.free + 2e3 * direction
    here, ahead, behind = (marginal_point(fit.mapping, fit.integrals, away + sign * direction) for sign in (0, 1, -1))
    assert (behind.value - ahead.value) / 4 == approx(here.pull @ direction, rel=1e-4)


def test_one_model_by_every_rule_has_one_likelihood(monkeypatch):
    """A second-order factor over three others is the same model as three correlated factors."""
    separate, tiered = (
        fit_example(THREE_FACTORS + MML),
        fit_example(THREE_FACTORS + "factor g: calm energy social" + MML),
    )
    assert ("split by factor" in separate.summary(), "summed alone" in tiered.summary()) == (True, True)
    assert tiered.fit["log_likelihood"] == approx(separate.fit["log_likelihood"], abs=0.03)
    from ogive.ir import factoring

    for rule, within in (("joint", 0.03), ("sampled", 0.5)):
        monkeypatch.setattr(factoring, "_rule", lambda *_, rule=rule: rule)
        other = fit_example(THREE_FACTORS + MML)
        assert other.fit["log_likelihood"] == approx(separate.fit["log_likelihood"], abs=within)
        for column in ("estimate", "se"):
            assert other.irt[column].tolist() == approx(separate.irt[column].tolist(), rel=0.01, abs=0.003)


def test_many_factors_are_recovered():
    loadings = np.kron(np.eye(7), np.array([[0.8], [0.7], [0.75]]))
    frame = simulate(np.random.default_rng(0), 500, loadings, (-0.8, 0, 0.8))
    spec = "".join(f"factor f{k}: y{3 * k + 1} - y{3 * k + 3}\n" for k in range(7))
    result = ogive.fit(spec + MML, frame)
    table = result.parameters[:42]
    assert result.fit["integration_error"] < 0.6
    assert (np.abs(table["standardized"] - [*loadings.sum(axis=1), *[0.3] * 21]) / table["standardized_se"]).max() < 3.5


def test_intervals_cover_and_the_tests_hold_their_level():
    random, covered, rejected = np.random.default_rng(1), [], []
    loadings = np.array([0.8, 0.7, 0.6, 0.5, 0.7, 0.6])
    for _ in range(200):
        frame = simulate(random, 600, loadings, (-0.6, 0.5)).mask(random.random((600, 6)) < 0.1)
        result = ogive.fit("factor f: y1 - y6\nreport itemfit" + MML, frame).to_dict()
        covered += [
            abs(row["standardized"] - own) < 1.96 * row["standardized_se"]
            for row, own in zip(result["parameters"], loadings, strict=False)
        ]
        rejected.append([result["fit"]["p"] < 0.05, np.mean([row["p"] < 0.05 for row in result["itemfit"]])])
    assert 0.93 < np.mean(covered) < 0.97
    assert np.mean(rejected, axis=0) == approx(0.05, abs=0.04)


def test_continuous_indicators_beside_an_unrelated_item_give_normal_ml():
    spec, frame = "factor f: verbal1 - verbal3\nfactor g: number1 - number3\n", example_data("abilities")
    normal = ogive.fit(spec, frame).parameters
    mixed = ogive.fit(spec + "free threshold(task1, 1)" + MML, frame).parameters.loc[normal.index]
    for column in ("estimate", "se"):
        assert mixed[column].tolist() == approx(normal[column].tolist(), rel=2e-3, nan_ok=True)


def test_weights_and_clusters_give_a_sandwich():
    frame = example_data("wellbeing")
    plain = ogive.fit(CALM + "robust" + MML, frame).parameters
    doubled = ogive.fit(CALM + "cluster pupil" + MML, pd.concat([frame, frame])).parameters
    assert doubled["se"].tolist() == approx((plain["se"] * (1200 / 1199) ** 0.5).tolist(), rel=2e-3, nan_ok=True)
    repeated = ogive.fit(CALM + "frequency k" + MML, frame.assign(k=1 + frame.index % 3)).parameters
    weighted = ogive.fit(CALM + "weight k" + MML, frame.assign(k=1 + frame.index % 3)).parameters
    assert weighted["estimate"].tolist() == approx(repeated["estimate"].tolist(), abs=2e-3)


def test_likelihood_ratios_and_invariance_steps():
    free, equal = fit_example(CALM + MML), fit_example(CALM + "equal calm -> calm1 - calm4" + MML)
    gap = 2 * (free.fit["log_likelihood"] - equal.fit["log_likelihood"])
    assert ogive.compare(equal, free)[["chi_square", "df"]].tolist() == approx([gap, 3])
    steps = fit_example(CALM + "groups site\ninvariance steps" + MML).to_dict()["steps"]
    assert [step["except"] for step in steps if step["holds"] is False] == ["invariance intercepts except calm3"]


def test_nominal_slopes_sum_to_zero_and_unfold():
    result = ogive.run(SPECS / "nominal.ogive")
    table, points = result.irt["estimate"], {row["name"]: row["estimate"] for row in result.to_dict()["unfolding"]}
    slopes, intercepts = (
        np.array([table[name.format(k)] for k in range(1, 6)])
        for name in ("slope(calm3[{}], calm)", "intercept(calm3[{}])")
    )
    places, biases = (
        np.array([points[name.format(k)] for k in range(1, 6)])
        for name in ("point(calm3[{}], calm)", "bias(calm3[{}])")
    )
    assert (slopes.sum(), intercepts.sum()) == approx((0, 0), abs=1e-9)
    assert (np.diff(slopes) > 0).all()
    by_logits, by_distances = np.exp(slopes * 0.7 + intercepts), biases * np.exp(-((places - 0.7) ** 2))
    assert by_logits / by_logits.sum() == approx(by_distances / by_distances.sum())


def test_a_slope_that_runs_off_is_named():
    frame = simulate(np.random.default_rng(0), 300, [0.8, 0.7, 0.6, 0.7])
    result = ogive.fit("factor f: y1 - y5" + MML, frame.assign(y5=frame["y1"]))
    assert (result.converged, codes(result)) == (False, ["heywood", "not-converged"])
    assert "y1" in result.warnings[0].message


def test_what_cannot_be_integrated_is_refused():
    frame = simulate(np.random.default_rng(0), 200, [0.5] * 39)
    with pytest.raises(ogive.SpecError, match=r"(?s)13 dimensions.*DWLS"):
        ogive.fit("".join(f"factor f{k}: y{3 * k + 1} - y{3 * k + 3}\n" for k in range(13)) + MML, frame)
    with pytest.raises(ogive.SpecError, match=r"(?s)residual covariance.*factor pair: y1 y2"):
        ogive.fit("factor f: y1 - y5\nfree y1 <-> y2" + MML, frame)
    with pytest.raises(ogive.FitError, match="not identified"):
        ogive.fit("factor f: y1 - y5\nfactor g: y6 y7\northogonal" + MML, frame)


def test_a_score_depends_on_its_row_alone(tmp_path):
    frame = example_data("wellbeing")
    ogive.fit(TWO + "id pupil\ngroups site\ninvariance intercepts\nregress calm: age", frame).save(
        tmp_path / "fit.json"
    )
    result = ogive.load(tmp_path / "fit.json")
    everyone = result.scores(frame)
    assert everyone.columns.tolist() == ["id", "calm", "calm_se", "energy", "energy_se"]
    pd.testing.assert_frame_equal(result.scores(frame.iloc[[700]]), everyone.iloc[[700]])
    north = everyone[frame["site"] == "north"]
    assert (north["calm"].mean(), north["calm"].var() + (north["calm_se"] ** 2).mean()) == approx((0, 1), abs=0.05)
    silent = frame.iloc[[0] * 4].assign(
        **dict.fromkeys(frame.columns[6:], np.nan), age=[13, 17, 13, np.nan], site=["north", "north", "south", "north"]
    )
    with pytest.warns(ogive.OgiveWarning, match="not-scored"):
        young, old, southern, ageless = result.scores(silent)["calm"]
    assert (old > young, southern != young, np.isnan(ageless)) == (True, True, True)
    with pytest.raises(ogive.DataError, match=r"calm2 is 7 on row 3 .*never saw"):
        result.scores(frame[:5].assign(calm2=[1, 2, 7, 3, 4]))


def test_scores_allow_for_a_residual_covariance():
    """Against the mean of the factor among simulated people with each pattern."""
    random = np.random.default_rng(0)
    factor, shared = random.normal(size=(2, 400_000, 1))
    responses = (
        0.6 * factor + shared * [0.6, -0.6, 0, 0] + random.normal(size=(400_000, 4)) * np.sqrt([0.28, 0.28, 0.64, 0.64])
    )
    frame = pd.DataFrame(responses > 0.2, columns=["a", "b", "c", "d"]).astype(int)
    truth = frame.assign(f=factor).groupby(["a", "b", "c", "d"])["f"].agg(["mean", "std"]).reset_index()
    scores = ogive.fit("factor f: a b c d\nfree a <-> b", frame).scores(truth)
    assert scores[["f", "f_se"]].to_numpy() == approx(truth[["mean", "std"]].to_numpy(), abs=0.025)


def test_least_squares_scores_follow_the_reported_irt_parameters():
    result = ogive.run(SPECS / "lsat6.ogive")
    slopes, intercepts = (result.irt.query("kind == @kind")["estimate"].to_numpy() for kind in ("slope", "intercept"))
    theta, answers = np.linspace(-8, 8, 801), np.array([1, 0, 1, 1, 0])
    weights = np.exp(-(theta**2) / 2) * ndtr((2 * answers - 1) * (np.outer(theta, slopes) + intercepts)).prod(axis=1)
    person = pd.DataFrame([answers], columns=[f"item{k}" for k in range(1, 6)])
    assert result.scores(person)["ability"][0] == approx(weights @ theta / weights.sum(), abs=1e-5)


def test_the_command_keeps_ids_and_says_what_is_infinite(tmp_path, capsys):
    ogive.fit("id who\nfactor f: item1 - item5", example_data("lsat6").assign(who=1)).save(tmp_path / "fit.json")
    (tmp_path / "new.csv").write_text("who,item1,item2,item3,item4,item5\n007,1,1,1,1,1\n=A1,0,0,0,0,0\n9,,,,,\n")
    commands(["score", str(tmp_path / "fit.json"), str(tmp_path / "new.csv"), "--method", "ml"], standalone_mode=False)
    printed = capsys.readouterr()
    assert printed.out == "id,f,f_se\n007,inf,inf\n'=A1,-inf,inf\n9,,\n"
    assert "infinite in 2 rows" in printed.err


@pytest.mark.parametrize("estimator", ["", MML + "link logit", MML + "continuous calm2"])
def test_origins_and_units_change_neither_the_fit_nor_the_scores(estimator):
    frame, spec = example_data("wellbeing"), CALM + "regress calm: age sex" + estimator
    near = frame.assign(age=frame["age"] - 15)
    far = frame.assign(
        age=2020 - frame["age"], calm2=frame["calm2"] / 1e4 + 1 if "continuous" in spec else frame["calm2"]
    )
    first, second = ogive.fit(spec, near), ogive.fit(spec, far)
    assert (codes(first), codes(second)) == ([], [] if estimator else ["far-origin"])
    for column in ("standardized", "standardized_se"):
        assert second.parameters[column][:6].abs().tolist() == approx(
            first.parameters[column][:6].abs().tolist(), rel=5e-3
        )
    pd.testing.assert_frame_equal(first.scores(near), second.scores(far), atol=1e-3)


def test_a_model_from_thresholds_scores_only_with_declared_codes():
    spec = (
        "items a b c\ncases 500\ncorrelations\n 1\n .5 1\n .4 .4 1\nthresholds\n -1 1\n -1 1\n -1 1\nfactor f: a b c\n"
    )
    person = pd.DataFrame({"a": [1], "b": [1], "c": [1]})
    with pytest.raises(ogive.DataError, match="how a is coded"):
        ogive.fit(spec).scores(person)
    assert ogive.fit(spec + "ordinal a b c: 0 1 2").scores(person)["f"][0] == approx(0, abs=1e-9)
