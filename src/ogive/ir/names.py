"""Writing names and values as a spec would have them."""

import re
from collections.abc import Iterable
from typing import TypeAlias

Value: TypeAlias = int | float | str

_BARE = re.compile(r"(?!(?i:in|across|except)$)[^\W\d][\w.]*(\[[^\[\]\n]+\])?")


def written(value: Value) -> str:
    """A name or a category, quoted where the language needs it."""
    if not isinstance(value, str):
        return f"{value:.15g}"
    if _BARE.fullmatch(value):
        return value
    return f"'{value}'" if '"' in value else f'"{value}"'


def written_list(values: Iterable[Value]) -> str:
    return " ".join(map(written, values))
