"""The command, the Python interface and saved results."""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from pytest import approx
from support import ROOT, SPECS, THREE_FACTORS, example_data, fit_example
from threadpoolctl import threadpool_info

import ogive
from ogive.progress import doing

LSAT = SPECS / "lsat6.ogive"


def command(*arguments, folder=None, **environment):
    line = [sys.executable, "-m", "ogive", *map(str, arguments)]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True, env=os.environ | environment, check=False)


def test_an_example_is_copied_run_and_saved(tmp_path):
    assert "lsat6" in command("example").stdout
    assert command("example", "lsat6", folder=tmp_path).returncode == 0
    done = command("run", "lsat6.ogive", "--json", "fit.json", folder=tmp_path)
    saved = json.loads((tmp_path / "fit.json").read_text())
    assert [row["estimate"] for row in saved["parameters"][:5]] == approx([0.389, 0.397, 0.471, 0.377, 0.342], abs=5e-4)
    assert done.stdout.strip() == ogive.load(tmp_path / "fit.json").summary()
    (tmp_path / "lsat6.ogive").write_text("mine")
    assert command("example", "lsat6", folder=tmp_path).returncode == 2
    assert (tmp_path / "lsat6.ogive").read_text() == "mine"


@pytest.mark.parametrize(
    ("model", "arguments", "status", "words"),
    [
        ("factor f: item1 - item9", (), 2, "item9"),
        ("factor f: item1 - item3\nfactor g: item4 item5\northogonal", (), 3, "not identified"),
        ("factor f: item1 - item5", ("--json", "a.ogive"), 2, "Will not write over"),
        ("", (), 2, "is empty"),
    ],
)
def test_refusals_have_a_status_and_no_traceback(tmp_path, model, arguments, status, words):
    (tmp_path / "a.ogive").write_text(model)
    done = command("run", "a.ogive", "--data", SPECS / "lsat6.csv", *arguments, folder=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr
    assert (tmp_path / "a.ogive").read_text() == model


def test_check_and_plan_load_no_compiler():
    outputs = {}
    for arguments in (("check",), ("plan",), ("plan", "--ir")):
        done = command(*arguments, LSAT, PYTHONPROFILEIMPORTTIME="1")
        assert " numba" not in done.stderr
        outputs[arguments[-1]] = done.stdout
    assert "ready to run" in outputs["check"]
    assert "10 free parameters, df 5" in outputs["plan"]
    assert yaml.safe_load(outputs["--ir"])["model"]["factors"] == ["ability"]


@pytest.mark.parametrize("path", sorted(SPECS.glob("*.ogive")), ids=lambda path: path.stem)
def test_every_example_runs_clean_and_opens_as_it_was_saved(path, tmp_path):
    result = ogive.run(path)
    assert result.converged
    assert not result.warnings
    result.save(tmp_path / "fit.json")
    loaded = ogive.load(tmp_path / "fit.json")
    assert loaded.to_dict() == result.to_dict()
    assert loaded.summary() == result.summary()
    assert loaded.parameters.equals(result.parameters)


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("[!m]*.py")), ids=lambda path: path.stem)
def test_every_script_runs(path, tmp_path):
    assert subprocess.run([sys.executable, path], cwd=tmp_path, capture_output=True, check=True).stdout


@pytest.mark.parametrize("text", ["", "{", "[1]", '{"format": 1}', '{"format": 99}'])
def test_what_is_not_a_result_is_refused(tmp_path, text):
    (tmp_path / "fit.json").write_text(text)
    with pytest.raises(ogive.DataError, match=r"fit\.json"):
        ogive.load(tmp_path / "fit.json")


def test_warnings_come_first_and_names_stay_text():
    frame = example_data("wellbeing").assign(calm1=lambda own: 6 - own["calm1"]).rename(columns={"calm2": "<b>\x1b[2J"})
    with pytest.warns(ogive.OgiveWarning, match="reverse-keyed"):
        result = ogive.fit("factor f: calm1 - calm4", frame)
    assert result.summary().split("\n\n")[1].startswith("Warnings")
    assert "\x1b" not in result.summary()
    assert "<b>" not in result._repr_html_()
    assert "&lt;b&gt;" in result._repr_html_()


def chi_square(_=None):
    return fit_example(THREE_FACTORS).fit["chi_square"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_are_safe_in_threads_and_forks_and_leave_the_pools_alone():
    wanted, pools = chi_square(), threadpool_info()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(chi_square, range(12))) == approx([wanted] * 12, rel=1e-9)
    assert threadpool_info() == pools
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(2) as workers:
            assert workers.map(chi_square, range(4)) == [wanted] * 4


def test_long_work_says_what_it_is(capsys, monkeypatch):
    monkeypatch.delenv("OGIVE_PROGRESS", raising=False)
    with doing("starting"):
        pass
    assert not capsys.readouterr().err
    with doing("starting"), doing("counting sheep"):
        time.sleep(1.6)
    assert "counting sheep" in capsys.readouterr().err
