"""lavaan's `group:` blocks, merged into one model whose modifiers have a value for each group."""

from collections.abc import Sequence
from typing import Any

from ogive.dialects.lavaan.formulas import GroupBlock, Term
from ogive.errors import SpecError, counted, listing


def parameter_of(term: Term) -> tuple[str, ...]:
    """What the mentions of one parameter share."""
    if term.operator == "~~":
        return ("~~", *sorted((term.left.text, term.right.text)))
    return term.operator, term.left.text, term.right.text if term.right.number is None else "1"


def _unstated(term: Term, block: GroupBlock, factors: set[str], indicators: set[str]) -> dict[str, list[Any]]:
    """The settings of a parameter that only other blocks name, where lavaan's default for it is plain."""
    left, right = term.left.text, term.right.text
    if term.operator == "~" and term.right.number is not None:
        return {"value": [0.0]} if left in factors else {}
    if term.operator == "|" or (term.operator == "~~" and left == right):
        return {}
    if term.operator == "~~" and factors >= {left, right} and not {left, right} & indicators:
        if not any(each.operator == "~" and each.right.number is None for each in block.terms):
            return {}
    elif term.operator in ("=~", "~~") and right in indicators and left in (factors | indicators):
        return {"value": [0.0]}
    formula = f"{left} {term.operator} {right}"
    raise SpecError(f"Another block has {formula}, but this one has not.", "State it, with 0* if it is 0.", block.place)


def merged(blocks: Sequence[GroupBlock]) -> list[Term]:
    first: dict[tuple[str, ...], Term] = {}
    stated: list[dict[tuple[str, ...], dict[str, list[Any]]]] = []
    markers: list[dict[str, str]] = []
    for block in blocks:
        stated.append({})
        markers.append({term.left.text: term.right.text for term in reversed(block.terms) if term.operator == "=~"})
        if markers[-1] != markers[0]:
            cause = "Every block needs the same factors, each with the same first indicator."
            raise SpecError(cause, "Name that indicator first, with NA* if its loading is free.", block.place)
        for term in block.terms:
            if any(len(values) > 1 for values in term.settings.values()):
                raise SpecError("A block is about one group.", "Give one value in place of c().", term.right.place)
            first.setdefault(parameter_of(term), term)
            stated[-1].setdefault(parameter_of(term), {}).update(term.settings)
    indicators = {term.right.text for term in first.values() if term.operator == "=~"}
    terms = []
    for name, term in first.items():
        each = [
            own[name] if name in own else _unstated(term, block, set(markers[0]), indicators)
            for own, block in zip(stated, blocks, strict=True)
        ]
        kinds = dict.fromkeys(kind for settings in each for kind in settings)
        terms.append(term._replace(settings={kind: [own.get(kind, [...])[0] for own in each] for kind in kinds}))
    return terms


def block_order(blocks: Sequence[GroupBlock], groups: Sequence[str | None]) -> list[int]:
    """Each group's block: by name, or in order where the blocks are numbered."""
    labels = [block.label for block in blocks]
    if len(blocks) != len(groups):
        cause = f"There are {counted(len(blocks), 'block')} for {counted(len(groups), 'group')}."
        raise SpecError(cause, "Write one for each. Name the groups' column with: groups COLUMN", blocks[0].place)
    if labels == [str(k + 1) for k in range(len(labels))]:
        return list(range(len(labels)))
    if set(labels) != set(groups):
        remedy = f"Number them from 1, or call them {listing(map(str, groups))}."
        raise SpecError("The blocks do not have the names of the groups.", remedy, blocks[0].place)
    return [labels.index(str(group)) for group in groups]
