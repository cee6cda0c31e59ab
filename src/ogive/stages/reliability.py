"""Omega: the share of a sum score's variance that factors explain, for ordinal items as Green & Yang (2009) give it.

An ordinal answer is a sum of indicators, one for each threshold. Two indicators have the covariance
Phi2(h, k; rho) - Phi(h) Phi(k), and one has the covariance rho phi(h) with a standard normal variable. Omega adds
these up with the correlations that the factors alone would give, over the same sum with the sample's correlations.
"""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from ogive.arrays import Floats, Ints
from ogive.errors import Notice
from ogive.ir.conventions import Z_95
from ogive.ir.layout import Layout
from ogive.ir.model import Model
from ogive.kernels.bivariate import excess
from ogive.numerics.moments import GroupMoments
from ogive.numerics.normal import normal_density
from ogive.numerics.sparse import Sparse
from ogive.stages.fitted import Fitted
from ogive.stages.rows import Rows

_ALMOST_1 = 1 - 1e-12


class _Composite(NamedTuple):
    """The sum of some items, and the factor whose share is wanted: all of them if it is None."""

    name: str
    meaning: str
    items: Ints
    factor: int | None


class _SumVariance(NamedTuple):
    """With its derivatives for each cell of the items' matrix and for each of the layout's locations."""

    value: float
    by_cell: Floats
    by_location: Floats


def _composites(model: Model, group: int) -> list[_Composite]:
    at, indicators = model.positions, defaultdict[str, list[str]](list)
    for entry in model.parameters:
        if entry.loading and entry.key.group == group and not entry.is_zero:
            indicators[entry.key.source].append(entry.key.target)

    def reached(factor: str, seen: frozenset[str]) -> set[str]:
        below = (
            reached(name, seen | {factor}) if name in indicators else {name}
            for name in indicators[factor]
            if name not in seen
        )
        return set().union(*below) & set(model.observed)

    items = {factor: reached(factor, frozenset()) for factor in indicators}
    composites = []
    for factor, own in items.items():
        places = np.array(sorted(at[name] for name in own), np.intp)
        if len(own) > 1 and own & set(indicators[factor]):
            composites.append(_Composite(f"omega({factor})", f"{factor} in the sum of its items", places, at[factor]))
        if sum(theirs < own for theirs in items.values()) > 1:
            meaning = f"{factor} alone in the sum of the items below it"
            composites.append(_Composite(f"omega_hierarchical({factor})", meaning, places, at[factor]))
    if len(items) > 1:
        places = np.array(sorted({at[name] for own in items.values() for name in own}), np.intp)
        composites.append(_Composite("omega_total", "all factors in the sum of all their items", places, None))
    return composites


def _common_part(moments: GroupMoments, composite: _Composite) -> Floats:
    """The items' implied statistics if they shared nothing but the factor, or the factors."""
    items, factor = composite.items, composite.factor
    if factor is None:
        latent = slice(moments.engine.observed, None)
        loadings = moments.paths[items, latent] * moments.scales[items, None]
        return np.asarray(loadings @ moments.covariances[latent, latent] @ loadings.T)
    effects = moments.effects[items, factor] * moments.scales[items]
    return np.asarray(np.outer(effects, effects) * moments.covariances[factor, factor])


def _sum_variance(layout: Layout, statistics: Floats, items: Ints, matrix: Floats) -> _SumVariance:
    """A term is a threshold's indicator, or a continuous item."""
    places = np.flatnonzero(np.isin(layout.location_owners, items) & layout.ordinal[layout.location_owners])
    owners = np.append(items.searchsorted(layout.location_owners[places]), np.flatnonzero(~layout.ordinal[items]))
    count, h = len(places), statistics[places, None]
    densities = normal_density(h)
    units = np.append(densities, np.ones(len(owners) - count))
    cells = matrix[np.ix_(owners, owners)]
    slopes = np.outer(units, units)
    covariances = cells * slopes
    rho = np.clip(cells[:count, :count], -_ALMOST_1, _ALMOST_1)
    rest, (i, j) = np.sqrt(1 - rho * rho), np.tril_indices(count)
    lower = np.empty(len(i))
    excess(h[i, 0], h[j, 0], np.arctanh(rho[i, j]), lower)
    is_same = (rho[i, j] == _ALMOST_1) & (owners[i] == owners[j])
    covariances[i, j] = covariances[j, i] = np.where(is_same, ndtr(h[j, 0]) * ndtr(-h[i, 0]), lower)
    given = (h.T - rho * h) / rest
    slopes[:count, :count] = densities * normal_density(given) / rest
    by_location = np.zeros(layout.locations.stop)
    by_location[places] = 2 * (densities * (ndtr(given) - ndtr(h.T))).sum(axis=1) - 2 * h[:, 0] * covariances[
        :count, count:
    ].sum(axis=1)
    members = (owners == np.arange(len(items))[:, None]).astype(float)
    return _SumVariance(float(covariances.sum()), members @ slopes @ members.T, by_location)


class _Omega(NamedTuple):
    """With its derivatives for the common part's cells and for the group's sample statistics."""

    group: int
    composite: _Composite
    value: float
    by_common: Floats
    by_statistic: Floats


def _omega(fitted: Fitted, group: int, composite: _Composite) -> _Omega:
    sample, moments, items = fitted.objective.sample, fitted.moments.groups[group], composite.items
    layout, own, common = sample.layout, sample.groups[group], _common_part(moments, composite)
    statistics, among = np.where(own.observed, own.statistics, moments.statistics), np.ix_(items, items)
    true, total = (
        _sum_variance(layout, statistics, items, matrix) for matrix in (common, layout.matrix(statistics)[among])
    )
    is_proper = (common.diagonal() <= layout.matrix(moments.statistics).diagonal()[items]).all()
    value, places = true.value / total.value if is_proper else math.nan, layout.cell_places[among]
    by_statistic = -value * np.bincount(places[places >= 0], total.by_cell[places >= 0], layout.size)
    by_statistic[layout.locations] = true.by_location - value * total.by_location
    return _Omega(group, composite, value, true.by_cell / total.value, by_statistic * own.observed / total.value)


def _standard_errors(fitted: Fitted, omegas: list[_Omega]) -> Floats:
    """Omega depends on the sample statistics directly, and through the estimates, which move by inv(H) J' W."""
    if not fitted.has_inference or fitted.bread is None:
        return np.full(len(omegas), np.nan)
    engine, free, sample = fitted.moments.engine, fitted.found.search.free, fitted.objective.sample

    def linearised(moments: Any) -> Floats:
        return np.array(
            [np.vdot(each.by_common, _common_part(moments.groups[each.group], each.composite)) for each in omegas]
        )

    here, steps, by_free = (
        linearised(fitted.moments),
        1e-6 * np.sqrt(fitted.bread.diagonal() * fitted.objective.unit),
        np.zeros((len(free), len(omegas))),
    )
    entries = zip(fitted.model.columns, fitted.model.parameters, strict=True)
    for column in {
        column
        for column, entry in entries
        if column >= 0 and entry.key.kind not in ("threshold", "mean") and steps[column]
    }:
        moved = free.copy()
        moved[column] += steps[column]
        by_free[column] = (linearised(engine.at(moved)) - here) / steps[column]
    gradients = fitted.weight.times((fitted.moments.jacobian.dense @ (fitted.bread @ by_free)).T)
    for gradient, each in zip(gradients, omegas, strict=True):
        gradient[sample.rows(each.group)] += np.nan_to_num(each.by_statistic)
    errors = np.sqrt(fitted.objective.acov.quadratic(Sparse.from_dense(gradients.T)).diagonal())
    guessed = fitted.objective.sampling.guessed if fitted.objective.sampling else None
    return errors if guessed is None else np.where((np.abs(gradients[:, guessed]) > 1e-9).any(axis=1), np.nan, errors)


def reliability_table(fitted: Fitted) -> dict[str, Any]:
    model, layout = fitted.model, fitted.objective.sample.layout
    if layout.covariates or (layout.ordinal & (np.array(layout.location_counts) == 0)).any():
        needs = "a model without covariates" if layout.covariates else "their thresholds"
        return {"warnings": [Notice("no-reliability", f"There is no omega: for ordinal items it needs {needs}.")]}
    omegas = [_omega(fitted, group, each) for group in range(len(model.groups)) for each in _composites(model, group)]
    if not omegas:
        return {}
    values = np.array([each.value for each in omegas])
    errors = np.where(np.isnan(values), np.nan, _standard_errors(fitted, omegas))
    margins = Z_95 * errors / (values * (1 - values))
    table = Rows(
        name=[each.composite.name for each in omegas],
        group=[model.groups[each.group] for each in omegas],
        meaning=[each.composite.meaning for each in omegas],
        estimate=values,
        se=errors,
        lower=expit(logit(values) - margins),
        upper=expit(logit(values) + margins),
    )
    return {"reliability": table}
