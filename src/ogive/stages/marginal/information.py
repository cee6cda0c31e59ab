"""What the items tell about the factors: response curves, Fisher information and marginal reliability."""

from typing import Any, NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.job import Job
from ogive.errors import Notice, SpecError
from ogive.ir.analysis import Variable
from ogive.numerics.marginal.curves import curves, population
from ogive.numerics.marginal.modes import inverses, prior_moments
from ogive.stages.estimates import Estimates
from ogive.stages.marginal.measurement import Measurement
from ogive.stages.rows import Rows

_MOST_NODES = 1024


class ItemCurve(NamedTuple):
    """Along one factor. `chances` has a row for each category, and none for a continuous item."""

    factor: str
    item: Variable
    chances: Floats
    information: Floats


def _information_roots(own: Measurement, item: Variable, theta: Floats) -> tuple[Floats, Floats]:
    """The chances, and R[dimension, category, node] such that the information matrix at a node is R R'."""
    if item.type == "continuous":
        slopes = own.terms.select([item.name], every_dimension=True).directions(own.natural)
        return np.empty((0, theta.shape[1])), np.repeat(slopes[:, :, None], theta.shape[1], axis=2)
    found = curves(own.terms, own.natural, item.name, theta, own.typical)
    return found.chances, found.by_dimension * np.sqrt(found.chances)


def item_curves(own: Measurement, scores: Floats) -> list[ItemCurve]:
    """At these scores on each factor that items measure, with the other factors at the group's means."""
    terms, factors, found = own.terms, own.solution.model.factors, []
    centre = prior_moments(terms, own.natural, own.typical[:, None])[0]
    for factor, readout in zip(factors, own.readout, strict=True):
        if factor in terms.dimensions:
            place, theta = terms.dimensions.index(factor), centre.repeat(len(scores), axis=1)
            theta[place] = (scores - readout[-1]) / readout[place]
            for item in (item for item in own.items if factor in terms.factoring.variables[item.name]):
                chances, roots = _information_roots(own, item, theta)
                found.append(ItemCurve(factor, item, chances, (roots[place] ** 2).sum(axis=0) / readout[place] ** 2))
    return found


def _marginal_reliabilities(own: Measurement) -> Floats:
    """1 less the mean error variance, as the information and the prior give it, over the factor's variance."""
    theta, weights = population(own.terms, own.natural, own.typical)
    if len(weights) > _MOST_NODES and np.ptp(weights) == 0:
        theta, weights = theta[:, :_MOST_NODES], np.full(_MOST_NODES, 1 / _MOST_NODES)
    prior = own.terms.select(own.terms.dimensions, every_dimension=True).directions(own.natural)
    precision = np.repeat((prior @ prior.T)[:, :, None], len(weights), axis=2)
    for item in own.items:
        roots = _information_roots(own, item, theta)[1]
        used = np.flatnonzero(roots.any(axis=(1, 2)))
        precision[used[:, None], used] += np.einsum("ikn,jkn->ijn", roots[used], roots[used])
    model, readout = own.solution.model, own.readout[:, : len(theta)]
    variances = [
        own.solution.groups[g].covariances.diagonal()[[model.positions[name] for name in model.factors]]
        for g in (0, own.group)
    ]
    return np.asarray(
        1 - np.einsum("fi,ij,fj->f", readout, inverses(precision) @ weights, readout) * variances[0] / variances[1]
    )


def marginal_reliability_table(job: Job, estimates: Estimates) -> dict[str, Any]:
    model, parts = estimates.model, []
    try:
        for group, label in enumerate(model.groups if estimates.converged and model.factors else ()):
            own = Measurement(estimates.solution, job.analysis.items, group)
            if own.terms.dimensions:
                parts.append(
                    Rows(name=model.factors, group=[label] * len(model.factors), estimate=_marginal_reliabilities(own))
                )
    except SpecError as error:
        return {"warnings": [Notice("no-reliability", f"There is no marginal reliability. {error.problems[0].cause}")]}
    return {"marginal_reliability": Rows.joined(parts)}
