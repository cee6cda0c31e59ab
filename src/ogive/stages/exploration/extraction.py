"""Fitting a number of unrotated factors, from iterated principal factors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import null_space, qr

from ogive.arrays import Floats, Ints
from ogive.ir.exploration import unrotated
from ogive.ir.layout import Layout
from ogive.ir.model import Key, Model, Parameter
from ogive.numerics import linear
from ogive.stages.estimates import Fit

_MOST_ITERATIONS = 50
_MOST_COMMUNALITY = 0.95
_MOST_LOADING = 1.001


def principal_factors(correlations: Floats, count: int) -> Floats:
    """From squared multiple correlations. Their fixed point is the ULS solution, which Newton steps reach sooner."""
    inverse, reduced = linear.inverse(correlations), correlations.copy()
    np.fill_diagonal(reduced, 0)
    communalities = np.abs(reduced).max(axis=1) if inverse is None else 1 - 1 / inverse.diagonal()
    for _ in range(_MOST_ITERATIONS):
        np.fill_diagonal(reduced, communalities)
        values, vectors = np.linalg.eigh(reduced)
        loadings = vectors[:, : -count - 1 : -1] * np.sqrt(np.maximum(values[: -count - 1 : -1], 0.02))
        loadings /= np.sqrt(np.maximum((loadings**2).sum(axis=1, keepdims=True) / _MOST_COMMUNALITY, 1))
        before, communalities = communalities, (loadings**2).sum(axis=1)
        if np.abs(communalities - before).max() < 2e-3:
            break
    return np.asarray(loadings)


def _started(model: Model, layout: Layout, statistics: Floats, loadings: Floats, order: Ints) -> Model:
    """The unrotated model with these anchors. Bounds stop a Heywood case just past a communality of 1."""
    deviations = np.sqrt(layout.matrix(statistics).diagonal())
    loadings = loadings @ np.linalg.qr(loadings[order[: loadings.shape[1]]].T)[0]
    unique, starts, bounds = 1 - (loadings**2).sum(axis=1), dict[Key, float](), dict[Key, float]()
    for k, name in enumerate(model.observed):
        residual = model.parameters[model.rows[variance := Key("covariance", name, name)]]
        is_theta = residual.status == "fixed"
        unit = float((residual.value or 1) / unique[k]) ** 0.5 if is_theta else float(deviations[k])
        own = {
            Key("path", factor, name): unit * value
            for factor, value in zip(model.factors, loadings[k].tolist(), strict=True)
        }
        cuts = statistics[layout.locations_of(k)].tolist() if layout.is_ordinal[k] else []
        starts |= own | {Key("threshold", "", name, index): unit * cut for index, cut in enumerate(cuts, 1)}
        starts[variance] = unit**2 * float(unique[k])
        bounds |= {} if is_theta else dict.fromkeys(own, _MOST_LOADING * unit)

    def started(entry: Parameter) -> Parameter:
        bound = bounds.get(entry.key)
        return entry._replace(value=starts.get(entry.key), lower=bound and -bound, upper=bound)

    model = unrotated(model, [model.observed[k] for k in order])
    return replace(model, parameters=tuple(started(e) if e.status == "free" else e for e in model.parameters))


def extract(model: Model, layout: Layout, statistics: Floats, fit: Callable[[Model], Fit]) -> Fit:
    """The items that span the factors best are the anchors, so that the fit is well conditioned."""
    loadings = principal_factors(linear.standardised(layout.matrix(statistics))[0], len(model.factors))
    order = qr(loadings.T, pivoting=True)[2]
    fitted = fit(_started(model, layout, statistics, loadings, order))
    group = fitted.moments.groups[0]
    unique = (group.residuals.diagonal() / group.covariances.diagonal())[: len(order)]
    if unique.min() > -0.01:
        return fitted
    # The first anchor has one loading, so its bound is one on the communality.
    worst = unique.argmin()
    rest = qr((loadings @ null_space(loadings[worst, None])).T, pivoting=True)[2] if len(model.factors) > 1 else order
    return fit(_started(model, layout, statistics, loadings, np.append(worst, rest[rest != worst])))
