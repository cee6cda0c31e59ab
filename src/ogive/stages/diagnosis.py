"""Warnings about a solution: one that was not reached, one that is improper, and items that point the wrong way."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ogive.data.job import Job
from ogive.errors import Notice, listing
from ogive.ir.analysis import Analysis
from ogive.ir.model import in_group
from ogive.ir.names import written
from ogive.numerics import linear
from ogive.stages.estimates import Estimates

_ROUNDING = 1e-8
_LARGE_SHIFT = 0.3


def _search_notices(estimates: Estimates, analysis: Analysis) -> Iterator[Notice]:
    is_marginal = analysis.options.estimator == "mml"
    if estimates.runaways:
        remedy = "Leave the item out, or bound its loading."
        if analysis.preference:
            remedy = "The utilities' variance grows without end: try a freer model, or `estimator uls`."
        if set(estimates.runaways) & set(estimates.model.factors):
            remedy = "Fix one of its own loadings at 1 to see the negative variance behind this."
        names = listing(map(written, estimates.runaways))
        yield Notice(
            "heywood", f"The loadings of {names} run off to infinity: no variance of its own is left. {remedy}"
        )
    if not estimates.converged:
        yield Notice(
            "not-converged",
            "The fit did not converge. The figures are where the search stopped, and are not estimates. "
            "Simplify the model, or give values with `start`.",
        )
    if estimates.held.any():
        held = estimates.solution.moments.engine.table.names(np.flatnonzero(estimates.held).tolist())
        message = f"A bound holds {listing(held)}, and standard errors treat it as fixed there."
        yield Notice("at-bound", message + " Under marginal likelihood, no variance can go below 0." * is_marginal)


def improper(estimates: Estimates) -> Iterator[Notice]:
    model = estimates.model
    names = np.array([written(name) for name in model.positions])
    for label, group in zip(model.groups, estimates.solution.groups, strict=True):
        residuals, where = group.moments.residuals, in_group(label)
        variances = residuals.diagonal()
        if len(negative := np.flatnonzero(variances < -_ROUNDING * np.abs(group.covariances.diagonal()))):
            described = listing(f"{names[k]} ({variances[k]:.3g})" for k in negative)
            yield Notice(
                "heywood",
                f"The solution is improper: the variance left to {described}{where} is negative, so figures that "
                "need its root, such as IRT parameters, do not exist. The model may be wrong, or the sample too small.",
            )
        varying = np.flatnonzero(variances > 0)
        correlations = linear.standardised(residuals[np.ix_(varying, varying)])[0]
        if linear.cholesky(correlations + _ROUNDING * np.eye(len(varying))) is not None:
            continue
        own = names[varying]
        pairs = [
            f"{own[j]} with {own[i]} ({correlations[i, j]:.3f})"
            for i, j in np.argwhere(np.abs(np.tril(correlations, -1)) > 1)
        ]
        cause = f"the correlation of {listing(pairs)}{where} is past 1"
        if not pairs:
            cause = f"no variables could correlate as {listing(own[linear.null_share(correlations) > 0.01])} do{where}"
        yield Notice("heywood", f"The solution is improper: {cause}. Factors this close may be one factor.")


def _reverse_keyed(estimates: Estimates, ordered: dict[str, int]) -> Iterator[Notice]:
    """An item whose largest loading is clearly against the rest of that factor's. `ordered` has the items' signs."""
    model, group = estimates.model, estimates.solution.groups[0]
    entries = [model.parameters[row] for row in group.rows.tolist()]
    places = [k for k, entry in enumerate(entries) if entry.loading and entry.key.target in ordered]
    loadings = group.standardised[places]
    if not (loadings.values < 0).any():
        return
    errors = np.nan_to_num(loadings.standard_errors(estimates.covariance))
    totals, largest = defaultdict[str, float](float), dict[str, int]()
    for k, place in enumerate(places):
        key = entries[place].key
        totals[key.source] += loadings.values[k]
        if abs(loadings.values[k]) >= abs(loadings.values[largest.get(key.target, k)]):
            largest[key.target] = k
    against = [
        item
        for item, k in largest.items()
        if loadings.values[k] * np.sign(totals[entries[places[k]].key.source]) < -max(2 * errors[k], 0.1)
    ]
    for sign, remedy in (
        (1, "If the wording is reversed, add: reverse {}"),
        (-1, "Perhaps `reverse` should not have {}."),
    ):
        if names := [written(item) for item in against if ordered[item] == sign]:
            cause = f"{listing(names)} {'runs' if len(names) == 1 else 'run'} against the other items of the factor."
            yield Notice("reverse-keyed", f"{cause} {remedy.format(' '.join(names))}")


def _far_origin(estimates: Estimates) -> Iterator[Notice]:
    solution, count = estimates.solution, len(estimates.model.observed)
    deviations = np.sqrt([group.covariances.diagonal()[:count] for group in solution.groups])
    if (largest := np.abs(solution.shifts / deviations).max()) > _LARGE_SHIFT:
        own = solution.groups[0]
        far = np.abs(own.covariate_means / np.sqrt(own.covariate_covariances.diagonal())).argmax()
        name = written(estimates.model.conditioned[far])
        yield Notice(
            "far-origin",
            f"Thresholds, means and IRT intercepts are fitted at covariates of 0, far from the data, and are out by up "
            f"to {largest:.1f} standard deviations where the data are. Loadings and slopes are sound, and scores allow "
            f"for it. To centre, add: compute {name} = {name} - {own.covariate_means[far]:.4g}".replace("- -", "+ "),
        )


def diagnose(job: Job, estimates: Estimates) -> dict[str, Any]:
    notices = list(_search_notices(estimates, job.analysis))
    ordered = {} if job.analysis.preference else {item.name: item.sign for item in job.analysis.items}
    if estimates.converged:
        notices += [*improper(estimates), *_reverse_keyed(estimates, ordered), *_far_origin(estimates)]
    return {"converged": estimates.converged, "warnings": notices}
