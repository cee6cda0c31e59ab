"""Modifications, invariance steps, comparisons and effects, against refits and against each other."""

import shutil

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import multivariate_normal
from support import SPECS, THREE_FACTORS, example_data, fit_example, flat_parameters

import ogive

GROUPS = THREE_FACTORS + "groups site\n"


@pytest.mark.parametrize(
    "more",
    [
        "",
        "cluster school",
        "estimator wls",
        "continuous calm1 - social4",
        "regress calm: site",
        "groups site\ninvariance intercepts",
    ],
)
def test_modifications_foretell_refits(more):
    """A score test is a refit to first order, so the two meet as the change gets small."""
    spec = f"{THREE_FACTORS}{more}\n"
    result = fit_example(spec + "report modifications")
    rows = result.to_dict()["modifications"]
    small = [row for row in rows if (row["chi_square"] < 0.3 and row["group"] is None) or row["chi_square"] < 0.1]
    for row, within in [(rows[0], 0.25), *((row, 0.08) for row in small[:4])]:
        refit = fit_example(spec + row["line"])
        assert ogive.compare(result, refit)["chi_square"] == approx(row["chi_square"], rel=within), row
        now, before = (flat_parameters(each) for each in (refit, result))
        key = row["name"] + (f" in {row['group']}" if row["group"] else "")
        held_at = now[key.replace("south", "north")]["estimate"] if key in before and before[key]["free"] else 0
        assert now[key]["estimate"] - held_at == approx(row["expected_change"], rel=within), row


def test_a_failed_step_names_the_item_and_its_line_mends_it():
    result = fit_example(GROUPS + "invariance steps").to_dict()
    (failed,) = [step for step in result["steps"] if step["holds"] is False]
    assert (failed["name"], result["invariance"]) == ("intercepts", "loadings")
    assert [item["name"] for item in failed["items"]] == ["calm3"]
    assert failed["items"][0]["effect"] == approx(0.45, abs=0.12)
    assert fit_example(GROUPS + "invariance steps\n" + failed["except"]).to_dict()["invariance"] == "residuals"


def test_levels_that_cannot_be_tested_say_why():
    frame = example_data("wellbeing")
    binary = frame.assign(
        **{name: (frame[name] > 3).where(frame[name].notna()).astype(float) for name in frame.columns[6:]}
    )
    result = ogive.fit(GROUPS + "invariance steps", binary)
    assert result.steps.index.tolist() == ["configural", "intercepts", "residuals"]
    assert "`loadings` is not tested: a binary item" in result.summary()


def test_a_category_absent_from_a_group_gives_the_merge_line():
    frame = example_data("wellbeing")
    frame = frame.assign(calm1=frame["calm1"].mask((frame["site"] == "south") & (frame["calm1"] == 1), 2))
    with pytest.raises(ogive.DataError, match=r"(?s)calm1 is never 1 in south.*merge calm1: 1 2"):
        ogive.fit(GROUPS, frame)
    assert ogive.fit(GROUPS + "merge calm1: 1 2", frame).converged


def test_compare_equals_the_step_and_takes_saved_results_in_any_order(tmp_path):
    step = fit_example(GROUPS + "invariance steps").steps.loc["intercepts", "difference_chi_square"]
    fit_example(GROUPS + "invariance loadings").save(tmp_path / "general.json")
    restricted = fit_example(GROUPS + "invariance intercepts\nitems social1 - social4 calm1 - energy4")
    assert ogive.compare(ogive.load(tmp_path / "general.json"), restricted)["chi_square"] == approx(step, rel=1e-5)


def test_compare_refuses_what_has_no_difference_test():
    general = fit_example(THREE_FACTORS + "free calm1 <-> calm2, calm1 <-> calm3")
    refusals = {
        "not nested: the larger": fit_example(THREE_FACTORS + "free social1 <-> social2"),
        "not nested: they have the same": general,
        "same data": ogive.fit(THREE_FACTORS, example_data("wellbeing")[1:]),
        "estimator": fit_example(THREE_FACTORS + "estimator uls"),
    }
    for message, other in refusals.items():
        with pytest.raises(ogive.SpecError, match=message):
            ogive.compare(other, general)


def test_an_indirect_effect_is_the_product_of_its_paths():
    result = ogive.run(SPECS / "covariates.ogive")
    columns = ["estimate", "se", "standardized", "standardized_se"]
    defined = result.parameters.loc["through_calm", columns].tolist()
    assert result.effects.loc["indirect(sex[girl] -> energy)", columns].tolist() == approx(defined)
    direct = result.parameters.loc["sex[girl] -> energy", "estimate"]
    assert result.effects.loc["total(sex[girl] -> energy)", "estimate"] == approx(defined[0] + direct)


@pytest.mark.parametrize(
    ("data", "items", "statistics"),
    [
        ("wellbeing", "calm1 calm2 calm3 calm4", ["correlations", "thresholds", "acov"]),
        ("abilities", "hours verbal1 verbal3 number2", ["correlations", "deviations", "means"]),
        ("abilities", "verbal1 verbal3 task1 task2", ["covariances", "thresholds", "means", "acov"]),
    ],
)
def test_saved_statistics_give_the_same_fit(tmp_path, data, items, statistics):
    model = f"items {items}\nfactor f: {items}\n"
    (tmp_path / "raw.ogive").write_text(model + "".join(f'save {name} "{name}.txt"\n' for name in statistics))
    raw = ogive.run(tmp_path / "raw.ogive", example_data(data))
    (tmp_path / "summary.ogive").write_text(
        f"{model}cases {raw.n}\n" + "".join(f'{name} "{name}.txt"\n' for name in statistics)
    )
    again = ogive.run(tmp_path / "summary.ogive")
    pd.testing.assert_frame_equal(again.parameters, raw.parameters, atol=1e-6)
    assert again.fit["chi_square"] == approx(raw.fit["chi_square"])


def test_polychorics_without_their_covariance_get_no_inference():
    result = ogive.fit(
        "items a b c d\nordinal a b c d\ncases 300\ncorrelations\n 1\n .5 1\n .4 .4 1\n .3 .4 .3 1\nfactor f: a b c d"
    )
    assert result.parameters["estimate"].notna().all()
    assert result.parameters["se"].isna().all()
    assert np.isnan(result.fit[["chi_square", "p", "rmsea", "cfi"]]).all()


def test_a_spec_never_saves_over_its_data(tmp_path):
    shutil.copy(SPECS / "lsat6.csv", tmp_path)
    (tmp_path / "a.ogive").write_text('data "lsat6.csv"\nsave correlations "lsat6.csv"')
    with pytest.raises(ogive.DataError, match="Will not write over"):
        ogive.run(tmp_path / "a.ogive")


def test_the_log_likelihood_is_that_of_the_data():
    frame = example_data("abilities")[["verbal1", "verbal3", "number2"]]
    result = ogive.fit("factor f: verbal1 verbal3 number2", frame)
    assert result.fit["log_likelihood"] == approx(multivariate_normal(frame.mean(), frame.cov()).logpdf(frame).sum())
    assert result.fit["cfi"] == 1


def test_numbered_groups_are_saved_and_read(tmp_path):
    frame, items = example_data("abilities"), "items hours verbal1 verbal3\n"
    (tmp_path / "a.ogive").write_text(items + 'groups task1\nsave covariances in 0 "0"\nsave covariances in 1 "1"')
    raw = ogive.run(tmp_path / "a.ogive", frame)
    (tmp_path / "b.ogive").write_text(items + 'cases 9\ncovariances in 0 "0"\ncovariances in 1 "1"')
    pd.testing.assert_frame_equal(ogive.run(tmp_path / "b.ogive").correlations, raw.correlations)
