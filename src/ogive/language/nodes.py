"""The statements of a spec, as written: names are not yet resolved."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ogive.errors import Place
from ogive.ir.model import Kind
from ogive.ir.names import Value


class Word(NamedTuple):
    """A name or a value. A word with a `last` is a range."""

    text: str
    place: Place
    number: Value | None = None
    last: "Word | None" = None


Words: TypeAlias = tuple[Word, ...]


class Reference(NamedTuple):
    """One parameter, or one for each combination of the names."""

    kind: Kind
    sources: Words
    targets: Words
    indices: Words = ()
    groups: Words = ()

    @property
    def place(self) -> Place:
        first, last = (self.sources or self.targets)[0].place, (self.targets[-1].last or self.targets[-1]).place
        return first._replace(length=last.column + last.length - first.column) if first.line == last.line else first


class Call(NamedTuple):
    operator: str
    operands: tuple["Formula", ...]


Formula: TypeAlias = float | Reference | Call


@dataclass(frozen=True)
class Statement:
    """`place` is the keyword's."""

    keyword: str
    place: Place


@dataclass(frozen=True)
class Listing(Statement):
    """`keyword WORDS` or `keyword WORDS: VALUES`."""

    words: Words = ()
    values: Words = ()


@dataclass(frozen=True)
class Text(Statement):
    """A title, a format, or the data: their path, or a block of rows."""

    text: str
    block: tuple[Place, ...] = ()


@dataclass(frozen=True)
class Recoding(Statement):
    """Each rule has old values and the new one."""

    words: Words
    rules: tuple[tuple[Words, Word], ...]


@dataclass(frozen=True)
class Condition(Statement):
    """`select`."""

    formula: Formula


@dataclass(frozen=True)
class Pattern(Statement):
    """A row has an indicator and, for each factor, a fixed value or None."""

    factors: Words
    rows: tuple[tuple[Word, tuple[float | None, ...]], ...]


@dataclass(frozen=True)
class Setting(Statement):
    """`free`, `fix`, `start`, `bound` or `equal`."""

    references: tuple[Reference, ...]
    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    across: Words | None = None


@dataclass(frozen=True)
class Equation(Statement):
    """`define`, `constrain` or `compute`."""

    left: Reference
    formula: Formula


@dataclass(frozen=True)
class Statistic(Statement):
    """Summary input or output, in a file or a block; or the number of cases."""

    name: str
    groups: Words = ()
    path: Word | None = None
    block: tuple[Place, ...] = ()
    count: float = 0
