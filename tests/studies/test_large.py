"""Work in chunks gives the figures of work in one piece, large data stay small in memory, and limits are documented."""

import io
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support import ROOT, SPECS, simulate

import ogive
from ogive.cli import commands
from ogive.ir import limits
from ogive.result import people


def test_scores_do_not_depend_on_the_chunks(monkeypatch, tmp_path):
    result, data = ogive.run(SPECS / "invariance.ogive"), pd.read_csv(SPECS / "wellbeing.csv").head(300)
    data.loc[[5, 250], "site"] = None
    whole = result.scores(data, "map")
    monkeypatch.setattr(people, "_CHUNK_ROWS", 70)
    result.save(tmp_path / "fit.json")
    data.to_csv(tmp_path / "d.csv", index=False)
    ran = CliRunner().invoke(
        commands, ["score", str(tmp_path / "fit.json"), str(tmp_path / "d.csv"), "--method", "map"]
    )
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(ran.stdout)), whole, rtol=1e-5, atol=1e-6)
    assert ran.stderr.count("no scores for 2 rows") == 1


def test_many_rows_take_a_few_bytes_for_each_answer():
    data = simulate(np.random.default_rng(1), 5_000, [0.7] * 20, (-0.5, 0.5)).astype(np.int8)
    small, many = ogive.fit("factor f: y1 - y20", data), pd.concat([data] * 200)
    tracemalloc.start()
    large = ogive.fit("factor f: y1 - y20", many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * many.size
    assert large.parameters.estimate.to_numpy() == pytest.approx(small.parameters.estimate, abs=1e-6)
    scale = np.sqrt((len(many) - 1) / (len(data) - 1))
    assert large.parameters.se.to_numpy() * scale == pytest.approx(small.parameters.se, rel=1e-4, nan_ok=True)


def test_full_wls_on_too_many_items_is_refused_with_its_size_and_the_alternative():
    data = simulate(np.random.default_rng(1), 300, [0.7] * 300)
    with pytest.raises(ogive.SpecError, match=r"(?s)45,150 statistics.*16\.3 GB.*estimator dwls"):
        ogive.fit("factor f: y1 - y300\nestimator wls", data)


def test_every_limit_stands_in_the_docs():
    page = (ROOT / "docs" / "limits.md").read_text()
    for name, value in (vars(limits) | vars(limits)).items():
        if name.isupper():
            assert re.search(rf"\| {value:,}\b[^|]*\|.*`{name}`", page), name
