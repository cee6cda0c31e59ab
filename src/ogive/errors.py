"""What Ogive says when it refuses input or doubts a result: the place, the cause and the remedy."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

_SHOWN_WIDTH = 100
_MOST_PROBLEMS = 20


class Place(NamedTuple):
    """A stretch of one line of a file. Lines and columns count from 1."""

    file: str
    line: int
    text: str
    column: int = 1
    length: int = 1

    @property
    def stretch(self) -> str:
        return self.text[self.column - 1 : self.column - 1 + self.length]

    def pointer(self) -> str:
        """The line, with carets under the stretch."""
        skipped = max(0, self.column - _SHOWN_WIDTH + 20) if len(self.text) > _SHOWN_WIDTH else 0
        shown = "".join(c if c.isprintable() else " " for c in self.text[skipped : skipped + _SHOWN_WIDTH])
        indent = self.column - 1 - skipped
        return f"    {shown.rstrip()}\n    {' ' * indent}{'^' * max(1, min(self.length, len(shown) - indent))}"


class Problem(NamedTuple):
    cause: str
    remedy: str = ""
    place: Place | None = None

    def __str__(self) -> str:
        lines = [self.cause]
        if self.place:
            lines = [f"{self.place.file}, line {self.place.line}: {self.cause}", self.place.pointer()]
        return "\n".join(lines + [f"  {line}" for line in self.remedy.splitlines()])


class OgiveError(Exception):
    """One or more problems that stop a run. `status` is the command's exit status."""

    status = 2

    def __init__(self, cause: str | Sequence[Problem], remedy: str = "", place: Place | None = None) -> None:
        self.problems = (Problem(cause, remedy, place),) if isinstance(cause, str) else tuple(cause)
        super().__init__(self.problems)

    def __str__(self) -> str:
        shown = [str(problem) for problem in self.problems[:_MOST_PROBLEMS]]
        if len(self.problems) > _MOST_PROBLEMS:
            shown.append(f"There are {len(self.problems) - _MOST_PROBLEMS} more problems.")
        return "\n\n".join(shown)


class SpecError(OgiveError):
    """The spec is refused."""


class DataError(OgiveError):
    """The data, or a file, is refused."""


class FitError(OgiveError):
    """The model is not identified, or cannot be fitted."""

    status = 3


class OgiveWarning(UserWarning):
    """The Python warning that each of a result's warnings raises."""


class Notice(NamedTuple):
    """A warning that goes with a result."""

    code: str
    message: str


def warn(notices: Iterable[Notice], depth: int) -> None:
    """`depth` is how many calls up the user's own line is."""
    for code, message in notices:
        warnings.warn(f"[{code}] {message}", OgiveWarning, stacklevel=depth + 1)


class Problems:
    """Gathers problems, so that the user sees them all at once."""

    def __init__(self, kind: type[OgiveError] = SpecError) -> None:
        self._kind = kind
        self._found: list[Problem] = []
        self._kinds: set[type[OgiveError]] = set()

    def add(self, cause: str, remedy: str = "", place: Place | None = None) -> None:
        self._found.append(Problem(cause, remedy, place))
        self._kinds.add(self._kind)

    @contextmanager
    def gathered(self) -> Iterator[None]:
        """Note an error raised in the block, and carry on after it."""
        try:
            yield
        except OgiveError as error:
            self._found.extend(error.problems)
            self._kinds.add(type(error))

    def raise_any(self) -> None:
        if self._found:
            distinct, kind = (
                dict.fromkeys(self._found),
                next(iter(self._kinds)) if len(self._kinds) == 1 else self._kind,
            )
            raise kind(sorted(distinct, key=lambda problem: problem.place.line if problem.place else 0))


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Suggest the closest spelling among `known`."""
    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), spellings, n=1, cutoff=0.6)
    return f"Did you mean {spellings[close[0]]}?" if close else otherwise


def listing(words: Iterable[object], most: int = 12, last: str = "and") -> str:
    """Write `a, b and c`, cutting a long list short."""
    shown = [str(word) for word in words]
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
