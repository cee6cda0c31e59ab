"""Guessing what a file's columns are, for a starter spec. Nothing here is used in a fit until a spec says it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from ogive.data.columns import folded
from ogive.data.declared import MOST_UNDECLARED_CATEGORIES, NO_ANSWER, USUAL_MISSING_CODES
from ogive.data.table import Table
from ogive.ir.names import Value

_SCALES = [
    scale.split("/")
    for scale in (
        "no/yes",
        "n/y",
        "false/true",
        "wrong/incorrect/right/correct",
        "fail/pass",
        "absent/present",
        "strongly disagree/disagree/somewhat disagree/slightly disagree/neutral/undecided/neither/"
        "neither agree nor disagree/neither disagree nor agree/slightly agree/somewhat agree/agree/strongly agree",
        "never/almost never/rarely/seldom/occasionally/sometimes/often/very often/usually/almost always/always",
        "not at all/a little/slightly/somewhat/moderately/quite a bit/very/a lot/very much/extremely",
        "not at all/several days/more than half the days/nearly every day",
        "none/mild/moderate/severe/very severe",
        "very low/low/medium/high/very high",
        "very poor/poor/fair/good/very good/excellent",
        "very dissatisfied/dissatisfied/neutral/neither satisfied nor dissatisfied/satisfied/very satisfied",
        "very unlikely/unlikely/neutral/likely/very likely",
    )
]
_ID = re.compile(r"(?i)(.*[_. ]|response|respondent|subject|person|case)?id|respondent|subject|participant")
_SAMPLED_ROWS = 50_000
_CLEAR_LOADING = 0.2


class Guess(NamedTuple):
    """`kind` is `categories`, `words` (in no known order), `continuous`, `id` or `other`."""

    name: str
    kind: str
    categories: tuple[Value, ...] = ()
    missing: tuple[Value, ...] = ()


def _far_codes(numbers: Sequence[float]) -> list[float]:
    """Codes such as -9 and 99 that lie beyond a gap at either end of these sorted numbers."""
    kept, far = list(numbers), list[float]()
    for _ in range(6):
        for rest, ends in (
            (kept[k:], kept[:k]) if low else (kept[:-k], kept[-k:]) for k in (1, 2, 3) for low in (0, 1)
        ):
            if len(rest) < 2 or not USUAL_MISSING_CODES.issuperset(ends):
                continue
            gap, is_scale = max(rest[0] - ends[-1], ends[0] - rest[-1]), len(rest) <= MOST_UNDECLARED_CATEGORIES
            if gap > (max(b - a for a, b in pairwise(rest)) if is_scale else rest[-1] - rest[0]):
                kept, far = rest, far + ends
                break
    return sorted(far)


def _in_order(words: Sequence[Value]) -> tuple[Value, ...] | None:
    """By a number that each starts with, or by a well-known scale."""
    numbered = {int(number[0]): word for word in words if (number := re.match(r"-?\d{1,3}\b", str(word)))}
    if len(numbered) == len(words):
        return tuple(numbered[number] for number in sorted(numbered))
    scale = next((scale for scale in _SCALES if all(folded(word) in scale for word in words)), None)
    return None if scale is None else tuple(sorted(words, key=lambda word: scale.index(str(folded(word)))))


def guess(table: Table, name: str) -> Guess:
    column, labels = table.column(name), table.value_labels(name)
    values: list[Value] = column.distinct()
    if column.measurements is not None:
        values = np.unique(column.measurements[np.isfinite(column.measurements)]).tolist()
    missing = [value for value in values if NO_ANSWER.fullmatch(labels.get(value, str(value)))]
    words = [value for value in values if isinstance(value, str) and value not in missing]
    numbers = sorted(value for value in values if not isinstance(value, str) and value not in missing)
    is_whole = all(number == int(number) for number in numbers if np.isfinite(number))
    if len(values) == table.size > MOST_UNDECLARED_CATEGORIES and is_whole and not any(" " in word for word in words):
        return Guess(name, "id")
    if _ID.fullmatch(name):
        return Guess(name, "id" if len(values) == table.size else "other")
    if column.order:
        return Guess(name, "categories", tuple(v for v in column.order if v not in missing), tuple(missing))
    far = _far_codes(numbers) if len(numbers) > len(words) else [n for n in numbers if n in USUAL_MISSING_CODES]
    missing, numbers = [*far, *missing], [number for number in numbers if number not in far]
    if len(numbers) > len(words):
        missing += words
        is_scale = is_whole and len(numbers) <= MOST_UNDECLARED_CATEGORIES
        kind = "other" if len(numbers) < 2 or len(words) > 3 else "categories" if is_scale else "continuous"
        return Guess(name, kind, tuple(numbers) * is_scale, tuple(missing))
    if not 2 <= len(own := [*words, *numbers]) <= MOST_UNDECLARED_CATEGORIES:
        return Guess(name, "other")
    order = _in_order(own)
    return Guess(name, "categories" if order else "words", order or tuple(own), tuple(missing))


def pooled(guesses: Sequence[Guess]) -> list[Guess]:
    """An item on which nobody chose 4 must not make its 7 look far: a code is judged against like items' codes."""
    scales = [set(own.categories) for own in guesses if own.kind == "categories"]

    def restored(own: Guess) -> Guess:
        fuller = [scale for scale in scales if scale > set(own.categories)] if own.kind == "categories" else []
        real = [code for code in own.missing if not isinstance(code, str) and any(code in scale for scale in fuller)]
        if not real or not all(isinstance(code, int) for code in own.categories):
            return own
        missing = tuple(code for code in own.missing if code not in real)
        return own._replace(categories=tuple(sorted([*own.categories, *real])), missing=missing)

    return list(map(restored, guesses))


def families(guesses: Sequence[Guess]) -> dict[str, list[Guess]]:
    """Three or more columns whose names differ only in a number, such as calm1, calm2 and calm3r."""
    found: dict[str, list[Guess]] = {}
    for own in guesses:
        if match := re.fullmatch(r"(.*?)[\W_]*\d+[\W_]*[a-zA-Z]?", own.name):
            found.setdefault(match[1].casefold(), []).append(own)
    return {stem: members for stem, members in found.items() if len(members) >= 3}


def reversed_items(table: Table, items: Sequence[Guess]) -> list[str]:
    """Those that run against most of the others, on the first principal component."""
    rows, columns = slice(None, None, 1 + table.size // _SAMPLED_ROWS), {}
    for item in (item for item in items if item.kind != "words"):
        column, codes = table.column(item.name), {folded(value): k for k, value in enumerate(item.categories)}
        values = (column.coded(codes, len(codes)) if codes else column.numbers(item.missing))[rows]
        columns[item.name] = np.where(values == len(codes) if codes else np.isinf(values), np.nan, values)
    if len(columns) < 3:
        return []
    sizes, vectors = np.linalg.eigh(pd.DataFrame(columns).corr().fillna(0).to_numpy())
    loadings = vectors[:, -1] * np.sqrt(max(sizes[-1], 0))
    loadings *= np.sign(np.sign(loadings).sum()) or np.sign(loadings[0])
    if sizes[-1] < (1 + 2 * np.sqrt(len(columns) / table.size)) ** 2:  # No more than chance would give.
        return []
    return [name for name, loading in zip(columns, loadings, strict=True) if loading < -_CLEAR_LOADING]
