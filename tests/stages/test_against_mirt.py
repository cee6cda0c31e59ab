"""Marginal likelihood, its tests and its scores, against mirt's figures for the same data."""

from functools import cache

import numpy as np
import pytest
from pytest import approx
from support import example_data, fit_example, reference

CASES, FIGURES = reference("mirt")
OTHERS = FIGURES["others"]


@cache
def fitted(name, more=""):
    return fit_example(f"{CASES[name]['spec']}\nestimator mml\nlink logit\n{more}", CASES[name]["data"])


@pytest.mark.parametrize("name", CASES)
def test_likelihood_slopes_and_intercepts(name):
    result, wanted = fitted(name), FIGURES["cases"][name]
    assert result.fit["log_likelihood"] == approx(wanted["log_likelihood"], abs=0.03)
    for item, rows in wanted["items"].items():
        found = result.irt.query("item == @item and kind != 'difficulty'")
        for column, figures in zip(("estimate", "se"), rows, strict=False):
            assert found[column].tolist() == approx(figures, rel=3e-3, abs=3e-3), item


@pytest.mark.parametrize("method", OTHERS["scores"])
def test_scores(method):
    wanted = np.array(OTHERS["scores"][method], object)
    found = fitted("graded_with_gaps").scores(example_data("wellbeing")[:40], method)[["f", "f_se"]].to_numpy()
    is_finite = np.isfinite(wanted[:, 0].astype(float))
    assert found[is_finite] == approx(wanted[is_finite].astype(float), abs=2e-3)
    assert found[~is_finite, 0].tolist() == wanted[~is_finite, 0].astype(float).tolist()


def test_information_and_reliability():
    result = fitted("graded_with_gaps")
    assert result.information(range(-2, 3))["(test)"].tolist() == approx(OTHERS["information"], rel=2e-3)
    assert result.marginal_reliability["estimate"]["f"] == approx(OTHERS["marginal_reliability"], abs=1e-3)


@pytest.mark.parametrize("name", OTHERS["tests"])
def test_limited_information(name):
    assert fitted(name).fit[["chi_square", "df"]].tolist() == approx(list(OTHERS["tests"][name].values()), rel=2e-3)


def test_whole_table_and_items(monkeypatch):
    monkeypatch.setattr("ogive.stages.marginal.itemfit._LEAST_EXPECTED", 0.01)  # The two join sparse cells differently.
    result = fitted("two_parameter", "report itemfit")
    assert result.fit["g2"] == approx(OTHERS["g2"], abs=0.01)
    assert result.itemfit["chi_square"].tolist() == approx([row["S_X2"] for row in OTHERS["item_fit"]], abs=5e-3)
    assert result.itemfit["df"].tolist() == [row["df.S_X2"] for row in OTHERS["item_fit"]]
