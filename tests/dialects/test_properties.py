import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ogive.dialects import compile_text
from ogive.dialects.migrate import migrate
from ogive.errors import OgiveError

EXAMPLES = Path(__file__).parents[2] / "examples" / "legacy"
SCRIPTS = {"morale.pr2": "prelis", "reading.ls8": "lisrel", "burnout.spl": "simplis", "voice.lav": "lavaan"}
PIECES = [*"()=*-/;,!'\"~|<>\n 019", "", " C\n", "999999999*0", "1e999", "ALL", "EQ", "Set", "LX(9,9)", "OU\n"]
ELEMENTS = [
    "LX 1 1",
    "LX 2 1",
    "LX 3 2",
    "LX 4 2",
    "LX 1 2 1",
    "PH 1 1",
    "PH 2 1",
    "TD 1",
    "TD 2",
    "TD 3 1",
    "TD 1 2 2",
]
repeatable = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize("name", SCRIPTS)
@repeatable
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(PIECES)), min_size=1, max_size=3))
def test_a_damaged_script_gives_a_job_or_an_error_with_a_remedy(name, edits):
    words = re.findall(r"\w+|\W", (EXAMPLES / name).read_text())
    for at, piece in edits:
        words[at % len(words)] = piece
    data = EXAMPLES / "morale.csv" if name.endswith(".lav") else None
    try:
        assert list(compile_text("".join(words), name, EXAMPLES, data, SCRIPTS[name]))
    except OgiveError as error:
        assert all(problem.remedy for problem in error.problems)


def meaning(job):
    """The fixed values, the free entries, and which of those are one parameter."""
    model, sets = job.analysis.model, {}
    for entry, column in zip(model.parameters, model.columns, strict=True):
        sets.setdefault(column, set()).add(entry.key)
    fixed = {entry.key: entry.value for entry in model.parameters if entry.status == "fixed" and entry.value}
    return fixed, {frozenset(keys) for column, keys in sets.items() if column >= 0}


commands = st.lists(
    st.tuples(
        st.sampled_from(["FR", "FI", "VA .7", "EQ"]), st.lists(st.sampled_from(ELEMENTS), min_size=2, max_size=3)
    ),
    max_size=5,
).map(lambda lines: "".join(f"{name} {' '.join(elements)}\n" for name, elements in lines))


@repeatable
@given(first=commands, second=commands, forms=st.lists(st.sampled_from(["LX=IN", "PH=IN", "TD=IN", "PH=DI"])))
def test_a_migrated_model_has_the_same_table(tmp_path_factory, first, second, forms):
    data = "LA; a b c d\nKM\n1 .3 1 .3 .3 1 .3 .3 .3 1\n"
    script = tmp_path_factory.getbasetemp() / "random.ls8"
    script.write_text(
        f"DA NG=2 NI=4 NO=99\n{data}MO NX=4 NK=2\nLK; F G\n{first}OU\nDA\n{data}MO {' '.join(forms)}\n{second}OU"
    )
    (job,), (again,) = compile_text(script.read_text()), compile_text(migrate([script]), "a.ogive")
    assert meaning(again) == meaning(job)
