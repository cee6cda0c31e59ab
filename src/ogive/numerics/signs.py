"""Turning each factor so that its standardised loadings sum to more than 0, where the model leaves that open."""

from collections import defaultdict
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

import numpy as np

from ogive.arrays import Floats
from ogive.ir.model import Model
from ogive.numerics.moments import MomentModel, Moments


def _lowest_order_first(model: Model, indicators: dict[str, list[str]]) -> list[str]:
    try:
        return [name for name in TopologicalSorter(indicators).static_order() if name in indicators]
    except CycleError:
        return list(model.factors)


def turned_round(engine: MomentModel, values: Floats, turning: set[tuple[str, int]]) -> Floats | None:
    """The free parameters with these factors, and any tied to them, turned round; or None if the model forbids it."""
    model = engine.model
    while True:
        flips = [
            ((entry.key.source, entry.key.group) in turning) != ((entry.key.target, entry.key.group) in turning)
            and entry.key.kind != "scale"
            for entry in model.parameters
        ]
        loadings = [(entry, flip) for entry, flip in zip(model.parameters, flips, strict=True) if entry.loading]
        shared = {entry.shared for entry, flip in loadings if flip and (entry.key.source, entry.key.group) in turning}
        tied = {(e.key.source, e.key.group) for e, flip in loadings if not flip and e.shared in shared - {None}}
        if tied <= turning:
            break
        turning = turning | tied
    wanted = np.where(flips, -values, values)
    free = engine.table.nearest(wanted)
    return free if np.allclose(engine.table.entries(free)[0], wanted, rtol=1e-9, atol=1e-12) else None


def oriented(moments: Moments, free: Floats, directions: Mapping[str, float] | None = None) -> Floats:
    """Later groups point the way of the first. `directions` weigh some indicators otherwise than by 1."""
    engine, model = moments.engine, moments.engine.model
    indicators = defaultdict(list)
    for entry in model.parameters:
        if entry.loading and entry.key.group == 0:
            indicators[entry.key.source].append(entry.key.target)
    for factor in _lowest_order_first(model, indicators):
        items = [model.positions[name] for name in indicators[factor]]
        reference = np.array([(directions or {}).get(name, 1.0) for name in indicators[factor]])
        for group in range(len(model.groups)):
            own = moments.groups[group]
            loadings = own.paths[items, model.positions[factor]] / np.sqrt(np.abs(own.covariances[items, items]))
            if (
                loadings @ reference < 0
                and (turned := turned_round(engine, moments.values, {(factor, group)})) is not None
            ):
                free, moments, loadings = turned, engine.at(turned), -loadings
            reference = loadings if group == 0 else reference
    return free
