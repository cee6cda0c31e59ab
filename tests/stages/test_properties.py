"""Changes to a spec or its data that must not change the answer."""

import numpy as np
import pandas as pd
import polars
import pytest
from pytest import approx
from support import THREE_FACTORS, example_data, fit_example, simulate

import ogive
from ogive.numerics import streamed
from ogive.stages import sampling

LISTED = "factor f: y1 y2 y3 y4\nfactor g: y5 y6 y7 y8\nfree y1 <-> y2"


def assert_same(first, second, table="parameters", within=1e-6):
    def figures(result):
        frame = getattr(result, table)[["estimate", "se"]]
        return frame.rename(lambda name: " ".join(sorted(name.split())) if "<->" in name else name).sort_index()

    pd.testing.assert_frame_equal(figures(first), figures(second), atol=within, rtol=within)
    keys = ["chi_square", "df", "cfi", "srmr", "rmsea_robust"]
    assert first.fit[keys].tolist() == approx(second.fit[keys].tolist(), rel=within, abs=within, nan_ok=True)


def random_frame(seed):
    random = np.random.default_rng(seed)
    responses = simulate(
        random, int(random.integers(400, 900)), np.kron(np.eye(2), random.uniform(0.5, 0.8, (4, 1))), (), 0.4
    )
    frame = responses.apply(lambda own: np.searchsorted(np.linspace(-1, 1, random.integers(3, 8))[1:-1] + 0.2, own))
    return frame.mask(random.random(frame.shape) < 0.1 * (seed % 2))


@pytest.mark.parametrize("seed", range(6))
def test_order_and_labels_do_not_matter(seed):
    frame, random = random_frame(seed), np.random.default_rng(seed)
    shuffled = frame.iloc[random.permutation(len(frame)), random.permutation(8)] * 2 + 3
    assert_same(ogive.fit(LISTED, frame), ogive.fit("\n".join(LISTED.split("\n")[::-1]), shuffled))


@pytest.mark.parametrize("more", ["", "estimator wls", "continuous y1 y6", "continuous y1 - y8\nrobust"])
def test_frequencies_are_repeated_rows(more):
    frame = random_frame(1).assign(count=lambda own: own.index % 3)
    spec = f"{LISTED}\n{more}\n"
    assert_same(
        ogive.fit(spec + "frequency count", frame), ogive.fit(spec, frame.loc[frame.index.repeat(frame["count"])])
    )


@pytest.mark.parametrize(
    "more", ["parameterization theta", "fix calm -> calm2 = 1", "fix calm <-> calm = 4\nparameterization theta"]
)
def test_irt_parameters_ignore_identification(more):
    assert_same(fit_example(THREE_FACTORS), fit_example(THREE_FACTORS + more), "irt", 1e-5)


def test_irt_parameters_are_equal_in_invariant_groups():
    table = fit_example(THREE_FACTORS + "groups site\ninvariance residuals").irt["estimate"]
    assert table["north"].tolist() == approx(table["south"].tolist())


def test_units_of_continuous_variables_do_not_matter():
    spec, frame = "factor v: verbal1 - verbal3\nfactor s: task1 - task3\nregress s: v hours", example_data("abilities")
    rescaled = frame.assign(verbal1=frame["verbal1"] * 1e4 + 3e6, hours=frame["hours"] / 1e3)
    for text in (spec, spec + "\ncontinuous task1 - task3"):
        first, second = ogive.fit(text, frame), ogive.fit(text, rescaled)
        assert first.fit["chi_square"] == approx(second.fit["chi_square"], rel=1e-5)
        assert first.parameters["standardized"][:8].tolist() == approx(
            second.parameters["standardized"][:8].tolist(), abs=1e-5
        )


@pytest.mark.parametrize("more", ["", "groups site\ninvariance loadings", "weight w\ncluster school"])
def test_streamed_and_single_precision_covariances_agree_with_the_stored_one(monkeypatch, more):
    stored = fit_example(THREE_FACTORS + more)
    monkeypatch.setattr(sampling, "_MOST_STORED", 0)
    monkeypatch.setattr(streamed, "_TILE", 25)
    assert_same(stored, fit_example(THREE_FACTORS + more), within=1e-9)
    monkeypatch.setattr(sampling, "_FLOPS_WORTH_SINGLE_PRECISION", 0)
    assert_same(stored, fit_example(THREE_FACTORS + more), within=1e-5)


def test_frames_of_either_library_are_read_and_never_changed():
    frame = random_frame(1)
    copy = frame.copy()
    result = ogive.fit(LISTED, frame)
    assert frame.equals(copy)
    assert_same(result, ogive.fit(LISTED, polars.DataFrame({name: own.to_numpy() for name, own in frame.items()})))
    assert_same(result, ogive.fit(LISTED, frame.astype("Int64")))


@pytest.mark.parametrize(
    ("cases", "more"), [(256, ""), (700, "estimator wls"), (1301, "groups half\ninvariance steps")]
)
def test_bit_counts_give_the_covariance_that_products_do(monkeypatch, cases, more):
    loadings = np.kron(np.eye(2), [[0.5], [0.6], [0.7], [0.6]])
    frame = simulate(np.random.default_rng(cases), cases, loadings, shift=np.linspace(-0.8, 0.8, 8))
    by_products = ogive.fit(f"{LISTED}\n{more}", frame := frame.assign(half=np.arange(cases) % 2))
    monkeypatch.setattr(sampling, "_FLOPS_WORTH_BITS", 0)
    monkeypatch.delattr(streamed.InfluenceAcov, "stored")
    assert_same(by_products, ogive.fit(f"{LISTED}\n{more}", frame), within=1e-9)


def test_single_precision_serves_continuous_items_in_any_units(monkeypatch):
    frame = example_data("wellbeing").assign(age=lambda own: 1e5 * own["age"], w=lambda own: own["w"] / 1e4)
    spec = "factor f: calm1 - calm4 age w\ncontinuous age w"
    double = ogive.fit(spec, frame)
    monkeypatch.setattr(sampling, "_FLOPS_WORTH_SINGLE_PRECISION", 0)
    single = ogive.fit(spec, frame)
    assert single.fit["chi_square"] == approx(double.fit["chi_square"], rel=1e-5)
    np.testing.assert_allclose(single.parameters["se"], double.parameters["se"], rtol=1e-5)


def valley(loading, order, more=""):
    """One item correlates .2 with the others, which hardly correlate. Only this loading fits exactly."""
    loadings = np.array([loading, *0.2 / loading * np.array([0.8, 1, 1.2])])[order]
    matrix = np.where(np.eye(4), 1.0, np.outer(loadings, loadings))
    names, rows = " ".join(f"y{k}" for k in order), "".join(f"\n {' '.join(map(repr, row))}" for row in matrix.tolist())
    return ogive.fit(f"{more}items {names}\nordinal {names}\ncases 50\nfactor f: {names}\ncorrelations{rows}")


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 3, 0, 1], [3, 2, 1, 0]])
def test_a_search_along_a_flat_valley_reaches_its_end(order):
    result = valley(15.0, order)
    assert result.converged
    assert result.parameters.loc["f -> y0", "estimate"] == approx(15.0, rel=1e-7)


def test_a_valley_with_no_end_is_not_a_solution():
    assert not valley(1e9, [0, 1, 2, 3]).converged


@pytest.mark.parametrize(("loading", "bound"), [(15.0, 14.99), (15.0, 14.0), (1e9, 18.0)])
def test_a_bound_across_a_valley_ends_it(loading, bound):
    result = valley(loading, [0, 1, 2, 3], f"bound f -> y0 < {bound}\n")
    assert result.converged
    assert result.parameters.loc["f -> y0", "estimate"] == bound
    assert "at-bound" in [warning.code for warning in result.warnings]


def test_codes_too_large_for_an_integer_give_the_same_fit():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)) @ (np.eye(4) + 0.5), columns=list("abcd"))
    codes = frame.clip(-1, 1).round().astype(int) + 1
    plain, huge = (ogive.fit("factor f: a - d\nordinal a - d", each) for each in (codes, codes.astype(object) * 10**25))
    assert huge.fit["chi_square"] == approx(plain.fit["chi_square"])
