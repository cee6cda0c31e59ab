"""Text files as spreadsheets, survey tools and people save them: the clean file's result, or the cause."""

import re

import numpy as np
import pytest
from support import example_data

import ogive
from ogive import files
from ogive.data.reading import read_table
from ogive.dialects import compile_text

SPEC = "items calm1 - calm4\nweight w\ngroups site"
FRAME = example_data("wellbeing")[["site", "w", "calm1", "calm2", "calm3", "calm4"]].head(400)
FRAME = FRAME.astype(dict.fromkeys(FRAME.columns[2:], "Int64")).replace({"site": {"south": "süd"}})
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines()


def coded(data, spec=SPEC):
    (job,) = compile_text(spec, data=data)
    return job.analysis.design.groups, job.sizes, job.source.checksum()


def saved(folder, content):
    (path := folder / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def lines(*rows):
    return "\n".join(rows) + "\n"


def gaps_as(word):
    return re.sub(r"(?<=,)(?=[,\n])", word, CLEAN)


FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "blanks": gaps_as(".").replace(",", "   "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "accents typed in two ways": CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}", 50),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Wellbeing, autumn wave\n\n" + CLEAN,
    "title padded with commas": "Wellbeing,,,,,\n,,,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": lines(HEADER, "", *ROWS[:9], ",,,,,", "", *ROWS[9:], ",,,,,", ""),
    "empty columns": lines(*(f",{row},," for row in (HEADER, *ROWS))),
    "padded": CLEAN.replace(",", " , "),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "notes over two lines": FRAME.assign(note='said "no",\nthen left').to_csv(index=False),
    "NA": gaps_as("NA"),
    "dots": gaps_as("."),
    "1.0": FRAME.astype(dict.fromkeys(FRAME.columns[2:], float)).to_csv(index=False),
    "capitals in the header": lines(HEADER.upper(), *ROWS),
    "R's row names": lines(HEADER, *(f"{k},{row}" for k, row in enumerate(ROWS))),
}


@pytest.fixture(params=["whole", "in blocks"])
def either_size(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(files, "BLOCK_BYTES", 1500)


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_gives_the_clean_result(form, tmp_path, either_size):
    assert coded(saved(tmp_path, FORMS[form])) == coded(FRAME)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lines(HEADER.replace("w", "calm2", 1), *ROWS), "both called calm2"),
        (lines(HEADER, *ROWS[:300], "north,1,2", *ROWS[300:]), "Line 302 of data.csv has 3 cells"),
        (lines(HEADER, *ROWS[:300], "north,1,2,3,4,5,1", *ROWS[300:]), "Line 302 of data.csv has 7 cells"),
        (lines(HEADER, "", *ROWS[:300], "north,1,2,3,4,x", *ROWS[300:]), r"value x \(on line 303 "),
        (lines(HEADER, "Site,Weight,I am calm,I rest,I sleep,I breathe", *ROWS), "second header on line 2"),
        (lines(HEADER, *ROWS[:300], '"north,1,2,3,4,5', *ROWS[300:]), "Line 302"),
        (lines(HEADER), "no rows"),
        (b"\x00\x01\x02\xff" * 999, "not a text file"),
    ],
    ids=["one name twice", "short", "long", "text", "second header", "open quote", "header alone", "binary"],
)
def test_an_ambiguous_file_is_refused_with_the_cause(content, words, tmp_path, either_size):
    with pytest.raises(ogive.OgiveError, match=words):
        coded(saved(tmp_path, content), "items calm1 calm2 calm3 calm4")


def test_declared_words_may_have_stray_case_and_spaces(tmp_path, either_size):
    typed = {1: "Never", 2: " rarely", 3: "NOW  and then", 4: "often ", 5: "Always"}
    worded = FRAME.assign(calm1=FRAME["calm1"].map(typed))
    spec = SPEC + '\nordinal calm1: never rarely "now and then" often always'
    assert coded(saved(tmp_path, worded.to_csv(index=False)), spec) == coded(FRAME)


def test_a_row_of_declared_categories_is_not_taken_for_the_header(tmp_path):
    rows = ["no,little,some,much", "much,some,little,no", "no,no,much,much"] * 5
    path = saved(tmp_path, lines("Title", "a,b,c,d", *rows))
    assert read_table(path, None, words={"a", "d", "no", "little", "some", "much"}).names == list("abcd")


def test_fixed_width_text(tmp_path):
    digits = FRAME.iloc[:, 2:].fillna(9).astype(str).agg("".join, axis=1)
    spec = 'columns calm1 - calm4\nformat "(4F1.0)"\nmissing 9'
    assert coded(saved(tmp_path, lines(*digits)), spec) == coded(FRAME, "items calm1 - calm4")


def test_blocks_keep_ids_measurements_and_a_late_accent(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    rows = [f"{k:05},{k / 7!r},{k * 3},{'Köln' if k == 900 else 'Bonn'}" for k in range(1000)]
    table = read_table(saved(tmp_path, lines("id,x,n,town", *rows).encode("cp1252")), None, verbatim="id")
    assert table.cells(0)[7] == "00007"
    assert table.column("x").numbers() == pytest.approx(np.arange(1000) / 7, rel=1e-14)
    assert table.cells(2).tolist() == list(range(0, 3000, 3))
    assert table.where(table.column("town").rows_with("Köln")[0]) == "line 902 of data.csv"
