"""Item response parameters (Takane & de Leeuw 1987): P(answer above category k) = F(slope . theta + intercept).

With loading c, threshold r and residual standard deviation q, the slope is c / q and the intercept -r / q. Theta is
each factor as standardised in the reference group, so nothing depends on how the model was identified.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.data.job import Job
from ogive.ir.conventions import LOGISTIC_DEVIATION, LOGISTIC_FACTOR
from ogive.ir.model import Key
from ogive.numerics.dual import Dual
from ogive.numerics.solution import GroupSolution
from ogive.stages.estimates import Estimates
from ogive.stages.rows import Rows


def _origins(group: GroupSolution, means: Dual, paths: dict[str, list[Key]], number: int) -> Dual:
    """Each item's latent response where every factor is at the reference group's mean."""
    at, absent = group.engine.model.positions, Key("extra", "", "")
    origins = group.entries_at([Key("mean", "", item, 0, number) for item in paths])
    for rank in range(max(map(len, paths.values())) if means.values.any() else 0):
        keys = [own[rank] if rank < len(own) else absent for own in paths.values()]
        origins = origins + group.entries_at(keys) * means[[at.get(key.source, 0) for key in keys]]
    return origins


def _rows(
    estimates: Estimates, number: int, described: list[tuple[str, str, str]], parts: Sequence[Dual], to_logistic: Floats
) -> Rows:
    """`described` has each figure's kind, its item, and its factor or category."""
    values = np.concatenate([part.values for part in parts])
    errors = np.concatenate([part.standard_errors(estimates.covariance) for part in parts])
    return Rows(
        name=[f"{kind}({item}, {term})" if term else f"{kind}({item})" for kind, item, term in described],
        group=[estimates.model.groups[number]] * len(described),
        kind=[kind for kind, _, _ in described],
        item=[item for _, item, _ in described],
        term=[term for _, _, term in described],
        estimate=values,
        se=errors,
        logistic=values * to_logistic,
        logistic_se=errors * to_logistic,
    )


def _graded_rows(estimates: Estimates, number: int, links: dict[str, str]) -> Rows | None:
    model, reference, group = estimates.model, estimates.solution.groups[0], estimates.solution.groups[number]
    at, factors = model.positions, set(model.factors)
    entries = [model.parameters[row] for row in group.rows.tolist()]
    paths, loadings = defaultdict[str, list[Key]](list), defaultdict[str, list[Key]](list)
    for entry in entries:
        if entry.key.kind == "path" and entry.key.target in links and not entry.is_zero:
            paths[entry.key.target].append(entry.key)
            loadings[entry.key.target] += [entry.key] if entry.key.source in factors else []
    measured = {item: loadings[item] for item in links if loadings.get(item)}
    if not measured:
        return None
    place = {item: k for k, item in enumerate(measured)}
    units = np.array([LOGISTIC_DEVIATION if links[item] == "logit" else 1.0 for item in measured])
    precisions = group.residual_variances[[at[item] for item in measured]] ** -0.5 * units
    sloped = [key for item in measured for key in paths[item]]
    deviations = Dual.stack([reference.deviations, Dual.constant([1.0])])
    slopes = group.entries_at(sloped) * deviations[[at[key.source] if key.source in factors else -1 for key in sloped]]
    slopes = slopes * precisions[[place[key.target] for key in sloped]]
    cuts = [entry.key for entry in entries if entry.key.kind == "threshold" and entry.key.target in measured]
    owners = [place[key.target] for key in cuts]
    intercepts = (_origins(group, reference.means, measured, number)[owners] - group.entries_at(cuts)) * precisions[
        owners
    ]
    only_slope = {key.target: k for k, key in enumerate(sloped) if measured[key.target] == [key]}
    single = [k for k, key in enumerate(cuts) if key.target in only_slope]
    difficulties = -intercepts[single] / slopes[[only_slope[cuts[k].target] for k in single]]
    described = [("slope", key.target, key.source) for key in sloped]
    described += [("intercept", key.target, str(key.index_)) for key in cuts]
    described += [("difficulty", cuts[k].target, str(cuts[k].index_)) for k in single]
    to_logistic = [
        1.0 if kind == "difficulty" or links[item] == "logit" else LOGISTIC_FACTOR for kind, item, _ in described
    ]
    return _rows(estimates, number, described, (slopes, intercepts, difficulties), np.array(to_logistic))


def _nominal_rows(estimates: Estimates, number: int, categories: list[str]) -> tuple[Rows, Rows]:
    """Equation 19's slopes a and intercepts b, and equation 20's points v = a / 2 and biases exp(b + v . v)."""
    model, reference, group = estimates.model, estimates.solution.groups[0], estimates.solution.groups[number]
    keys = [e.key for e in model.parameters if e.key.group == number and e.key.kind == "path" and not e.is_zero]
    keys = [key for key in keys if key.source in model.factors and key.target in categories]
    paths = {name: [key for key in keys if key.target == name] for name in categories}
    slopes = group.entries_at(keys) * reference.deviations[[model.positions[key.source] for key in keys]]
    intercepts, points = _origins(group, reference.means, paths, number), slopes * 0.5
    squares = Dual.stack([(points[[key.target == name for key in keys]] ** 2.0).total() for name in categories])
    described = [("slope", key.target, key.source) for key in keys] + [("intercept", name, "") for name in categories]
    names = [f"point({key.target}, {key.source})" for key in keys] + [f"bias({name})" for name in categories]
    figures = Dual.stack([points, (intercepts + squares).exp()])
    unfolding = Rows(
        name=names,
        group=[model.groups[number]] * len(names),
        estimate=figures.values,
        se=figures.standard_errors(estimates.covariance),
    )
    return _rows(estimates, number, described, (slopes, intercepts), np.ones(len(described))), unfolding


def irt_table(job: Job, estimates: Estimates) -> dict[str, Any]:
    links = {item.name: item.link for item in job.analysis.items if item.type == "ordinal"}
    categories = [name for item in job.analysis.items if item.type == "nominal" for name in item.responses]
    groups = range(len(estimates.model.groups))
    graded = [rows for number in groups if (rows := _graded_rows(estimates, number, links))]
    nominal = [_nominal_rows(estimates, number, categories) for number in groups if categories]
    return {
        "irt": Rows.joined(graded + [own[0] for own in nominal]),
        "unfolding": Rows.joined([own[1] for own in nominal]),
    }
