"""The model of a SIMPLIS problem: its relationships and Set commands, its defaults, and its LISREL matrices."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from lark import Token, Tree

from ogive.dialects.assembly import Structure
from ogive.dialects.cells import CellTable
from ogive.dialects.labels import position
from ogive.dialects.parsing import Phrase, number, unsupported
from ogive.errors import Place, SpecError, did_you_mean
from ogive.ir.matrices import coded_alias
from ogive.ir.model import Key, covariance_key

_CONSTANT = "CONST"
_SMALL_WORDS = re.compile(r"""'[^']*'|"[^"]*"|(?<![^\s,])(?:the|of|between|among|and|be|for|with)(?![^\s,])""", re.I)
_SET_USAGE = "Set the Error Variance of y1 to 0; Set the Path from f to y1 Free; Let the Errors of y1 and y2 Correlate"


class Relations:
    """`lines` has each group's model. They are read at the end, when every variable is known."""

    def __init__(self, observed: list[str], latent: list[str], lines: list[list[Place]]) -> None:
        self.observed, self.latent, self.names = observed, latent, observed + latent
        self.positions = {name: k for k, name in enumerate(self.names)}
        self.table, self.group = CellTable(), 0
        self._stated: set[Key] = set()
        for self.group, own in enumerate(lines):
            for key in [key for key in self.table.cells if key.group == self.group - 1]:
                self.table.inherit(key.within(self.group), key)
            for phrase in self._phrases(own):
                self._read(phrase)
        self.groups = len(lines)

    def _phrases(self, lines: list[Place]) -> Iterator[Phrase]:
        """A line goes on if it ends with a sign, or with a lone C that is no variable."""
        parts: list[Place] = []
        for line in lines:
            text = line.stretch.rstrip()
            is_marked = bool(re.search(r"\s[Cc]$", text)) and position("C", self.names) is None
            parts.append(line._replace(length=len(text) - is_marked))
            if not is_marked and not text.endswith(("=", "+", ">")):
                yield Phrase(*parts)
                parts = []
        if parts:
            yield Phrase(*parts)

    def _name(self, token: Token, phrase: Phrase) -> str:
        word = token.strip("'\"")
        if word.upper() in (_CONSTANT, "CONSTANT") and word not in self.names:
            return _CONSTANT
        at = position(word, self.names) if word in self.names or not word.isdecimal() else None
        if at is None:
            remedy = did_you_mean(word, self.names, "Name it under Observed Variables or Latent Variables.")
            raise SpecError(f"There is no variable {word[:40]}.", remedy, phrase.place(token))
        return self.names[at]

    def _names(self, nodes: list[Any], phrase: Phrase) -> list[str]:
        names = []
        for first, last in (node.children for node in nodes):
            ends = [self._name(token, phrase) for token in (first, last or first)]
            start, end = (self.positions.get(name, -1) for name in ends)
            if last and not 0 <= start <= end:
                raise SpecError(
                    "This range runs backwards.", "Write it from its first member to its last.", phrase.place(last)
                )
            names += self.names[start : end + 1] if last else ends[:1]
        return names

    def _path(self, source: str, target: str, place: Place) -> Key:
        if target not in self.positions or source == target:
            raise SpecError(f"There can be no path from {source} to {target}.", "Take it off one side.", place)
        return (
            Key("path", source, target, 0, self.group)
            if source in self.positions
            else Key("mean", "", target, 0, self.group)
        )

    def _read(self, phrase: Phrase) -> None:
        line, text = phrase.parts[0], "\n".join(part.stretch for part in phrase.parts)
        if re.match(r"(?i)\s*(set|let|equal)\s+(?!=)", text):
            self._instruction(phrase, line)
            return
        if match := re.fullmatch(r"(?i)(\s*regress\s)([^=]*\s)on(\s[^=]*)", text):
            if re.search(r"(?i)\swith\s", match[3]):
                raise unsupported("Regression with instrumental variables", line)
            text = f"{' ' * len(match[1])}{match[2]}= {match[3]}"
        rule = "paths" if re.search(r"-\s*>", text) else "relationship"
        tree = phrase.parse("simplis", rule, "A relationship", "y1 - y3 = f, or f -> y1 - y3", text)
        targets = self._names([child for child in tree.children if child.data == "name"], phrase)
        for coefficient, name in (child.children for child in tree.children if child.data == "term"):
            value = number(coefficient.strip("()* \t"), line) if coefficient else None
            for key in (
                self._path(source, target, line) for source in self._names([name], phrase) for target in targets
            ):
                if coefficient or key not in self._stated:
                    self.table.set(key, not coefficient or coefficient.type == "START", value)
                self._stated.add(key)

    def _parameters(self, tree: Tree[Any], phrase: Phrase, line: Place) -> list[Key]:
        if tree.data == "path":
            sources, targets = (self._names(side.children, phrase) for side in tree.children)
            return [self._path(source, target, line) for source in sources for target in targets]
        names = self._names(tree.children, phrase)
        pairs = list(zip(names, names, strict=True) if tree.data == "variance" else combinations(names, 2))
        if not pairs or not set(names) <= self.positions.keys():
            raise SpecError("This names no variance or covariance.", "A covariance needs two variables.", line)
        return [covariance_key(first, second, self.group, self.positions) for first, second in pairs]

    def _instruction(self, phrase: Phrase, line: Place) -> None:
        text = "\n".join(part.stretch for part in phrase.parts)
        text = _SMALL_WORDS.sub(lambda m: m[0] if m[0][0] in "'\"" or m[0] in self.names else " " * len(m[0]), text)
        parts = phrase.parse("simplis", "instruction", "This command", _SET_USAGE, text).children
        sets = [self._parameters(part, phrase, line) for part in parts if isinstance(part, Tree)]
        last = parts[-1] if isinstance(parts[-1], Token) else None
        is_equality = last is None or last.type == "EQUAL"
        keys = [key for own in reversed(sets) for key in own]
        for key in keys:
            if not is_equality or key not in self.table.cells:
                value = number(last, line) if last and last.type == "NUMBER" else None
                value = 0.0 if last and last.type == "ZERO" else value
                self.table.set(key, value is None, value)
        self._stated.update(keys)
        if is_equality:
            is_paired = len(sets) == 2 and len(sets[0]) == len(sets[1])
            for equal in zip(sets[1], sets[0], strict=True) if is_paired else [keys]:
                self.table.equate(equal)

    def _defaults(self, used: list[str], exogenous: list[str], has_means: bool) -> Iterator[tuple[Key, bool]]:
        """The parameters that are free unless stated, and whether the groups share them."""
        for name in used:
            yield Key("covariance", name, name), name not in exogenous or name in self.latent
        for first, second in combinations(exogenous, 2):
            yield covariance_key(first, second, 0, self.positions), first in self.latent or second in self.latent
        for name in exogenous if has_means else ():
            if name in self.observed:
                yield Key("mean", "", name), False

    def _kinds(self, used: list[str], paths: list[Key]) -> dict[str, list[str]]:
        """The variables as LISREL's y, x, eta and ksi. An observed variable in a regression is its own factor."""
        predicted = {key.target for key in paths}
        structural = {*self.latent, *(key.source for key in paths), *(name for name in used if name not in predicted)}
        structural |= {key.target for key in paths if key.source in self.observed}
        eta = [name for name in used if name in structural and name in predicted]
        of_eta = {key.target for key in paths if key.source in eta}
        return {
            "Y": [name for name in used if name not in structural and name in of_eta],
            "X": [name for name in used if name not in structural and name not in of_eta],
            "E": eta,
            "K": [name for name in used if name in structural and name not in predicted],
        }

    def structure(self, place: Place, has_sample_means: bool) -> Structure:
        cells = self.table.cells
        named = {name for key in cells for name in (key.source, key.target)}
        used = [name for name in self.names if name in named]
        if not set(used) & set(self.observed):
            raise SpecError("This problem has no model of its observed variables.", "Add Relationships.", place)
        paths = [key for key in list(cells) if key.kind == "path"]
        kinds = self._kinds(used, paths)
        has_means = any(key.kind == "mean" for key in cells)
        if has_sample_means and not has_means and self.groups == 1 and not named & set(self.latent):
            has_means = True
            for name in kinds["E"]:
                self.table.set(Key("mean", "", name), True)
        for first, is_shared in self._defaults(used, kinds["K"], has_means):
            for key in (key for group in range(self.groups) if (key := first.within(group)) not in cells):
                if key.group and is_shared:
                    self.table.inherit(key, key.within(key.group - 1))
                else:
                    self.table.set(key, True)
        predictors = [name for name in kinds["K"] if name in self.observed]
        observed = [name for name in used if name in self.observed and name not in predictors] + predictors
        factors = [name for name in used if name in self.latent]
        order = {name: k for k, name in enumerate(observed + factors)}
        codes = {name: f"{kind}{k}" for kind, names in kinds.items() for k, name in enumerate(names, 1)}

        def ordered(key: Key) -> Key:
            return covariance_key(key.source, key.target, key.group, order) if key.kind == "covariance" else key

        entries = [e._replace(alias=coded_alias(e.key, codes)) for e in self.table.parameters(ordered).values()]
        orders = [[self.observed.index(name) for name in observed]] * self.groups
        return Structure(observed, factors, orders, entries, has_means, len(predictors) * (predictors == kinds["K"]))
