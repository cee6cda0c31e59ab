"""YAML studies: shared stages, comparisons, failures, and the messages for mistakes."""

import json
import shutil
from collections import Counter

import pytest
from click.testing import CliRunner
from support import ROOT, SPECS, THREE_FACTORS, example_data, fit_example

import ogive
from ogive.cli import commands
from ogive.planner import runner
from ogive.stages import sampling

EXAMPLES = ROOT / "examples" / "studies"
LSAT = "factor f: item1 - item5"


@pytest.fixture(autouse=True)
def lsat(tmp_path):
    for name in ("lsat6.csv", "lsat6.ogive"):
        shutil.copy(SPECS / name, tmp_path)


def test_the_comparison_example_shares_stages_and_equals_separate_fits(monkeypatch):
    calls, run_step = Counter(), runner.run_step
    monkeypatch.setattr(runner, "run_step", lambda step, done: calls.update([step.name]) or run_step(step, done))
    study = ogive.run(EXAMPLES / "comparison.yaml")
    assert [calls[name] for name in ("statistics", "acov", "baseline", "fit")] == [1, 1, 1, 3]
    three, doublet = fit_example(THREE_FACTORS), fit_example(THREE_FACTORS + "free social1 <-> social2")
    assert study.fit.loc["doublet"].dropna().to_dict() == pytest.approx(doublet.fit.dropna().to_dict())
    assert study.comparisons.chi_square[1] == pytest.approx(ogive.compare(three, doublet).chi_square)
    planned = CliRunner().invoke(commands, ["plan", str(EXAMPLES / "comparison.yaml")]).stdout
    assert planned.count("shared with one") == 8


def test_nothing_is_shared_between_different_data_or_settings(write):
    variants = ["", "reverse item1", "zerocells none", "estimator uls", "estimator wls", "estimator mml", "errors none"]
    models = "".join(f"  m{k}: |\n    {LSAT}\n    {line}\n" for k, line in enumerate(variants))
    study = ogive.run(write(f"data: lsat6.csv\nmodels:\n{models}"))
    for result, line in zip(study.results.values(), variants, strict=True):
        alone = ogive.fit(f"{LSAT}\n{line}", SPECS / "lsat6.csv").to_dict()
        assert all(result.to_dict()[key] == alone[key] for key in ("fit", "parameters", "correlations"))


def test_data_sets_estimators_specs_and_scripts(write, tmp_path):
    ogive.simulate(ogive.run(SPECS / "lsat6.ogive"), 3000).to_csv(tmp_path / "drawn.csv", index=False)
    study = ogive.run(write("data: [lsat6.csv, drawn.csv]\nmodels: lsat6.ogive\nestimators: [dwls, mml]"))
    assert {name: (result.n, result.record["estimator"]) for name, result in study.results.items()} == {
        f"{data}, lsat6, {estimator}": (n, estimator)
        for data, n in (("lsat6", 1000), ("drawn", 3000))
        for estimator in ("dwls", "mml")
    }
    write("f =~ item1 + item2 + item3 + item4 + item5", "old.lav")
    both = ogive.run(write("data: lsat6.csv\nmodels: [lsat6.ogive, old.lav]")).fit
    assert both.chi_square["old"] == pytest.approx(both.chi_square["lsat6"])


def test_a_failed_model_loses_no_other_and_names_its_line(write, tmp_path):
    path = write("""
        data: lsat6.csv
        models:
          slip: |
            factor f: item1 item2 itme3
          good: lsat6.ogive
        compare: [slip, good]
    """)
    saved, page = tmp_path / "study.json", tmp_path / "study.html"
    ran = CliRunner().invoke(commands, ["run", str(path), "--json", str(saved), "--html", str(page)])
    assert ran.exit_code == 2
    assert "study.yaml, line 4: itme3" in ran.stderr
    assert "Analyses that failed" in page.read_text()
    study = ogive.load(saved)
    assert list(study.errors) == ["slip"]
    assert study.results["good"].fit.df == 5
    assert study.comparisons.reason[0] == "One of the two has no result."
    assert study.summary() == ran.stdout.rstrip("\n")
    assert "line 4" in str(CliRunner().invoke(commands, ["check", str(path)]).exception)


SIMULATE = "models: lsat6.ogive\nsimulate:\n  populations: lsat6.ogive\n"
BOMB = "title: &a0 [x, x]\n" + "".join(f"k{k}: &a{k + 1} [{', '.join([f'*a{k}'] * 9)}]\n" for k in range(40))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("title: a\nmodles: [lsat6.ogive]", 2, "Did you mean models?"),
        ("title: a\nmodels: [lsat6.ogive\ndata: lsat6.csv", 2, "not YAML"),
        ("models: lsat6.ogive\ntitle:\xa0A study\ndata: lsat6.csv", 2, "no-break space"),
        ("models:\n\ta: lsat6.ogive", 2, "not YAML"),
        ("models:\n  a: lsat6.ogive\n  a: lsat6.ogive", 3, "given twice"),
        ("models:\n  a: lsat6.ogiv", 2, "Did you mean lsat6.ogive?"),
        ("models:\n  a:\n    b: c", 3, "a file's path"),
        ("title: a\nmodels: []", 2, "not empty"),
        ("models:\n  a: >\n    factor f: y1 - y3", 2, "Write `|`"),
        ("models: lsat6.ogive\nestimators: [dwls, wsl]", 2, "Did you mean wls?"),
        ("models: lsat6.ogive\ncommon: |\n  missing -9\n  revers item1", 4, "reverse"),
        ("models: lsat6.ogive\ncompare:\n  - [lsat6, lsat7]", 3, "no model lsat7"),
        ("title: a\nmodels: !!python/object/apply:print [1]", 2, "no tags"),
        ("title: The models of the study\nmodels: lsat6.ogive\x7f\n", 2, "control character"),
        (SIMULATE + "  cases: 1,000\n  replicates: 5", 4, "whole number"),
        (SIMULATE + "  cases: 100\n  replicates: 99999999", 5, "to 1,000,000"),
        (SIMULATE + "  cases: 100\n  replicates: 5\n  alpha: 5", 6, "between 0 and 1"),
        (SIMULATE + "  cases: 100\n  replicates: 5", 3, "must give a value"),
        (BOMB, 2, "no key k0"),
        ("models: &a [*a, *a]", 1, "a file's path"),
        (f"common: &t |\n  #{'x' * 500_000}\nmodels: [{'*t, ' * 100}]", 1, "size limit"),
        ("models: " + "[" * 100_000, 1, "too deeply"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_names_its_line(write, text, line, message):
    with pytest.raises(ogive.SpecError) as refusal:
        ogive.run(write(text))
    assert f"study.yaml, line {line}:" in str(refusal.value)
    assert message in str(refusal.value)


def test_a_saved_study_opens_however_it_is_indented_and_damage_is_named(tmp_path):
    shutil.copy(SPECS / "lsat6.csv", tmp_path)
    (tmp_path / "study.yaml").write_text("data: lsat6.csv\nmodels:\n  one: |\n    factor f: item1 - item5\n")
    study, path = ogive.run(tmp_path / "study.yaml"), tmp_path / "study.json"
    path.write_text(json.dumps(record := study.to_dict(), indent=4, sort_keys=True))
    assert ogive.load(path).fit["chi_square"].tolist() == study.fit["chi_square"].tolist()
    record["analyses"][0]["result"]["parameters"] = [1]
    path.write_text(json.dumps(record))
    with pytest.raises(ogive.DataError, match="damaged: its tables"):
        ogive.load(path)


def test_a_covariance_in_single_precision_is_not_shared_with_a_fit_that_needs_double(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_FLOPS_WORTH_SINGLE_PRECISION", 0)
    example_data("wellbeing").to_csv(data := tmp_path / "mixed.csv", index=False)
    spec = "factor f: calm1 - calm4 age\ncontinuous age\n"
    write(spec, "mixed.ogive")
    study = ogive.run(write("data: mixed.csv\nmodels: mixed.ogive\nestimators: [dwls, uls]"))
    alone = ogive.fit(spec + "estimator uls", data).to_dict()
    assert study.results["mixed, uls"].to_dict()["parameters"] == alone["parameters"]
