"""A parsed spec, for looking statements up by keyword."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from ogive.errors import SpecError, did_you_mean, listing
from ogive.language.forms import usage
from ogive.language.nodes import Listing, Statement, Word

S = TypeVar("S", bound=Statement)


def chosen(word: Word, choices: Sequence[str], what: str) -> str:
    if word.text.lower() not in choices or word.last:
        remedy = f"{did_you_mean(word.text, choices)} The choices are {listing(choices)}.".lstrip()
        raise SpecError(f"{word.text} is not a choice for `{what}`.", remedy, word.place)
    return word.text.lower()


class Spec:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self._by_keyword = defaultdict(list)
        for statement in statements:
            self._by_keyword[statement.keyword].append(statement)

    def having(self, *keywords: str) -> list[Statement]:
        found = [statement for keyword in keywords for statement in self._by_keyword.get(keyword, ())]
        return sorted(found, key=lambda statement: statement.place.line) if len(found) > 1 else found

    def without(self, *keywords: str) -> "Spec":
        return Spec([statement for statement in self.statements if statement.keyword not in keywords])

    def all(self, kind: type[S], *keywords: str) -> list[S]:
        return [statement for statement in self.having(*keywords) if isinstance(statement, kind)]

    def one(self, kind: type[S], keyword: str) -> S | None:
        found = self.all(kind, keyword)
        if len(found) > 1:
            cause = f"`{keyword}` is already given on line {found[0].place.line}."
            raise SpecError(cause, "Keep one of the two.", found[1].place)
        return found[0] if found else None

    def word(self, keyword: str) -> Word | None:
        """The one word of a statement that may stand once."""
        if (statement := self.one(Listing, keyword)) is None:
            return None
        if len(statement.words) != 1 or statement.words[0].last:
            raise SpecError(f"`{keyword}` takes one word.", usage(keyword), statement.place)
        return statement.words[0]

    def choice(self, keyword: str, choices: Mapping[str, str]) -> str | None:
        """`choices` maps each spelling to its meaning."""
        word = self.word(keyword)
        return choices[chosen(word, list(choices), keyword)] if word else None

    @cached_property
    def words(self) -> list[Word]:
        return list(self._walk())

    def _walk(self) -> Iterator[Word]:
        waiting: list[Any] = [value for statement in self.statements for value in vars(statement).values()]
        while waiting:
            node = waiting.pop()
            if isinstance(node, Word):
                yield node
                waiting.append(node.last)
            elif isinstance(node, tuple) and not hasattr(node, "pointer"):
                waiting.extend(node)
