"""Reading a LISREL script: for each problem, each group's title, data, model and output commands."""

import re
from collections.abc import Iterator

from ogive.dialects import labels, samples
from ogive.dialects.assembly import assemble
from ogive.dialects.blocks import Block
from ogive.dialects.lisrel.model import ELEMENT_COMMANDS, Matrices
from ogive.dialects.lisrel.naming import structure
from ogive.dialects.parsing import Phrase, number, unsupported
from ogive.dialects.prelis.reader import PrelisReader
from ogive.dialects.problem import Problem
from ogive.dialects.requests import Requests
from ogive.dialects.samples import GroupInput
from ogive.dialects.script import Command, Script
from ogive.dialects.workspace import Workspace
from ogive.errors import Place, SpecError
from ogive.ir import limits
from ogive.ir.matrices import MATRICES

_REFUSED = {"RG": "Regression (RG)", "FA": "Exploratory factor analysis (FA)", "PC": "Principal components (PC)"}
_WORD = re.compile(r"'[^']*'|/|[^\s,/]+")


class _Reader:
    def __init__(self, script: Script) -> None:
        self.script, self.matrices, self.requests = script, Matrices(script), Requests()
        self.samples: list[GroupInput] = []
        self.latent_labels: dict[str, list[str]] = {}
        self.group_count = 1
        self._stated_size, self._raw_file = 0, ""

    def problem(self) -> Problem:
        titles: list[str] = []
        while len(self.samples) < self.group_count:
            titles.append(self.script.title())
            self._start_group(self.script.command())
            while (command := self.script.command()).key != "OU":
                self._apply(command)
            self._need_model(command)
            self.requests.read(command.options(), self.script, len(self.samples) - 1)
        self.script.note_trailing_text()
        model = structure(self.matrices, self.samples, self.latent_labels)
        return assemble(self.script, titles, self.samples, model, self.requests)

    def _start_group(self, command: Command) -> None:
        """A later group keeps the earlier one's settings and labels."""
        last = self.samples[-1] if self.samples else GroupInput(command.place)
        sample = GroupInput(command.place, last.width, 0 if last.raw else last.size, last.wanted, missing=last.missing)
        self.samples.append(sample)
        self._data_options(command)
        if not sample.width:
            raise SpecError("DA does not give the number of variables.", "Add NI=.", command.place)
        sample.labels = sample.labels or last.labels
        sample.chosen = last.chosen if sample.width == last.width else None

    def _data_options(self, command: Command) -> None:
        sample = self.samples[-1]
        known = ("NI", "NO", "NG", "MA", "AP", "MI", "XM", "RP", *["FI"] * (command.key == "SY"))
        options = command.options(known)
        if command.key == "SY":
            sample.read_system_file(Block.of(self.script, command, options), len(self.samples) - 1)
        for option in options:
            match option.key:
                case "NI":
                    sample.width = option.whole(1, limits.VARIABLES)
                case "NO":
                    sample.size = self._stated_size = option.whole()
                case "NG" if len(self.samples) == 1:
                    self.group_count = option.whole(1, limits.GROUPS)
                case "MA":
                    sample.wanted = option.choice(samples.MATRICES)
                case "AP":
                    self.matrices.sizes["P"] = max(self.matrices.sizes["P"], option.whole(0, limits.FREE_PARAMETERS))
                case "MI" | "XM":
                    sample.missing = tuple(number(text, option.place) for text in option.text.split(","))
                case "RP" if option.whole() != 1:
                    raise unsupported("Repeating a problem (RP)", option.place, "Stack the problems, or run each.")

    def _need_model(self, command: Command) -> None:
        if len(self.matrices.forms) == len(self.samples):
            return
        if len(self.samples) == 1:
            raise SpecError(f"{command.key} needs a model.", "Put an MO line above it.", command.place)
        self.matrices.start_group(command._replace(rest=Phrase(command.place._replace(length=0))))

    def _apply(self, command: Command) -> None:
        script, sample, key = self.script, self.samples[-1], command.key
        if key in MATRICES and key not in ELEMENT_COMMANDS and re.match(r"[\s(]*\d", command.rest.parts[0].stretch):
            message = "these elements have no command, so LISREL skips them, and so did Ogive."
            script.notes.warn("skipped-line", f"{message} To continue a line, end it with C.", command.place)
        elif key in ELEMENT_COMMANDS:
            self._need_model(command)
            self.matrices.apply(command)
        elif key == "MO" and len(self.matrices.forms) < len(self.samples):
            self.matrices.start_group(command)
        elif key in ("LA", "LK", "LE"):
            self._labels(command)
        elif key == "SE":
            self._select(command)
        elif key in samples.MATRICES:
            sample.read_matrix(key, Block.of(script, command))
        elif key == "SY":
            wanted = sample.wanted
            self._data_options(command)
            sample.wanted = sample.wanted if wanted == "CM" else wanted
        elif key == "RA":
            block = Block.of(script, command)
            if (name := (block.file or "").casefold()) and name == self._raw_file:
                sample.size = self._stated_size  # Groups that share a file each take NO cases of it.
            self._raw_file = name
            sample.read_cases(block)
        elif key == "ME":
            sample.means = sample.read_vector(Block.of(script, command))
        elif key == "SD":
            sample.deviations = sample.read_vector(Block.of(script, command))
        elif key in ("AC", "WM", "AV", "DM"):
            sample.read_acov(Block.of(script, command), only_variances=key in ("AV", "DM"))
        elif key in ("PD", "PL"):
            script.notes.ignored.append(key)
        elif key in _REFUSED:
            raise unsupported(_REFUSED[key], command.place)
        elif key in ("DA", "MO"):
            raise SpecError(f"This group already has its {key} line.", "End each group with OU.", command.place)
        else:
            remedy = "The migration guide lists the commands. Start a comment with !."
            raise SpecError(f"LISREL has no command {command.place.stretch[:40]}.", remedy, command.place)

    def _labels(self, command: Command) -> None:
        if command.key != "LA":
            self._need_model(command)
        count = self.samples[-1].width if command.key == "LA" else self.matrices.sizes[command.key[1]]
        found = Block.of_labels(self.script, command).labels(count or 1)
        if not count:
            message = f"{command.key} is skipped, since the model has no such variables."
            self.script.notes.warn("skipped-line", message, command.place)
            return
        if command.key == "LA":
            self.samples[-1].labels = found
        else:
            self.latent_labels.setdefault(command.key[1], found)

    def _select(self, command: Command) -> None:
        """The list ends at a slash, after NI variables, or at the MO line."""
        sample, words = self.samples[-1], list[tuple[str, Place]]()
        names = labels.completed(sample.labels, sample.width, "VAR") + ["CONST"] * (sample.wanted == "AM")
        with Block.of_labels(self.script, command).opened() as (records, _):
            while (line := records.peek()) and "=" not in line.stretch:
                is_full = bool(words) and words[-1][0] != "-" and len(labels.positions(words, names)) >= len(names)
                if is_full and line.stretch.strip() != "/":
                    break
                records.take()
                text, slash, _ = line.stretch.partition("/")
                for match in _WORD.finditer(text):
                    words.append((match[0], line._replace(column=line.column + match.start(), length=len(match[0]))))
                if slash:
                    break
        sample.chosen = labels.positions(words, names)
        if not words or len(set(sample.chosen)) < len(sample.chosen):
            raise SpecError("SE must name some variables, each once.", "Correct the list.", command.place)


def problems(text: str, workspace: Workspace) -> Iterator[Problem]:
    script = Script(text, workspace)
    while True:
        if script.next_is_prelis():
            yield PrelisReader(script).problem()
        else:
            yield _Reader(script).problem()
        if not script.has_problem():
            return
