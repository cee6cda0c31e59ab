"""Reading a SIMPLIS script: its headers, each with what follows on the same line or below it."""

import re
from collections import Counter
from collections.abc import Iterator

from ogive.dialects.assembly import assemble
from ogive.dialects.blocks import Block
from ogive.dialects.parsing import Phrase, number, unsupported, whole
from ogive.dialects.problem import Problem
from ogive.dialects.requests import Requests
from ogive.dialects.samples import GroupInput
from ogive.dialects.script import Script, read_options
from ogive.dialects.simplis.model import Relations
from ogive.dialects.workspace import Workspace
from ogive.errors import Place, SpecError, listing
from ogive.ir import limits
from ogive.language.nodes import Word
from ogive.language.scope import counted_names

_HEADERS = {
    "group": r"group\b(?!\s*=)",
    "observed": r"observed variables?(?: are)?|labels",
    "latent": r"(?:latent|unobserved) variables?(?: are)?",
    "acov": r"asymptotic covariances?(?: matrix)?",
    "variances": r"asymptotic variances",
    "CM": r"covariance matrix|covariances",
    "KM": r"correlation matrix|correlations",
    "raw": r"raw data",
    "system": r"system file",
    "means": r"means",
    "deviations": r"standard deviations?",
    "size": r"sample size",
    "missing": r"missing value code",
    "model": r"relationships?|relations?|equations?|paths(?! diagram)",
    "method": r"method(?: of estimation)?",
    "options": r"options?|lisrel output",
    "residuals": r"print residuals?",
    "sigma": r"save sigma",
    "analyze": r"analy[sz]e",
    "ignored": r"path diagrams?|wide print|number of decimals|(?:number of )?iterations|admissibility check"
    r"|reorder variables",
    "refused": r"factor analysis|principal components|robust estimation|\$\w+",
    "end": r"end of (?:problems?|program)",
}
_HEADER = re.compile(
    r"\s*(?:"
    + "|".join(f"(?P<{name}>{form})" for name, form in _HEADERS.items()).replace(" ", r"[\s-]+")
    + r")\b\s*[:=]?",
    re.I,
)
_ENDS_TITLE = ("group", "observed", "system", "raw")
_FILE = re.compile(r"(?i)\s*(?:(?:from|in|to)\s+)?file\b\s*[:=]?\s*(.*?)(\s+rewind)?\s*$|\s*from\s+(.+?)\s*$")
_METHODS = {"max": "ML", "gen": "GL", "unw": "UL", "wei": "WL", "dia": "DW", "ins": "IV", "two": "TS"}
_METHODS |= {"ml": "ML", "gls": "GL", "uls": "UL", "wls": "WL", "dwl": "DW", "rob": "ML"}


class _Reader:
    def __init__(self, script: Script) -> None:
        self.script, self.requests = script, Requests()
        self.samples: list[GroupInput] = []
        self.titles = [""]
        self.latent: list[str] = []
        self.models: list[list[Place]] = [[]]
        self._raw: Block | None = None

    def _header(self, line: Place) -> tuple[str, Place]:
        """Its kind and the rest of the line, or no kind. A variable may have a header's name."""
        text = line.stretch
        match = _HEADER.match(text)
        if not match or (
            self.samples and re.search("=|->", text) and text.split()[0] in self.samples[0].labels + self.latent
        ):
            return "", line
        return match.lastgroup or "", line._replace(column=line.column + match.end(), length=line.length - match.end())

    def problem(self) -> Problem:
        lines = self.script.lines
        while (line := lines.peek()) and not self._ends_title(line):
            self.titles[0] += " " + re.sub(r"(?i)^\s*title\b:?", "", line.stretch)
            lines.take()
        if line is None:
            raise SpecError(
                "The script names no observed variables.", "Add: Observed Variables: y1 - y5", lines.lines[0]
            )
        self.samples.append(GroupInput(line))
        while (line := lines.take()) and (header := self._header(line))[0] != "end":
            self._apply(*header, line)
        self._end_group()
        if (line := lines.peek()) and not _has_problem(self.script):
            self.script.notes.warn(
                "unread-text", "this line and the rest follow End of Problem, and were not read.", line
            )
        first = self.samples[0]
        if twice := [name for name, count in Counter(first.labels + self.latent).items() if count > 1]:
            raise SpecError(f"{listing(twice)} is named twice.", "Give each variable its own name.", first.place)
        relations = Relations(first.labels, self.latent, self.models)
        structure = relations.structure(first.place, first.raw is not None or first.means is not None)
        if idle := [name for name in self.latent if name not in structure.factors]:
            self.script.notes.warn("unused-factors", f"No relationship has {listing(idle)}, which were left out.")
        orders = [self._order(sample, structure.observed) for sample in self.samples]
        titles = [" ".join(title.split()) for title in self.titles]
        return assemble(self.script, titles, self.samples, structure._replace(orders=orders), self.requests)

    def _ends_title(self, line: Place) -> bool:
        kind, rest = self._header(line)
        if kind == "group":
            return bool(re.search(r"(?i)^\s*group\s*(\d|.*:)", line.stretch))
        return kind == "observed" or (kind in _ENDS_TITLE and bool(_FILE.match(rest.stretch)))

    def _order(self, sample: GroupInput, observed: list[str]) -> list[int]:
        if lacking := [name for name in observed if name not in sample.labels]:
            raise SpecError(
                f"This group lacks {listing(lacking)}.", "Every group needs the same variables.", sample.place
            )
        return [sample.labels.index(name) for name in observed]

    def _end_group(self) -> None:
        """Raw data in a file wait until now, since the sample size may follow them."""
        sample = self.samples[-1]
        if self._raw:
            sample.read_cases(self._raw)
        self._raw = None
        if len(self.samples) > 1:
            sample.size = sample.size or self.samples[-2].size

    def _block(self, what: str, rest: Place, line: Place) -> Block:
        below = self.script.lines.peek()
        if not rest.stretch.strip() and below and re.match(r"(?i)\s*from\s+file\b", below.stretch):
            rest = self.script.lines.take() or rest
        if match := _FILE.match(rest.stretch):
            name = match[1] or match[3] or (below.stretch if (below := self.script.lines.take()) else "")
            return Block(self.script, what, line, name.strip().strip("'\""), rewinds=bool(match[2]))
        self.script.put_back(rest)
        return Block(self.script, what, line)

    def _names(self, rest: Place, line: Place) -> list[str]:
        """The list runs on to the next header. A range counts up the number that ends its names."""
        block, names = self._block("The list of names", rest, line), list[str]()
        with block.opened() as (records, _):
            while (own := records.peek()) and (
                block.file or not (self._is_header(own) or re.search("=|->", own.stretch))
            ):
                if block.file and names and re.match(r"\s*[-(]?\.?\d", own.text):
                    break
                records.take()
                for first, last in (
                    n.children for n in Phrase(own).parse("simplis", "names", "A list", "y1 - y5 age").children
                ):
                    names += counted_names(Word(first.strip("'\""), own, last=last and Word(last.strip("'\""), own)))
                if len(names) > limits.VARIABLES:
                    raise SpecError(f"A list may name {limits.VARIABLES:,} variables at most.", "Name fewer.", own)
        return names

    def _is_header(self, line: Place) -> bool:
        """In a list of names, a word such as Group or Method is a name unless the line goes on as a header does."""
        kind, rest = self._header(line)
        if kind in ("group", "method", "refused", "analyze"):
            return bool(re.search(r"[:=]|(?i:^\s*group\s+\d)", line.stretch))
        return bool(kind) or bool(re.match(r"(?i)\s*(set\s|let\s|regress\s.*\son\s)", rest.stretch))

    def _holds_only_options(self, line: Place) -> bool:
        names = self.samples[0].labels + self.latent
        is_short = re.fullmatch(r"(?i)(?:[\s,]*[a-z]{2}\b(?:\s*=\s*[^\s,=]+)?)+\s*", line.stretch)
        return bool(is_short) and re.findall(r"\w+", line.stretch)[0] not in names

    def _value(self, rest: Place) -> str:
        self.script.put_back(rest)
        line = self.script.lines.take()
        return re.sub(r"(?i)^\s*is\b", "", line.stretch).strip() if line else ""

    def _apply(self, kind: str, rest: Place, line: Place) -> None:
        script, sample = self.script, self.samples[-1]
        match kind:
            case "":
                self.models[-1].append(line)
            case "model":
                script.put_back(rest)
            case "group":
                self._start_group(re.sub(r"^\s*\d*\s*[:.]?", "", rest.stretch), line)
            case "observed":
                sample.labels = self._names(rest, line)
                sample.width = len(sample.labels)
            case "latent":
                self.latent += [name for name in self._names(rest, line) if name not in self.latent]
            case "size":
                sample.size = whole(self._value(rest), "The sample size", line, 1)
            case "missing":
                sample.missing = (number(self._value(rest), line),)
            case "method":
                method = _METHODS.get(self._value(rest).lower()[:3])
                if method is None:
                    raise SpecError("There is no such method.", "Name one such as Maximum Likelihood.", line)
                self.requests.choose(method, line)
            case "options":
                below = script.lines.peek()
                if not rest.stretch.strip() and below and self._holds_only_options(below):
                    rest = script.lines.take() or rest
                self.requests.read(read_options(Phrase(rest), "Options"), script, len(self.samples) - 1)
            case "residuals":
                self.requests.reports.append("residuals")
            case "sigma":
                name = self._block("Save Sigma", rest, line).file or ""
                self.requests.outputs.append(
                    script.workspace.output("SI", name, line, script.notes.remarks, len(self.samples) - 1)
                )
            case "analyze":
                sample.wanted = "KM" if "corr" in rest.stretch.lower() else "CM"
            case "ignored":
                script.notes.ignored.append(line.stretch[: rest.column - line.column].strip(" \t:="))
                if "reorder" in line.stretch.lower():
                    self._names(rest, line)
            case "refused":
                raise unsupported(line.stretch[: rest.column - line.column].strip(" \t:="), line)
            case _:
                self._data(kind, self._block(line.stretch[: rest.column - line.column].strip(" \t:="), rest, line))

    def _start_group(self, title: str, line: Place) -> None:
        last = self.samples[-1]
        if not last.given and self._raw is None and len(self.samples) == 1:
            self.titles[0] += " " + title
            return
        if len(self.samples) == limits.GROUPS:
            raise SpecError(f"There may be {limits.GROUPS} groups at most.", "Analyse fewer.", line)
        self._end_group()
        self.samples.append(GroupInput(line, last.width, wanted=last.wanted, labels=last.labels, missing=last.missing))
        self.titles.append(title)
        self.models.append([])

    def _data(self, kind: str, block: Block) -> None:
        sample = self.samples[-1]
        match kind:
            case "CM" | "KM":
                sample.read_matrix(kind, block)
            case "acov" | "variances":
                sample.read_acov(block, only_variances=kind == "variances")
            case "means":
                sample.means = sample.read_vector(block)
            case "deviations":
                sample.deviations = sample.read_vector(block)
            case "system":
                sample.labels = []
                sample.read_system_file(block, len(self.samples) - 1)
            case _ if block.file and sample.labels:
                self._raw = block
            case _:
                sample.read_cases(block)


def _has_problem(script: Script) -> bool:
    headers = (_HEADER.match(line.stretch) for line in script.lines.lines[script.lines.position :])
    return any(header and header.lastgroup in _ENDS_TITLE[1:] for header in headers)


def problems(text: str, workspace: Workspace) -> Iterator[Problem]:
    script = Script(text, workspace)
    yield _Reader(script).problem()
    while _has_problem(script):
        yield _Reader(script).problem()
