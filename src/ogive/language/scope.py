"""What the names in a spec stand for: columns, factors, ranges of either, and values."""

import re
from collections.abc import Collection, Iterator, Sequence

from ogive.data.columns import tidy
from ogive.errors import Problems, SpecError, did_you_mean, listing
from ogive.ir import limits
from ogive.ir.names import Value, written
from ogive.language.nodes import Word, Words

_SUFFIXED = re.compile(r"(.*?)(\d{1,9})")
_SUBSCRIPTED = re.compile(r"(.+)\[(.+)\]")


def _span(first: int, last: int, word: Word) -> range:
    if not 0 <= last - first < limits.RANGE:
        cause = "This range runs backwards." if last < first else f"A range may hold {limits.RANGE:,} at most."
        raise SpecError(cause, "Write it from its first member to its last.", word.place)
    return range(first, last + 1)


def counted_names(word: Word) -> list[str]:
    """A name, or a range by its numeric suffix."""
    if word.last is None:
        return [word.text]
    first, last = _SUFFIXED.fullmatch(word.text), _SUFFIXED.fullmatch(word.last.text)
    if not first or not last or first[1] != last[1]:
        cause = f"The range {word.text} - {word.last.text} cannot be counted."
        raise SpecError(cause, "Its ends must differ only in a final number, as in f1 - f3.", word.place)
    width = len(first[2]) if first[2].startswith("0") else 0
    return [f"{first[1]}{number:0{width}}" for number in _span(int(first[2]), int(last[2]), word)]


def new_names(words: Words) -> list[str]:
    for word in words:
        if word.number is not None or not word.text.strip():
            raise SpecError(
                f"{word.text or 'This'} is not a name.", "Start a name with a letter, or quote it.", word.place
            )
    return [name for word in words for name in counted_names(word)]


def values(words: Words) -> tuple[Value, ...]:
    def each() -> Iterator[Value]:
        for word in words:
            if word.last is None:
                value = tidy(word.text)
                yield "" if value is None else value
            elif isinstance(word.number, int) and isinstance(word.last.number, int):
                yield from _span(word.number, word.last.number, word)
            else:
                raise SpecError(
                    "A range of values needs whole numbers at its ends.", "Quote text that has a hyphen.", word.place
                )

    return tuple(each())


def group_numbers(words: Words, labels: Sequence[str | None]) -> list[int]:
    known = {label.casefold(): number for number, label in enumerate(labels) if label is not None}
    numbers = []
    for word in words:
        for label in map(str, values((word,))):
            if not known:
                raise SpecError(
                    f"There is no group {label}.", "Say which column holds the groups: groups COLUMN", word.place
                )
            if label.casefold() not in known:
                remedy = f"{did_you_mean(label, known)} The groups are {listing(labels)}.".lstrip()
                raise SpecError(f"There is no group {label}.", remedy, word.place)
            numbers.append(known[label.casefold()])
    return numbers


def _respelled(columns: Sequence[str], words: Collection[Word], factors: Collection[str]) -> list[str]:
    """The columns as the spec spells them, where the header differs only in letter case."""
    typed, exact = {word.text for word in words}, set(columns)
    spellings = {text.casefold(): text for text in sorted(typed - exact) if text not in factors}
    folded = [name.casefold() for name in columns]
    names = [
        spellings[fold] if fold in spellings and name not in typed else name
        for name, fold in zip(columns, folded, strict=True)
    ]
    for word in words:
        if word.last and word.text not in exact and word.text in names and word.last.text in names:
            first, last = names.index(word.text), names.index(word.last.text)
            stem = word.text.rstrip("0123456789")
            for k in (k for k in range(first + 1, last) if names[k] not in typed):
                if folded[k].startswith(stem.casefold()):
                    names[k] = stem + names[k][len(stem) :]
                elif word.text in (columns[first].lower(), columns[first].upper()):
                    names[k] = names[k].lower() if word.text.islower() else names[k].upper()
    return names


class Scope:
    def __init__(self, columns: Sequence[str], factors: Sequence[str], words: Collection[Word], origin: str) -> None:
        self.factors, self.origin = dict.fromkeys(factors), origin
        self.columns = _respelled(columns, words, self.factors)
        self.positions = {name: position for position, name in enumerate(self.columns)}
        self._folded = {name.casefold(): name for name in self.columns}

    def column_of(self, name: str) -> str:
        """The column behind a name, which may be one of its dummies."""
        match = None if name in self.positions else _SUBSCRIPTED.fullmatch(name)
        return match[1] if match else name

    def _known(self, name: str, word: Word, factors: bool) -> str:
        if name in self.factors and not factors:
            raise SpecError(
                f"{name} is a factor, but a column of the data belongs here.", "Name its items.", word.place
            )
        if name in self.factors or self.column_of(name) in self.positions:
            return name
        if name.casefold() in self._folded:
            return self._folded[name.casefold()]
        remedy = did_you_mean(
            name, [*self.columns, *self.factors], f"The columns are {listing(map(written, self.columns))}."
        )
        if all(not isinstance(tidy(column), str) for column in self.columns):
            remedy = "The data have no column names. Name the columns, in a file with a line such as: columns y1 - y5"
        what = f"neither a column of {self.origin} nor a factor" if factors else f"not a column of {self.origin}"
        raise SpecError(f"{written(name)} is {what}.", remedy, word.place)

    def _range(self, word: Word, last: Word, factors: bool) -> list[str]:
        start, end = self._known(word.text, word, factors), self._known(last.text, last, factors)
        if start not in self.positions or end not in self.positions:
            return [self._known(name, word, factors) for name in counted_names(word)]
        if self.positions[end] < self.positions[start]:
            cause = f"{written(end)} comes before {written(start)} in {self.origin}."
            raise SpecError(
                cause, "A range follows the order of the columns. Turn it round, or list the names.", word.place
            )
        return [name for name in self.columns[self.positions[start] : self.positions[end] + 1] if name]

    def names(self, words: Words, factors: bool = True) -> list[str]:
        problems, names = Problems(), []
        for word in words:
            with problems.gathered():
                names += self._range(word, word.last, factors) if word.last else [self._known(word.text, word, factors)]
        problems.raise_any()
        if len(names) > limits.RANGE:
            raise SpecError(f"A list may hold {limits.RANGE:,} names at most.", "Shorten it.", words[0].place)
        return names
