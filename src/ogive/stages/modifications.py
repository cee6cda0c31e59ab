"""The changes to a model that the data ask for most, each as the line to add."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import chdtrc

from ogive.ir.model import Key, Model, covariance_key
from ogive.stages.fitted import Fitted
from ogive.stages.rows import Rows
from ogive.stages.scoretests import REDUNDANT, probe, standardising_factors
from ogive.threads import spans

_MOST_PROBES_AT_ONCE = 700


def _absent_entries(model: Model, group: int) -> Iterator[Key]:
    """Loadings, covariances, direct effects, and paths to what is already predicted."""
    paths = [entry for entry in model.parameters if entry.key.kind == "path" and entry.key.group == group]
    items = [name for name in model.observed if name not in model.covariates]
    indicators = {entry.key.target for entry in paths if entry.loading}
    outcomes = {entry.key.target for entry in paths if not entry.loading}
    predictors = {entry.key.source for entry in paths if not entry.loading} | set(model.factors)
    for target in (*items, *model.factors):
        sources = (*model.factors, *model.covariates) if target in indicators and target in items else ()
        for source in model.positions:
            if source != target and (source in sources or (target in outcomes and source in predictors)):
                yield Key("path", source, target, 0, group)
    for names in (items, model.factors):
        yield from (covariance_key(first, second, group, model.positions) for first, second in combinations(names, 2))


def _candidates(model: Model) -> list[Key]:
    """What is 0, and what invariance holds equal."""
    absent = (key for group in range(len(model.groups)) for key in _absent_entries(model, group))
    keys = [key for key in absent if key not in model.rows or model.parameters[model.rows[key]].is_zero]
    if model.invariance not in (None, "configural"):
        later = (entry for entry in model.parameters if entry.key.group > 0 and entry.key.kind != "scale")
        keys += [
            e.key
            for e in later
            if e.shared is not None or (e.status == "fixed" and e.key.kind != "path" and e.key.target in model.observed)
        ]
    return list(dict.fromkeys(keys))


def modification_table(fitted: Fitted) -> dict[str, Any]:
    model = fitted.model
    if not fitted.has_inference or not (keys := _candidates(model)):
        return {"modifications": ()}
    statistics, changes = np.empty(len(keys)), np.empty(len(keys))
    for some in spans(len(keys), _MOST_PROBES_AT_ONCE):
        scores, information, variance, units = probe(fitted, keys[some])
        statistics[some] = np.where(information.diagonal() > REDUNDANT, scores**2 / variance.diagonal(), np.nan)
        changes[some] = scores / information.diagonal() * units
    order = np.argsort(-statistics, kind="stable")[: np.isfinite(statistics).sum()]
    keys = [keys[k] for k in order.tolist()]
    table = Rows(
        name=[key.name for key in keys],
        group=[model.groups[key.group] for key in keys],
        line=[f"free {model.describe(key)}" for key in keys],
        chi_square=statistics[order],
        p=chdtrc(1, statistics[order]),
        expected_change=changes[order],
        standardized_change=changes[order] * standardising_factors(fitted, keys),
    )
    return {"modifications": table}
