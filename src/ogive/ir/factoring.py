"""One group's joint density as a product of terms, and the way to integrate the factors out of it.

Each item is a term, given the factors, and so is each factor, given those before it. A factor with no variance of its
own is replaced by what predicts it, and the others are the dimensions of the integral. Dimensions that share no term
are `specific`: each is summed inside its own terms (Gibbons & Hedeker 1992; Cai 2010), so that a bifactor or a
second-order model is never more than two-dimensional. The `general` dimensions are summed together.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ogive.errors import SpecError, counted, listing
from ogive.ir.analysis import Variable
from ogive.ir.graphs import connected_sets
from ogive.ir.model import Model
from ogive.ir.names import written

CONSTANT = ""


class Part(NamedTuple):
    """A variable, times the product of some rows of the parameter table."""

    variable: str
    rows: tuple[int, ...]


class Block(NamedTuple):
    """Terms that vary along the same `axes` of the general grid, and with at most one specific dimension."""

    terms: tuple[str, ...]
    axes: tuple[int, ...]
    specific: str | None


class Factoring(NamedTuple):
    """`rule` is `separate` (a grid along the factors), `joint` (a grid along their posterior's axes) or `sampled`.

    `equations` predict each variable. `chains` are the sets of dimensions whose residuals covary, in order.
    """

    general: tuple[str, ...]
    specific: tuple[str, ...]
    equations: dict[str, list[Part]]
    chains: list[list[str]]
    variables: dict[str, list[str]]
    blocks: list[Block]
    rule: str

    @property
    def dimensions(self) -> tuple[str, ...]:
        return self.general + self.specific

    def describe(self) -> str:
        grid = "an adaptive spherical-radial rule" if self.rule == "sampled" else "adaptive Gauss-Hermite quadrature"
        text = f"{grid} in {counted(len(self.general) + bool(self.specific), 'dimension')}"
        if len(self.specific) > 1:
            return f"{text}, with {listing(self.specific, 4)} each summed alone"
        return text + ", with the items' likelihood split by factor" * (self.rule == "separate")


def _equations(model: Model, group: int, replaced: set[str]) -> tuple[dict[str, list[Part]], list[str]]:
    direct: dict[str, list[Part]] = {name: [] for name in (*model.factors, *model.observed)}
    for row, entry in enumerate(model.parameters):
        if entry.key.group == group and (entry.key.kind == "mean" or (entry.key.kind == "path" and not entry.is_zero)):
            direct[entry.key.target].append(Part(entry.key.source, (row,)))
    graph = {name: [part.variable for part in parts if part.variable in direct] for name, parts in direct.items()}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        cause = f"Marginal likelihood and scores cannot have the feedback loop of {listing(error.args[1][1:])}."
        raise SpecError(cause, "Take a path out of the loop.") from None
    equations: dict[str, list[Part]] = {}
    for name in order:
        equations[name] = [
            Part(inner.variable, part.rows + inner.rows)
            for part in direct[name]
            for inner in (equations[part.variable] if part.variable in replaced else [Part(part.variable, ())])
        ]
    return equations, order


def _refuse_dependence(model: Model, group: int, items: Sequence[Variable]) -> None:
    """The terms multiply only if the items are independent, given the factors."""
    categorical = {name for item in items if item.type != "continuous" for name in item.responses}
    for key in (entry.key for entry in model.parameters if entry.key.group == group and not entry.is_zero):
        if key.kind == "path" and key.source in categorical:
            cause = f"Marginal likelihood and scores cannot have {key.text}, in which a categorical item predicts."
            raise SpecError(cause, "Let a factor predict instead. To fit it as it is, use DWLS: estimator dwls")
        among = {key.source, key.target}
        if (
            key.kind == "covariance"
            and len(among) > 1
            and not (among <= set(model.factors) or among <= set(model.covariates))
        ):
            names = f"{written(key.source)} {written(key.target)}"
            raise SpecError(
                f"Marginal likelihood cannot have the residual covariance {key.text}.",
                f"Use DWLS, or put a small factor in its place:\n  factor pair: {names}\n  equal pair -> {names}\n"
                "and make that factor `orthogonal` to the others.",
            )


def _specifics(chains: list[list[str]], variables: dict[str, list[str]]) -> Iterator[str]:
    terms = {
        chain[0]: {term for term, own in variables.items() if chain[0] in own} for chain in chains if len(chain) == 1
    }
    dimensions, taken = {name for chain in chains for name in chain}, set[str]()
    for name in sorted(
        terms, key=lambda name: len({other for term in terms[name] for other in variables[term]} & dimensions)
    ):
        if taken.isdisjoint(terms[name]):
            taken |= terms[name]
            yield name


def _blocks(general: Sequence[str], specific: Sequence[str], variables: dict[str, list[str]], rule: str) -> list[Block]:
    axes = {term: {general.index(name) for name in own if name in general} for term, own in variables.items()}
    inner = {term: next((name for name in own if name in specific), None) for term, own in variables.items()}
    shared = {name: set().union(*(axes[term] for term in variables if inner[term] == name)) for name in specific}
    blocks = defaultdict(list)
    for term, name in inner.items():
        own = shared[name] if name else axes[term]
        blocks[tuple(sorted(own) if rule == "separate" else range(max(own, default=-1) + 1)), name].append(term)
    return [Block(tuple(terms), *key) for key, terms in blocks.items()]


def _rule(general: int, has_specific: bool, factors_per_item: float) -> str:
    if not has_specific and 1 < general <= 5 and factors_per_item < 1.5:
        return "separate"
    return "joint" if general + has_specific <= 4 else "sampled"


def factorise(model: Model, group: int, items: Sequence[Variable]) -> Factoring:
    _refuse_dependence(model, group, items)
    spreads = [e.key for e in model.parameters if e.key.group == group and e.key.kind == "covariance" and not e.is_zero]
    spreads = [key for key in spreads if key.source in model.factors]
    replaced = set(model.factors) - {name for key in spreads for name in (key.source, key.target)}
    equations, order = _equations(model, group, replaced)
    dimensions = [name for name in order if name in model.factors and name not in replaced]
    chains = connected_sets(dimensions, [(key.source, key.target) for key in spreads])

    def variables_of(names: Sequence[str], own: Sequence[str]) -> list[str]:
        return list(
            dict.fromkeys([*own, *(part.variable for name in names for part in equations[name] if part.variable)])
        )

    variables = {item.name: variables_of(item.responses, [item.name] * (item.type == "continuous")) for item in items}
    counts = [len(set(own) & set(dimensions)) for own in variables.values()]
    variables |= {
        name: variables_of(chain[: k + 1], chain[: k + 1]) for chain in chains for k, name in enumerate(chain)
    }
    specific = list(_specifics(chains, variables))
    if len(dimensions) > 2 * len(specific) and len(specific) < 3:  # They would save too little.
        specific = []
    general = [name for name in dimensions if name not in specific]
    rule = _rule(len(general), bool(specific), sum(counts) / len(counts))
    blocks = _blocks(general, specific, variables, rule)
    return Factoring(tuple(general), tuple(specific), equations, chains, variables, blocks, rule)
