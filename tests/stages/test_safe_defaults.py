"""Data and models on which a quiet answer would be a wrong one."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import codes, simulate

import ogive

ONE_FACTOR = "factor f: y1 - y5"


@pytest.fixture
def frame():
    return simulate(np.random.default_rng(0), 400, [0.8, 0.7, 0.7, 0.6, 0.6], (-1, 0, 1)) + 1


def table_of(*counts):
    return pd.DataFrame(np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], counts, axis=0), columns=["a", "b"])


def test_text_categories_need_an_order(frame):
    words = frame.map(["", "never", "sometimes", "often", "always"].__getitem__)
    with pytest.raises(ogive.DataError, match="ordinal y1 y2 y3 y4 y5: "):
        ogive.fit(ONE_FACTOR, words)
    declared = ogive.fit(ONE_FACTOR + "\nordinal y1 - y5: never sometimes often always", words)
    assert declared.parameters.equals(ogive.fit(ONE_FACTOR, frame).parameters)


@pytest.mark.parametrize("code", [99, -9, -1])
def test_a_far_code_is_refused_with_both_remedies(frame, code):
    frame.loc[:9, "y2"] = code
    with pytest.raises(ogive.DataError, match=rf"(?s)missing y2: {code}.*ordinal y2: "):
        ogive.fit(ONE_FACTOR, frame)


def test_an_imputed_half_is_refused(frame):
    with pytest.raises(ogive.DataError, match=r"y1 has the value 2\.5"):
        ogive.fit(ONE_FACTOR, frame.assign(y1=[2.5, *frame["y1"][1:]]))


def test_every_answer_is_used_and_empty_rows_are_counted(frame):
    gaps = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.15)
    gaps.iloc[:3] = np.nan
    result = ogive.fit(ONE_FACTOR, gaps)
    assert result.n == gaps.notna().any(axis=1).sum()
    assert "with no answer on any item" in result.summary()
    assert "each pair was answered by at least" in result.summary()


def test_an_empty_cell_never_turns_the_association_round():
    with pytest.warns(ogive.OgiveWarning, match="zero-cell.*a with b"):
        assert ogive.polychoric(table_of(196, 2, 2, 0)).loc["a", "b"] == approx(0, abs=1e-9)
    assert 0.5 < ogive.polychoric(table_of(60, 0, 20, 20)).loc["a", "b"] < 1
    with pytest.raises(ogive.DataError, match="a with b is 1 or -1"):
        ogive.polychoric(table_of(60, 0, 20, 20), "zerocells none")


@pytest.mark.parametrize("categories", [2, 4])
def test_identical_items_are_refused(frame, categories):
    frame = frame.clip(5 - categories)
    with pytest.raises(ogive.DataError, match="y1 with y5 is 1 or -1"):
        ogive.fit(ONE_FACTOR, frame.assign(y5=frame["y1"]))


def test_a_constant_item_is_refused(frame):
    with pytest.raises(ogive.DataError, match="y3 is always 2"):
        ogive.fit(ONE_FACTOR, frame.assign(y3=2))


def test_a_reversed_first_item_does_not_turn_the_factor(frame):
    result = ogive.fit(ONE_FACTOR, frame.assign(y1=5 - frame["y1"]))
    assert np.sign(result.parameters["estimate"][:5]).tolist() == [-1, 1, 1, 1, 1]
    assert codes(result) == ["reverse-keyed"]
    assert result.warnings[0].message.endswith("reverse y1")


@pytest.mark.parametrize("more", ["", "estimator wls", "estimator uls", "continuous y1 - y5", "continuous y1"])
def test_a_pair_that_nobody_answered_lowers_df(frame, more):
    frame = frame.assign(y1=frame["y1"].where(frame.index < 200), y2=frame["y2"].where(frame.index >= 200))
    result = ogive.fit(f"{ONE_FACTOR}\n{more}", frame)
    assert (result.fit["df"], codes(result)) == (4, ["unobserved-pair"])
    assert result.fit["p"] > 0.01
    assert np.isnan(result.correlations.loc["y1", "y2"])


def test_a_matrix_that_is_not_positive_definite_is_not_smoothed():
    result = ogive.fit("items a b c\nbinary a b c\ncases 100\ncorrelations\n 1\n .9 1\n -.5 .9 1")
    assert codes(result) == ["not-positive-definite"]
    assert result.correlations.loc["a", "c"] == -0.5


def test_a_heywood_case_is_named_and_has_no_irt_parameters():
    spec = (
        "items a b c\nbinary a b c\ncases 500\ncorrelations\n 1\n .7 1\n .7 .3 1\nthresholds\n 0 0 0\nfactor f: a b c\n"
    )
    result = ogive.fit(spec)
    assert "variance left to a (" in result.warnings[0].message
    assert np.isnan(result.irt.loc["slope(a, f)", "estimate"])
    assert "IMPROPER" in result.summary()
    runaway = ogive.fit(spec + "parameterization theta")
    assert not runaway.converged
    assert codes(runaway) == ["heywood", "not-converged"]


def test_a_model_that_is_not_identified_names_its_parameters(frame):
    with pytest.raises(ogive.FitError, match="not identified: g -> y4 and g -> y5 can change"):
        ogive.fit("factor f: y1 - y3\nfactor g: y4 y5\northogonal", frame)
    with pytest.raises(ogive.SpecError, match=r"not identified.*would be -1"):
        ogive.fit("factor f: y1 y2", frame)


def test_full_wls_with_few_cases_names_dwls(frame):
    with pytest.raises(ogive.SpecError, match=r"(?s)more cases than.*DWLS"):
        ogive.fit(ONE_FACTOR + "\nestimator wls", frame[:22])


def test_a_covariate_that_separates_an_item_is_refused(frame):
    frame = frame.assign(y1=frame["y1"] > 2, x=frame["y1"] + np.linspace(0, 0.5, 400))
    with pytest.raises(ogive.DataError, match=r"y1 cannot be analysed.*perfectly"):
        ogive.fit(ONE_FACTOR + "\nregress f: x", frame)


def test_a_bound_that_holds_is_reported(frame):
    result = ogive.fit(ONE_FACTOR + "\nbound f -> y1 < 0.5", frame)
    fixed = ogive.fit(ONE_FACTOR + "\nfix f -> y1 = 0.5, f <-> f = 1", frame)
    assert codes(result) == ["at-bound"]
    for column in ("estimate", "se"):
        assert result.parameters[column].tolist() == approx(fixed.parameters[column].tolist(), abs=1e-6, nan_ok=True)


def test_few_clusters_bring_a_warning(frame):
    assert codes(ogive.fit(ONE_FACTOR + "\ncluster school", frame.assign(school=frame.index % 8))) == ["few-clusters"]


def test_a_sparse_larger_table_is_mended_unless_one_item_determines_the_other():
    frame = pd.DataFrame(
        np.repeat([[0, 1], [0, 2], [0, 3], [1, 3]], [40, 30, 27, 3], axis=0), columns=["rare", "level"]
    )
    with pytest.warns(ogive.OgiveWarning, match="zero-cell.*rare with level"):
        assert 0.3 < ogive.polychoric(frame).loc["rare", "level"] < 0.8
    for data, spec in ((frame, "zerocells none"), (frame.assign(rare=frame["level"] > 2), "")):
        with pytest.raises(ogive.DataError, match="rare with level is 1 or -1"):
            ogive.polychoric(data, spec)


def test_an_item_that_was_reversed_wrongly_is_not_reversed_again(frame):
    assert ogive.fit(ONE_FACTOR + "\nreverse y2", frame).warnings[0].message.endswith("should not have y2.")


def test_robust_indices_are_withheld_where_they_would_miss_misfit_in_thresholds(frame):
    result = ogive.fit(ONE_FACTOR + "\nfix threshold(y1, 1) = -2", frame)
    assert result.fit["rmsea"] > 0.1
    assert np.isnan(result.fit[["rmsea_robust", "cfi_robust"]]).all()
    assert "restricts the thresholds" in " ".join(result.summary().split())


def test_a_factor_that_a_higher_one_swallows_is_named():
    loadings, among = np.kron(np.eye(3), np.full((3, 1), 0.7)), np.array([[1, 0.7, 0.7], [0.7, 1, 0.3], [0.7, 0.3, 1]])
    responses = np.random.default_rng(0).multivariate_normal(
        np.zeros(9), loadings @ among @ loadings.T + 0.51 * np.eye(9), 2000
    )
    spec = "factor a: y0 - y2\nfactor b: y3 - y5\nfactor c: y6 - y8\nfactor g: a b c"
    result = ogive.fit(spec, pd.DataFrame(responses > 0).add_prefix("y"))
    assert codes(result) == ["heywood", "not-converged"]
    assert "loadings of a run off" in result.warnings[0].message
