"""The result as JSON has it: plain lists and dictionaries, with null for a figure that does not exist."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import json

from ogive.errors import DataError, Notice
from ogive.files import read_text
from ogive.ir import limits
from ogive.ir.analysis import Analysis
from ogive.ir.serial import analysis_from_plain, to_plain
from ogive.report.contents import sections
from ogive.stages.rows import Rows
from ogive.version import FORMAT

_NAME_A_RESULT = "Name a file that `ogive run --json` or `result.save` wrote."
_ALWAYS_THERE = {
    "title",
    "spec",
    "version",
    "n",
    "converged",
    "warnings",
    "fit",
    "parameters",
    "irt",
    "correlations",
    "design",
    "checksum",
    "analysis",
}


def plain(value: Any) -> Any:
    if isinstance(value, str):  # A file's name may hold bytes that are no characters.
        return str(value) if value.isascii() else value.encode("utf-8", "replace").decode()
    if value is None or type(value) in (int, bool):
        return value
    if isinstance(value, np.ndarray):
        is_whole = value.dtype.kind != "f" or np.isfinite(value).all()
        return (value if is_whole else np.where(np.isfinite(value), value, None)).tolist()  # type: ignore[call-overload]
    if isinstance(value, Rows):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*map(plain, value.values()), strict=True)]
    if isinstance(value, Notice):
        return value._asdict()
    if isinstance(value, Analysis):
        return to_plain(value) | {"data": plain(value.data), "title": plain(value.title)}
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(records: list[dict[str, Any]]) -> str:
    """One object for one model, and a list for several. Each key of a record starts a line."""

    def text(record: dict[str, Any]) -> str:
        lines = (b" %b: %b" % (json.encode(key), json.encode(value)) for key, value in record.items())
        return (b"{\n" + b",\n".join(lines) + b"\n}").decode()

    return f"{text(records[0])}\n" if len(records) == 1 else "[" + ",\n".join(map(text, records)) + "]\n"


@contextmanager
def refusing_damage(path: Path, part: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError):
        raise DataError(f"{path} is damaged: {part} cannot be read.", _NAME_A_RESULT) from None


def checked_record(record: Any, path: Path) -> dict[str, Any]:
    if isinstance(record, dict) and "study" in record:
        raise DataError(f"{path} holds a whole study.", "Save one model: ogive.load(path).results[NAME].save(FILE)")
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise DataError(f"{path} is not a saved Ogive result.", _NAME_A_RESULT)
    if record["format"] > FORMAT:
        cause = f"{path} was saved in format {record['format']}, by a later Ogive."
        raise DataError(cause, "Upgrade Ogive to open it.")
    if absent := sorted(_ALWAYS_THERE - record.keys()):
        raise DataError(f"{path} is damaged: it has no `{absent[0]}`.", _NAME_A_RESULT)
    with refusing_damage(path, "its `analysis`"):
        analysis = analysis_from_plain(record["analysis"])
    with refusing_damage(path, "its tables"):
        list(sections(record))  # Better to refuse it now than to fail in the middle of a report.
    return record | {"analysis": analysis}


def read_saved(path: Path) -> list[Any]:
    """The objects in the file, not yet checked."""
    try:
        content = json.decode(read_text(path, limits.MATRIX_BYTES))
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not JSON: {error}.", "Name a result that Ogive saved, and saved whole.") from None
    return content if isinstance(content, list) and content else [content]


def read_last_record(path: Path) -> dict[str, Any]:
    return checked_record(read_saved(path)[-1], path)
