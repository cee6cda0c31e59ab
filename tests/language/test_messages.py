"""Each file in bad_specs/ is refused with a message that holds its `#>` lines."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SPECS, example_data

import ogive
from ogive.ir.serial import analysis_from_plain, to_plain
from ogive.jobs import jobs_in
from ogive.language.forms import FORMS

WORDS = [
    "calm1",
    "calm2",
    "calm1 - calm4",
    "age",
    "site",
    "f",
    "g",
    "1",
    "-9",
    "0.5",
    "in",
    "south",
    "across",
    "except",
]
WORDS += [":", ",", "=", "->", "<->", ">", "[", "]", "(", ")", "*", "mean(", "threshold(", '"', "\n ", "steps", "theta"]


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("bad_specs").iterdir()), ids=lambda path: path.stem)
def test_bad_spec(path):
    wanted = [line[3:] for line in path.read_text("utf-8").splitlines() if line.startswith("#> ")]
    with pytest.raises(ogive.OgiveError) as refusal:
        ogive.run(path)
    assert wanted
    for words in wanted:
        assert words in str(refusal.value)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(sorted(FORMS.keys() - {"save"})), st.lists(st.sampled_from(WORDS), max_size=6))
def test_any_statement_gives_a_result_or_a_message(keyword, words):
    try:
        outcome = ogive.fit(
            f"factor f: calm1 - calm4\n{keyword} {' '.join(words)}", example_data("wellbeing")
        ).summary()
    except ogive.OgiveError as error:
        outcome = str(error)
    assert outcome


@pytest.mark.parametrize("path", sorted(SPECS.glob("*.ogive")), ids=lambda path: path.stem)
def test_the_ir_reads_back_as_it_was_written(path):
    for job in jobs_in(path):
        assert analysis_from_plain(to_plain(job.analysis)) == job.analysis
