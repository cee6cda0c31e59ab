"""Each model for comparisons and rankings recovers the values that its data were simulated from."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import codes

import ogive

NAMES = list("abcdef")
MEANS = np.array([0.8, -0.4, 0.5, 0.2, -0.7, 0])
POINTS = np.array([[1.0, 0], [-0.6, 0.9], [0.5, -0.8], [-0.9, -0.5], [0.6, 0.8], [0, 0]])


def utilities(model, judges, seed=0):
    """With their means and coordinates."""
    random, (name, *count) = np.random.default_rng(seed), model.split()
    noise, points = random.normal(size=(judges, 6)), POINTS[:, : int(count[0]) if count else 0]
    if name == "ideal":
        ideals, points = random.normal(0.2, 0.8, size=(judges, 1, points.shape[1])), 0.7 * points
        drawn = noise - ((points - ideals) ** 2).sum(axis=2)
        return drawn, 0.4 * points.sum(axis=1) - (points**2).sum(axis=1), points
    means = points @ np.full(points.shape[1], 0.6) if name == "vector" else MEANS
    spreads = np.array([1.3, 0.7, 1, 1.2, 0.8, 1]) if name == "case3" else 1
    return means + random.normal(size=(judges, points.shape[1])) @ points.T + noise * spreads, means, points


def compared(drawn, cuts=(0,), seed=1):
    random = np.random.default_rng(seed)
    gaps = {
        f"{NAMES[i]}_{NAMES[j]}": drawn[:, i] - drawn[:, j] + random.normal(size=len(drawn))
        for i, j in combinations(range(6), 2)
    }
    return pd.DataFrame({name: np.searchsorted(cuts, gap) for name, gap in gaps.items()})


def ranked(drawn):
    return pd.DataFrame(-drawn, columns=NAMES).rank(axis=1)


def assert_recovers(result, means, points, within=0.15):
    rows = result.to_dict()["stimuli"]
    found = np.array([row["coordinates"] for row in rows]).reshape(points.shape)
    assert result.converged
    assert all(abs(row["estimate"] - mean) < 3.5 * row["se"] for row, mean in zip(rows[:-1], means, strict=False))
    assert found * np.sign((found * points).sum(axis=0)) == approx(points, abs=within)
    assert result.fit["p"] > 0.001


@pytest.mark.parametrize("kind", ["pairs", "ranks"])
@pytest.mark.parametrize(
    "model", ["case5", "case3", "factorial 1", "factorial 2", "vector 1", "vector 2", "ideal 1", "ideal 2"]
)
def test_least_squares(model, kind):
    drawn, means, points = utilities(model, 60_000)
    frame = compared(drawn) if kind == "pairs" else ranked(drawn)
    assert_recovers(ogive.fit(f"{kind} a b c d e f\npreference {model}", frame), means, points)


@pytest.mark.parametrize("model", ["case5", "vector 1", "unrestricted"])
def test_marginal_likelihood(model):
    drawn, means, points = utilities(model, 500)
    result = ogive.fit(f"pairs a b c d e f\npreference {model}\nestimator mml", compared(drawn))
    assert_recovers(result, means, points, 0.35)
    scores = result.scores(compared(drawn))
    assert np.corrcoef(scores["a"] - scores["b"], drawn[:, 0] - drawn[:, 1])[0, 1] > 0.75


@pytest.mark.parametrize("cuts", [(-0.5, 0.5), (-1.5, 0, 1.5), (-2, -0.6, 0.6, 2)], ids=["ties", "four", "five"])
def test_ratings_in_an_incomplete_design(cuts):
    drawn, means, points = utilities("case5", 5000)
    frame = compared(drawn, cuts).drop(columns=["a_c", "b_e"])
    frame = frame.assign(a_b=len(cuts) - frame["a_b"]).rename(columns={"a_b": "b_a"})
    result = ogive.fit("pairs a b c d e f", frame.mask(np.random.default_rng(2).random(frame.shape) < 0.3))
    assert_recovers(result, means, points)
    assert result.parameters.query("kind == 'extra'")["estimate"].tolist() == approx(
        [cut for cut in cuts if cut > 0], abs=0.06
    )


def test_a_rankings_test_has_fewer_df_and_holds_its_level():
    fits = [ogive.fit("ranks a b c d e f", ranked(utilities("case5", 800, seed)[0])).fit for seed in range(150)]
    assert fits[0][["df", "baseline_df"]].tolist() == [120 - 5 - 20, 105 - 20]
    assert 0.005 < np.mean([fit["p"] < 0.05 for fit in fits]) < 0.1


def test_assigned_subsets_are_fitted_and_top_k_rankings_refused():
    drawn, means, points = utilities("case5", 4000)
    subsets = ranked(np.where(np.random.default_rng(3).random(drawn.shape).argsort(axis=1) < 4, drawn, np.nan))
    assert codes(ogive.fit("ranks a b c d e f", subsets)) == ["partial-rankings"]
    assert_recovers(ogive.fit("ranks a b c d e f\nsubsets assigned\nmissing 0", subsets.fillna(0)), means, points)
    with pytest.raises(ogive.DataError, match="look like top-k"):
        ogive.fit("ranks a b c d e f", ranked(drawn).where(ranked(drawn) < 4))


def test_a_judges_utilities_given_a_ranking():
    """Against their mean and spread among the simulated judges who gave that ranking."""
    drawn = utilities("case5", 400_000)[0]
    frame = ranked(drawn)
    is_alike = (frame == [1, 5, 2, 3, 6, 4]).all(axis=1)
    scores = ogive.fit("ranks a b c d e f", frame[:50_000]).scores(frame[is_alike][:1])
    assert scores[NAMES].iloc[0].tolist() == approx(drawn[is_alike].mean(axis=0), abs=0.05)
    assert scores[[f"{name}_se" for name in NAMES]].iloc[0].tolist() == approx(drawn[is_alike].std(axis=0), abs=0.04)


def test_refusals_name_the_row_or_the_column():
    drawn = utilities("case5", 100)[0]
    pairs, ranks = compared(drawn), ranked(drawn)
    ranks.iloc[6, :2] = 3
    with pytest.raises(ogive.SpecError, match="only how they differ"):
        ogive.fit("pairs a b c d e f", pairs).scores(pairs, "ml")
    refused = {
        "column a_x does not compare": ("pairs", pairs.rename(columns={"a_b": "a_x"})),
        "connects a and b with c, d, e and f": ("pairs", pairs.drop(columns=pairs.columns[1:9])),
        "on row 7 .* not a ranking": ("ranks", ranks),
        "coded 1 2, so it is not clear": ("pairs", pairs + 1),
    }
    for message, (kind, frame) in refused.items():
        with pytest.raises(ogive.DataError, match=message):
            ogive.fit(f"{kind} a b c d e f", frame)


def test_a_declared_scale_keeps_its_middle_when_an_end_is_unused():
    drawn, means, points = utilities("case5", 3000)
    frame = compared(drawn, (-20, -0.6, 0.6, 2)) + 1
    assert_recovers(ogive.fit("pairs a b c d e f\nordinal a_b - e_f: 1 - 5", frame), means, points)


def test_ranked_columns_may_be_a_range():
    frame = ranked(utilities("case5", 200)[0])
    assert ogive.fit("ranks a - f", frame).fit.equals(ogive.fit("ranks a b c d e f", frame).fit)
