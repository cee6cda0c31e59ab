"""lavaan's formulas as statements of the spec language, with the defaults of cfa() written out."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from ogive.data.summary import Summary
from ogive.dialects.lavaan.blocks import block_order, merged, parameter_of
from ogive.dialects.lavaan.constraints import constraints
from ogive.dialects.lavaan.formulas import Syntax, Term, read_syntax
from ogive.dialects.problem import Problem
from ogive.dialects.workspace import Workspace
from ogive.errors import SpecError, counted
from ogive.ir.names import quoted, written_list
from ogive.language.compiler import compile_statements
from ogive.language.draft import Setup
from ogive.language.nodes import Equation, Listing, Reference, Setting, Statement, Word
from ogive.language.parser import parse


def _reference(term: Term) -> Reference:
    left, right = (term.left,), (term.right,)
    match term.operator:
        case "=~":
            return Reference("path", left, right)
        case "~":
            return Reference("path", right, left) if term.right.number is None else Reference("mean", (), left)
        case "~~":
            return Reference("covariance", left, right)
        case "|" if match := re.fullmatch(r"t([0-9]{1,3})", term.right.text):
            return Reference("threshold", (), left, (Word(match[1], term.right.place, int(match[1])),))
        case "~*~" if term.left.text == term.right.text:
            return Reference("scale", (), left)
    raise SpecError(
        f"{term.operator} cannot have {term.right.text} here.", "Write y1 | t1, or y1 ~*~ y1.", term.right.place
    )


class _Translation:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.columns: list[str] = []
        self.terms: dict[tuple[str, ...], Term] = {}
        self.factors: dict[str, Word] = {}
        self.indicators: dict[str, list[Word]] = defaultdict(list)
        for term in merged(syntax.blocks) or syntax.terms:
            if term.operator == "=~":
                self.factors.setdefault(term.left.text, term.left)
                if term.right.number is not None:
                    continue
            earlier = self.terms.get(name := parameter_of(term))
            self.terms[name] = term._replace(settings=earlier.settings | term.settings) if earlier else term
            if term.operator == "=~" and not earlier:
                self.indicators[term.left.text].append(term.right)

    def outline(self) -> list[Statement]:
        """Enough to tell which variables the model has, and in which roles."""
        found = list(self.syntax.statements)
        found += [
            Listing("factor", word.place, (word,), tuple(self.indicators[name])) for name, word in self.factors.items()
        ]
        for term in self.terms.values():
            if term.operator == "~" and term.right.number is None:
                found.append(Listing("regress", term.left.place, (term.left,), (term.right,)))
        return found

    def _mentions(self) -> Iterator[Statement]:
        for term in self.terms.values():
            if (reference := _reference(term)).kind != "path":
                yield Setting("free", term.left.place, (reference,))
            if term.operator == "|":
                yield Listing("ordinal", term.left.place, (term.left,))

    def provisional(self) -> list[Statement]:
        return [*self.outline(), *self._mentions()]

    def _implied(self, setup: Setup) -> Iterator[Term]:
        """A lone continuous indicator has no error, a factor's variance is free, and final outcomes covary."""
        loaded = [word.text for words in self.indicators.values() for word in words]
        for name, word in self.factors.items():
            yield Term("~~", word, word, {"default": []})
            only = self.indicators[name][0] if len(self.indicators[name]) == 1 else None
            if (
                only
                and loaded.count(only.text) == 1
                and only.text in setup.positions.keys() - self.factors.keys() - setup.threshold_counts.keys()
            ):
                yield Term("~~", only, only, {"value": [0.0]})
        regressions = [term for term in self.terms.values() if term.operator == "~" and term.right.number is None]
        predictors = {term.right.text for term in regressions}
        outcomes = {
            t.left.text: t.left for t in regressions if t.left.text not in predictors and t.left.text not in loaded
        }
        for first, second in combinations(outcomes.values(), 2):
            yield Term("~~", first, second, {})

    def _by_group(self, term: Term, setup: Setup) -> list[tuple[Reference, dict[str, Any]]]:
        count = len(setup.groups)
        order = block_order(self.syntax.blocks, setup.groups) if self.syntax.blocks else range(count)
        for values in term.settings.values():
            if len(values) not in (0, 1, count):
                cause = f"This modifier has {len(values)} values for {counted(count, 'group')}."
                raise SpecError(
                    cause, "Give one for each group. Name the groups' column with: groups COLUMN", term.right.place
                )
        found = []
        for k, label in zip(order, setup.groups, strict=True):
            own = {kind: values[k % len(values)] for kind, values in term.settings.items() if values}
            groups = () if label is None else (Word(label, term.right.place),)
            found.append(
                (_reference(term)._replace(groups=groups), {kind: v for kind, v in own.items() if v is not ...})
            )
        return found

    def _is_marker(self, term: Term) -> bool:
        return term.operator == "=~" and self.indicators[term.left.text][0].text == term.right.text

    def statements(self, setup: Setup) -> list[Statement]:
        self.columns = setup.scope.columns
        terms = {parameter_of(term): term for term in self._implied(setup)} | self.terms
        labels: dict[str, list[Reference]] = defaultdict(list)
        settings: list[Setting] = []
        free: list[Reference] = []
        for name, term in terms.items():
            for reference, own in self._by_group(term, setup):
                place, value = term.right.place, own.get("value", 1.0 if self._is_marker(term) else None)
                if value is not None:
                    settings.append(Setting("fix", place, (reference,), value))
                elif reference.kind != "path" and ("default" not in term.settings or not self._has_marker(name[1])):
                    free.append(reference)
                if "start" in own and value is None:
                    settings.append(Setting("start", place, (reference,), own["start"]))
                if "lower" in own or "upper" in own:
                    settings.append(Setting("bound", place, (reference,), None, own.get("lower"), own.get("upper")))
                labels[own.get("label") or ""].append(reference)
                labels[f"{term.left.text}{term.operator}{term.right.text}"] += [reference] * (len(setup.groups) == 1)
        del labels[""]
        tied = [Setting("equal", own[0].place, tuple(own)) for own in labels.values() if len(own) > 1]
        related = list(constraints(self.syntax.equalities, {label: own for label, own in labels.items() if own}))
        # `free` would contradict a constraint or a fixed value that reaches the parameter by its label.
        taken = {s.left for s in related if isinstance(s, Equation)}
        taken |= {s.references[0] for s in (*settings, *related) if isinstance(s, Setting) and s.keyword == "fix"}
        for each in (*tied, *related, *tied):
            if isinstance(each, Setting) and each.keyword == "equal" and not taken.isdisjoint(each.references):
                taken.update(each.references)
        freed = [Setting("free", reference.place, (reference,)) for reference in free if reference not in taken]
        return [*self.outline(), *freed, *settings, *tied, *related]

    def _has_marker(self, factor: str) -> bool:
        """If so, the spec language frees the variance too, and `invariance` may still change it."""
        first = self.indicators[factor][:1]
        return bool(first) and "value" not in self.terms["=~", factor, first[0].text].settings


def _stand_in(translation: _Translation) -> list[Statement]:
    """To migrate a model without its data, take its variables as continuous."""
    words = [word for term in translation.terms.values() for word in (term.left, term.right) if word.number is None]
    names = list(dict.fromkeys(word.text for word in words if word.text not in translation.factors))
    rows = "".join(f"\n {'0 ' * k}1" for k in range(len(names)))
    return parse(f"items {written_list(names)}\ncases 100\nmeans\n {'0 ' * len(names)}\ncovariances{rows}")


def problems(text: str, workspace: Workspace) -> Iterator[Problem]:
    syntax, data = read_syntax(text, workspace.file), workspace.data
    translation = _Translation(syntax)
    statements = translation.provisional()
    # The printed model has these written out.
    kept = [s for s in syntax.statements if s.keyword not in ("title", "orthogonal", *["data"] * (data is not None))]
    lines = [s.place.text for s in kept if s.keyword != "invariance" or "steps" in s.place.text.lower()]
    if data is None and not any(statement.keyword == "data" for statement in kept):
        if (
            not workspace.spec_folder
            or kept
            or any(term.operator in ("|", "~*~") for term in translation.terms.values())
        ):
            raise SpecError("lavaan syntax names no data.", "Pass them with --data FILE, or with data= in Python.")
        statements += _stand_in(translation)
        lines.append('# Add: data "FILE"')
    elif workspace.spec_folder and data is not None:
        lines.insert(0, f"data {quoted(os.path.relpath(data, workspace.spec_folder))}")
    job = compile_statements(statements, text, workspace.folder, data, translation.statements)
    columns = tuple(translation.columns)
    if isinstance(job.source, Summary):  # The order of the columns is not known, so no two may count as neighbours.
        columns = tuple(each for name in columns for each in (name, ""))
    yield Problem(replace(job, folder=workspace.out), tuple(syntax.comments), columns=columns, statements=tuple(lines))
