"""Reading a study's YAML. It is walked as nodes, so nothing is constructed, no alias expands, and all have a line."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import yaml

from ogive.errors import Place, Problems, SpecError, did_you_mean, listing
from ogive.files import read_text
from ogive.ir import limits

_KEYS = ("title", "data", "common", "models", "estimators", "compare", "simulate")
_SIMULATION_KEYS = ("populations", "cases", "replicates", "seed", "alpha")
_PLAIN_TYPES = ("str", "int", "float", "bool", "null", "timestamp", "value", "map", "seq")
_MOST_DEPTH = 20
_HARD_SPACE = re.compile(r" *(?:\w+:|-)?\xa0")


class Entry(NamedTuple):
    """A named model, population, data set or estimator: a file, or text whose lines are numbered as the study's are."""

    name: str
    place: Place
    path: Path | None = None
    text: str = ""


class Simulation(NamedTuple):
    """Each of the `cases` is one number for every group, or a number for each."""

    populations: list[Entry]
    cases: list[tuple[tuple[int, ...], Place]]
    replicates: int
    seed: int
    alpha: float


class Study(NamedTuple):
    path: Path
    title: str
    data: list[Entry]
    common: str
    models: list[Entry]
    estimators: list[Entry]
    comparisons: list[tuple[str, str]]
    simulation: Simulation | None


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, read_text(path, limits.STUDY_BYTES)
        self.lines, self.spent = self.text.split("\n"), 0

    def at(self, mark: yaml.Mark | None, length: int = 1) -> Place:
        line, column = (mark.line, mark.column) if mark else (0, 0)
        if line >= len(self.lines) or (line and line == len(self.lines) - 1 and not self.lines[line]):
            line, column = len(self.text.rstrip().split("\n")) - 1, 0
        return Place(self.path.name, line + 1, self.lines[line], column + 1, length)

    def place(self, node: yaml.Node) -> Place:
        start, end = node.start_mark, node.end_mark
        return self.at(start, end.column - start.column if start.line == end.line else 1)

    def root(self) -> yaml.Node:
        for number, text in enumerate(self.lines, 1):
            if found := _HARD_SPACE.match(text):
                place = Place(self.path.name, number, text, found.end())
                raise SpecError("This is a no-break space, which YAML takes for a letter.", "Type a plain one.", place)
        try:
            depth = 0
            for event in yaml.parse(self.text, yaml.SafeLoader):
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > _MOST_DEPTH:
                    raise SpecError("This is nested too deeply.", "See docs/studies.md.", self.at(event.start_mark))  # type: ignore[arg-type]
            node: yaml.Node | None = yaml.compose(self.text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            remedy = "Indent with spaces, close every bracket and quote, and put `|` before a spec's lines."
            is_unclosed = error.context_mark and ("flow" in str(error.context) or "scanning" in str(error.context))
            mark = error.context_mark if is_unclosed else error.problem_mark
            raise SpecError(f"This is not YAML: {error.problem}.", remedy, self.at(mark)) from None
        except yaml.reader.ReaderError as error:
            line = self.text.count("\n", 0, error.position)
            place = Place(self.path.name, line + 1, self.lines[line])
            raise SpecError("This line has a control character.", "Delete it.", place) from None
        if node is None:
            raise SpecError(f"{self.path} holds only comments.", "A study needs `models`.")
        return node

    def expect(self, node: yaml.Node, kind: type, wanted: str) -> None:
        """Every node that is visited counts against the study's size, so aliases cannot multiply it."""
        self.spent += len(node.value) + 1
        if self.spent > 2 * limits.STUDY_BYTES:
            raise SpecError(
                "With its aliases written out, the study is past its size limit.", "Split it.", self.place(node)
            )
        if node.tag.removeprefix("tag:yaml.org,2002:") not in _PLAIN_TYPES:
            raise SpecError("A study has no tags or merge keys.", f"Write {wanted}.", self.place(node))
        if not isinstance(node, kind) or not node.value:
            raise SpecError(f"This must be {wanted}.", "Correct it, and check its indentation.", self.place(node))

    def word(self, node: yaml.Node, wanted: str) -> str:
        self.expect(node, yaml.ScalarNode, wanted)
        return str(node.value).strip()

    def mapping(self, node: yaml.Node, wanted: str, keys: Collection[str] = ()) -> dict[str, yaml.Node]:
        self.expect(node, yaml.MappingNode, wanted)
        found: dict[str, yaml.Node] = {}
        for key, value in node.value:
            name = self.word(key, "a name").lower() if keys else self.word(key, "a name")
            if keys and name not in keys:
                remedy = f"{did_you_mean(name, keys)} The keys here are {listing(keys)}.".lstrip()
                raise SpecError(f"There is no key {key.value}.", remedy, self.place(key))
            if name in found:
                raise SpecError(f"{name} is given twice.", "Keep one of the two, or rename one.", self.place(key))
            found[name] = value
        return found

    def several(self, node: yaml.Node | None) -> list[yaml.Node]:
        """One value stands for a list of one."""
        if not isinstance(node, yaml.SequenceNode):
            return [] if node is None else [node]
        self.expect(node, yaml.SequenceNode, "a list that is not empty")
        return list(node.value)

    def whole(self, node: yaml.Node, least: int, most: int) -> int:
        wanted = f"a whole number from {least:,} to {most:,}"
        text = self.word(node, wanted).replace("_", "")
        if not (text.isascii() and text.isdecimal() and len(text) < 25 and least <= int(text) <= most):
            raise SpecError(f"This must be {wanted}.", "Write it without separators.", self.place(node))
        return int(text)

    def spec_text(self, node: yaml.Node) -> str:
        if getattr(node, "style", None) == ">":
            raise SpecError("`>` would join the spec's lines.", "Write `|` in its place.", self.place(node))
        self.word(node, "a file's path, or `|` and a spec's lines")
        is_block = getattr(node, "style", None) == "|"
        return "\n" * (node.start_mark.line + is_block) + str(node.value)

    def entry(self, name: str | None, node: yaml.Node, may_be_text: bool) -> Entry:
        place = self.place(node)
        text = self.word(node, "a file's path" + ", or `|` and a spec's lines" * may_be_text)
        if may_be_text and (getattr(node, "style", None) in ("|", ">") or ": " in text):
            return Entry(name or f"line {place.line}", place, text=self.spec_text(node))
        path = self.path.parent / text.replace("\\", "/").replace("\0", "")
        try:
            remedy = None if path.is_file() else did_you_mean(path.name, (each.name for each in path.parent.glob("*")))
        except OSError:
            remedy = ""
        if remedy is not None:
            raise SpecError(f"There is no file {text}.", remedy or "Paths are relative to the study.", place)
        return Entry(name or path.stem, place, path)

    def entries(self, node: yaml.Node | None, may_be_text: bool = True) -> list[Entry]:
        """By name, or as a list of files that are named after themselves."""
        named: list[tuple[str | None, yaml.Node]] = [(None, each) for each in self.several(node)]
        if isinstance(node, yaml.MappingNode):
            named = list(self.mapping(node, "names, each with a colon and a file").items())
        if node is not None and len(named) > limits.STUDY_FITS:
            raise SpecError(f"A list may hold {limits.STUDY_FITS:,} at most.", "Split the study.", self.place(node))
        problems, found = Problems(), dict[str, Entry]()
        for name, each in named:
            with problems.gathered():
                entry = self.entry(name, each, may_be_text)
                if found.setdefault(entry.name, entry) is not entry:
                    raise SpecError(f"Two are called {entry.name}.", "Name each, as in `first: FILE`.", entry.place)
        problems.raise_any()
        return list(found.values())

    def estimators(self, node: yaml.Node | None) -> list[Entry]:
        found = {}
        for each in self.several(node):
            name = self.word(each, "an estimator, such as dwls").lower()
            if not name.isalnum() or name in found:
                raise SpecError("This must be an estimator, named once.", "Write, say: [dwls, uls]", self.place(each))
            found[name] = Entry(name, self.place(each))
        return list(found.values())

    def comparisons(self, node: yaml.Node | None, models: Collection[str]) -> list[tuple[str, str]]:
        rows, pairs = self.several(node), []
        for row in [node] if node and all(isinstance(each, yaml.ScalarNode) for each in rows) else rows:
            names = [(self.word(each, "a model's name"), each) for each in self.several(row)]
            for name, each in (own for own in names if own[0] not in models):
                remedy = did_you_mean(name, models, f"The models are {listing(models)}.")
                raise SpecError(f"There is no model {name}.", remedy, self.place(each))
            if len(names) != 2 or names[0][0] == names[1][0]:
                raise SpecError("A comparison is of two models.", "Write it as: - [first, second]", self.place(row))
            pairs.append((names[0][0], names[1][0]))
        return list(dict.fromkeys(pairs))

    def simulation(self, node: yaml.Node) -> Simulation:
        given = self.mapping(node, "`populations`, `cases` and `replicates`", _SIMULATION_KEYS)
        for key in (key for key in _SIMULATION_KEYS[:3] if key not in given):
            raise SpecError(f"`simulate` needs `{key}`.", "Add it, indented below `simulate`.", self.place(node))
        cases = {
            tuple(self.whole(size, 3, limits.SIMULATED_ANSWERS) for size in self.several(each)): self.place(each)
            for each in self.several(given["cases"])
        }
        try:
            alpha = float(self.word(given["alpha"], "a number")) if "alpha" in given else 0.05
        except ValueError:
            alpha = 0.0
        if not 0 < alpha < 1:
            raise SpecError("`alpha` must lie between 0 and 1.", "Write, say: alpha: 0.05", self.place(given["alpha"]))
        replicates = self.whole(given["replicates"], 2, limits.REPLICATES)
        seed = self.whole(given["seed"], 0, 2**63 - 1) if "seed" in given else 1
        return Simulation(self.entries(given["populations"]), list(cases.items()), replicates, seed, alpha)


def read_study(path: Path) -> Study:
    reader = _Reader(path)
    root = reader.root()
    given = reader.mapping(root, "a study: keys such as `models`, each with a colon", _KEYS)
    if "models" not in given:
        raise SpecError(
            "A study needs `models`.", "Add a line such as: models: [one.ogive, two.ogive]", reader.place(root)
        )
    for key in (key for key in ("data", "compare") if key in given and "simulate" in given):
        raise SpecError(f"`{key}` cannot go with `simulate`.", "Make two studies of them.", reader.place(given[key]))
    models, data = reader.entries(given["models"]), reader.entries(given.get("data"), may_be_text=False)
    estimators = reader.estimators(given.get("estimators"))
    simulation = reader.simulation(given["simulate"]) if "simulate" in given else None
    samples = len(simulation.populations) * len(simulation.cases) if simulation else max(len(data), 1)
    if (fits := samples * len(models) * max(len(estimators), 1)) > limits.STUDY_FITS:
        cause = f"The study crosses to {fits:,} analyses, and the limit is {limits.STUDY_FITS:,}."
        raise SpecError(cause, "Split it.", reader.place(given["models"]))
    title = reader.word(given["title"], "a title") if "title" in given else path.stem
    common = reader.spec_text(given["common"]) if "common" in given else ""
    comparisons = reader.comparisons(given.get("compare"), [model.name for model in models])
    return Study(path, title, data, common, models, estimators, comparisons, simulation)
