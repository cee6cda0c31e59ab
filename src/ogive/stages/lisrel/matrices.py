"""A fitted model in LISREL's matrices, and the further tables that its output options ask for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.ir.matrices import MATRICES
from ogive.ir.model import Model
from ogive.numerics import linear
from ogive.stages.fitted import Fitted


def _element(alias: str) -> tuple[str, int, int]:
    name, row, column = [*alias.split(), "1"][:3]
    return name, int(row) - 1, int(column) - 1


def variables(model: Model) -> dict[str, list[str]]:
    """The names of each kind of variable. Every variable has a variance, whose alias gives its place."""
    places: dict[str, dict[int, str]] = {kind: {} for kind in "YXEKP"}
    for entry in model.parameters:
        if entry.alias and (entry.key.is_variance or entry.key.kind == "extra"):
            name, row, _ = _element(entry.alias)
            places[MATRICES[name].rows][row] = entry.key.target
    return {kind: [own.get(k, "") for k in range(max(own, default=-1) + 1)] for kind, own in places.items()}


def matrix_values(fitted: Fitted, name: str, group: int) -> Floats:
    """As LISREL stores them: by rows, and only the triangle or the diagonal where that is all there is."""
    matrix, own = MATRICES[name], fitted.estimates.solution.groups[group]
    values = np.zeros(matrix.shape({kind: len(names) for kind, names in variables(fitted.model).items()}))
    for row, value in zip(own.rows.tolist(), own.entries.values.tolist(), strict=False):
        if (alias := fitted.model.parameters[row].alias) and alias.startswith(name):
            values[_element(alias)[1:]] = value
    if not matrix.is_symmetric:
        return values.ravel()
    return values[np.tril_indices(len(values))] if np.tril(values, -1).any() or name == "PH" else values.diagonal()


def numbered(model: Model) -> dict[int, str]:
    """The free parameters' columns in LISREL's order: by group, by matrix, and row by row."""
    ranks = {name: rank for rank, name in enumerate(MATRICES)}
    free = [
        (e.key, e.alias, column)
        for e, column in zip(model.parameters, model.columns, strict=True)
        if column >= 0 and e.alias
    ]
    free.sort(key=lambda each: (each[0].kind == "extra", each[0].group, ranks[each[1][:2]], _element(each[1])))
    found: dict[int, str] = {}
    for key, alias, column in free:
        found.setdefault(column, alias + f" ({key.group + 1})" * (len(model.groups) > 1))
    return found


def _standardized(
    fitted: Fitted, number: int, kinds: dict[str, list[str]]
) -> Iterator[tuple[str, list[str], list[str], Floats]]:
    """Latent variables at variance 1, and their indicators in their own units."""
    group, at = fitted.estimates.solution.groups[number], fitted.model.positions
    units = np.sqrt(group.covariances.diagonal())
    units[[at[name] for name in kinds["Y"] + kinds["X"]]] = 1
    for name in ("LY", "LX", "BE", "GA", "PH", "PS"):
        matrix = MATRICES[name]
        rows, columns = kinds[matrix.rows], kinds[matrix.columns]
        scaled = group.moments.paths * units if matrix.kind == "path" else group.moments.residuals / units
        values = (scaled / units[:, None])[np.ix_([at[row] for row in rows], [at[column] for column in columns])]
        if values.any():
            yield f"Standardized solution: {matrix.title}", rows, columns, values


def _effects(
    fitted: Fitted, number: int, covariance: Floats | None
) -> Iterator[tuple[str, list[str], list[str], Floats]]:
    group, names = fitted.estimates.solution.groups[number], list(fitted.model.positions)
    sources, targets = (np.flatnonzero(group.moments.paths.any(axis=axis)) for axis in (0, 1))
    if len(sources):
        a, b = np.tile(sources, len(targets)), targets.repeat(len(sources))
        total = group.total_effects(a, b) - 1.0 * (a == b)
        rows, columns = [names[k] for k in targets], [names[k] for k in sources]
        yield "Total effects", rows, columns, total.values
        yield "Total effects: standard errors", rows, columns, total.standard_errors(covariance)
        yield "Indirect effects", rows, columns, total.values - group.moments.paths[b, a]


def _group_tables(
    fitted: Fitted, number: int, kinds: dict[str, list[str]], covariance: Floats | None
) -> Iterator[tuple[str, Sequence[str], Sequence[str], Floats]]:
    model, reports = fitted.model, fitted.objective.job.analysis.options.reports
    group, names, count = fitted.estimates.solution.groups[number], list(model.positions), len(model.observed)
    covariances, latent = group.covariances, [model.positions[name] for name in kinds["E"] + kinds["K"]]
    if kinds["E"]:
        labels = [names[k] for k in latent]
        yield "Covariance matrix of ETA and KSI", labels, labels, covariances[np.ix_(latent, latent)]
    if len(explained := np.flatnonzero(group.moments.paths.any(axis=1) & (group.moments.residuals.diagonal() != 0))):
        shares = 1 - group.moments.residuals.diagonal() / covariances.diagonal()
        yield "Squared multiple correlations", [""], [names[k] for k in explained], shares[explained]
    if "lisrel standardized" in reports:
        yield from _standardized(fitted, number, kinds)
    if "lisrel effects" in reports:
        yield from _effects(fitted, number, covariance)
    if "residuals" in reports:
        yield "Fitted covariance matrix", model.observed, model.observed, covariances[:count, :count]
    if "lisrel covariances" in reports and model.factors:
        yield "Covariances of latent and observed variables", model.factors, model.observed, covariances[count:, :count]
    if (
        "lisrel scores" in reports
        and model.factors
        and (inverse := linear.inverse(covariances[:count, :count])) is not None
    ):
        yield "Factor score regressions", model.factors, model.observed, covariances[count:, :count] @ inverse


def further_tables(fitted: Fitted, covariance: Floats | None) -> list[dict[str, Any]]:
    kinds = variables(fitted.model)
    tables = [
        (label, *table)
        for number, label in enumerate(fitted.model.groups)
        for table in _group_tables(fitted, number, kinds, covariance)
    ]
    if "lisrel correlations" in fitted.objective.job.analysis.options.reports and covariance is not None:
        order = numbered(fitted.model)
        correlations = linear.standardised(covariance[np.ix_(list(order), list(order))])[0]
        tables.append((None, "Correlation matrix of the estimates", [*order.values()], [*order.values()], correlations))
    return [
        {
            "title": title,
            "group": label,
            "rows": list(rows),
            "columns": list(columns),
            "matrix": values.reshape(len(rows), len(columns)),
        }
        for label, title, rows, columns, values in tables
    ]
