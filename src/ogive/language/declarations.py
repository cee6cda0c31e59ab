"""The statements about the data: which columns are analysed, in what roles, and how they are coded."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ogive.data.columns import folded
from ogive.data.declared import Declaration, Merge
from ogive.errors import Place, Problems, SpecError, listing
from ogive.ir import limits
from ogive.ir.names import Value, written
from ogive.language.forms import usage
from ogive.language.nodes import Listing, Pattern, Setting, Statement, Words
from ogive.language.scope import Scope, values
from ogive.language.spec import Spec

TYPES = ("binary", "ordinal", "nominal", "continuous")
DESIGN = ("id", "frequency", "weight", "cluster", "groups")
_WITH_VALUES = {*TYPES[:3], "missing", "merge", "groups", "factor", "regress", "invariance", "metric"}
_WITHOUT_WORDS = {"orthogonal", "robust"}


class Roles(NamedTuple):
    items: list[str]
    covariates: list[str]


def check_shapes(spec: Spec, problems: Problems) -> None:
    """The grammar lets many statements share one shape. This holds each to its own."""
    for statement in spec.statements:
        if not isinstance(statement, Listing):
            continue
        keyword = statement.keyword
        if not statement.words and keyword not in _WITHOUT_WORDS:
            problems.add(f"`{keyword}` needs something after it.", usage(keyword), statement.place)
        elif extra := (statement.values if keyword not in _WITH_VALUES else ()) or (
            statement.words * (keyword == "robust")
        ):
            problems.add(f"`{keyword}` cannot have {extra[0].text} here.", usage(keyword), extra[0].place)
        elif keyword == "merge" and len(statement.values) + any(word.last for word in statement.values) < 2:
            problems.add("`merge` needs items and at least two categories.", usage(keyword), statement.place)


def _repeated(entries: tuple[Value, ...] | list[str]) -> list[Value]:
    return [entry for entry, count in Counter(entries).items() if count > 1]


def distinct_names(scope: Scope, words: Words, factors: bool = True) -> list[str]:
    names = scope.names(words, factors)
    if twice := _repeated(names):
        raise SpecError(f"This list has {listing(twice)} twice.", "Name each once.", words[0].place)
    return names


def distinct_values(words: Words) -> tuple[Value, ...]:
    found = values(words)
    if twice := _repeated(tuple(map(folded, found))):
        raise SpecError(f"This list has {listing(twice)} twice.", "Name each once.", words[0].place)
    if len(found) > limits.GROUPS:
        raise SpecError(f"A list may hold {limits.GROUPS} categories or groups at most.", "Shorten it.", words[0].place)
    return found


def declarations(spec: Spec, scope: Scope, problems: Problems) -> Callable[[str], Declaration]:
    """What the spec says of each column."""
    declared: dict[str, Declaration] = {}
    everywhere: tuple[Value, ...] = ()
    for statement in spec.all(Listing, *TYPES, "missing", "reverse", "merge"):
        with problems.gathered():
            keyword = statement.keyword
            if keyword == "missing" and not statement.values:
                everywhere += values(statement.words)
                if named := [word for word in statement.words if word.number is None and word.text in scope.positions]:
                    cause = f"{named[0].text} is a column, so a colon must come before its missing codes."
                    raise SpecError(cause, usage(keyword), named[0].place)
                continue
            given = values(statement.values) if keyword == "missing" else distinct_values(statement.values)
            for name in scope.names(statement.words, factors=False):
                declared[name] = _amended(declared.get(name) or Declaration(name), statement, given)

    def declaration(name: str) -> Declaration:
        own = declared.get(name) or Declaration(name)
        return own._replace(missing=own.missing + everywhere) if everywhere else own

    return declaration


def _amended(own: Declaration, statement: Listing, given: tuple[Value, ...]) -> Declaration:
    keyword, place = statement.keyword, statement.place
    if keyword == "missing":
        return own._replace(missing=own.missing + given)
    if keyword == "merge":
        return own._replace(merges=(*own.merges, Merge(given, statement.values[0].place)))
    if keyword == "reverse":
        if own.reverse:
            raise SpecError(f"{written(own.name)} is reversed twice.", "Name it once.", place)
        return own._replace(reverse=True)
    types = {own.type or keyword, keyword}
    if own.place and (
        (len(types) > 1 and types != {"binary", "ordinal"}) or (own.categories and given and own.categories != given)
    ):
        cause = f"{written(own.name)} is declared differently on line {own.place.line}."
        raise SpecError(cause, "Declare each variable once.", place)
    return own._replace(type=min(types), categories=given or own.categories, place=place)


def design_columns(spec: Spec, scope: Scope, problems: Problems) -> dict[str, str]:
    columns = {}
    for keyword in DESIGN:
        with problems.gathered():
            if word := spec.word(keyword):
                columns[keyword] = scope.names((word,), factors=False)[0]
    return columns


def _sides(statement: Statement, scope: Scope) -> tuple[list[str], list[str]]:
    """The variables that a statement has predict others, and those whose distribution it models."""
    if isinstance(statement, Pattern):
        return [], distinct_names(scope, tuple(name for name, _ in statement.rows))
    if isinstance(statement, Listing):
        if statement.keyword == "factor":
            return [], distinct_names(scope, statement.values)
        problems, sides = Problems(), []
        for words in (statement.values, statement.words):
            with problems.gathered():
                sides.append(scope.names(words))
        problems.raise_any()
        return sides[0], sides[1]
    assert isinstance(statement, Setting)
    references = [reference for reference in statement.references if reference.kind != "extra"]
    scope.names(tuple(word for reference in references for word in reference.sources + reference.targets))
    predicting = [word for reference in references if reference.kind == "path" for word in reference.sources]
    others = [word for reference in references if reference.kind != "path" for word in reference.sources]
    targets = [word for reference in references for word in reference.targets]
    return scope.names(tuple(predicting)), scope.names((*others, *targets))


def _mentions(spec: Spec, scope: Scope, problems: Problems) -> tuple[dict[str, Place], dict[str, Place]]:
    predicting: dict[str, Place] = {}
    modelled: dict[str, Place] = {}
    for statement in spec.having("factor", "pattern", "regress", "free", "fix", "equal"):
        with problems.gathered():
            for names, mentions in zip(_sides(statement, scope), (predicting, modelled), strict=True):
                for name in names:
                    if name not in scope.factors:
                        mentions.setdefault(scope.column_of(name), statement.place)
    return predicting, modelled


def roles(
    spec: Spec, scope: Scope, design: dict[str, str], problems: Problems, has_rows: bool, pairs: Sequence[str] = ()
) -> Roles:
    """Covariates are the observed variables that only predict."""
    predicting, modelled = _mentions(spec, scope, problems)
    modelled |= dict.fromkeys(pairs, spec.statements[0].place) if pairs else {}
    listed: dict[str, Place] = {}
    for statement in spec.all(Listing, "items") if has_rows else ():
        with problems.gathered():
            listed |= dict.fromkeys(distinct_names(scope, statement.words, factors=False), statement.place)
    problems.raise_any()
    covariates = [name for name in predicting if name not in modelled]
    if listed and modelled:
        for name in (name for name in modelled if name not in listed):
            problems.add(f"The model has {written(name)}, but `items` does not.", "Add it to `items`.", modelled[name])
        if idle := [name for name in listed if name not in modelled and name not in predicting]:
            cause = f"`items` has {listing(map(written, idle))}, but the model does not."
            problems.add(cause, "Put each item on a factor, or take it out of `items`.", listed[idle[0]])
    typed = (
        [name for statement in spec.all(Listing, *TYPES) for name in scope.names(statement.words)] if has_rows else []
    )
    others = [name for name in scope.columns if name and name not in design.values()]
    items = [name for name in listed if name not in covariates] or sorted(
        set(modelled or typed or others), key=scope.positions.__getitem__
    )
    for keyword, name in design.items():
        if name in items or name in covariates:
            cause = f"{written(name)} is named by `{keyword}`, so it cannot be analysed too."
            problems.add(cause, "Take it out of the model and `items`.", spec.having(keyword)[0].place)
    if len(items) + len(covariates) > limits.VARIABLES:
        problems.add(
            f"There are {len(items) + len(covariates):,} variables, and the limit is {limits.VARIABLES:,}.",
            "Name fewer in `items`.",
        )
    elif len(items) + len(covariates) < 2:
        problems.add("An analysis needs at least two variables.", "Name them in `items` or in a `factor` line.")
    problems.raise_any()
    return Roles(items, covariates)
