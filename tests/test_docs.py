"""The specs and the Python in the manual run as written, and its links lead somewhere."""

import re
import shutil

import pytest
from support import ROOT, SPECS

import ogive
from ogive.language.forms import FORMS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(
        re.findall(r"^```(ogive|python)( refused)?\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    )
}


@pytest.mark.parametrize("name", BLOCKS)
def test_example(name, tmp_path, monkeypatch):
    language, is_refused, text = BLOCKS[name]
    monkeypatch.chdir(shutil.copytree(SPECS, tmp_path / "specs"))
    if language == "python":
        exec(text, {})
    elif is_refused:
        with pytest.raises(ogive.OgiveError):
            ogive.fit(text)
    else:
        assert ogive.fit(text).converged


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_statement_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [keyword for keyword in FORMS if f"`{keyword}" not in manual] == []
