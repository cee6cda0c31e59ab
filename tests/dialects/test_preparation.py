import pandas as pd
import pytest

import ogive
from ogive.errors import OgiveError
from ogive.ir.serial import analysis_from_plain, to_plain
from ogive.language.compiler import compile_spec

FRAME = pd.DataFrame({"a": [1, 2, 9, 3, 2, 1, 3, 2], "b": [1, 1, 2, 2, 3, 3, 1, 2], "word": list("xyxyxyxy")})


def test_steps_apply_in_order_and_survive_saving():
    job = compile_spec(
        "missing 9\ncompute c = 3 * a\nrecode b: 1 - 2 = 0\nselect row() > 1\ncontinuous b c\nitems b c", data=FRAME
    )
    b, c = job.source.groups[0].numbers
    assert b.tolist() == [0, 0, 0, 3, 3, 0, 0]
    assert c.tolist() == pytest.approx([6, float("nan"), 9, 6, 3, 9, 6], nan_ok=True)
    assert analysis_from_plain(to_plain(job.analysis)) == job.analysis


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("compute c = log(a - 1)", "cannot be computed on row 1"),
        ("select a > 99", "No row"),
        ("select word = 1", "has the text x"),
        ("recode a: 3 - 1 = 0", "backwards"),
        ("compute c = a\nmissing c: 9", "is computed"),
    ],
)
def test_refusals(statement, words):
    with pytest.raises(OgiveError, match=words):
        ogive.fit(f"continuous a b\n{statement}", FRAME)
