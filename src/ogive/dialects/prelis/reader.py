"""Reading a PRELIS script: the raw data, what is done to them, and the matrices to save."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from lark import Token, Tree

from ogive.dialects import labels
from ogive.dialects.blocks import Block
from ogive.dialects.parsing import Phrase, number, unsupported
from ogive.dialects.prelis.preparation import Preparation
from ogive.dialects.problem import Problem
from ogive.dialects.script import Command, Script
from ogive.dialects.workspace import Workspace
from ogive.errors import Place, SpecError
from ogive.ir import limits
from ogive.ir.analysis import Change, Metric
from ogive.ir.model import Expression, Key, Operation

_REFUSED = {
    "CA": "A censored variable",
    "CB": "A censored variable",
    "CE": "A censored variable",
    "IM": "Imputation by matching",
    "EM": "Multiple imputation",
    "MC": "Multiple imputation",
    "NS": "Normal scores",
    "RG": "Regression",
    "CR": "Censored regression",
    "LR": "Logistic regression",
    "PR": "Probit regression",
    "FA": "Exploratory factor analysis",
    "OF": "Ordinal factor analysis",
    "PC": "Principal components",
    "MT": "Marginal thresholds",
}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_SPAN = re.compile(rf"({_NUMBER})(?:(?:-|\s+-\s+)({_NUMBER}))?")


def value_ranges(text: str, place: Place) -> list[tuple[float, float]]:
    """Values and ranges of values, as in 1-3,9."""
    found = [(number(low, place), number(high or low, place)) for low, high in _SPAN.findall(text)]
    if not found or _SPAN.sub("", text).strip(", \t\n") or any(low > high for low, high in found):
        raise SpecError(f"{text.strip()[:40]} is not a list of values.", "Write one such as 1-3,9.", place)
    return found


def _column(name: str) -> Key:
    return Key("extra", "", name)


class PrelisReader:
    def __init__(self, script: Script) -> None:
        self.script, self.plan = script, Preparation(script)
        self.size = 0

    def problem(self) -> Problem:
        self.plan.title = self.script.title()
        self._start(self.script.command())
        while (command := self.script.command(lambda word: word in self.plan.names)).key != "OU":
            self._apply(command)
        self.script.note_trailing_text()
        return self.plan.problem(command)

    def _start(self, command: Command) -> None:
        plan = self.plan
        if command.key == "SY":
            self._cases(command)
            return
        for option in command.options(("NI", "NO", "MI", "TR", "MC", "RP")):
            match option.key:
                case "NI":
                    plan.width = option.whole(1, limits.VARIABLES)
                case "NO":
                    self.size = option.whole()
                case "MI":
                    plan.missing_everywhere = value_ranges(option.text, option.place)
                case "TR":
                    plan.deletion = "listwise" if option.choice(("LI", "PA")) == "LI" else "pairwise"
                case "MC":
                    plan.most_categories = option.whole(2, limits.CATEGORIES)
                case "RP" if option.whole() != 1:
                    raise unsupported("Repeating a problem (RP)", option.place, "Stack the problems, or run each.")
        if not plan.width:
            raise SpecError("DA does not give the number of variables.", "Add NI=.", command.place)
        plan.names = labels.completed([], plan.width, "VAR")

    def _cases(self, command: Command) -> None:
        plan = self.plan
        plan.raw, found = Block.of(self.script, command).cases(plan.width, self.size)
        plan.width = len(plan.raw.table.names)
        if found and plan.names in ([], labels.completed([], plan.width, "VAR")):
            self._name(found, command)

    def _name(self, found: list[str], command: Command) -> None:
        plan = self.plan
        if plan.is_in_use:
            raise SpecError(
                "The labels must come before any command that names variables.", "Move them up.", command.place
            )
        plan.names = labels.made_distinct(labels.completed(found, plan.width, "VAR"), self.script.notes.remarks)

    def _variables(self, nodes: Sequence[Any], command: Command) -> list[str]:
        names, self.plan.is_in_use = self.plan.names, True
        words = [(str(n), command.rest.place(n)) for n in nodes if isinstance(n, Token) and n.type == "WORD"]
        if not words:
            raise SpecError(f"{command.key} names no variables.", "Name some, or write ALL.", command.place)
        if len(words) == 1 and words[0][0].upper() == "ALL" and words[0][0] not in names:
            return list(names)
        return list(dict.fromkeys(names[k] for k in labels.positions(words, names)))

    def _listed(self, command: Command) -> list[str]:
        tree = command.rest.parse("prelis", "variables", command.key, f"{command.key} y1 - y5")
        return self._variables([word for word in tree.children if word != "/"], command)

    def _apply(self, command: Command) -> None:
        plan, notes = self.plan, self.script.notes
        match command.key:
            case "LA":
                self._name(Block.of_labels(self.script, command).labels(plan.width), command)
            case "RA":
                self._cases(command)
            case "OR" | "CO":
                plan.types |= dict.fromkeys(self._listed(command), "ordinal" if command.key == "OR" else "continuous")
            case "MI":
                self._missing(command)
            case "RE" | "LO" | "PO":
                self._change(command)
            case "SC" | "SD":
                self._select_cases(command)
            case "SE":
                has_list = command.rest.parts[0].stretch.strip() or not (line := self.script.lines.take())
                plan.chosen = self._listed(
                    command if has_list else command._replace(rest=Phrase(line or command.place))
                )
            case "WE":
                plan.weight, *others = self._listed(command)
                if others:
                    raise SpecError("WE takes one variable.", "Name one.", command.place)
            case "FI":
                plan.covariates += self._listed(command)
            case "ET":
                plan.metrics.append((Metric(tuple(self._listed(command))), command.place))
            case "FT":
                plan.fixed_thresholds.append(self._threshold_source(command))
            case "NE":
                self._compute(command)
            case "CL" | "PD":
                notes.ignored.append(command.key)
            case "HT":
                notes.warn(
                    "not-computed", "the homogeneity test (HT) is not computed. It changes no matrix.", command.place
                )
            case key if key in _REFUSED:
                raise unsupported(f"{_REFUSED[key]} ({key})", command.place)
            case _:
                remedy = "The migration guide lists the commands. A LISREL script needs NX= or NY= on its MO line."
                raise SpecError(f"PRELIS has no command {command.place.stretch[:40]} here.", remedy, command.place)

    def _threshold_source(self, command: Command) -> tuple[list[str], Block]:
        file, *words = command.rest.parse("prelis", "thresholds", "FT", "FT=FILE y1 y2").children
        earlier = self.plan.fixed_thresholds
        if file is None and not earlier:
            raise SpecError("The first FT must name the file of thresholds.", "Write: FT=FILE y1", command.place)
        name = file.strip("'\"") if file else earlier[-1][1].file
        return self._variables(words, command), Block(self.script, "FT", command.place, name)

    def _missing(self, command: Command) -> None:
        """Values come first. Where the variables are given by number too, commas must join the values."""
        first, *more = command.rest.parts
        text = first.stretch
        head = re.match(r"[\s=]*([-+.,\d\s]*[\d.])[\s,]+(?=[^-+.,\d\s])|[\s=]*((?:[-+.\d]+\s*,\s*)*[-+.\d]*)", text)
        assert head is not None
        values = value_ranges(head[1] or head[2], command.place)
        rest = first._replace(column=first.column + head.end(), length=first.length - head.end())
        names = (
            self._listed(command._replace(rest=Phrase(rest, *more)))
            if rest.stretch.strip() or more
            else self.plan.names
        )
        for name in names:
            self.plan.add_missing(name, values)

    def _change(self, command: Command) -> None:
        usage = "RE y1 - y5 OLD=1-2,3 NEW=0,1" if command.key == "RE" else f"{command.key} y1 AL=1 BE=1"
        tree = command.rest.parse("prelis", "settings", command.key, usage)
        names = self._variables(tree.children, command)
        given = {
            key[:2].upper(): value_ranges(text, command.place)
            for key, text in (s.children for s in tree.find_data("setting"))
        }
        if command.key == "RE":
            old, new = given.get("OL", []), given.get("NE", [])
            if not old or len(old) != len(new) or len(given) > 2 or any(low != high for low, high in new):
                raise SpecError("RE needs one NEW value for each OLD value or range.", f"Write: {usage}", command.place)
            rules = tuple((low, high, value) for (low, high), (value, _) in zip(old, new, strict=True))
            self.plan.steps += [Change("recode", name, rules=rules) for name in names]
            return
        if given.keys() - {"AL", "BE", *["GA"] * (command.key == "PO")} or any(len(own) > 1 for own in given.values()):
            raise SpecError(f"{command.key} cannot have these settings.", f"Write: {usage}", command.place)
        shift, slope, power = (
            given.get(key, [(default, 0)])[0][0] for key, default in (("AL", 0.0), ("BE", 1.0), ("GA", 1.0))
        )
        for name in names:
            value: Expression = _column(name) if slope == 1 else Operation("*", (slope, _column(name)))
            value = Operation("+", (shift, value)) if shift else value
            value = Operation("log", (value,)) if command.key == "LO" else Operation("^", (value, power))
            self.plan.steps.append(Change("compute", name, value))

    def _select_cases(self, command: Command) -> None:
        tree = command.rest.parse("prelis", "selection", command.key, f"{command.key} age > 17 < 65")
        conditions = [[str(token) for token in child.children] for child in tree.children if isinstance(child, Tree)]
        is_by_row = tree.children[0].upper() == "CASE" and tree.children[0] not in self.plan.names
        names = [] if is_by_row else self._variables(tree.children, command)
        if not conditions and (is_by_row or command.key == "SC"):
            raise SpecError(f"{command.key} needs a condition.", "Add one, such as = 1 or > 17.", command.place)
        subjects: list[Expression] = [Operation("row", ())] if is_by_row else [_column(name) for name in names]
        for subject in subjects:
            for relation, value in conditions:
                if value.isalpha():
                    test = Operation("=", (Operation("odd", (subject,)), float(value.upper() == "ODD")))
                else:
                    test = Operation(relation, (subject, number(value, command.place)))
                self.plan.steps.append(Change("select", expression=test))
        self.plan.dropped += names * (command.key == "SD")

    def _compute(self, command: Command) -> None:
        plan, phrase = self.plan, command.rest
        label, tree = phrase.parse("prelis", "new_variable", "NE", "NE total = y1 + y2").children

        def column(token: Token) -> Key:
            if token.upper() in ("NRAND", "URAND"):
                raise unsupported(f"A random variable ({token})", phrase.place(token), "Simulate the data elsewhere.")
            if token.upper() == "TIME" and labels.position(token, plan.names) is None:
                return Operation("row", ())  # type: ignore[return-value]
            return _column(plan.names[labels.positions([(str(token), phrase.place(token))], plan.names)[0]])

        formula, name = phrase.formula(tree, column, Operation), label.strip("'")
        name = next((known for known in plan.names if known.casefold() == name.casefold()), name)
        plan.names += [name] * (name not in plan.names)
        plan.steps.append(Change("compute", name, formula))
        plan.is_in_use = True


def problems(text: str, workspace: Workspace) -> Iterator[Problem]:
    script = Script(text, workspace)
    while True:
        yield PrelisReader(script).problem()
        if not script.has_problem():
            return
