"""The lines of a PRELIS, LISREL or SIMPLIS script, and the commands and options of the first two."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from textwrap import shorten
from typing import NamedTuple

from ogive.data.records import Records
from ogive.dialects.parsing import Phrase, check_length, whole
from ogive.dialects.workspace import Workspace
from ogive.errors import Notice, Place, SpecError, listing

_STRETCH = re.compile(r"""(?:'[^'!]*'|"[^"!]*"|/(?!\*)|[^;!/])*""")
_NAME = re.compile(r"\s*([A-Za-z][A-Za-z_-]*)")
_DATA_LINE = re.compile(r"\s*(?:da[a-z]*[\s,].*\b(?:n[iog]|ma)[a-z]*\s*=|sy[a-z]*\s*(?:fi[a-z]*\s*)?=|da\s*$)", re.I)
_FLAG = re.compile(r"..|for(mat)?|rew(ind)?|sym(metric)?|full?", re.I)
_CONTINUED = re.compile(r"[\s,)]([Cc])\s*$")


class Option(NamedTuple):
    """`key` is the first two letters, in capitals."""

    key: str
    word: str
    value: str | None
    place: Place

    @property
    def text(self) -> str:
        if self.value is None:
            raise SpecError(f"{self.word} needs a value.", f"Write it as {self.word}=VALUE.", self.place)
        return self.value.strip("'\"")

    def whole(self, least: int = 0, most: int = 10**12) -> int:
        return whole(self.text, self.key, self.place, least, most)

    def choice(self, choices: Collection[str]) -> str:
        if (chosen := self.text[:2].upper()) not in choices:
            remedy = f"The choices are {listing(choices)}."
            raise SpecError(f"{self.text} is not a choice for {self.key}.", remedy, self.place)
        return chosen


class Command(NamedTuple):
    key: str
    place: Place
    rest: Phrase

    def options(self, known: Collection[str] | None = None) -> list[Option]:
        return read_options(self.rest, self.key, known)


def read_options(phrase: Phrase, command: str, known: Collection[str] | None = None) -> list[Option]:
    """A value straight after the command, as in CM=FILE, counts as FI=FILE."""
    found: list[Option] = []
    for tree in phrase.parse("lisrel", "options", command, f"{command} KEYWORD=VALUE ...").children:
        first, value = tree.children[0], tree.children[-1]
        word = "FI" if tree.data == "file_option" else str(first)
        option = Option(word[:2].upper(), word, value and str(value), phrase.place(first))
        last = found[-1] if found else None
        if (
            last
            and last.key == "FI"
            and last.value
            and "." not in last.value[-5:]
            and not value
            and not _FLAG.fullmatch(word)
        ):
            found[-1] = last._replace(value=f"{last.value} {word}")  # A path with blanks that has no quotes.
        elif known is not None and option.key not in known:
            remedy = f"Its options are {listing(known, 60)}. Quote a file name that holds blanks."
            raise SpecError(f"{command} has no option {word[:40]}.", remedy, option.place)
        else:
            found.append(option)
    return found


@dataclass
class Notes:
    """What a problem has to tell the user. `ignored` holds the commands that only change LISREL's layout or search."""

    notices: list[Notice] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    def warn(self, kind: str, message: str, place: Place | None = None) -> None:
        self.notices.append(Notice(kind, f"Line {place.line}: {message}" if place else message))

    def all_remarks(self) -> tuple[str, ...]:
        ignored = (
            f"Ignored, since they change only the layout or the search: {listing(dict.fromkeys(self.ignored), 40)}."
        )
        return tuple(dict.fromkeys(self.remarks + [ignored] * bool(self.ignored)))


class Script:
    """A semicolon ends a line, and ! or /* starts a comment."""

    def __init__(self, text: str, workspace: Workspace) -> None:
        check_length(text)
        workspace.refuse_data()
        self.text, self.workspace, self.notes = text, workspace, Notes()
        self._comments: list[tuple[int, str]] = []
        lines = re.split(r"\r\n?|\n", text.lstrip("\N{BYTE ORDER MARK}").partition("\x1a")[0])
        self._stretches = [part for k, line in enumerate(lines, 1) for part in self._cut(k, line)]
        self.lines = Records("the script", self._stretches, is_script=True)

    def _cut(self, number: int, line: str) -> Iterator[Place]:
        start = 0
        while True:
            is_plain = ";" not in line and "!" not in line and "/*" not in line
            end = len(line) if is_plain else _STRETCH.match(line, start).end()  # type: ignore[union-attr]
            yield Place(self.workspace.file, number, line, start + 1, end - start)
            if line[end : end + 1] != ";":
                break
            start = end + 1
        if comment := line[end:].strip("!/* \t"):
            about = shorten(line[:end], 40, placeholder=" ...")
            self._comments.append((number, f"{about}: {comment}" if about else comment))

    def end_problem(self) -> tuple[str, ...]:
        """Start afresh, and hand over the comments so far."""
        read = self.lines.lines[self.lines.position - 1].line
        rest = self.lines.peek()
        own = [text for line, text in self._comments if rest is None or line <= read]
        self._comments, self.notes = self._comments[len(own) :], Notes()
        self.workspace.end_problem()
        return tuple(own)

    def has_problem(self) -> bool:
        return any(
            _DATA_LINE.match(self.lines.lines[k].stretch) for k in range(self.lines.position, len(self.lines.lines))
        )

    def next_is_prelis(self) -> bool:
        """A problem with no MO line is for PRELIS, which LISREL lets a script stack with its own."""
        lines = (line.stretch for line in self._stretches[self.lines.position :])
        has_ou = False
        for text in islice(dropwhile(lambda text: not _DATA_LINE.match(text), lines), 1, None):
            if re.match(r"(?i)\s*mo[a-z]*\b.*(?:\bn[xyek][a-z]*\s*=|=.*\sc\s*$)", text):
                return False
            is_ou = bool(re.match(r"(?i)\s*ou(?:t|tput)?\b", text))
            has_ou |= is_ou
            if (is_ou and "=" in text) or (has_ou and _DATA_LINE.match(text)):  # A bare OU may be a label.
                return True
        return has_ou

    def put_back(self, rest: Place, lines: int = 1) -> None:
        """Have the rest of the line just taken read next, as a line of its own."""
        self.lines.position -= lines
        self._stretches[self.lines.position] = rest

    def title(self) -> str:
        """Every line before DA is title, whatever it looks like."""
        words = []
        while (line := self.lines.peek()) and not _DATA_LINE.match(line.stretch):
            words += re.sub(r"(?i)^\s*ti(tle)?\b:?", "", line.stretch).split()
            self.lines.take()
        if line is None:
            remedy = "Each problem, and each of NG groups, starts with a line such as: DA NI=5 NO=200"
            raise SpecError("The script ends where a DA line is needed.", remedy, self.lines.lines[-1])
        return " ".join(words)

    def note_trailing_text(self) -> None:
        if not self.has_problem() and (line := self.lines.peek()):
            self.notes.warn("unread-text", "this line and the rest follow the last OU, and were not read.", line)

    def command(self, is_label: Callable[[str], bool] = lambda _: False) -> Command:
        """The next command. A lone C at its end continues it, unless that is a variable."""
        line = self.lines.take()
        if line is None:
            raise SpecError("The script ends before its OU line.", "End each problem with OU.", self.lines.lines[-1])
        name = _NAME.match(line.stretch)
        if name is None:
            remedy = "If it belongs to the block above, check that block's size."
            raise SpecError("A command is needed here.", remedy, line)
        key = "PD" if re.match(r"(?i)\s*path\s*d", line.stretch) else name[1][:2].upper()
        place = line._replace(column=line.column + name.start(1), length=len(name[1]))
        parts = [line._replace(column=line.column + name.end(), length=line.length - name.end())]
        while (mark := _CONTINUED.search(parts[-1].stretch)) and not is_label(mark[1]) and (more := self.lines.take()):
            parts[-1:] = [parts[-1]._replace(length=mark.start(1)), more]
        return Command(key, place, Phrase(*parts))
