"""Maximising the marginal likelihood, with nodes that follow the estimates until the integral is accurate."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.coding import Coded
from ogive.data.job import Job
from ogive.errors import DataError, FitError
from ogive.ir.model import Model
from ogive.ir.names import written
from ogive.numerics.marginal.integral import Integral
from ogive.numerics.marginal.likelihood import MarginalPoint, NaturalMap, marginal_point
from ogive.numerics.marginal.terms import Terms
from ogive.numerics.moments import MomentModel, Moments
from ogive.numerics.optimiser import Search, minimise
from ogive.numerics.signs import oriented
from ogive.stages.marginal.fit import MarginalFit, runaway_items
from ogive.stages.marginal.patterns import Patterns, collapse, predicting_items
from ogive.stages.marginal.starts import Outline, marginal_starts

_MOST_ROUNDS = 16
_LEAST_VARIANCE = 1e-4
# The search stops within about this distance of the maximum, in units of one case's standard errors.
_NEAR_ENOUGH = 1e-4


class _Round(NamedTuple):
    """`misses` counts the earlier rounds that ended on too large an error. Each makes the rules finer."""

    search: Search[MarginalPoint]
    integrals: list[Integral]
    error: float
    misses: int


def _tolerance(terms: Terms, patterns: Patterns) -> float:
    """For a group's log-likelihood. A small sample can afford more digits, and its estimates need them."""
    factoring, cases = terms.factoring, float(patterns.amounts.sum())
    dimensions = len(factoring.general) + bool(factoring.specific)
    if dimensions > 3:
        return (0.4 if factoring.rule == "sampled" else 0.1) / len(terms.model.groups)
    return min(0.03 / len(terms.model.groups), cases * (1.5e-6 if dimensions < 2 else 1e-5))


def _reach(terms: Terms, free: Floats) -> tuple[Floats, Floats, Floats]:
    """How low and how high each parameter may go on one set of nodes, and how low on any.

    A rare category's scores would otherwise throw a slope far, and a variance could collapse onto the nodes.
    """
    model, (lower, upper, floor) = terms.model, np.repeat([[-np.inf], [np.inf], [-np.inf]], len(free), axis=1)
    categorical = {name for item in terms.items if item.type != "continuous" for name in item.responses}
    for column, entry in zip(model.columns, model.parameters, strict=True):
        if column >= 0 and entry.loading and entry.key.target in categorical:
            lower[column], upper[column] = free[column] + np.array([-1, 1]) * (1 + abs(free[column]) / 2)
        elif column >= 0 and entry.key.is_variance and entry.key.target in model.factors:
            floor[column] = min(_LEAST_VARIANCE, free[column])
            lower[column] = max(free[column] / 2, floor[column])
    return lower, upper, floor


def _round(mapping: NaturalMap, patterns: Sequence[Patterns], free: Floats, before: _Round | None) -> _Round | None:
    """Fit the nodes to the posteriors at `free`, maximise on them, and measure the error at the maximum."""
    if (naturals := mapping.at(free)) is None:
        return None
    integrals, misses = [], before.misses + before.search.converged if before else 0
    for number, (terms, natural, own) in enumerate(zip(mapping.groups, naturals, patterns, strict=True)):
        integrals.append(
            Integral(terms, natural, own.people, own.amounts, before and before.integrals[number].modes.theta)
        )
        integrals[-1].refine(natural, _tolerance(terms, own) / (1 + misses / 2))
    enough = min(_NEAR_ENOUGH**2 * sum(own.amounts.sum() for own in patterns), 1e-3)
    enough *= 1e-5 if mapping.table.model.covariates else 1  # A far origin multiplies what is left of the gradient.
    table, (lower, upper, floor) = mapping.table, _reach(mapping.groups[0], free)
    lower, upper = np.maximum(table.lower, lower), np.minimum(table.upper, upper)
    search = minimise(partial(marginal_point, mapping, integrals), free, lower, upper, enough=enough, most=60)
    if search is None:
        return None
    is_stopped = search.held & (search.free > np.maximum(table.lower, floor)) & (search.free < table.upper)
    search = search._replace(converged=search.converged and not is_stopped.any(), held=search.held & ~is_stopped)
    finer = (
        own.amounts @ own.log_likelihoods(natural, own.levels + 1)
        for own, natural in zip(integrals, search.point.naturals, strict=True)
    )
    return _Round(search, integrals, abs(float(sum(finer)) + search.point.value / 2), misses)


def _row_units(job: Job, moments: Moments) -> Floats:
    """A change in each row of the table that is about one standard deviation of the variables."""
    assert isinstance(job.source, Coded)
    model, deviations = moments.engine.model, np.sqrt(moments.groups[0].covariances.diagonal())
    deviations[moments.engine.conditioned] = job.source.groups[0].covariates.std(axis=1)
    sizes = dict(zip(model.positions, np.where(deviations > 0, deviations, 1.0).tolist(), strict=True))
    keys = (entry.key for entry in model.parameters)
    return np.array(
        [sizes.get(key.target, 1.0) * sizes.get(key.source, 1.0) ** (-1 if key.kind == "path" else 1) for key in keys]
    )


def _directions(job: Job) -> dict[str, float]:
    """A nominal item points from its first category to its last."""
    nominal = (item.responses for item in job.analysis.items if item.type == "nominal")
    return {name: rank - (len(names) - 1) / 2 for names in nominal for rank, name in enumerate(names)}


def _refuse_missing_predictors(terms: Terms, patterns: Patterns) -> None:
    for row in predicting_items(terms):
        if patterns.people.codes[row].any():
            cause = f"{written(terms.items[row].name)} predicts other variables and has missing values."
            raise DataError(cause, "Marginal likelihood needs its value. Use `deletion listwise`, or DWLS.")


def fit_marginal(job: Job, outline: Outline, model: Model | None = None) -> MarginalFit:
    model, items = model or job.analysis.model, job.analysis.items
    assert model is not None and isinstance(job.source, Coded)
    engine, directions = MomentModel(model, job.layout), _directions(job)
    centres = [np.nanmean(np.concatenate([cases.covariates, cases.numbers]), axis=1) for cases in job.source.groups]
    groups = [Terms(model, group, items, own) for group, own in enumerate(centres)]
    patterns = [collapse(cases, items, own) for cases, own in zip(job.source.groups, centres, strict=True)]
    for terms, own in zip(groups, patterns, strict=True):
        _refuse_missing_predictors(terms, own)
    for start in marginal_starts(model, job.layout, outline):
        free, last = oriented(engine.at(start), start, directions), None
        mapping, is_settled = NaturalMap(engine.table, groups, free, _row_units(job, engine.at(free))), False
        for _ in range(_MOST_ROUNDS if mapping.moving else 0):
            if (latest := _round(mapping, patterns, free, last)) is None:
                break
            last, moments = latest, engine.at(latest.search.free)
            free = oriented(moments, latest.search.free, directions)
            is_finest = any(own.levels.max() == own.finest - 1 for own in last.integrals)
            is_accurate = last.error < 1.5 * sum(map(_tolerance, groups, patterns))
            is_settled = (
                free is last.search.free
                and last.search.converged
                and (is_accurate or (is_finest and last.search.iterations < 4))
            )
            if is_settled or runaway_items(job, moments):
                break
        if last:
            return MarginalFit(job, moments, mapping, patterns, *last[:3], is_settled)
    raise FitError(
        "The model cannot be fitted: no start values give it a likelihood.", "Check the fixed values and constraints."
    )
