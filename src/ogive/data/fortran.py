"""Fortran formats, such as (F3.0,1X,6F1.0): where each field of a record lies, and the number in it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.errors import DataError, Place

_MOST_EDITS = 100_000
_MOST_DEPTH = 20
_WIDEST = 1_000_000
_EDIT = re.compile(
    r"(?P<open>\d*)\(|(?P<close>\))|(?P<slashes>\d*)/|(?P<skip>\d*)X|T(?P<side>[LR]?)(?P<tab>\d+)"
    r"|(?P<count>\d*)(?P<letter>[FEDGIA])(?P<width>\d+)(?:\.(?P<decimals>\d*))?|,|1P|BN"
)
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d*))(?:[ED]([-+]?\d{1,3})|([-+]\d{1,3}))?")
# NumPy would pass over these in a number, where Fortran refuses them.
_NOT_PLAIN = "_\0\t\v\f\r\x1c\x1d\x1e\x1f"
_REMEDY = "A format holds fields such as 5F1.0, I3 or 6D13.6, and nX, Tn and /, as in (F3.0,1X,5F1.0)."


class Field(NamedTuple):
    start: int
    end: int
    decimals: int

    def number(self, line: str) -> float | None:
        """A blank field is 0, and digits without a point have the implied decimals. None if it is no number."""
        text = line[self.start : self.end].replace(" ", "").upper()
        if text.isdecimal() or not text:
            return float(text or 0) / 10.0**self.decimals
        match = _NUMBER.fullmatch(text)
        if not match or not any(map(str.isdecimal, match[1])):
            return None
        return float(f"{match[1]}e{int(match[2] or match[3] or 0) - ('.' not in text) * self.decimals}")


class _Edit(NamedTuple):
    kind: str
    size: int = 0
    decimals: int = 0


@dataclass(frozen=True)
class Format:
    """`first` holds the fields of each record. When they are used up, those of `again` follow, without end."""

    text: str
    first: tuple[tuple[Field, ...], ...]
    again: tuple[tuple[Field, ...], ...]

    def records(self) -> Iterator[tuple[Field, ...]]:
        yield from self.first
        while True:
            yield from self.again


def _records(edits: list[_Edit]) -> tuple[tuple[Field, ...], ...]:
    records: list[list[Field]] = [[]]
    column = 0
    for kind, size, decimals in edits:
        if kind == "/":
            records.append([])
        elif kind == "field":
            records[-1].append(Field(column, column + size, decimals))
        column = 0 if kind == "/" else max(size - 1 if kind == "T" else column + size, 0)
    return tuple(map(tuple, records))


def _edits(match: re.Match[str]) -> tuple[list[_Edit], int]:
    """What one descriptor does, and how many times."""
    if match["letter"]:
        decimals = 0 if match["letter"] in "IA" else min(int(match["decimals"] or 0), 99)
        return [_Edit("field", int(match["width"]), decimals)], int(match["count"] or 1)
    if match["tab"]:
        return [_Edit("X" if match["side"] else "T", int(match["tab"]) * (-1 if match["side"] == "L" else 1))], 1
    if match["skip"] is not None:
        return [_Edit("X", int(match["skip"] or 1))], 1
    return ([_Edit("/")], int(match["slashes"] or 1)) if match["slashes"] is not None else ([], 1)


def parse_format(text: str, place: Place | None) -> Format:
    """Like Fortran, this reads no further than the bracket that closes the format."""
    code = "".join(text.split()).upper()
    too_large = DataError(f"This format is past the limit of {_MOST_EDITS:,} fields.", "Lower its counts.", place)
    if re.search(r"\d{8}", code):
        raise too_large
    stack: list[tuple[int, list[_Edit]]] = []
    position = restart = 0
    while match := _EDIT.match(code, position):
        position = match.end()
        if match["open"] is not None and len(stack) < _MOST_DEPTH:
            restart = len(stack[0][1]) if len(stack) == 1 else restart
            stack.append((int(match["open"] or 1), []))
            continue
        if not stack or match["open"] is not None:
            break
        edits, count = stack.pop()[::-1] if match["close"] else _edits(match)
        if not stack:
            if not any(edit.kind == "field" for edit in edits[restart:]):
                raise DataError(f"The format {text.strip()} has no field for a number.", _REMEDY, place)
            return Format(code[:position], _records(edits), _records(edits[restart:]))
        if len(stack[-1][1]) + len(edits) * count > _MOST_EDITS or (edits and edits[0].size > _WIDEST):
            raise too_large
        if edits and edits[0] == _Edit("field", 0, edits[0].decimals):
            raise DataError(f"The format {text.strip()} has a field of width 0.", _REMEDY, place)
        stack[-1][1].extend(edits * count)
    found = f"cannot be read from {code[position : position + 10]}" if position < len(code) else "is never closed"
    raise DataError(f"The format {text.strip()} {found}.", _REMEDY, place)


def _column(texts: Any, decimals: int) -> Floats:
    """NaN for a text that is no number. Those with no point are mostly codes, so each distinct one is read once."""
    if texts.tobytes().count(b".") == len(texts):
        with suppress(ValueError):
            return np.asarray(texts.astype(float))
    distinct, index = np.unique(texts.view(f"u{texts.itemsize}") if texts.itemsize < 3 else texts, return_inverse=True)
    field = Field(0, texts.itemsize, decimals)
    return np.array([field.number(text.decode()) for text in distinct.view(texts.dtype).tolist()], float)[index]


def read_fields(lines: Sequence[str], fields: Sequence[Field]) -> Floats | None:
    """A row for each line, or None unless they are plain text and about as long as the fields need."""
    end, text = max(field.end for field in fields), "\n".join(lines)
    if end * len(lines) > 20 * len(text) or not text.isascii() or any(odd in text for odd in _NOT_PLAIN):
        return None
    letters = np.array(text.replace("D", "E").encode().split(b"\n"), f"S{end}").view("S1").reshape(len(lines), end)
    own = ((np.ascontiguousarray(letters[:, start:stop]), decimals) for start, stop, decimals in fields)
    return np.array([_column(each.view(f"S{each.shape[1]}")[:, 0], decimals) for each, decimals in own]).T
