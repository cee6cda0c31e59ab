"""The languages that lower to the IR, and how a text tells which of them it is in."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ogive.errors import SpecError, did_you_mean, listing

if TYPE_CHECKING:
    from ogive.data.job import Job
    from ogive.dialects.problem import Problem
    from ogive.dialects.workspace import Workspace

DIALECTS = ("spec", "prelis", "lisrel", "simplis", "lavaan")

_START = r"(?:^|;)[ \t\ufeff]*"
_DATA_LINE = re.compile(
    _START + r"(?:da[a-z]*[ \t,][^\n!#\"]*?\bn[iog][a-z]*[ \t]*=[ \t]*\d|sy[a-z]*[ \t]*(?:fi[a-z]*[ \t]*)?=)",
    re.I | re.M,
)
_MODEL_LINE = re.compile(
    _START + r"mo[a-z]*[ \t,](?:[^\n!]*?\bc[ \t\r]*\n)?[^\n!]*?\bn[xyek][a-z]*[ \t]*=", re.I | re.M
)
_SIMPLIS_LINE = re.compile(
    _START
    + r"(?:(?:observed|latent)[ \t]+variables|sample[ \t]+size\b|(?:raw[ \t]+data|system[ \t]+file)[ \t]+from\b)",
    re.I | re.M,
)
_NOT_CODE = re.compile(
    r"""^[ \t]*title\b.*(?:\n[ \t]+[^~|\n]*$)*|"[^"\n~]*"|'[^'\n~]*'|"[^"\n]*"|[#!].*""", re.I | re.M
)
_LAVAAN_OPERATOR = re.compile(r"[~|]|:=")


def tell_dialect(text: str, file: str = "spec", dialect: str | None = None) -> str:
    """`dialect`, if given, overrides what the content says."""
    if dialect is not None:
        if dialect.lower() not in DIALECTS:
            remedy = did_you_mean(dialect, DIALECTS, f"The dialects are {listing(DIALECTS)}.")
            raise SpecError(f"There is no dialect {dialect}.", remedy)
        return dialect.lower()
    if file.lower().endswith(".ogive"):
        return "spec"
    if "=" in text and _DATA_LINE.search(text):
        return "lisrel" if _MODEL_LINE.search(text) else "prelis"
    if _SIMPLIS_LINE.search(text):
        return "simplis"
    return "lavaan" if _LAVAAN_OPERATOR.search(text) and _LAVAAN_OPERATOR.search(_NOT_CODE.sub("", text)) else "spec"


def read_problems(text: str, dialect: str, workspace: "Workspace") -> "Iterator[Problem]":
    """The stacked problems of a script, each read only when it is asked for."""
    yield from import_module(f"ogive.dialects.{dialect}.reader").problems(text, workspace)


def compile_text(
    text: str,
    file: str = "spec",
    folder: Path = Path(),
    data: Any = None,
    dialect: str | None = None,
    out: Path | None = None,
) -> "Iterator[Job]":
    """Run each job before asking for the next, which may read what it saves. `out` is the folder for saved files."""
    dialect = tell_dialect(text, file, dialect)
    if dialect == "spec":
        from dataclasses import replace

        from ogive.language.compiler import compile_spec

        job = compile_spec(text, file, folder, data)
        yield replace(job, folder=out) if out else job
        return
    from ogive.dialects.workspace import Workspace

    for problem in read_problems(text, dialect, Workspace(file, folder, out, data)):
        yield problem.job
