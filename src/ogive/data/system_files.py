"""The binary files of PRELIS and LISREL, and the text that Ogive saves in place of a .dsf file.

The binary layouts are not published, so each file must prove itself by its size.
"""

import json
import struct
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.errors import DataError, Place
from ogive.ir import limits

_DSF, _PSF = b"LISREL SYSTEM DATA FILE", b"PRELIS DATA SYSTEM FILE"
SYSTEM_TEXT = "OGIVE SYSTEM DATA FILE"
_ACM_MARK = 123.456789
_PSF_RECORD, _PSF_NAME, _PSF_MISSING, _PSF_GAP = 268, 56, 112, 56
_ADVICE = "Run the PRELIS script that made it in Ogive, which saves it again as text."


class SystemGroup(NamedTuple):
    size: int
    labels: list[str]
    matrix: Floats
    means: Floats
    acov_file: str
    kind: str = ""


def is_binary(content: bytes) -> bool:
    head = content[:4096]
    return not head.startswith((b"\xff\xfe", b"\xfe\xff")) and (b"\0" in head or _DSF in head[:80])


def is_dsf(content: bytes) -> bool:
    return _DSF in content[:80]


def refusal(name: str, why: str, place: Place | None) -> DataError:
    return DataError(f"{name} is a binary file that cannot be read: {why}.", _ADVICE, place)


def _unwrapped(content: bytes, order: str = "<") -> bytes:
    """Some compilers put each item's length before and after it."""
    parts, at = [], 0
    while at + 8 <= len(content):
        (size,) = struct.unpack_from(f"{order}i", content, at)
        if size <= 0 or content[at : at + 4] != content[at + 4 + size : at + 8 + size]:
            return content
        parts.append(content[at + 4 : at + 4 + size])
        at += size + 8
    return b"".join(parts) if at == len(content) else content


def _text(content: bytes) -> str:
    return content.decode("latin-1").replace("\0", " ").strip()


def symmetric(triangle: Floats, size: int) -> Floats:
    matrix = np.zeros((size, size))
    rows, columns = np.tril_indices(size)
    matrix[rows, columns] = matrix[columns, rows] = triangle
    return matrix


def _is_covariance(matrix: Floats) -> bool:
    if not (np.abs(matrix) < 1e30).all() or not (matrix.diagonal() > 1e-30).all():
        return False
    roots = np.sqrt(matrix.diagonal())
    return bool((np.abs(matrix) <= 1.001 * np.outer(roots, roots)).all())


def read_dsf(content: bytes, name: str, place: Place | None) -> list[SystemGroup]:
    content, groups, at = _unwrapped(content), [], 0
    while at < len(content):
        if _DSF not in content[at : at + 64] or at + 72 > len(content):
            raise refusal(name, "it does not have the layout of a .dsf file", place)
        size, count = struct.unpack_from("<ii", content, at + 64)
        cells, start = count * (count + 1) // 2, at + 72 + 8 * count
        end = start + 8 * (cells + count)
        if not 0 < count <= limits.VARIABLES or size < 1 or end + 196 > len(content):
            raise refusal(name, f"its length does not fit {count} variables", place)
        numbers = np.frombuffer(content, "<f8", cells + count, start)
        if not _is_covariance(matrix := symmetric(numbers[:cells], count)) or not (np.abs(numbers) < 1e30).all():
            raise refusal(name, "its numbers are not a covariance matrix", place)
        labels = [_text(content[k : k + 8]) for k in range(at + 72, start, 8)]
        groups.append(SystemGroup(size, labels, matrix, numbers[cells:], _text(content[end + 4 : end + 196])))
        at = end + 196
    return groups


def system_text(group: SystemGroup) -> str:
    triangle = group.matrix[np.tril_indices(len(group.matrix))]
    fields = group._asdict() | {"matrix": triangle.tolist(), "means": group.means.tolist()}
    return f"{SYSTEM_TEXT}\n{json.dumps(fields)}\n"


def read_system_text(text: str, name: str, place: Place | None) -> SystemGroup | None:
    """None if it is some other text."""
    if not text.startswith(SYSTEM_TEXT):
        return None
    try:
        size, labels, triangle, means, acov_file, kind = SystemGroup(**json.loads(text.removeprefix(SYSTEM_TEXT)))
        means, count = np.array(means, float), len(labels)
        if 0 < count <= limits.VARIABLES and means.shape == (count,) and len(triangle) == count * (count + 1) // 2:
            matrix = symmetric(np.array(triangle, float), count)
            is_sound = _is_covariance(matrix) and (np.abs(means) < 1e30).all() and 1 <= size <= 1e12
            if is_sound and kind in ("CM", "KM", "PM"):
                return SystemGroup(int(size), list(map(str, labels)), matrix, means, str(acov_file), kind)
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise DataError(f"The system file {name} is damaged.", _ADVICE, place)


def read_psf(content: bytes, name: str, place: Place | None) -> tuple[list[str], Floats]:
    """The labels, and the cases with NaN for the file's missing code."""
    content = _unwrapped(content)
    if _PSF not in content[:64] or len(content) < _PSF_MISSING + 8:
        raise refusal(name, "it does not start as a .psf file does", place)
    size, count = struct.unpack_from("<ii", content, 64)
    start = 72 + count * _PSF_RECORD + _PSF_GAP
    if size < 1 or count < 1 or len(content) != start + 8 * size * count:
        raise refusal(name, f"its length does not fit {size} cases of {count} variables", place)
    values = np.frombuffer(content, "<f8", size * count, start).reshape(size, count)
    labels = [_text(content[k + _PSF_NAME : k + _PSF_NAME + 8]) for k in range(72, start - _PSF_GAP, _PSF_RECORD)]
    is_plausible = (values == 0) | ((np.abs(values) > 1e-30) & (np.abs(values) < 1e30))
    if not is_plausible.all() or not all(label and label.isprintable() for label in labels):
        raise refusal(name, "its names or numbers are not those of data", place)
    (missing,) = struct.unpack_from("<d", content, _PSF_MISSING)
    return labels, np.where(np.isin(values, [missing or -999999.0, -999999.0]), np.nan, values)


def read_acm(content: bytes, sizes: list[int], name: str, place: Place | None) -> Floats:
    """An asymptotic covariance matrix of one of these orders, after the three numbers that head the file."""
    for order in "<>":
        plain = _unwrapped(content, order)
        for size in sizes:
            head = len(plain) - 4 * size * (size + 1)
            if head in (20, 24) and abs(struct.unpack_from(f"{order}d", plain)[0] - _ACM_MARK) < 1e-4:
                if _is_covariance(matrix := symmetric(np.frombuffer(plain, f"{order}f8", offset=head), size)):
                    return matrix
                raise refusal(name, "its numbers are not a covariance matrix", place)
    raise refusal(name, f"its {len(content):,} bytes are not a known layout for {sizes[0]} statistics", place)
