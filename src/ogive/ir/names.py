"""Writing names and values as a spec would have them."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

Value: TypeAlias = int | float | str

_BARE = re.compile(r"(?!(?i:in|across|except)$)[^\W\d][\w.]*(\[[^\[\]\n]+\])?")


def written(value: Value) -> str:
    """A name or a category, quoted where the language needs it."""
    if not isinstance(value, str):
        return f"{value:.15g}"
    return value if _BARE.fullmatch(value) else quoted(value)


def written_list(values: Iterable[Value]) -> str:
    return " ".join(map(written, values))


def ranged(names: Sequence[str], columns: Sequence[str]) -> str:
    """Three or more neighbouring columns become a range."""
    at = {name: k for k, name in enumerate(columns)}
    runs: list[list[str]] = []
    for name in names:
        if runs and at.get(name, -2) == at.get(runs[-1][-1], -2) + 1:
            runs[-1].append(name)
        else:
            runs.append([name])
    return " ".join(
        f"{written(run[0])} - {written(run[-1])}" if len(run) > 2 else " ".join(map(written, run)) for run in runs
    )


def quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'
