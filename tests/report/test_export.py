"""The page, the folder of tables and figures, and what happens when they cannot be written."""

import csv
import errno
import io
import json
import os
import re
import subprocess
import sys
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import docx
import pandas as pd
import pytest
from support import SPECS, example_data

import ogive
from ogive.report.export import write_reports
from ogive.report.latex import escaped
from ogive.report.section import Section

NAMES = ["<b>", "$x_1$", "50%", "=A1"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), {}, []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self.lasttag, []).append(data)


@cache
def example(name):
    return ogive.run(SPECS / f"{name}.ogive")


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A result whose names would be markup, mathematics or formulas, and the folder of its reports."""
    frame = example_data("wellbeing").rename(columns={f"calm{k}": name for k, name in enumerate(NAMES, 1)})
    frame["site"] = frame["site"].map({"north": "../$a$", "south": "_<i>"})
    result = ogive.fit('title <script>x</script> & co\ngroups site\nfactor "@f": "<b>" - "=A1"', frame)
    folder = tmp_path_factory.mktemp("odd")
    result.write(html=folder / "out" / "report.html", out=folder / "out")
    return result, folder / "out"


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("lsat6", ["Path diagram", "Loadings", "Residual correlations", "Item response curves", "Information curves"]),
        ("nominal", ["Path diagram", "Item response curves"]),
        ("invariance", ["Residual correlations, group south", "Fit across the invariance steps"]),
        ("explore", ["Item response curves", "Scree plot"]),
        ("pairs", ["Scale values", "Map of the stimuli"]),
        ("summary", ["Path diagram", "Loadings"]),
        ("correlations", ["Map of the correlations"]),
    ],
)
def test_the_page_stands_alone_and_has_the_figures_that_apply(name, figures, tmp_path):
    example(name).write(html=tmp_path / "a.html")
    page = Page(tmp_path / "a.html")
    assert [title for title in page.texts["h2"] if title in figures] == figures
    assert page.texts["h2"][-1] == "Spec and data"
    assert page.texts["pre"] == [(SPECS / f"{name}.ogive").read_text().strip()]
    assert example(name).record["checksum"] in page.texts["code"]
    assert not page.tags & {"script", "link", "iframe"}
    assert all(address.startswith(("#", "data:")) for address in page.addresses)


def test_the_page_opens_with_the_verdict_and_the_warnings(tmp_path):
    frame = example_data("wellbeing").assign(calm1=lambda own: 6 - own["calm1"])
    ogive.fit("factor f: calm1 - energy4", frame).write(html=tmp_path / "a.html")
    page = Page(tmp_path / "a.html")
    assert page.texts["strong"][0].startswith("The test rejects the model")
    assert page.texts["h2"][:2] == ["Warnings", "Fit"]


def test_a_saved_result_gives_the_same_page(tmp_path):
    example("lsat6").save(tmp_path / "a.json")
    example("lsat6").write(html=tmp_path / "a.html")
    ogive.load(tmp_path / "a.json").write(html=tmp_path / "b.html")
    assert (tmp_path / "a.html").read_text("utf-8") == (tmp_path / "b.html").read_text("utf-8")


@pytest.mark.parametrize("damage", [{"design": {}}, {"parameters": [1]}, {"n": "many"}])
def test_a_damaged_result_is_refused_before_any_report(damage, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(example("lsat6").to_dict() | damage))
    with pytest.raises(ogive.DataError, match="is damaged"):
        ogive.load(tmp_path / "a.json")


def test_names_stay_text_on_the_page_and_in_figures(odd):
    page = Page(odd[1] / "report.html")
    assert not page.tags & {"b", "i", "script"}
    assert page.texts["h1"] == ["<script>x</script> & co"]
    assert {f"@f → {name}" for name in NAMES} <= set(page.texts["td"])
    texts = {node.text for node in ElementTree.parse(odd[1] / "figure-loadings.svg").iter()}
    assert {*NAMES, "../$a$", "_<i>"} <= texts


def test_no_cell_of_a_csv_file_is_a_formula(odd):
    for path in odd[1].glob("*.csv"):
        cells = [cell for row in csv.reader(io.StringIO(path.read_text("utf-8-sig"))) for cell in row]
        assert not [cell for cell in cells if re.match(r"[=@+]|-(?!\d)", cell)]
    assert pd.read_csv(odd[1] / "all-correlations-a.csv")["name"].tolist() == ["<b>", "$x_1$", "50%", "'=A1"]


def test_every_format_has_the_results_own_figures(odd):
    result, folder = odd
    estimates = result.parameters.loc["../$a$"].query("kind == 'loading'")["estimate"].tolist()
    assert (
        pd.read_csv(folder / "loadings-group-a.csv", converters={"estimate": float})["estimate"].tolist() == estimates
    )
    assert rf"@f $\rightarrow$ \$x\_1\$ & {estimates[1]:.3f} &" in (folder / "loadings-group-a.tex").read_text()
    tables = docx.Document(folder / "tables.docx").tables
    rows = [[cell.text for cell in row.cells][:2] for row in tables[2].rows[1:]]
    assert rows == [[f"@f → {name}", f"{value:.3f}"] for name, value in zip(NAMES, estimates, strict=True)]
    assert len(tables) == len(list(folder.glob("*.tex")))
    assert [path.read_bytes()[1:4] for path in folder.glob("*.png")] == [b"PNG"] * len(list(folder.glob("*.svg")))
    assert [path.name for path in folder.parent.iterdir()] == ["out"]


def test_latex_reads_nothing_in_a_name():
    assert escaped(r"\input{x} 50% <a>") == r"\textbackslash{}input\{x\} 50\% \textless{}a\textgreater{}"
    assert escaped("[1] a--b") == "{[}1{]} a-{}-b"


def test_a_study_has_its_own_tables_and_a_folder_for_each_model(tmp_path):
    opening = [Section("Comparison", ("", "df"), [["a", 5]])]
    write_reports([example("summary").illustrated()], tmp_path / "a.html", tmp_path, (), opening, "Study")
    assert Page(tmp_path / "a.html").texts["h2"][:2] == ["Comparison", "Fit"]
    assert (tmp_path / "comparison.csv").read_text() == "name,df\na,5\n"
    assert (tmp_path / "model-1" / "fit.tex").exists()


def test_an_input_is_never_written_over(tmp_path):
    (data := tmp_path / "loadings.csv").write_text(original := (SPECS / "lsat6.csv").read_text())
    result = ogive.fit("factor f: item1 - item5", data)
    for place in ({"out": tmp_path}, {"html": data}, {"out": data}):
        with pytest.raises(ogive.DataError, match=r"input of this analysis|it is a file"):
            result.write(**place)
    assert (list(tmp_path.iterdir()), data.read_text()) == ([data], original)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(failure, tmp_path, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise failure

    (page := tmp_path / "a.html").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(ogive.DataError if isinstance(failure, OSError) else KeyboardInterrupt):
        example("summary").write(html=page)
    assert (list(tmp_path.iterdir()), page.read_text()) == ([page], "old")


def test_a_closed_pipe_gives_no_traceback_and_the_page_is_still_written(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    line = [sys.executable, "-m", "ogive", "run", SPECS / "lsat6.ogive", "--html", tmp_path / "a.html"]
    environment = os.environ | {"OGIVE_PROGRESS": "0"}
    done = subprocess.run(line, stdout=writing, stderr=subprocess.PIPE, text=True, env=environment, check=False)
    os.close(writing)
    assert "Error" not in done.stderr
    assert (tmp_path / "a.html").read_text("utf-8").endswith("</html>\n")
