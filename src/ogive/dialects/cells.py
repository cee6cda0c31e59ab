"""The parameters of a LISREL or SIMPLIS model while its commands change them, one after another."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ogive.errors import Place
from ogive.ir.model import Expression, Key, Parameter, check_entry_count
from ogive.language.formulas import written_out


@dataclass(slots=True)
class Cell:
    """A cell with a `leader` is the same parameter as that one: by a command, or `inherited` from an earlier group."""

    free: bool = False
    value: float | None = None
    leader: Key | None = None
    inherited: bool = False
    lower: float | None = None
    upper: float | None = None
    formula: tuple[Expression, Place] | None = None


class CellTable:
    """A cell that it lacks is fixed at 0."""

    def __init__(self) -> None:
        self.cells: dict[Key, Cell] = {}

    def cell(self, key: Key) -> Cell:
        if key not in self.cells:
            check_entry_count(len(self.cells) + 1)
            self.cells[key] = Cell()
        return self.cells[key]

    def root(self, key: Key) -> Key:
        while (leader := self.cell(key).leader) is not None:
            key = leader
        return key

    def governing(self, key: Key) -> Cell:
        return self.cells[self.root(key)]

    def set(self, key: Key, free: bool, value: float | None = None) -> None:
        """Make it a parameter of its own. It keeps its value, unless it is given another."""
        cell, root = self.cell(key), self.governing(key)
        if value is None and not (cell.inherited and root.free and not free):
            value = root.value if cell.value is None else cell.value
        cell.free, cell.value, cell.leader, cell.inherited, cell.formula = free, value, None, False, None

    def assign(self, key: Key, value: float) -> None:
        """A fixed value, or a free parameter's start."""
        if self.cell(key).inherited and not self.governing(key).free:
            self.set(key, False)
        self.governing(key).value = value

    def inherit(self, key: Key, earlier: Key) -> None:
        cell = self.cell(key)
        cell.leader, cell.inherited = earlier, True

    def equate(self, keys: Sequence[Key]) -> None:
        """The rest become the first, and so does whatever a command has made equal to them."""
        for key in keys[1:]:
            while (cell := self.cell(key)).leader is not None and not cell.inherited:
                key = cell.leader
            link: Key | None = keys[0]
            while link is not None and link != key:
                link = self.cell(link).leader
            if link is None:
                cell.leader, cell.inherited = keys[0], False

    def _settled(self, expression: Expression, place: Place, named: Callable[[Key], Key]) -> Expression:
        def formula_of(key: Key) -> Expression | None:
            return formula[0] if (formula := self.governing(key).formula) else None

        def value_of(key: Key) -> Expression:
            return named(self.root(key)) if (cell := self.governing(key)).free else cell.value or 0.0

        return written_out(expression, place, formula_of, value_of)

    def parameters(self, named: Callable[[Key], Key] = lambda key: key) -> dict[Key, Parameter]:
        """Each cell as an entry of the IR, under the key that `named` gives it."""
        roots = {key: self.root(key) for key in list(self.cells)}
        numbers = {root: k for k, (root, count) in enumerate(Counter(roots.values()).items()) if count > 1}
        entries = {}
        for key, root in roots.items():
            cell, own = self.cells[root], self.cells[key]
            if cell.formula:
                expression = self._settled(*cell.formula, named)
                entries[key] = (
                    Parameter(named(key), "constrained", expression=expression)
                    if isinstance(expression, tuple)
                    else Parameter(named(key), "fixed", expression)
                )
            elif cell.free:
                start = cell.value or None
                entries[key] = Parameter(named(key), "free", start, numbers.get(root), False, own.lower, own.upper)
            else:
                entries[key] = Parameter(named(key), "fixed", cell.value or 0.0)
        return entries
