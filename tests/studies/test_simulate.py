"""Drawn data have the distribution that the model states, by formulas that share no code with the drawing."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit, ndtr, softmax
from support import SPECS

import ogive
from ogive.cli import commands

CASES = 200_000
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(61)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
ONE_FACTOR = "binary y1 - y4\nfactor f: y1 - y4\nfix f -> y1 - y4 = 0.7\n"


def assert_share(events, expected):
    assert abs(np.mean(events) - expected) < 4 * np.sqrt(expected * (1 - expected) / len(events))


@pytest.mark.parametrize(
    ("settings", "curve"),
    [
        ("", lambda x: ndtr(x / np.sqrt(1 - 0.49))),
        ("parameterization theta", ndtr),
        ("estimator mml\nlink logit", expit),
    ],
)
def test_binary_items_follow_their_curves(settings, curve):
    data = ogive.simulate(f"{ONE_FACTOR}fix threshold(y1, 1) = 0.8\n{settings}", CASES)
    assert_share(data.y1 == 1, WEIGHTS @ curve(0.7 * NODES - 0.8))
    assert_share((data.y1 == 1) & (data.y2 == 1), WEIGHTS @ (curve(0.7 * NODES - 0.8) * curve(0.7 * NODES)))


def test_a_range_counts_its_names_in_whatever_order_they_were_met():
    spec = "factor a: y1 y3 y10\nfactor b: y2 y4\nfix a -> y1 y3 y10, b -> y2 y4, a <-> b = 0.5\nbinary y1 - y2"
    assert ogive.simulate(spec, 50).nunique().to_dict() == {"y1": 2, "y2": 2, "y3": 50, "y4": 50, "y10": 50}


def test_nominal_categories_follow_the_multinomial_logit():
    spec = """
        nominal y1: a b c
        binary y2 y3
        factor f: y1 - y3
        fix f -> y1[a] = -1
        fix f -> y1[b] = 0.2
        fix mean(y1[a]) = 0.5
        fix f -> y2 y3 = 1
    """
    data = ogive.simulate(spec, CASES)
    shares = softmax(np.outer(NODES, [-1, 0.2, 0.8]) + np.array([0.5, 0, -0.5]), axis=1)
    for category, own in zip("abc", shares.T, strict=True):
        assert_share((data.y1 == category) & (data.y2 == 1), WEIGHTS @ (own * ndtr(NODES)))


def test_groups_covariates_and_continuous_items():
    spec = """
        groups site: north south
        cases in north 60000
        cases in south 40000
        binary treated
        factor f: y1 - y3
        regress f: treated age
        fix f -> y1 - y3 = 2
        fix treated -> f = 0.5
        fix age -> f = -0.3
        fix mean(f) in south = 1
    """
    data = ogive.simulate(spec)
    assert data.site.value_counts().to_dict() == {"north": 60_000, "south": 40_000}
    assert set(data.treated) == {0, 1}
    design = np.column_stack([np.ones(len(data)), data.site == "south", data.treated, data.age])
    slopes, squares = np.linalg.lstsq(design, data.y1)[:2]
    assert slopes == pytest.approx([0, 2, 1, -0.6], abs=0.06)
    assert squares[0] / len(data) == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize(("keyword", "variance"), [("pairs", 3), ("ranks", 2)])
def test_preferences_follow_thurstones_law(keyword, variance):
    data = ogive.simulate(f"{keyword} a b c d\nfix mean(a) = 1", CASES)
    assert_share(data.a_d == 1 if keyword == "pairs" else data.a < data.d, ndtr(1 / np.sqrt(variance)))
    if keyword == "ranks":
        assert (np.sort(data, axis=1) == [1, 2, 3, 4]).all()


@pytest.mark.parametrize(
    "name", ["covariates", "graded", "nominal", "mixed", "invariance", "survey", "second_order", "pairs", "ranks"]
)
def test_a_saved_results_spec_recovers_it_from_drawn_data(name, tmp_path):
    result = ogive.run(SPECS / f"{name}.ogive")
    result.save(tmp_path / "fit.json")
    again = ogive.run(SPECS / f"{name}.ogive", ogive.simulate(tmp_path / "fit.json", 10_000)).parameters
    free = again[again.free]
    assert (abs(free.estimate - result.parameters.estimate[free.index]) < 4 * free.se).all()


def test_the_command_prints_or_saves_the_same_data_for_a_seed(write, tmp_path):
    spec = str(write(ONE_FACTOR + "cases 40", "one.ogive"))
    printed = CliRunner().invoke(commands, ["simulate", spec, "--seed", "3"]).stdout
    CliRunner().invoke(commands, ["simulate", spec, "--seed", "3", "--out", str(tmp_path / "a.csv")])
    assert (tmp_path / "a.csv").read_text() == printed
    assert (pd.read_csv(io.StringIO(printed)) == ogive.simulate(ONE_FACTOR, 40, seed=3)).all(axis=None)
    assert printed != CliRunner().invoke(commands, ["simulate", spec]).stdout
    assert "Will not write over" in str(CliRunner().invoke(commands, ["simulate", spec, "--out", spec]).exception)


@pytest.mark.parametrize(
    ("spec", "cases", "message"),
    [
        ("binary y1 - y4\nfactor f: y1 - y4", 10, "must give a value for f -> y1"),
        (ONE_FACTOR.replace("0.7", "1.2"), 10, "negative variance to y1"),
        (ONE_FACTOR + "fix y1 <-> y2 = 0.9", 10, "No variables could correlate"),
        (ONE_FACTOR.replace("binary", "ordinal"), 10, "categories of y1 are not known"),
        (ONE_FACTOR.replace("binary y1", "binary y2") + "fix threshold(y1, 2) = -1", 10, "do not rise"),
        (ONE_FACTOR + "groups site", 10, "groups are not known"),
        (ONE_FACTOR, 0, "cannot be 0"),
        (ONE_FACTOR, [5, 5], "cannot be 5 and 5"),
        (ONE_FACTOR, 10**12, "the limit is"),
        ("title nothing", 10, "no model"),
    ],
)
def test_what_cannot_be_drawn_is_refused(spec, cases, message):
    with pytest.raises(ogive.SpecError, match=message):
        ogive.simulate(spec, cases)


def test_drawing_from_prepared_columns_says_so():
    result = ogive.fit("compute item1 = 1 - item1\nfactor f: item1 - item5", SPECS / "lsat6.csv")
    with pytest.warns(ogive.OgiveWarning, match="already-prepared"):
        ogive.simulate(result, 10)
