"""lavaan's :=, == and inequalities, as the spec language's `define`, `constrain` and `bound`."""

from collections.abc import Iterator, Mapping, Sequence

from ogive.dialects.lavaan.formulas import Equality
from ogive.dialects.parsing import unsupported
from ogive.errors import SpecError, did_you_mean
from ogive.language.nodes import Call, Equation, Formula, Reference, Setting, Statement


def _labels(formula: Formula) -> list[str]:
    if isinstance(formula, Call):
        return [label for operand in formula.operands for label in _labels(operand)]
    return [formula.targets[0].text] if isinstance(formula, Reference) else []


def _solved(label: str, left: Formula, right: Formula) -> Formula | None:
    """What the label equals, if it stands once, on the left, under operations that can be undone."""
    while isinstance(left, Call):
        is_first = label in _labels(left.operands[0])
        inner, other = left.operands[0 if is_first else 1], left.operands[-1 if is_first else 0]
        match left.operator:
            case "neg":
                right = Call("neg", (right,))
            case "+" | "*":
                right = Call("-" if left.operator == "+" else "/", (right, other))
            case "-" | "/":
                right = (
                    Call({"-": "+", "/": "*"}[left.operator], (right, other))
                    if is_first
                    else Call(left.operator, (other, right))
                )
            case _:
                return None
        left = inner
    return right


class _Constraints:
    def __init__(self, labels: Mapping[str, Sequence[Reference]], defined: dict[str, Formula]) -> None:
        self.labels, self.defined = labels, defined
        self.spent: set[str] = set()

    def bound(self, formula: Formula) -> Formula:
        """Each label becomes its first parameter."""
        if isinstance(formula, Call):
            return Call(formula.operator, tuple(map(self.bound, formula.operands)))
        if not isinstance(formula, Reference) or (label := formula.targets[0].text) in self.defined:
            return formula
        if label not in self.labels:
            remedy = did_you_mean(label, [*self.labels, *self.defined], f"Give it to a parameter, as in {label}*y1.")
            raise SpecError(f"There is no label {label}.", remedy, formula.place)
        return self.labels[label][0]

    def _written_out(self, formula: Formula) -> Formula:
        is_defined = isinstance(formula, Reference) and formula.targets[0].text in self.defined
        return self.defined[_labels(formula)[0]] if is_defined else formula

    def equation(self, equality: Equality) -> Statement:
        left, right, place = self._written_out(equality.left), self._written_out(equality.right), equality.place
        sides = self.bound(left), self.bound(right)
        if all(isinstance(side, Reference) and side.kind != "extra" for side in sides):
            return Setting("equal", place, sides)  # type: ignore[arg-type]
        used = _labels(left) + _labels(right)
        for label in (label for label in used if used.count(label) == 1 and label in self.labels.keys() - self.spent):
            solution = _solved(label, *((left, right) if label in _labels(left) else (right, left)))
            if solution is not None:
                self.spent.add(label)
                if (value := _constant(solution)) is not None:
                    return Setting("fix", place, (self.labels[label][0],), value)
                return Equation("constrain", place, self.labels[label][0], self.bound(solution))
        raise unsupported("A constraint that cannot be solved for one label", place, "Write it as: label == formula")

    def inequality(self, equality: Equality) -> Statement:
        operator, left, right, place = equality
        if _constant(left) is not None:
            operator, left, right = "<" if operator == ">" else ">", right, left
        parameter, limit = self.bound(left), _constant(right)
        if not isinstance(parameter, Reference) or parameter.kind == "extra" or limit is None:
            raise unsupported("An inequality other than between a label and a number", place)
        return Setting("bound", place, (parameter,), None, *((limit, None) if operator == ">" else (None, limit)))


def _constant(formula: Formula) -> float | None:
    if isinstance(formula, Call) and formula.operator == "neg" and isinstance(formula.operands[0], float):
        return -formula.operands[0]
    return formula if isinstance(formula, float) else None


def constraints(equalities: Sequence[Equality], labels: Mapping[str, Sequence[Reference]]) -> Iterator[Statement]:
    reader = _Constraints(labels, {_labels(each.left)[0]: each.right for each in equalities if each.operator == ":="})
    for equality in equalities:
        if equality.operator == ":=":
            assert isinstance(equality.left, Reference)
            if (name := equality.left.targets[0].text) in labels:
                raise SpecError(f"{name} is already a label.", "Choose another name.", equality.left.place)
            yield Equation("define", equality.place, equality.left, reader.bound(equality.right))
        else:
            yield reader.equation(equality) if equality.operator == "==" else reader.inequality(equality)
