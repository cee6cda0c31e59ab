"""The one model: a table of paths, covariances, means, thresholds and scales, by group."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from ogive.errors import Place, SpecError
from ogive.ir import limits
from ogive.ir.names import written

Kind: TypeAlias = Literal["path", "covariance", "mean", "threshold", "scale", "extra"]
# A derived entry follows from the others: a residual variance from a variable's scale, or the scale from it.
Status: TypeAlias = Literal["free", "fixed", "derived", "constrained"]


class Key(NamedTuple):
    """One entry of the table. Only paths and covariances have a source; `index` counts thresholds or categories."""

    kind: Kind
    source: str
    target: str
    index_: int = 0
    group: int = 0

    @property
    def name(self) -> str:
        return self._spelled(self.source, self.target)

    @property
    def text(self) -> str:
        """The name as a spec would have it."""
        return self._spelled(written(self.source), written(self.target))

    def _spelled(self, source: str, target: str) -> str:
        match self.kind:
            case "path":
                return f"{source} -> {target}"
            case "covariance":
                return f"{source} <-> {target}"
            case "threshold":
                return f"threshold({target}, {self.index_})"
            case "extra":
                return target
            case _:
                return f"{self.kind}({target})"

    @property
    def is_variance(self) -> bool:
        return self.kind == "covariance" and self.source == self.target

    def within(self, group: int) -> "Key":
        return Key(self.kind, self.source, self.target, self.index_, group)


FUNCTIONS = ("sqrt", "exp", "log", "abs")


class Operation(NamedTuple):
    operator: str
    operands: tuple["Expression", ...]


Expression: TypeAlias = float | Key | Operation


def keys_in(expression: Expression) -> Iterator[Key]:
    if isinstance(expression, Key):
        yield expression
    elif isinstance(expression, Operation):
        for operand in expression.operands:
            yield from keys_in(operand)


def with_keys(expression: Expression, changed: Callable[[Key], Key]) -> Expression:
    if isinstance(expression, Operation):
        return expression._replace(operands=tuple(with_keys(operand, changed) for operand in expression.operands))
    return changed(expression) if isinstance(expression, Key) else expression


class Parameter(NamedTuple):
    """`value` is the fixed value, or a free entry's start. Free entries with one `shared` number are one parameter."""

    key: Key
    status: Status
    value: float | None = None
    shared: int | None = None
    loading: bool = False
    lower: float | None = None
    upper: float | None = None
    expression: Expression | None = None
    alias: str | None = None

    @property
    def is_zero(self) -> bool:
        return self.status == "fixed" and self.value == 0


class Definition(NamedTuple):
    name: str
    expression: Expression


@dataclass(frozen=True)
class Model:
    """A path or covariance that the table lacks is 0.

    Covariates that are not among `observed` are conditioned on. A constraint's expression holds only free and fixed
    entries.
    """

    observed: tuple[str, ...]
    factors: tuple[str, ...]
    covariates: tuple[str, ...]
    groups: tuple[str | None, ...]
    parameters: tuple[Parameter, ...]
    definitions: tuple[Definition, ...] = ()
    parameterization: str = "delta"
    invariance: str | None = None

    @cached_property
    def conditioned(self) -> tuple[str, ...]:
        return tuple(name for name in self.covariates if name not in self.observed)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each variable's row in the model's matrices: observed variables, factors, then what is conditioned on."""
        return {name: k for k, name in enumerate(self.observed + self.factors + self.conditioned)}

    @cached_property
    def rows(self) -> dict[Key, int]:
        return {parameter.key: row for row, parameter in enumerate(self.parameters)}

    @cached_property
    def columns(self) -> tuple[int, ...]:
        """For each row, its place in the vector of free parameters, or -1."""
        places: dict[int, int] = {}
        return tuple(
            places.setdefault(~row if entry.shared is None else entry.shared, len(places))
            if entry.status == "free"
            else -1
            for row, entry in enumerate(self.parameters)
        )

    @cached_property
    def free_count(self) -> int:
        return max(self.columns, default=-1) + 1

    def describe(self, key: Key) -> str:
        """The parameter as a spec would name it, with its group if there are several."""
        return key.text if key.kind == "extra" else key.text + in_group(self.groups[key.group])


def in_group(label: str | None) -> str:
    if label is None:
        return ""
    return f" in {label if label.isdecimal() else written(label)}"


def covariance_key(first: str, second: str, group: int, positions: dict[str, int]) -> Key:
    """`a <-> b` and `b <-> a` are one entry."""
    if positions[first] > positions[second]:
        first, second = second, first
    return Key("covariance", first, second, 0, group)


def check_entry_count(count: int, place: Place | None = None) -> None:
    if count > limits.TABLE_ROWS:
        raise SpecError(f"A model may have {limits.TABLE_ROWS:,} entries at most.", "Name fewer.", place)
