import struct

import numpy as np
import pytest

from ogive.data.fortran import parse_format
from ogive.data.matrices import Sheet
from ogive.data.records import Records
from ogive.errors import OgiveError, Place

MODEL = "MO NX=6 NK=2 PH=ST\nFR LX 1 1 LX 2 1 LX 3 1 LX 4 2 LX 5 2 LX 6 2\nOU"


@pytest.mark.parametrize(
    ("layout", "text", "wanted"),
    [
        ("(5F1.0)", "10 1", [1, 0, 0, 1, 0]),
        ("(F3.2,2X,I2,T1,F1.0)", "123xx45", [1.23, 45, 1]),
        ("(2(1X,F1.0)/F4.1)", " 1 2\n2.25", [1, 2, 2.25]),
        ("(1X,2(I1))", "912\n34", [1, 2, 3, 4]),
        ("(2D13.6)", " 0.100000D+01-0.250000D-01", [1, -0.025]),
    ],
)
def test_formats(layout, text, wanted):
    values, *_ = Records.of_text("a", text).cases(len(wanted), 1, parse_format(layout, None), None)
    assert values[0].tolist() == pytest.approx(wanted)


@pytest.mark.parametrize("layout", ["(999999999F1.0)", "(999(999(999F1.0)))", "(5F0.0)", "(5X)", "(5F1.0", "(" * 99])
def test_bad_formats(layout):
    with pytest.raises(OgiveError, match="format"):
        parse_format(layout, None)


def test_free_format():
    assert Records.of_text("a", "2*1, .5D1\n\n-.3-.4 /").numbers(6, None, "", None).tolist() == [1, 1, 5, -0.3, -0.4, 0]


@pytest.mark.parametrize(
    "title", ["", "Correlations\n", "Table 2 Correlations of items\n", "Wave 1 data\n\nTable of 1999\n"]
)
def test_titles_above_a_matrix_are_passed_over(title):
    lines = [Place("a", k, text) for k, text in enumerate(f"{title}a 1\nb .5 1".split("\n"))]
    assert Sheet("correlations", lines, None).matrix(["b", "a"], True).tolist() == [[1, 0.5], [0.5, 1]]


def joined(items, wrapped):
    return b"".join(
        struct.pack("<i", len(item)) + item + struct.pack("<i", len(item)) if wrapped else item for item in items
    )


def doubles(values):
    return [struct.pack("<d", value) for value in values]


def assert_reads_but_not_if_cut(folder, name, content, script, as_text):
    (folder.path / name).write_bytes(content)
    assert folder.run(script)["fit"]["chi_square"] == pytest.approx(folder.run(as_text)["fit"]["chi_square"])
    (folder.path / name).write_bytes(content[:-9])
    with pytest.raises(OgiveError, match="PRELIS script"):
        folder.run(script)


@pytest.mark.parametrize("wrapped", [False, True])
def test_dsf(folder, wrapped):
    items = [b"LISREL SYSTEM DATA FILE".ljust(64), struct.pack("<i", 300), struct.pack("<i", 6)]
    items += [name.encode().rjust(8) for name in "abcdef"] + doubles(
        [*folder.covariances[np.tril_indices(6)], *[0] * 6]
    )
    content = joined([*items, bytes(4), b" " * 192], wrapped)
    assert_reads_but_not_if_cut(folder, "a.dsf", content, f"SY=a.dsf\n{MODEL}", f"DA NI=6 NO=300\nCM=six.cov\n{MODEL}")


def test_psf(folder):
    names = b"".join((bytes(56) + name.encode().ljust(8)).ljust(268, b"\0") for name in "abcdef")
    content = (
        b"PRELIS DATA SYSTEM FILE".ljust(64) + struct.pack("<ii", 300, 6) + names + bytes(56) + folder.scores.tobytes()
    )
    assert_reads_but_not_if_cut(
        folder, "a.psf", content, f"DA NI=6\nRA=a.psf\n{MODEL}", f"DA NI=6\nRA=six.raw\n{MODEL}"
    )


@pytest.mark.parametrize("wrapped", [False, True])
def test_acm(folder, wrapped):
    folder.run("DA NI=6\nRA=six.raw\nOU MA=CM AC=text.acm")
    content = joined(doubles([123.456789, 2.72, 0, *folder.numbers("text.acm")]), wrapped)
    script = f"DA NI=6 NO=300\nCM=six.cov\nAC=a.acm\n{MODEL}"
    assert_reads_but_not_if_cut(folder, "a.acm", content, script, script.replace("a.acm", "text.acm"))


@pytest.mark.parametrize(
    ("layout", "cells"),
    [
        ("(3F1.0)", ["1", " ", "7"]),
        ("(3F4.2)", [" 125", "-1.5", "    ", "1 2 ", "+.5 "]),
        ("(3D13.6)", [" 1.250000D-01", "-0.300000E+02", " 0.100000-100", "  0.50000d+00"]),
        (None, ["1 ", "-2.5 ", "3e-1 "]),
        (None, ["1 ", "2,", ". ", "1D2 "]),
    ],
)
def test_a_file_read_at_once_gives_what_a_script_read_line_by_line_does(layout, cells):
    lines = ["".join(row) + "0" * bool(layout) for row in np.random.default_rng(0).choice(cells, (60, 3))]
    layout = layout and parse_format(layout, None)
    found, _, _ = Records.of_text("file", "\n".join(lines)).cases(3, 0, layout, None)
    one_by_one = [
        Records("file", [Place("file", 1, line, 1, len(line))]).cases(3, 1, layout, None)[0]
        for line in lines
        if line.strip()
    ]
    np.testing.assert_array_equal(found, np.concatenate(one_by_one))


def test_a_long_matrix_is_counted_and_read_across_its_lines():
    values = np.random.default_rng(0).normal(size=6 * 40 + 4).round(5)
    lines = ["".join(f"{value:13.6E}".replace("E", "D") for value in values[k : k + 6]) for k in range(0, 244, 6)]
    records = Records.of_text("file", "\n".join(["(6D13.6)", *lines, "(6D13.6)", *lines[:-1]]))
    layout = records.take_format()
    assert records.count_left(layout) == 244
    np.testing.assert_allclose(records.numbers(244, layout, "AC", None), values)
    with pytest.raises(OgiveError, match=r"(?s)line 83.*needs 244 numbers, but file has only 240"):
        records.numbers(244, records.take_format(), "AC", None)


def test_values_past_a_files_cases_are_counted_and_dropped():
    values, lines, spare = Records.of_text("file", "1 2 9\n3 4 9\n5\n6").cases(2, 0, None, None)
    assert (values.tolist(), list(lines), spare) == ([[1, 2], [3, 4], [5, 6]], [1, 2, 3], 2)


@pytest.mark.parametrize(("layout", "text"), [("(2F6.3)", "1.234\t0.567\n-1.234\t-0.567"), ("(3I1)", "123\n1\0003")])
def test_a_control_character_in_a_field_is_refused(layout, text):
    with pytest.raises(OgiveError, match="not a number"):
        Records.of_text("file", text).cases(int(layout[1]), 0, parse_format(layout, None), None)
