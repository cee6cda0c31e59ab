"""The table of parameters, with defined figures, and the table of indirect and total effects."""

from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.ir.model import Key, Parameter
from ogive.numerics.dual import Dual, evaluate
from ogive.stages.estimates import Estimates
from ogive.stages.rows import Rows


def figures(estimate: Dual, standardised: Dual, covariance: Floats | None) -> dict[str, Floats]:
    return {
        "estimate": estimate.values,
        "se": estimate.standard_errors(covariance),
        "standardized": standardised.values,
        "standardized_se": standardised.standard_errors(covariance),
    }


def _described(entries: list[Parameter], group: str | None) -> Rows:
    return Rows(
        name=[entry.key.name for entry in entries],
        group=[group] * len(entries),
        alias=[entry.alias for entry in entries],
        kind=["loading" if entry.loading else entry.key.kind for entry in entries],
        **{"from": [entry.key.source or None for entry in entries], "to": [entry.key.target for entry in entries]},
        free=[entry.status == "free" for entry in entries],
    )


def _ungrouped(estimates: Estimates) -> Rows | None:
    """Extra parameters and defined figures. A definition is standardised by applying it to standardised entries."""
    solution, model = estimates.solution, estimates.model
    extras = [entry for entry in model.parameters if entry.key.kind == "extra"]
    if not extras and not model.definitions:
        return None

    def standardised(key: Key) -> Dual:
        if key.kind == "extra":
            return Dual.constant([np.nan])
        group = solution.groups[key.group]
        return group.standardised[group.rows.searchsorted([model.rows[key]])]

    table = _described(extras + [Parameter(Key("extra", "", name), "derived") for name, _ in model.definitions], None)
    table["kind"][len(extras) :] = ["defined"] * len(model.definitions)
    expressions = [entry.key for entry in extras] + [definition.expression for definition in model.definitions]
    raw, scaled = (
        Dual.stack([evaluate(each, entry) for each in expressions]) for entry in (solution.entry, standardised)
    )
    return Rows(table | figures(raw, scaled, estimates.covariance))


def parameter_table(estimates: Estimates) -> dict[str, Any]:
    model, parts = estimates.model, []
    for label, group in zip(model.groups, estimates.solution.groups, strict=True):
        entries = [model.parameters[row] for row in group.rows.tolist()]
        parts.append(
            Rows(_described(entries, label) | figures(group.entries[:-1], group.standardised, estimates.covariance))
        )
    others = _ungrouped(estimates)
    return {"parameters": Rows.joined(parts + ([others] if others else []))}


def effect_table(estimates: Estimates) -> dict[str, Any]:
    """Between the variables of the regressions, wherever a path runs through a third."""
    model, parts = estimates.model, []
    names = list(model.positions)
    for number, (label, group) in enumerate(zip(model.groups, estimates.solution.groups, strict=True)):
        paths = [e for e in model.parameters if e.key.kind == "path" and e.key.group == number and not e.is_zero]
        structural = [entry.key for entry in paths if not entry.loading]
        links = np.zeros((len(names),) * 2, bool)
        links[[model.positions[e.key.target] for e in paths], [model.positions[e.key.source] for e in paths]] = True
        is_indirect = (np.abs(group.moments.effects - np.eye(len(names))) @ links > 0).T
        is_indirect &= np.isin(names, [key.source for key in structural])[:, None]
        is_indirect &= np.isin(names, [key.target for key in structural])
        sources, targets = is_indirect.nonzero()
        if not len(sources):
            continue
        keys = [Key("path", names[a], names[b], 0, number) for a, b in zip(sources, targets, strict=True)]
        total, ratio = (
            group.total_effects(sources, targets) - 1.0 * (sources == targets),
            group.deviations[sources] / group.deviations[targets],
        )
        for kind, effect in (("indirect", total - group.entries_at(keys)), ("total", total)):
            described = {"name": [f"{kind}({key.name})" for key in keys], "group": [label] * len(keys)}
            parts.append(Rows(described | figures(effect, effect * ratio, estimates.covariance)))
    return {"effects": Rows.joined(parts)}
