"""The models of an exploration, which all come from the one in which every item loads on every factor."""

from collections.abc import Sequence
from dataclasses import replace

from ogive.ir.model import Model, Parameter


def first_factors(model: Model, count: int) -> Model:
    dropped = set(model.factors[count:])
    entries = tuple(entry for entry in model.parameters if dropped.isdisjoint((entry.key.source, entry.key.target)))
    return replace(model, factors=model.factors[:count], parameters=entries)


def unrotated(model: Model, anchors: Sequence[str] = ()) -> Model:
    """Identified: the factors do not correlate, and anchor k, by default item k, loads on the first k alone."""
    ranks = {name: rank for rank, name in enumerate(model.factors)}
    last = {name: rank for rank, name in enumerate(anchors or model.observed)}

    def identified(entry: Parameter) -> Parameter:
        kind, source, target, _, _ = entry.key
        is_correlation = kind == "covariance" and source != target and source in ranks
        if is_correlation or (entry.loading and ranks[source] > last.get(target, len(ranks))):
            return entry._replace(status="fixed", value=0.0)
        return entry

    return replace(model, parameters=tuple(map(identified, model.parameters)))


def most_factors(items: int) -> int:
    """Ledermann's bound: more would leave negative degrees of freedom."""
    return max(count for count in range(items) if (items - count) ** 2 >= items + count)
