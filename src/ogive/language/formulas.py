"""`define` and `constrain`: formulas become expressions over the table's entries."""

from collections.abc import Callable

from ogive.errors import Place, Problems, SpecError
from ogive.ir import limits
from ogive.ir.model import Definition, Expression, Key, Operation, keys_in
from ogive.ir.names import written
from ogive.language.draft import Draft, Setup
from ogive.language.nodes import Call, Equation, Formula, Reference
from ogive.language.spec import Spec


class Budget:
    """Stops a formula that refers to itself, or that grows without bound as its definitions are written out."""

    def __init__(self, place: Place) -> None:
        self.place, self.terms = place, 0

    def spend(self, depth: int) -> int:
        self.terms += 1
        if depth > limits.EXPRESSION_DEPTH or self.terms > limits.EXPRESSION_TERMS:
            raise SpecError(
                f"This formula depends on itself, or is past the limit of {limits.EXPRESSION_TERMS:,} terms "
                f"and {limits.EXPRESSION_DEPTH} levels.",
                "Break the circle, or shorten it.",
                self.place,
            )
        return depth + 1


def written_out(
    expression: Expression,
    place: Place,
    formula_of: Callable[[Key], Expression | None],
    value_of: Callable[[Key], Expression],
) -> Expression:
    """Put each key's formula in its place, again and again, and the value of a key that has none."""
    budget = Budget(place)

    def walk(part: Expression, depth: int) -> Expression:
        depth = budget.spend(depth)
        if isinstance(part, Operation):
            return part._replace(operands=tuple(walk(operand, depth) for operand in part.operands))
        if not isinstance(part, Key):
            return part
        formula = formula_of(part)
        return value_of(part) if formula is None else walk(formula, depth)

    return walk(expression, 0)


class Formulas:
    def __init__(self, spec: Spec, setup: Setup) -> None:
        self._spec, self._setup = spec, setup
        self._defined: dict[str, Equation] = {}
        for statement in spec.all(Equation, "define"):
            name = statement.left.targets[0].text
            if name in self._defined or name in setup.extras:
                raise SpecError(f"The name {written(name)} is already taken.", "Choose another.", statement.left.place)
            self._defined[name] = statement

    def _expression(self, formula: Formula, group: int, budget: Budget, depth: int = 0) -> Expression:
        depth = budget.spend(depth)
        if isinstance(formula, Call):
            return Operation(
                formula.operator, tuple(self._expression(f, group, budget, depth) for f in formula.operands)
            )
        if not isinstance(formula, Reference):
            return formula
        if formula.kind == "extra" and formula.targets[0].text in self._defined:
            return self._expression(self._defined[formula.targets[0].text].formula, group, budget, depth)
        keys = self._setup.keys(formula, [group])
        if len(keys) > 1:
            raise SpecError(
                "Each bracket of a formula holds one parameter.", "Write a bracket for each.", formula.place
            )
        return keys[0]

    def constraints(self, problems: Problems) -> dict[Key, tuple[Expression, Place]]:
        """A constraint holds within each group that its left side names."""
        found: dict[Key, tuple[Expression, Place]] = {}
        for statement in self._spec.all(Equation, "constrain"):
            with problems.gathered():
                place = statement.left.place
                for key in self._setup.keys(statement.left):
                    if key in found:
                        cause = f"{key.text} is already constrained on line {found[key][1].line}."
                        raise SpecError(cause, "Keep one of the two.", place)
                    found[key] = self._expression(statement.formula, key.group, Budget(place)), place
        return found

    def _settled(self, expression: Expression, draft: Draft, place: Place) -> Expression:
        """The expression over free entries alone."""

        def formula_of(key: Key) -> Expression | None:
            entry = draft.entries.get(key)
            if entry is None:
                raise self._absent(key, place)
            if entry.status == "derived":
                cause = f"{key.text} follows from the other parameters, so a constraint cannot use it."
                raise SpecError(cause, "Write it in terms of the loadings, or change the parameterization.", place)
            return entry.expression

        def value_of(key: Key) -> Expression:
            return key if (entry := draft.entries[key]).status == "free" else entry.value or 0.0

        return written_out(expression, place, formula_of, value_of)

    def _absent(self, key: Key, place: Place) -> SpecError:
        name = self._setup.describe(key)
        return SpecError(f"{name} is not in the model.", f"Check the arrow's direction, or add: free {name}", place)

    def settle_constraints(self, draft: Draft, problems: Problems) -> None:
        for key, place in draft.stated.items():
            if (entry := draft.entries[key]).expression is not None:
                with problems.gathered():
                    draft.entries[key] = entry._replace(expression=self._settled(entry.expression, draft, place))

    def definitions(self, draft: Draft, problems: Problems) -> tuple[Definition, ...]:
        """A defined figure belongs to no group, so its parameters must name theirs unless the groups share them."""
        found = []
        for name, statement in self._defined.items():
            with problems.gathered():
                place = statement.left.place
                first, *others = (
                    self._expression(statement.formula, g, Budget(place)) for g in range(len(self._setup.groups))
                )
                if absent := [key for key in keys_in(first) if key not in draft.entries]:
                    raise self._absent(absent[0], place)
                for other in others:
                    for key, twin in zip(keys_in(first), keys_in(other), strict=True):
                        entry = draft.entries[key]
                        is_shared = entry.status == "fixed" or entry.shared is not None
                        if key != twin and not (is_shared and draft.entries.get(twin) == entry._replace(key=twin)):
                            remedy = f"Say which group's you mean, as in [{self._setup.describe(key)}]."
                            raise SpecError(f"{key.text} differs between the groups.", remedy, place)
                found.append(Definition(name, first))
        return tuple(found)
