"""The standard errors that LISREL prints, where they are not those of the result.

LISREL standardises an eta that has no unit only after the fit, in which its first loading is fixed. So that loading has
no standard error, and the others are those of that fit, rescaled by a constant.
"""

from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.ir.model import Parameter
from ogive.stages.fitted import Fitted


def _markers(fitted: Fitted) -> dict[tuple[str, int], Parameter]:
    """By factor and group, including the groups that take their unit from an equal loading."""
    entries = fitted.model.parameters
    scaled = {(e.key.target, e.key.group) for e in entries if e.key.kind == "scale" and e.status == "fixed"}
    first: dict[tuple[str, int], Parameter] = {}
    for entry in entries:
        if entry.loading and entry.status == "free" and entry.key.source in fitted.model.factors:
            first.setdefault((entry.key.source, entry.key.group), entry)
    shared = {entry.shared for at, entry in first.items() if at in scaled} - {None}
    return {at: entry for at, entry in first.items() if at in scaled or entry.shared in shared}


def _with_markers_fixed(
    entries: list[Parameter], values: Floats, slopes: Floats, markers: list[Parameter], covariance: Floats
) -> Floats:
    """Multiplying a factor by u divides the paths from it by u, and multiplies all else that is its own."""
    places = {entry.key: k for k, entry in enumerate(entries)}
    changed = slopes.copy()
    for marker in markers:
        factor, at = marker.key.source, places[marker.key]
        powers = [
            (e.key.target == factor) + (e.key.source == factor) * (1 - 2 * (e.key.kind == "path")) for e in entries
        ]
        changed += np.outer(values * powers, slopes[at] / values[at])
    variances = ((changed @ covariance) * changed).sum(axis=1)
    return np.sqrt(np.where(variances > 1e-20 * values**2, variances, np.nan))


def printed_errors(fitted: Fitted, covariance: Floats | None) -> list[dict[str, Any]]:
    """Empty if they are the result's own."""
    markers, found = _markers(fitted), list[dict[str, Any]]()
    if covariance is None or not (markers or fitted.objective.errors == "none"):
        return found
    for number, (label, group) in enumerate(zip(fitted.model.groups, fitted.estimates.solution.groups, strict=True)):
        entries, figures = [fitted.model.parameters[row] for row in group.rows.tolist()], group.entries[:-1]
        if own := [entry for (_, at), entry in markers.items() if at == number]:
            errors = _with_markers_fixed(entries, figures.values, figures.matrix(len(covariance)), own, covariance)
        else:
            errors = figures.standard_errors(covariance)
        found += [
            {"alias": entry.alias, "group": label, "se": error}
            for entry, error in zip(entries, errors.tolist(), strict=True)
            if entry.alias and entry.status != "fixed"
        ]
    return found


def has_markers(fitted: Fitted) -> bool:
    return bool(_markers(fitted))
