"""Start values from the sample's correlations.

Each factor, lowest order first, gets the leading principal axis of its indicators, and so a row in a growing matrix
of correlations. Regressions on that matrix give standardised paths, which are then put into the model's units.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ogive.arrays import Floats
from ogive.ir.model import Parameter
from ogive.numerics import linear
from ogive.numerics.moments import MomentModel

_ANCHORS = (0.0, 0.3, 0.6, 1.0)
_SCATTERED_STARTS = 4


def _principal_axis(correlations: Floats, anchor: float | None) -> Floats:
    """Or, with an `anchor` from 0 to 1, the axis through the item at that rank of the loadings' sizes."""
    if len(correlations) == 1:
        return np.array([0.9])
    reduced = correlations.copy()
    np.fill_diagonal(reduced, 0)
    axis = np.linalg.eigh(reduced + np.diag(np.abs(reduced).max(axis=1)))[1][:, -1]
    size = max(float(axis @ reduced @ axis) / max(1 - float(np.sum(axis**4)), 1e-3), 0.02)
    loadings = np.copysign(np.clip(np.abs(axis) * size**0.5, 0.05, 0.95), axis)
    if anchor is not None:
        item = np.abs(axis).argsort()[round(anchor * (len(axis) - 1))]
        loadings = np.copysign(np.clip(np.abs(correlations[item]), 0.05, 0.95), correlations[item])
    return np.asarray(loadings if loadings.sum() >= 0 else -loadings)


class _GroupStart:
    def __init__(
        self,
        engine: MomentModel,
        entries: list[Parameter],
        statistics: Floats,
        axes: dict[int, Floats],
        anchor: float | None,
    ) -> None:
        """`axes` holds an earlier group's loadings, which this group's are turned to agree with."""
        self.engine, self.at, self.statistics = engine, engine.model.positions, statistics
        self.anchor = anchor
        self.indicators: dict[int, list[int]] = defaultdict(list)
        self.predictors: dict[int, list[int]] = defaultdict(list)
        self.markers: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self.variances: dict[int, float] = {}
        self.scales: dict[int, float] = {}
        self.related: set[tuple[int, int]] = set()
        self._read(entries)
        n, p = engine.count, engine.observed
        self.correlations, self.deviations = np.eye(n), np.ones(n)
        self.correlations[:p, :p], self.deviations[:p] = linear.standardised(engine.layout.matrix(statistics))
        order = self._factor_order()
        for done, factor in enumerate(order):
            self._extract(factor, order[:done], axes)
        self.paths = self._regress()
        self.unexplained = np.clip(1 - (self.paths * self.correlations).sum(axis=1), 0.1, 1)
        for variable in [*np.flatnonzero(engine.layout.ordinal).tolist(), *order]:
            self.deviations[variable] = self._deviation(variable)

    def _read(self, entries: list[Parameter]) -> None:
        for entry in entries:
            kind, source, target, _, _ = entry.key
            if kind in ("threshold", "mean") or entry.is_zero:
                continue
            a, b, value = self.at.get(source, -1), self.at[target], entry.value if entry.status == "fixed" else None
            if kind == "scale":
                self.scales |= {b: value or 1.0} if entry.status != "derived" else {}
            elif a == b:
                self.variances |= {b: value} if value else {}
            else:
                self.related |= {(a, b), (b, a)}
            if kind == "path":
                self.predictors[b].append(a)
                self.indicators[a] += [b] if entry.loading else []
                self.markers[a] += [(b, value)] if value else []

    def _factor_order(self) -> list[int]:
        waiting = range(self.engine.observed, self.engine.conditioned.start)
        left, order = sorted(waiting, key=lambda factor: -len(self.indicators[factor])), []
        while left:
            ready = [factor for factor in left if set(left).isdisjoint(self.indicators[factor])] or left
            order += ready
            left = [factor for factor in left if factor not in ready]
        return order

    def _extract(self, factor: int, earlier: list[int], axes: dict[int, Floats]) -> None:
        own = self.indicators[factor]
        if not own:
            return
        rivals = {other for item in own for other in self.predictors[item] if item in self.indicators[other]}
        apart = [other for other in earlier if other in rivals and (other, factor) not in self.related]
        rows = self.correlations[own]
        if apart:
            rows = rows - rows[:, apart] @ self.correlations[apart]
        loadings = _principal_axis(rows[:, own], self.anchor)
        reference = axes.setdefault(factor, loadings)
        loadings = -loadings if reference.shape == loadings.shape and reference @ loadings < 0 else loadings
        line = np.clip(loadings @ rows / (loadings @ loadings), -0.85, 0.85)
        line[own], line[apart], line[factor] = loadings, 0, 1
        self.correlations[factor] = self.correlations[:, factor] = line

    def _regress(self) -> Floats:
        paths = np.zeros_like(self.correlations)
        for target, sources in self.predictors.items():
            if len(sources) == 1:
                paths[target, sources[0]] = self.correlations[target, sources[0]]
            else:
                among = self.correlations[sources][:, sources] + 0.05 * np.eye(len(sources))
                paths[target, sources] = np.linalg.lstsq(among, self.correlations[target, sources], rcond=0.02)[0]
        return paths

    def _deviation(self, variable: int) -> float:
        """Negative if a fixed loading turns the factor round."""
        if variable in self.scales:
            return 1 / self.scales[variable]
        implied = [self.paths[b, variable] * self.deviations[b] / value for b, value in self.markers[variable]]
        typical = float(np.mean(implied)) if implied and variable >= self.engine.observed else 0.0
        if variable in self.variances:
            return float(np.copysign(abs(self.variances[variable] / self.unexplained[variable]) ** 0.5, typical))
        return typical or 1.0

    def values(self, entries: list[Parameter], caution: float) -> Iterator[float]:
        """`caution`, from 0 to 1, shrinks every association."""
        deviations, starts = self.deviations.tolist(), self.engine.layout.location_starts.tolist()
        for entry in entries:
            kind, source, target, index, _ = entry.key
            a, b = self.at.get(source, -1), self.at[target]
            if entry.status != "free":
                yield 0.0
            elif kind == "threshold":
                yield self.statistics[starts[b] + index - 1] * deviations[b]
            elif kind == "path":
                guess = self.paths[b, a] or (0.0 if a >= self.engine.conditioned.start else 0.3)
                yield guess * (1 - caution / 2) * deviations[b] / deviations[a]
            elif kind == "covariance" and a == b:
                yield max(self.unexplained[b], caution) * deviations[b] ** 2
            elif kind == "covariance":
                is_exogenous = a not in self.predictors and b not in self.predictors
                yield is_exogenous * (1 - caution) * self.correlations[a, b] * deviations[a] * deviations[b]
            elif kind == "mean":
                is_measured = b < self.engine.observed and not self.engine.layout.is_ordinal[b]
                yield self.statistics[starts[b]] if is_measured else 0.0
            else:
                yield 1.0


def start_values(engine: MomentModel, statistics: Floats) -> Iterator[Floats]:
    """Any stated values, the best guess, a cautious one, some through single items, and scattered ones.

    `statistics` has a row for each group.
    """
    parameters, table = engine.model.parameters, engine.table
    free = [(column, entry) for column, entry in zip(engine.model.columns, parameters, strict=True) if column >= 0]
    stated, is_loading = np.full(table.size, np.nan), np.zeros(table.size, bool)
    for column, entry in free:
        stated[column] = stated[column] if entry.value is None else entry.value
        is_loading[column] |= entry.loading
    if not (is_open := np.isnan(stated)).any():
        yield np.clip(stated, table.lower, table.upper)
    rows = [np.flatnonzero(structure.own) for structure in engine.groups]
    entries = [[parameters[row] for row in own.tolist()] for own in rows]

    def guess(caution: float, anchor: float | None = None) -> Floats:
        values, axes = np.full(len(parameters), 0.5), dict[int, Floats]()
        for own, own_entries, sample in zip(rows, entries, statistics, strict=True):
            values[own] = list(_GroupStart(engine, own_entries, sample, axes, anchor).values(own_entries, caution))
        return table.nearest(values)

    best = guess(0.0)
    if is_open.any() and not is_open.all():
        yield np.clip(np.where(is_open, best, stated), table.lower, table.upper)
    yield best
    yield (cautious := guess(1.0))
    yield from (guess(0.0, anchor) for anchor in _ANCHORS)
    random = np.random.default_rng(0)
    for _ in range(_SCATTERED_STARTS):
        factors = np.where(is_loading, random.normal(0.7, 0.8, len(best)), 1.0)
        yield np.clip(cautious * factors, table.lower, table.upper)
