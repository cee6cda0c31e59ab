"""Everything that a run is asked to do: the data and their coding, the models and the options."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from ogive.ir.exploration import unrotated
from ogive.ir.model import Expression, Model
from ogive.ir.names import Value

Type: TypeAlias = Literal["ordinal", "continuous", "nominal"]

DIAGONAL_ESTIMATORS = ("dwls", "uls", "principal")
LEVELS = ("configural", "thresholds", "loadings", "intercepts", "residuals")


class Variable(NamedTuple):
    """How a column is coded. Each category, lowest first, holds the values that were merged into it.

    A nominal covariate enters as one dummy for each category but the first. `sign` is -1 if it is reversed.
    Thresholds alone do not say how the categories are coded, so their values are then only stand-ins.
    """

    name: str
    type: Type
    categories: tuple[tuple[Value, ...], ...] = ()
    missing: tuple[Value, ...] = ()
    sign: int = 1
    link: str = "probit"
    has_codes: bool = True

    @property
    def responses(self) -> tuple[str, ...]:
        """The names under which it enters a model as an item: a nominal one has a tendency for each category."""
        if self.type != "nominal":
            return (self.name,)
        return tuple(f"{self.name}[{category[0]}]" for category in self.categories)

    @property
    def terms(self) -> tuple[str, ...]:
        """The names under which it enters a model as a covariate."""
        return self.responses[1:] if self.type == "nominal" else self.responses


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
    """`errors` is how standard errors and the test are found: `efficient`, `sandwich` or `none`.

    `variance_weight` is what a variance's squared residual counts for under ULS, beside a covariance's.
    `spent_cases` is taken off the N - 1 of standard errors (over all groups), but not off that of the test.
    """

    estimator: str = "dwls"
    errors: str = "sandwich"
    zerocells: str = "half"
    reports: tuple[str, ...] = ()
    variance_weight: float = 1.0
    spent_cases: int = 0
    bootstrap: int = 0
    seed: int = 1


class Output(NamedTuple):
    """Something to save. The `fortran` style is that of PRELIS and LISREL, where outputs may share a file.

    An `acov` in that style is of the matrix named by `about`. With `append`, an earlier job began the file.
    """

    statistic: str
    path: str
    group: int = 0
    style: str = "labelled"
    about: str = ""
    append: bool = False


class Change(NamedTuple):
    """A change to the table before it is coded. In `expression`, a key's target is a column.

    Each of a recoding's `rules` has the lowest and highest old value, and the new one or None for missing.
    `missing` has the codes that mean no answer, for each column that the step reads.
    """

    kind: Literal["recode", "compute", "select"]
    column: str = ""
    expression: Expression | None = None
    rules: tuple[tuple[float, float, float | None], ...] = ()
    missing: tuple[tuple[str, tuple[Value, ...]], ...] = ()


class Metric(NamedTuple):
    """Ordinal items whose saved means and covariances are on one scale: that of `thresholds`, or of pooled ones."""

    items: tuple[str, ...]
    thresholds: tuple[float, ...] = ()


class Exploration(NamedTuple):
    """The model has the largest of the `counts` of factors. `target` has a row for each item; None is no target."""

    counts: tuple[int, ...]
    rotation: str
    is_orthogonal: bool
    target: tuple[tuple[float | None, ...], ...] = ()


class Pair(NamedTuple):
    """An item whose higher answers favour the `first` stimulus."""

    name: str
    first: str
    second: str


class Preference(NamedTuple):
    """`kind` is `pairs` or `ranks`. Ranks have their own `missing` codes, and make some statistics `redundant`.

    `scale` has the declared categories of the comparisons, used or not.
    """

    kind: str
    stimuli: tuple[str, ...]
    model: str
    dimensions: tuple[str, ...] = ()
    pairs: tuple[Pair, ...] = ()
    missing: tuple[Value, ...] = ()
    redundant: int = 0
    scale: tuple[Value, ...] = ()


class Level(NamedTuple):
    """One of the invariance steps: its model, or the reason why it cannot be tested."""

    name: str
    model: Model | None
    reason: str = ""


@dataclass(frozen=True)
class Analysis:
    """With no model, the run ends at the correlations. With `levels`, it is the first, or in a result the one shown."""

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
    steps: tuple[Change, ...] = ()
    metrics: tuple[Metric, ...] = ()
    exploration: Exploration | None = None
    preference: Preference | None = None

    @property
    def is_ranking(self) -> bool:
        return self.preference is not None and self.preference.kind == "ranks"

    @property
    def redundant(self) -> int:
        """How many of all the groups' statistics follow from the others."""
        return self.preference.redundant * len(self.design.groups) if self.preference else 0

    @property
    def needs_whole_acov(self) -> bool:
        return self.options.estimator == "wls" or any(output.statistic == "acov" for output in self.outputs)

    @property
    def is_unit_free(self) -> bool:
        """Whether the statistics have no units, or the weights take them out."""
        return self.options.estimator == "dwls" or all(item.type != "continuous" for item in self.items)

    @cached_property
    def estimated_model(self) -> Model | None:
        """An exploration's model is identified only before it is rotated."""
        return unrotated(self.model) if self.model and self.exploration else self.model

    @cached_property
    def is_continuous(self) -> bool:
        return all(item.type == "continuous" for item in self.items)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(term for covariate in self.covariates for term in covariate.terms)
