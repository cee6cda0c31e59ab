"""The specs and the Python in the manual run as written, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, SPECS

import ogive
from ogive.cli import commands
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


def command(line):
    words, _, target = " ".join(shlex.split(line, comments=True)).partition(" > ")
    outcome = CliRunner().invoke(commands, words.split()[1:], catch_exceptions=False)
    assert outcome.exit_code == 0, line
    if target:
        Path(target).write_text(outcome.stdout, "utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in page.read_text("utf-8")], ids=lambda page: page.stem
)
def test_a_pages_commands_and_studies_run_in_order(page, tmp_path, monkeypatch):
    """A block with a name after its language is that file."""
    for folder in (SPECS, ROOT / "examples" / "legacy"):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(shutil.copytree(SPECS, tmp_path / "specs").parent)
    for language, name, text in re.findall(
        r"^```(sh|yaml|text) ?(\S*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        if name:
            Path(name).write_text(text, "utf-8")
        if language == "yaml":
            command(f"ogive run {name}")
        for line in re.findall(r"(?:^|&& )(ogive .*)", text, re.M) if language == "sh" else ():
            command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_statement_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [keyword for keyword in FORMS if f"`{keyword}" not in manual] == []
