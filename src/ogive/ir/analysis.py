"""Everything that a run is asked to do: the data and their coding, the models and the options."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from ogive.ir.model import Model
from ogive.ir.names import Value

Type: TypeAlias = Literal["ordinal", "continuous", "nominal"]

LEVELS = ("configural", "thresholds", "loadings", "intercepts", "residuals")


class Variable(NamedTuple):
    """How a column is coded. Each category, lowest first, holds the values that were merged into it.

    A nominal covariate enters as one dummy for each category but the first. `sign` reverses a continuous variable.
    """

    name: str
    type: Type
    categories: tuple[tuple[Value, ...], ...] = ()
    missing: tuple[Value, ...] = ()
    sign: int = 1
    link: str = "probit"

    @property
    def terms(self) -> tuple[str, ...]:
        """The names under which it enters a model as a covariate."""
        if self.type != "nominal":
            return (self.name,)
        return tuple(f"{self.name}[{category[0]}]" for category in self.categories[1:])


class Design(NamedTuple):
    """The columns that say who a row is and how much it counts. The first group is the reference."""

    id: str | None = None
    frequency: str | None = None
    weight: str | None = None
    cluster: str | None = None
    grouping: Variable | None = None
    deletion: str = "pairwise"

    @property
    def groups(self) -> tuple[str | None, ...]:
        return tuple(str(category[0]) for category in self.grouping.categories) if self.grouping else (None,)


class Options(NamedTuple):
    """`errors` is how standard errors and the test are found: `efficient`, `sandwich` or `none`."""

    estimator: str = "dwls"
    errors: str = "sandwich"
    zerocells: str = "half"
    reports: tuple[str, ...] = ()


class Output(NamedTuple):
    """A summary statistic to save."""

    statistic: str
    path: str
    group: int = 0


class Level(NamedTuple):
    """One of the invariance steps: its model, or the reason why it cannot be tested."""

    name: str
    model: Model | None
    reason: str = ""


@dataclass(frozen=True)
class Analysis:
    """With `levels`, `model` is the first of them. With no model, the run ends at the correlations."""

    items: tuple[Variable, ...]
    covariates: tuple[Variable, ...] = ()
    design: Design = Design()  # noqa: RUF009
    options: Options = Options()  # noqa: RUF009
    model: Model | None = None
    levels: tuple[Level, ...] = ()
    outputs: tuple[Output, ...] = ()
    title: str | None = None
    data: str | None = None
    has_means: bool = True

    @cached_property
    def is_continuous(self) -> bool:
        return all(item.type == "continuous" for item in self.items)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(term for covariate in self.covariates for term in covariate.terms)
