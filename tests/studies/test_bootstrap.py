"""The bootstrap agrees with the sandwich where both are valid, and resamples as the data were sampled."""

import numpy as np
import pandas as pd
import pytest
from support import SPECS, codes, example_data, simulate

import ogive
from ogive.language.compiler import compile_spec
from ogive.studies.bootstrap import _strata, resample

FOUR = "factor f: y1 - y4\n"


def error_ratios(result):
    """The bootstrap's standard errors over the formula's, for the free parameters."""
    free, intervals = result.parameters.query("free"), result.bootstrap.query("table == 'parameters'")
    return intervals.se[free.index] / free.se


@pytest.mark.parametrize("name", ["lsat6", "lsat6_patterns", "survey", "pairs", "ranks", "continuous"])
def test_errors_agree_with_the_formula(name, monkeypatch):
    monkeypatch.chdir(SPECS)
    result = ogive.fit((SPECS / f"{name}.ogive").read_text() + "\nbootstrap 300")
    ratios = error_ratios(result)
    assert ratios.median() == pytest.approx(1, abs=0.08)
    assert ratios.between(0.75, 1.3).all()


def test_clusters_widen_the_intervals_as_they_should():
    data = simulate(np.random.default_rng(1), 300, [0.7] * 4)
    repeated = data.loc[data.index.repeat(4)].rename_axis("person").reset_index()
    ratio = (
        ogive.fit(FOUR + "cluster person\nbootstrap 300", repeated).bootstrap.se
        / ogive.fit(FOUR + "bootstrap 300", repeated).bootstrap.se
    )
    assert ratio.filter(like="f -> ").mean() == pytest.approx(2, rel=0.12)


def test_groups_keep_their_sizes_and_people_their_weights():
    data = simulate(np.random.default_rng(1), 300, [0.7] * 4).assign(g=[1] * 100 + [2] * 200)
    source = compile_spec(FOUR + "groups g\nweight w", data=data.assign(w=1 + 2 * data.y1)).source
    drawn = resample(source, _strata(source), np.random.default_rng(2))
    for cases, size in zip(drawn.groups, (100, 200), strict=True):
        assert cases.size == cases.frequencies.sum() == size
        assert cases.weights.sum() == pytest.approx(size)
        each = cases.weights / cases.frequencies
        assert each / each.min() == pytest.approx(1 + 2 * cases.codes[0])


def test_defined_figures_effects_and_irt_parameters_have_intervals():
    spec = "factor calm: calm1 - calm4\nfactor energy: energy1 - energy4\nregress calm: age\nregress energy: calm\n"
    result = ogive.fit(spec + "define ab = [age -> calm] * [calm -> energy]\nbootstrap 40", example_data("wellbeing"))
    intervals = result.bootstrap
    assert set(result.parameters.index) | set(result.irt.index) <= set(intervals.index)
    ends = intervals.loc[["ab", "indirect(age -> energy)"], ["lower", "estimate", "upper"]].to_numpy()
    assert ends[0] == pytest.approx(ends[1])
    assert (np.diff(ends) > 0).all()
    assert "Bootstrap intervals: indirect and total effects" in result.summary()


def test_a_factor_whose_loadings_sum_to_nothing_keeps_its_sign():
    data = simulate(np.random.default_rng(1), 600, [0.7, 0.7, -0.7, -0.7])
    assert error_ratios(ogive.fit(FOUR + "bootstrap 200", data)).max() < 1.3


def test_explored_factors_of_equal_size_keep_their_order():
    data = simulate(np.random.default_rng(1), 800, np.kron(np.eye(2), np.full((4, 1), 0.7)), (-0.5, 0.5))
    assert error_ratios(ogive.fit("explore 2\nbootstrap 100", data)).max() < 1.4


def test_failed_replicates_are_counted_and_shown():
    data = simulate(np.random.default_rng(1), 300, [0.7] * 4)
    data.loc[0, "y1"] = 2
    result = ogive.fit(FOUR + "bootstrap 200", data)
    described = result.to_dict()["bootstrap"]
    assert described["failures"] == [{"reason": "A category of y1 was not drawn.", "count": described["failed"]}]
    assert described["failed"] / 200 == pytest.approx(np.exp(-1), abs=0.1)
    assert (result.bootstrap.used == 200 - described["failed"]).all()
    assert "failed-replicates" in codes(result)
    assert "A category of y1 was not drawn." in result.summary()


def test_a_seed_decides_the_intervals_and_nothing_is_left_behind(write, tmp_path):
    simulate(np.random.default_rng(1), 300, [0.7] * 4).to_csv(tmp_path / "d.csv", index=False)
    first, again, other = (
        ogive.run(write(f'data "d.csv"\n{FOUR}bootstrap 30\nseed {seed}', "a.ogive")) for seed in (5, 5, 6)
    )
    pd.testing.assert_frame_equal(first.bootstrap, again.bootstrap, check_exact=True)
    assert not first.bootstrap.lower.equals(other.bootstrap.lower)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.ogive", "d.csv"]
    first.save(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(ogive.load(tmp_path / "fit.json").bootstrap, first.bootstrap)
