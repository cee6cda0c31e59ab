"""`ogive init`, and the screening of `ogive check`."""

import itertools

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from click.testing import CliRunner
from support import SPECS, example_data, simulate

import ogive
from ogive.cli import commands
from ogive.data.frequencies import tally
from ogive.dialects import compile_text


def printed(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False).stdout


def starter(frame, folder):
    frame.to_csv(folder / "a.csv", index=False)
    return printed("init", folder / "a.csv")


def items(count=5, cuts=(-1, 0, 1)):
    return simulate(np.random.default_rng(3), 400, [0.7] * count, cuts) + 1


@pytest.mark.parametrize("name", ["wellbeing", "export", "lsat6"])
def test_the_starter_spec_is_the_examples_own_analysis(name):
    guessed, meant = ogive.fit(printed("init", SPECS / f"{name}.csv")), ogive.run(SPECS / f"{name}.ogive")
    assert guessed.record["checksum"] == meant.record["checksum"]
    assert guessed.fit["chi_square"] == pytest.approx(meant.fit["chi_square"])


def test_each_guess_is_marked():
    spec = printed("init", SPECS / "export.csv")
    assert '# CONFIRM: these look like codes for no answer.\nmissing  Rest1 - Rest4: "Don\'t know"' in spec
    assert "their scale.\nreverse  Focus3\n" in spec
    assert "Not analysed: Office and Minutes" in spec


def test_codes_at_the_end_of_a_long_scale_are_categories(tmp_path):
    frame = items(cuts=np.linspace(-1.8, 1.8, 8))
    frame["y1"] = frame["y1"].replace(8, 7)
    frame.loc[:3, "y2"], frame.loc[4:6, "y2"] = 98, 99
    spec = starter(frame, tmp_path)
    assert [line for line in spec.splitlines() if line.startswith(("missing", "reverse"))] == ["missing  y2: 98 99"]


def test_words_in_no_known_order_are_left_for_the_user_to_order(tmp_path):
    spec = starter(items().replace({1: "nie", 2: "selten", 3: "oft", 4: "immer"}), tmp_path)
    assert "# ordinal  y1 - y5:" in spec
    with pytest.raises(ogive.DataError, match="no declared order"):
        ogive.fit(spec)


def test_odd_names_are_quoted(tmp_path):
    names = ["in", "how # are you?", 'the "best"', "50%", "a - b"]
    result = ogive.fit(starter(items().set_axis(names, axis=1), tmp_path))
    assert list(result.correlations.columns) == names


def test_labels_are_shown_and_tell_missing_codes(tmp_path):
    frame, labels = items().astype(float), {1: "low", 4: "high", 5: "Don't know"}
    frame.loc[:9] = 5
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=dict.fromkeys(frame, labels))
    spec = printed("init", tmp_path / "a.sav")
    assert "# 1 = low; 4 = high\nordinal  y1 - y5: 1 2 3 4" in spec
    assert ogive.fit(spec).n == 390


def test_a_file_with_no_header_or_two_is_refused(tmp_path):
    items().to_csv(tmp_path / "a.csv", index=False, header=False)
    with pytest.raises(ogive.DataError, match="no header"):
        printed("init", tmp_path / "a.csv")
    wording = pd.DataFrame([[f"Question {k}?" for k in range(5)]], columns=items().columns)
    with pytest.raises(ogive.DataError, match="second header on line 2"):
        starter(pd.concat([wording, items()]), tmp_path)


def test_the_counts_are_those_of_pandas():
    frame = example_data("wellbeing")[["calm1", "calm2", "energy1"]]
    (job,) = compile_text("items calm1 calm2 energy1", data=frame)
    counts = tally(job.source.groups[0])
    for (i, first), (j, second) in itertools.combinations(enumerate(frame), 2):
        table = pd.crosstab(frame[first], frame[second]).to_numpy()
        assert counts.answers[j].tolist() == frame[second].value_counts().sort_index().tolist()
        found = counts.together[i, j], counts.empty[i, j], counts.sparse[i, j]
        assert found == (table.sum(), (table == 0).sum(), (table < 5).sum())


def test_check_counts_people_and_not_patterns():
    people, patterns = (printed("check", SPECS / f"{name}.ogive") for name in ("lsat6", "lsat6_patterns"))
    assert people.split("\n\n")[1:-1] == patterns.split("\n\n")[1:-1]
    assert people.split("item1")[1].split()[:3] == ["76", "924", "0"]


def test_check_screens_each_group():
    report = printed("check", SPECS / "invariance.ogive")
    for title, group in itertools.product(("Frequencies", "Coverage of pairs", "Sparse cells"), ("north", "south")):
        assert f"{title}, group {group}" in report
