"""Excel, Parquet, SPSS, Stata and SAS files, and pandas and Polars frames."""

import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow.parquet
import pyreadstat
import pytest
from support import example_data

import ogive
from ogive.dialects import compile_text

ITEMS = ["calm1", "calm2", "calm3", "calm4"]
SPEC = "factor f: calm1 - calm4\nweight w\ngroups site"
FRAME = example_data("wellbeing")[["site", "w", *ITEMS]].head(400)
WORDS = ["never", "rarely", "sometimes", "often", "always"]
LABELS = dict(enumerate(WORDS, 1))
SITES = {"site": {1: "north", 2: "south"}}
NUMBERED = FRAME.assign(site=FRAME["site"].map({"north": 1, "south": 2}))
ORDERED = FRAME.assign(**{item: pd.Categorical(FRAME[item].map(LABELS), WORDS, ordered=True) for item in ITEMS})


def coded(data, spec=SPEC):
    (job,) = compile_text(spec, data=data)
    return job.analysis.design.groups, job.sizes, job.source.checksum()


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
            writer.sheets[name]["A1"] = "Autumn wave"
    return path


def spss(path, **more):
    """9 is "Refused", which the file calls missing only if `more` says so."""
    labels = dict.fromkeys(ITEMS, LABELS | {9: "Refused"}) | SITES
    pyreadstat.write_sav(NUMBERED.fillna(9), path, variable_value_labels=labels, **more)
    return path


WRITERS = {
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "titled.xlsx": lambda path: workbook(path, notes=pd.DataFrame({"note": ["calm1 is first"]}), answers=FRAME),
    "texts.xlsx": lambda path: FRAME.astype(object).fillna("NA").astype(str).to_excel(path, index=False),
    "commas.xlsx": lambda path: FRAME.assign(w=FRAME["w"].astype(str).str.replace(".", ",")).to_excel(path),
    "a.PARQUET": FRAME.to_parquet,
    "nullable.parquet": lambda path: FRAME.astype(dict.fromkeys(ITEMS, "Int8")).to_parquet(path, row_group_size=70),
    "ordered.parquet": lambda path: ORDERED.to_parquet(path, row_group_size=70),
    "polars.parquet": lambda path: pl.from_pandas(FRAME).write_parquet(path),
    "codes.sav": lambda path: spss(path, missing_ranges={item: [9] for item in ITEMS}),
    "range.zsav": lambda path: spss(path, missing_ranges={item: [{"lo": 7, "hi": 9}] for item in ITEMS}, compress=True),
    "a.dta": lambda path: pyreadstat.write_dta(
        NUMBERED.astype(dict.fromkeys(ITEMS, object)).fillna("a"),
        path,
        variable_value_labels=SITES,
        missing_user_values={item: ["a"] for item in ITEMS},
    ),
    "a.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_the_frames_result(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert coded(tmp_path / name) == coded(FRAME)


@pytest.mark.parametrize(
    "lines", ["missing 9", "missing refused", f"missing 9\nordinal calm1 - calm4: {' '.join(WORDS)}"]
)
def test_a_labelled_value_is_named_by_code_or_label(lines, tmp_path):
    merged = coded(FRAME, f"{SPEC}\nmerge calm1: 4 5")
    assert coded(spss(tmp_path / "a.sav"), f"{SPEC}\n{lines}\nmerge calm1: 4 Always") == merged


def test_labelled_groups_go_by_their_labels_unless_codes_are_listed(tmp_path):
    path = spss(tmp_path / "a.sav")
    assert coded(path, f"missing 9\n{SPEC}: south north") == coded(FRAME, f"{SPEC}: south north")
    assert coded(path, f"missing 9\n{SPEC}: 2 1")[0] == ("2", "1")


def test_a_recoded_column_loses_its_labels(tmp_path):
    assert coded(spss(tmp_path / "a.sav"), f"missing 9\nrecode site: 1 = 2, 2 = 1\n{SPEC}")[0] == ("1", "2")


def test_a_code_labelled_as_no_answer_is_not_taken_for_a_category(tmp_path):
    pyreadstat.write_sav(FRAME.fillna(6), tmp_path / "a.sav", variable_value_labels={"calm2": {6: "Don't know"}})
    with pytest.raises(ogive.DataError, match=r"(?s)labelled \"Don't know\".*missing calm2: 6"):
        coded(tmp_path / "a.sav")


@pytest.mark.parametrize("name", ["codes.sav", "a.xlsx", "nullable.parquet"])
def test_scores_come_from_any_format(name, tmp_path):
    WRITERS[name](tmp_path / name)
    scores = ogive.fit(SPEC, tmp_path / name).scores(tmp_path / name)
    assert scores["f"].tolist() == pytest.approx(ogive.fit(SPEC, FRAME).scores(FRAME)["f"].tolist())


def test_a_workbook_names_the_sheet_and_the_row(tmp_path):
    with pytest.raises(ogive.DataError, match="sheets before and after"):
        coded(workbook(tmp_path / "a.xlsx", before=FRAME, after=FRAME))
    slip = FRAME.astype({"calm3": object})
    slip.loc[6, "calm3"] = "x"
    with pytest.raises(ogive.DataError, match=r"line 10 of a\.xlsx"):
        coded(workbook(tmp_path / "a.xlsx", answers=slip))


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".parquet", ".sav", ".dta", ".sas7bdat", ".xpt"])
@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", None])
def test_a_damaged_or_absent_file_is_refused(suffix, content, tmp_path):
    if content is not None:
        (tmp_path / f"a{suffix}").write_bytes(content)
    with pytest.raises(ogive.DataError, match="no file" if content is None else f"as a {suffix} file"):
        coded(tmp_path / f"a{suffix}")


def test_parquet_is_read_one_needed_column_at_a_time(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "a.parquet")
    asked, read = [], pyarrow.parquet.ParquetFile.read
    spy = lambda file, columns, **more: asked.append(columns) or read(file, columns, **more)  # noqa: E731
    monkeypatch.setattr(pyarrow.parquet.ParquetFile, "read", spy)
    coded(tmp_path / "a.parquet", "items calm1 calm3")
    assert asked == [["calm1"], ["calm3"]]


def test_the_command_loads_a_library_only_for_a_file_that_needs_it(tmp_path):
    (tmp_path / "a.ogive").write_text(SPEC)
    ORDERED.to_parquet(tmp_path / "a.parquet")
    FRAME.to_csv(tmp_path / "a.csv")
    loaded, reports = {}, set()
    for name in ("a.csv", "a.parquet"):
        line = [sys.executable, "-X", "importtime", "-m", "ogive", "run", "a.ogive", "--data", name]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True)
        heavy = ("pyarrow.lib", "matplotlib", "docx", "pyreadstat", "python_calamine")
        loaded[name] = [library for library in heavy if f" {library}\n" in done.stderr]
        reports.add(done.stdout.partition("\nFit\n")[2])
    assert loaded == {"a.csv": [], "a.parquet": ["pyarrow.lib"]}
    assert len(reports) == 1


@pytest.mark.parametrize("kind", ["Int8", "Float64", "int64[pyarrow]", "category", "string", object, "ordered"])
def test_a_pandas_frame_of_any_type_is_read_and_not_changed(kind):
    frame = ORDERED.copy() if kind == "ordered" else FRAME.astype(dict.fromkeys(ITEMS, kind))
    before = frame.copy(deep=True)
    assert coded(frame, f"{SPEC}\nreverse calm1") == coded(FRAME, f"{SPEC}\nreverse calm1")
    pd.testing.assert_frame_equal(frame, before)


def test_a_polars_frame_keeps_its_nulls_and_the_order_of_an_enum():
    frame = pl.from_pandas(FRAME).with_columns(pl.col(ITEMS).cast(pl.Int8))
    assert coded(frame) == coded(FRAME)
    assert coded(frame.with_columns(pl.col(ITEMS).replace_strict(LABELS, return_dtype=pl.Enum(WORDS)))) == coded(FRAME)
