"""`recode`, `compute` and `select`, which change the table in the order written, and `metric`."""

from collections.abc import Iterator
from itertools import pairwise

from ogive.errors import SpecError, listing
from ogive.ir.analysis import Analysis, Change, Metric
from ogive.ir.model import Expression, Key, Operation
from ogive.language.formulas import Budget
from ogive.language.nodes import Call, Condition, Equation, Formula, Listing, Recoding, Reference, Word, Words
from ogive.language.scope import Scope
from ogive.language.spec import Spec

PREPARATION = ("recode", "compute", "select", "complete")


def computed_names(spec: Spec) -> list[str]:
    return list(dict.fromkeys(statement.left.targets[0].text for statement in spec.all(Equation, "compute")))


def _over_columns(formula: Formula, scope: Scope, budget: Budget, depth: int = 0) -> Expression:
    depth = budget.spend(depth)
    if isinstance(formula, Call):
        return Operation(formula.operator, tuple(_over_columns(f, scope, budget, depth) for f in formula.operands))
    if not isinstance(formula, Reference):
        return formula
    if formula.kind != "extra":
        raise SpecError("This formula is about columns, not parameters.", "Name a column.", formula.place)
    return Key("extra", "", scope.names(formula.targets, factors=False)[0])


def _number(word: Word) -> float:
    if not isinstance(word.number, int | float):
        raise SpecError(f"{word.text} is not a number.", "Only numbers can stand here.", word.place)
    return float(word.number)


def _rules(old: Words, new: Word) -> Iterator[tuple[float, float, float | None]]:
    for word in old:
        low, high = _number(word), _number(word.last or word)
        if low > high:
            raise SpecError("This range runs backwards.", "Write it from its lowest value to its highest.", word.place)
        yield low, high, None if new.text.lower() == "missing" else _number(new)


def read_steps(spec: Spec, scope: Scope) -> list[Change]:
    steps = []
    for statement in spec.having(*PREPARATION):
        budget = Budget(statement.place)
        match statement:
            case Recoding(words=words, rules=stated):
                rules = tuple(rule for old, new in stated for rule in _rules(old, new))
                steps += [Change("recode", name, rules=rules) for name in scope.names(words, factors=False)]
            case Equation(left=left, formula=formula):
                steps.append(
                    Change("compute", scope.names(left.targets, False)[0], _over_columns(formula, scope, budget))
                )
            case Condition(formula=formula):
                steps.append(Change("select", expression=_over_columns(formula, scope, budget)))
            case Listing(words=words):
                known = (Operation("known", (Key("extra", "", name),)) for name in scope.names(words, factors=False))
                steps += [Change("select", expression=expression) for expression in known]
    return steps


def read_metrics(spec: Spec, scope: Scope, analysis: Analysis) -> tuple[Metric, ...]:
    counts = {item.name: len(item.categories) - 1 for item in analysis.items if item.type == "ordinal"}
    metrics = []
    for statement in spec.all(Listing, "metric"):
        names, thresholds = scope.names(statement.words, factors=False), tuple(map(_number, statement.values))
        sizes = {counts.pop(name, 0) for name in names} | ({len(thresholds)} - {0})
        if len(sizes) > 1 or min(sizes) < 1 or any(a >= b for a, b in pairwise(thresholds)):
            cause = f"{listing(names)} must be ordinal items with as many thresholds each, and no other metric."
            raise SpecError(cause, "If you give thresholds, give that many, in rising order.", statement.place)
        if not analysis.outputs:
            raise SpecError(
                "`metric` affects only saved statistics.", "Add a `save` line, or delete this.", statement.place
            )
        metrics.append(Metric(tuple(names), thresholds))
    return tuple(metrics)
