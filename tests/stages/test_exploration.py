"""Exploratory factors: rotations and their errors against lavaan and R, and everything else against simulation."""

import numpy as np
import pytest
from pytest import approx
from support import codes, example_data, fit_example, reference, simulate

import ogive

OTHERS = reference("lavaan")[1]["others"]
ITEMS = "items calm1 - social4\n"
SIMPLE = np.kron(np.eye(2), np.array([[0.8], [0.7], [0.6], [0.7]])) * [1, 0.9]


def loadings(result, column="estimate"):
    table = result.parameters.query("kind == 'loading'")
    return table[column].to_numpy().reshape(table["from"].nunique(), -1).T


def arranged(wanted):
    """The order and signs that Ogive gives another program's factors."""
    wanted = np.array(wanted)
    order = np.argsort(-(wanted**2).sum(axis=0))
    return order, (wanted * np.sign(wanted.sum(axis=0)))[:, order]


@pytest.mark.parametrize("rotation", OTHERS["rotations"])
def test_rotated_loadings(rotation):
    result, wanted = fit_example(f"{ITEMS}explore 3\nrotation {rotation}"), OTHERS["rotations"][rotation]
    order, estimates = arranged(wanted["estimate"])
    assert loadings(result) == approx(estimates, abs=1e-4)
    if rotation == "varimax":  # lavaan's two methods disagree on oblique errors, so those have the test below.
        assert loadings(result, "se") == approx(np.array(wanted["se"])[:, order], abs=1e-4)
    assert result.fit["chi_square"] == approx(wanted["chi_square"], rel=1e-5)


@pytest.mark.parametrize("rotation", ["oblimin", "geomin", "varimax", "promax"])
def test_errors_are_the_delta_methods(rotation):
    """Against refitting and rotating again with each correlation nudged, for a matrix that the model fits exactly."""
    truth, (i, j) = SIMPLE + 0.1 * np.cos(np.arange(16).reshape(8, 2)), np.tril_indices(8, -1)
    correlations = (truth @ [[1, 0.4], [0.4, 1]] @ truth.T)[i, j]
    variances = np.random.default_rng(0).uniform(0.5, 1, 28)

    def fit(values):
        acov = "\n ".join(" ".join(map(str, row[: k + 1])) for k, row in enumerate(np.diag(variances)))
        lines = (
            f"items y1 - y8\nordinal y1 - y8\ncases 101\nexplore 2\nrotation {rotation}\nacov\n {acov}\ncorrelations\n "
        )
        return ogive.fit(lines + " ".join(map(str, values)))

    slopes = (
        np.array(
            [loadings(fit(correlations + step)) - loadings(fit(correlations - step)) for step in 1e-3 * np.eye(28)]
        )
        / 2e-3
    )
    assert loadings(fit(correlations), "se") == approx(
        np.sqrt(np.einsum("k,kij->ij", variances / 100, slopes**2)), rel=1e-3
    )


def test_promax():
    assert loadings(fit_example(f"{ITEMS}explore 3\nrotation promax")) == approx(
        arranged(OTHERS["promax"])[1], abs=2e-3
    )


@pytest.mark.parametrize(
    "lines", ["rotation promax", "target f g\n  y1 * 0\n  y2 * 0\n  y5 0 *\n  y6 0 *", "estimator principal"]
)
def test_errors_match_the_spread_of_estimates(lines):
    random = np.random.default_rng(0)
    rows = [
        ogive.fit(f"explore 2\n{lines}", simulate(random, 1500, SIMPLE * [1, 0.85], (-0.5, 0.5))).record["parameters"]
        for _ in range(120)
    ]
    ratios = np.mean([row["se"][:17] for row in rows], axis=0) / np.std([row["estimate"][:17] for row in rows], axis=0)
    assert ratios == approx(1, abs=0.22)
    assert ratios.mean() == approx(1, abs=0.06)


def test_a_bifactor_pattern_is_recovered():
    truth = np.column_stack(
        [np.tile([0.4, 0.7, 0.5, 0.65], 3), np.kron(np.diag([0.55, 0.45, 0.35]), [[1.2], [0.8], [1.2], [0.9]])]
    )
    frame = simulate(np.random.default_rng(1), 20_000, truth, (-1, 0, 1), correlation=0)
    assert loadings(ogive.fit("explore 4\nrotation bifactor", frame)) == approx(truth, abs=0.12)


@pytest.mark.parametrize(
    "lines",
    ["estimator mml", "estimator mml\nlink logit", "parameterization theta", "continuous y1 y5", "continuous y1 - y8"],
)
def test_every_estimator_finds_the_pattern(lines):
    result = ogive.fit(
        f"items y1 - y8\nexplore 2\n{lines}", simulate(np.random.default_rng(2), 3000, SIMPLE, np.linspace(-2, 2, 9))
    )
    assert loadings(result, "standardized") == approx(SIMPLE, abs=0.06)
    assert result.parameters.loc["f1 <-> f2", "estimate"] == approx(0.3, abs=0.06)
    assert [row["estimate"] for row in result.to_dict()["communalities"]] == approx((SIMPLE**2).sum(axis=1), abs=0.06)


def test_a_range_chooses_and_its_spec_runs():
    result = fit_example(ITEMS + "explore 1 - 4\nreport dimensions")
    record = result.to_dict()
    assert (record["dimensions"][0]["suggested"], record["exploration"]["factors"]) == (3, 3)
    assert [each["df"] for each in record["solutions"]] == [54, 43, 33, 24]
    assert record["solutions"][3]["problem"] == "Heywood case: social4"
    confirmed = fit_example(record["exploration"]["spec"])
    assert "factor f3: calm1 calm2 calm3 calm4" in record["exploration"]["spec"]
    assert ogive.compare(confirmed, result)["df"] == 51 - 33
    frame = example_data("wellbeing")
    assert np.corrcoef(result.scores(frame)["f3"], confirmed.scores(frame)["f3"])[0, 1] > 0.99


def test_parallel_analysis_finds_nothing_in_noise_and_needs_no_model():
    frame = simulate(np.random.default_rng(3), 400, [0] * 10, (1.0,))
    assert ogive.fit("report dimensions", frame).to_dict()["dimensions"][0]["suggested"] == 0


def test_only_principal_factors_smooth():
    matrix = "items a b c d e\nordinal a - e\ncases 200\nexplore 1\n"
    matrix += "correlations\n 1\n .9 1\n .9 .3 1\n .3 .3 .3 1\n .3 .3 .3 .4 1\n"
    plain, smoothed = ogive.fit(matrix), ogive.fit(matrix + "estimator principal")
    assert "not smoothed" in plain.warnings[0].message
    assert codes(plain) == ["not-positive-definite", "heywood"]
    change = np.abs(smoothed.correlations - plain.correlations).to_numpy().max()
    assert f"largest change is -{change:.3f}" in smoothed.warnings[0].message
    assert np.linalg.eigvalsh(smoothed.correlations)[0] == approx(1e-3, rel=0.01)


def test_too_many_factors_are_refused():
    with pytest.raises(ogive.SpecError, match="4 factors are not identified by 7 items, which allow 3"):
        fit_example("items calm1 - energy3\nexplore 4")
