"""From a spec's model statements to the parameter table, with every default written out."""

from collections.abc import Iterable, Mapping
from itertools import combinations

from ogive.errors import Problems, SpecError, counted
from ogive.ir import limits
from ogive.ir.model import Key, Model, Parameter, covariance_key
from ogive.language.draft import Draft, Setup
from ogive.language.explore import exploratory_entries
from ogive.language.formulas import Formulas
from ogive.language.invariance import Invariance, impose
from ogive.language.nodes import Listing, Pattern, Reference
from ogive.language.nominal import centre_categories
from ogive.language.preferences import preference_entries
from ogive.language.scope import new_names
from ogive.language.settings import check_settable, set_starts_and_bounds, state_entries
from ogive.language.spec import Spec

_KIND_ORDER = {"path": 1, "covariance": 2, "threshold": 4, "mean": 5, "scale": 6, "extra": 7}


def _implied_entries(draft: Draft) -> None:
    """What `explore` and `preference` stand for."""
    setup = draft.setup
    entries, ties = preference_entries(setup) if setup.analysis.preference else ([], [])
    for entry in exploratory_entries(setup) if setup.analysis.exploration else entries:
        draft.default(entry)
    draft.implied_ties = ties


def _shorthand_paths(spec: Spec, draft: Draft, problems: Problems) -> None:
    setup = draft.setup
    for statement in spec.all(Listing, "factor") + spec.all(Listing, "regress"):
        with problems.gathered():
            loading = statement.keyword == "factor"
            sides = (statement.words, statement.values) if loading else (statement.values, statement.words)
            for key in setup.keys(Reference("path", *sides)) if statement.values else ():
                draft.default(Parameter(key, "free", loading=loading))
    for pattern in spec.all(Pattern, "pattern"):
        factors = new_names(pattern.factors)
        if not pattern.rows:
            problems.add("This pattern has no rows.", "Put each on an indented line, such as: y1 * 0", pattern.place)
        for name, cells in pattern.rows:
            with problems.gathered():
                if len(cells) != len(factors):
                    cause = f"This row has {counted(len(cells), 'loading')} for {counted(len(factors), 'factor')}."
                    raise SpecError(cause, "Give each factor a * or a number.", name.place)
                keys = setup.keys(Reference("path", pattern.factors, (name,)))
                for key, cell in zip(keys, cells * len(setup.groups), strict=True):
                    entry = Parameter(key, "free" if cell is None else "fixed", cell, loading=True)
                    draft.suggest(entry)
                    if cell:
                        draft.state(entry, name.place)


def _default_covariances(draft: Draft, group: int, orthogonal: list[set[str]]) -> None:
    setup, paths = draft.setup, draft.paths(group)
    predicted, predicting = {entry.key.target for entry in paths}, {entry.key.source for entry in paths}
    for first, second in combinations(setup.scope.factors, 2):
        key = covariance_key(first, second, group, setup.positions)
        if first not in predicted and second not in predicted:
            is_zero = any(first in names and second in names for names in orthogonal)
            draft.default(Parameter(key, "fixed", 0.0) if is_zero else Parameter(key, "free"))
    inputs = [name for name in setup.layout.names if name in setup.analysis.terms or name in predicting - predicted]
    for first, second in combinations(inputs, 2):
        draft.default(Parameter(covariance_key(first, second, group, setup.positions), "free"))
    for covariate in setup.layout.covariates:
        for name in inputs:
            draft.default(Parameter(Key("path", covariate, name, 0, group), "free"))


def _default_variables(draft: Draft, group: int, is_theta: bool, has_means: bool) -> None:
    setup = draft.setup
    marked = {entry.key.source for entry in draft.paths(group) if entry.loading and entry.status == "fixed"}
    for name in (*setup.layout.names, *setup.scope.factors):
        variance, scale = Key("covariance", name, name, 0, group), Key("scale", "", name, 0, group)
        is_ordinal, is_factor = name in setup.threshold_counts, name in setup.scope.factors
        if is_ordinal:
            draft.default(Parameter(scale, "derived") if is_theta else Parameter(scale, "fixed", 1.0))
            for index in range(1, setup.threshold_counts[name] + 1):
                draft.default(Parameter(Key("threshold", "", name, index, group), "free"))
        if scale in draft.entries and not (is_ordinal and is_theta):
            draft.default(Parameter(variance, "derived"))
        elif name in setup.link_variances or (is_factor and name not in marked):
            draft.default(Parameter(variance, "fixed", setup.link_variances.get(name, 1.0)))
        else:
            draft.default(Parameter(variance, "free"))
        if not is_ordinal and not is_factor and setup.analysis.has_means:
            draft.default(Parameter(Key("mean", "", name, 0, group), "free"))
        elif has_means:
            draft.default(Parameter(Key("mean", "", name, 0, group), "fixed", 0.0))


def _share(draft: Draft) -> None:
    """Number each set of equal free entries. A set with a fixed member, such as a factor's variance, is fixed."""
    for number, keys in enumerate(draft.ties()):
        for key in keys:
            draft.default(Parameter(key, "fixed", 0.0))
        entries = [draft.entries[key] for key in keys]
        fixed = next((entry for entry in entries if entry.status in ("fixed", "constrained")), None)
        for entry in entries:
            draft.entries[entry.key] = (
                entry._replace(status=fixed.status, value=fixed.value, expression=fixed.expression)
                if fixed
                else entry._replace(shared=number)
            )


def _orthogonal_sets(spec: Spec, setup: Setup) -> list[set[str]]:
    sets = []
    for statement in spec.all(Listing, "orthogonal"):
        names = set(setup.scope.names(statement.words) or setup.scope.factors)
        if statement.words and (len(names) < 2 or not names <= setup.scope.factors.keys()):
            remedy = "Name two or more factors, or none to mean all."
            raise SpecError("`orthogonal` is about pairs of factors.", remedy, statement.words[0].place)
        sets.append(names)
    return sets


def in_order(entries: Iterable[Parameter], at: Mapping[str, int]) -> tuple[Parameter, ...]:
    """By group: loadings, regressions, covariances, variances, thresholds, means and scales."""

    def rank(entry: Parameter) -> tuple[int, ...]:
        kind, source, target, index, group = entry.key
        if kind == "extra":
            return (limits.GROUPS, 0)
        order = 0 if entry.loading else 3 if source == target else _KIND_ORDER[kind]
        return (
            (group, order, at[target], at[source])
            if order == 1
            else (group, order, at.get(source, 0), at[target], index)
        )

    return tuple(sorted(entries, key=rank))


def lower(spec: Spec, setup: Setup, parameterization: str, invariance: Invariance | None) -> Model:
    problems, draft, is_theta = Problems(), Draft(setup), parameterization == "theta"
    formulas = Formulas(spec, setup)
    _implied_entries(draft)
    _shorthand_paths(spec, draft, problems)
    equated = state_entries(spec, draft, formulas, problems)
    for key, place in (equated | draft.stated).items():
        with problems.gathered():
            check_settable(draft, key, place, is_theta)
    orthogonal = []
    with problems.gathered():
        orthogonal = _orthogonal_sets(spec, setup)
    problems.raise_any()
    for group in range(len(setup.groups)):
        _default_covariances(draft, group, orthogonal)
        _default_variables(draft, group, is_theta, len(setup.groups) > 1 and bool(setup.layout.locations.stop))
    for name in setup.extras:
        draft.default(Parameter(Key("extra", "", name), "free"))
    for keys in draft.implied_ties:
        draft.tie([key for key in keys if key not in draft.stated])
    if invariance:
        impose(draft, invariance)
    _share(draft)
    centre_categories(draft, equated)
    set_starts_and_bounds(spec, draft, is_theta, problems)
    formulas.settle_constraints(draft, problems)
    definitions = formulas.definitions(draft, problems)
    problems.raise_any()
    level = invariance.level if invariance else None
    names, factors, terms = setup.layout.names, tuple(setup.scope.factors), setup.analysis.terms
    entries = in_order(draft.entries.values(), setup.positions)
    return Model(names, factors, terms, setup.groups, entries, definitions, parameterization, level)
