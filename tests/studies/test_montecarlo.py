"""Monte Carlo studies: the true values, and figures that theory predicts."""

import shutil

import numpy as np
import pytest
from support import ROOT, SPECS

import ogive


def test_the_power_example(tmp_path):
    study = ogive.run(shutil.copy(ROOT / "examples" / "studies" / "power.yaml", tmp_path))
    single, close = study.cells.loc["single"], study.cells.loc["close"].xs("dwls", level="estimator")
    assert len(study.cells) == 12
    assert single.holds.all()
    assert not close.holds.any()
    assert (abs(single.rejection - 0.05) < 3 * np.sqrt(0.05 * 0.95 / 200)).all()
    assert close.rejection.is_monotonic_increasing
    assert close.rejection.iloc[-1] > 0.95
    assert "Tests of the model" in study.summary()


def test_a_threshold_has_its_known_spread_and_nominal_coverage(small_study):
    study = ogive.run(small_study("a", 2000))
    rows = study.parameters.droplevel([0, 1, 2, 3])
    cuts, loadings = rows.filter(like="threshold", axis=0), rows.filter(like="->", axis=0)
    assert (abs(cuts.sd - np.sqrt(np.pi / 2 / 300)) < 4 * cuts.sd_mce).all()
    assert (abs(cuts.bias) < 4 * cuts.bias_mce).all()
    assert cuts.bias_mce.to_numpy() == pytest.approx(cuts.sd / np.sqrt(2000))
    assert (cuts.coverage + cuts.rejection).to_numpy() == pytest.approx(1)
    assert loadings.true.to_numpy() == pytest.approx(0.7)
    assert rows.coverage.between(0.92, 0.97).all()
    assert rows.coverage_mce.to_numpy() == pytest.approx(np.sqrt(rows.coverage * (1 - rows.coverage) / 2000))


def test_true_values_are_in_each_models_own_metric(write):
    path = write("""
        common: |
          factor f: y1 - y4
        simulate:
          populations:
            p: |
              binary y1 - y4
              fix f -> y1 - y4 = 0.6
          cases: 2000
          replicates: 30
        models:
          marker: |
            fix f -> y1 = 1
          mml: |
            estimator mml
          logit: |
            estimator mml
            link logit
          pearson: |
            continuous y1 - y4
          slip: |
            fix f -> y9 = 1
    """)
    study = ogive.run(path)
    rows = study.parameters.xs("f -> y2", level="name").droplevel([0, 1, 3])
    assert rows.true.to_dict() == pytest.approx({"marker": 1, "mml": 0.75, "logit": 0.6, "pearson": 0.6})
    assert (abs(rows.bias[:2]) < 4 * rows.bias_mce[:2]).all()
    assert rows["mean"]["pearson"] == pytest.approx(np.sqrt(2 / np.pi * np.arcsin(0.36)), abs=0.03)
    assert list(study.errors) == ["slip"]


@pytest.mark.parametrize("name", ["covariates", "nominal", "pairs", "ranks", "principal", "constraints", "survey"])
def test_a_saved_result_is_a_population_for_its_own_spec(name, write, tmp_path):
    (result := ogive.run(SPECS / f"{name}.ogive")).save(tmp_path / "fit.json")
    shutil.copy(SPECS / f"{name}.ogive", tmp_path)
    study = ogive.run(write(f"models: {name}.ogive\nsimulate: {{populations: fit.json, cases: 2000, replicates: 20}}"))
    rows = study.parameters.droplevel([0, 1, 2, 3])
    assert study.cells.holds.all()
    assert study.cells.failed.sum() == 0
    assert rows.true.to_numpy() == pytest.approx(result.parameters.estimate[rows.index], abs=1e-4)
    assert (abs(rows.bias) < 5 * rows.bias_mce).all()


def test_failed_fits_are_counted_with_their_error(write):
    path = write("""
        common: |
          binary y1 - y4
          factor f: y1 - y4
        simulate:
          populations:
            rare: |
              fix f -> y1 - y4 = 0.7
              fix threshold(y1, 1) = 2.326
          cases: 100
          replicates: 200
        models:
          one: |
            estimator uls
    """)
    (cell,) = ogive.run(path).to_dict()["cells"]
    constant = sum(own["count"] for own in cell["failures"] if "y1 is always 0" in own["reason"])
    assert constant / 200 == pytest.approx(0.99**100, abs=0.11)
    assert sum(own["count"] for own in cell["failures"]) == cell["failed"] == round(200 * cell["failure"])
    assert cell["failure_mce"] == pytest.approx(np.sqrt(cell["failure"] * (1 - cell["failure"]) / 200))
