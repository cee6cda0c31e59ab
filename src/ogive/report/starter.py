"""The spec that `ogive init` writes. It runs as it is, and marks each guess for the user to confirm."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ogive.data.columns import folded, tidy
from ogive.data.guesses import Guess, families, guess, pooled, reversed_items
from ogive.data.screening import refuse_second_header
from ogive.data.table import Table
from ogive.errors import DataError, listing
from ogive.ir.names import Value, quoted, ranged, written, written_list

_WIDTH = 100


def _comment(text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent="# ", subsequent_indent="# ")


def _labels(table: Table, name: str, values: Sequence[Value]) -> list[str]:
    labels = table.value_labels(name)
    known = [f"{written(value)} = {labels[value]}" for value in values if value in labels]
    return [_comment("; ".join(known))] * bool(known)


def _types(table: Table, items: Sequence[Guess]) -> Iterator[str]:
    """Items share a line if the fullest of them has all the others' words, or the very same numbers."""
    alike: dict[tuple[str, tuple[Value, ...]], list[str]] = {}
    fullest = sorted(items, key=lambda item: -len(item.categories))
    for item in items:
        own = set(map(folded, item.categories))
        model = next(
            other
            for other in fullest
            if (other.kind, other.categories) == (item.kind, item.categories)
            or (item.kind == other.kind == "words" and own <= set(map(folded, other.categories)))
            or tuple(map(folded, other.categories)) == tuple(map(folded, item.categories))
        )
        alike.setdefault((item.kind, model.categories), []).append(item.name)
    for (kind, categories), names in alike.items():
        if kind == "continuous":
            yield f"continuous {ranged(names, table.names)}"
            continue
        keyword = "binary" if len(categories) == 2 else "ordinal"
        line = f"{keyword:<9}{ranged(names, table.names)}: {written_list(categories)}"
        if kind == "words":
            yield _comment("CONFIRM: put these in order from the lowest, or write `nominal`, and take away the #.")
        yield from _labels(table, names[0], categories)
        yield "# " * (kind == "words") + line


def _missing(table: Table, items: Sequence[Guess]) -> Iterator[str]:
    codes = tuple(dict.fromkeys(code for item in items for code in item.missing))
    if not codes:
        return
    yield _comment("CONFIRM: these look like codes for no answer.")
    by_codes: dict[tuple[Value, ...], list[str]] = {}
    for item in (item for item in items if item.missing):
        by_codes.setdefault(item.missing, []).append(item.name)
    for own, names in by_codes.items():
        yield from _labels(table, names[0], own)
        yield f"missing  {ranged(names, table.names)}: {written_list(own)}"


def _factor_name(table: Table, stem: str, taken: list[str]) -> str:
    name = re.sub(r"\W+", "_", stem).strip("_") or "f"
    while table.find(name) or name in taken:
        name += "_f"
    taken.append(name)
    return written(name)


def _others(guesses: Sequence[Guess], items: Sequence[Guess], identity: str | None) -> Iterator[str]:
    rest = [own for own in guesses if own not in items and own.name != identity]
    if rest:
        yield _comment(f"Not analysed: {listing((own.name for own in rest), 40)}.")
    for own in [own for own in rest if 2 <= len(own.categories) <= 6][:5]:
        yield f"# groups {written(own.name)}"


def _scales(guesses: Sequence[Guess]) -> dict[str, list[Guess]]:
    """The items, by factor: columns with like names, or else every column with categories, or else with numbers."""
    usable = [own for own in guesses if own.kind in ("categories", "words", "continuous")]
    if named := families(usable):
        return named if len(named) > 1 else {"f": next(iter(named.values()))}
    shared = Counter(folded(word) for own in usable for word in own.categories)
    items = [own for own in usable if own.kind == "categories" or any(shared[folded(w)] > 2 for w in own.categories)]
    return {"f": items if len(items) >= 3 else [own for own in usable if own.kind != "words"]}


def starter_spec(table: Table, path: Path) -> str:
    names = [name for name in table.names if name]
    if names and not any(isinstance(tidy(name), str) for name in names) and len(set(names)) < len(names):
        remedy = "Put the columns' names on its first line."
        raise DataError(f"{table.origin} has no header: its first row holds only numbers.", remedy)
    refuse_second_header(table, names)
    guesses = pooled([guess(table, name) for name in names])
    scales = _scales(guesses)
    if len(items := [item for own in scales.values() for item in own]) < 2:
        raise DataError(f"{table.origin} has fewer than two columns that look like items.", "Check the file.")
    identity, taken = next((own.name for own in guesses if own.kind == "id"), None), list[str]()
    top = [_comment(f"A starter spec for {table.size:,} rows. Check each line marked CONFIRM.")]
    top += [*map(_comment, table.remarks), f"data     {quoted(path.as_posix())}"]
    top += [f"id       {written(identity)}"] if identity else []
    turned = [name for own in scales.values() for name in reversed_items(table, own)]
    reversal = [
        _comment("CONFIRM: these run against the other items of their scale."),
        f"reverse  {ranged(turned, table.names)}",
    ]
    model = [_comment(f"CONFIRM: the model is only a guess. To look for factors, write instead: explore {len(scales)}")]
    model += [
        f"factor   {_factor_name(table, stem, taken)}: {ranged([item.name for item in own], table.names)}"
        for stem, own in scales.items()
    ]
    parts = [
        top,
        list(_types(table, items)),
        list(_missing(table, items)),
        reversal * bool(turned),
        [f"items    {ranged([item.name for item in items], table.names)}", *model * (len(items) > 2)],
        list(_others(guesses, items, identity)),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)
