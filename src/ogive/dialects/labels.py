"""Labels of variables, and lists that name them by label, number or range."""

import re
from collections.abc import Sequence

from ogive.errors import Place, SpecError, did_you_mean, listing

SIGNIFICANT = 8


def completed(labels: Sequence[str], count: int, stem: str) -> list[str]:
    return [labels[k] if k < len(labels) and labels[k] else f"{stem} {k + 1}" for k in range(count)]


def made_distinct(labels: Sequence[str], remarks: list[str]) -> list[str]:
    """LISREL lets two variables share a label, but the IR knows a variable by its name."""
    names: dict[str, str] = {}
    for label in labels:
        name, copy = label, 1
        while name.casefold() in names:
            name = f"{label}_{(copy := copy + 1)}"
        names[name.casefold()] = name
    if renamed := [name for name, label in zip(names.values(), labels, strict=True) if name != label]:
        remarks.append(f"Some variables share a label, so the later ones are called {listing(renamed)}.")
    return list(names.values())


def position(word: str, labels: Sequence[str]) -> int | None:
    """By exact label, then in any case, then by the eight characters that count, then by number."""
    word = word.strip("'\"")
    if word in labels:
        return labels.index(word)
    for length in (None, SIGNIFICANT):
        for k, label in enumerate(labels):
            if label[:length].casefold() == word[:length].casefold():
                return k
    return int(word) - 1 if re.fullmatch(r"[0-9]{1,6}", word) and 0 < int(word) <= len(labels) else None


def positions(words: Sequence[tuple[str, Place]], labels: Sequence[str]) -> list[int]:
    pieces = [
        (piece, place)
        for word, place in words
        for piece in ([word] if word.strip("'\"") in labels else filter(None, re.split("(-)", word)))
    ]
    found: list[int] = []
    for k, (word, place) in enumerate(pieces):
        if word == "-" and 0 < k < len(pieces) - 1:
            continue
        if (at := position(word, labels)) is None:
            remedy = did_you_mean(word, labels, f"The variables are {listing(labels)}.")
            raise SpecError(f"There is no variable {word[:40]}.", remedy, place)
        if not k or pieces[k - 1][0] != "-":
            found.append(at)
        elif at < found[-1]:
            raise SpecError("This range runs backwards.", "Write it from its first member to its last.", place)
        else:
            found += range(found[-1] + 1, at + 1)
    return found
