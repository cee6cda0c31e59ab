"""Using a result on people and items: scores, and response and information curves."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ogive.data.delimited import read_table
from ogive.data.newcases import code_new_cases
from ogive.data.table import Table, from_frame
from ogive.errors import Notice, SpecError, did_you_mean, listing
from ogive.ir.analysis import Analysis
from ogive.planner.runner import computing
from ogive.stages.finished import solution_of
from ogive.stages.marginal.information import ItemCurve, item_curves
from ogive.stages.marginal.measurement import Measurement
from ogive.stages.marginal.scores import score_cases

METHODS = ("eap", "map", "ml")


def _table(data: Any, analysis: Analysis) -> Table:
    if not isinstance(data, Path):
        return from_frame(data)
    variables = (*analysis.items, *analysis.covariates)
    words = {str(value) for each in variables for own in each.categories for value in own} | {
        each.name for each in variables
    }
    return read_table(data, None, words=words, verbatim=analysis.design.id)


def score_frame(record: dict[str, Any], data: Any, method: str) -> tuple[pd.DataFrame, list[Notice]]:
    """A pandas frame keeps its index. The ids come first: the `id` column's, or else the rows' numbers from 1."""
    if method.lower() not in METHODS:
        raise SpecError(
            f"There is no method {method}.", did_you_mean(method, METHODS, f"The methods are {listing(METHODS)}.")
        )
    analysis: Analysis = record["analysis"]
    table, name = _table(data, analysis), analysis.design.id
    with computing("scoring"):
        solution = solution_of(record)
        values, errors, notices = score_cases(solution, analysis.items, code_new_cases(table, analysis), method.lower())
    found = table.find(name) if name else []
    columns = {"id": table.cells(found[0]) if found else np.arange(1, table.size + 1)}
    for factor, own, error in zip(solution.model.factors, values, errors, strict=True):
        columns |= {factor: own, f"{factor}_se": error}
    return pd.DataFrame(columns, data.index if isinstance(data, pd.DataFrame) else None), notices


def curves_of(record: dict[str, Any], scores: Any, group: str | None) -> list[ItemCurve]:
    """In the reference group, unless another is named."""
    labels = record["analysis"].design.groups
    if group is not None and str(group) not in labels:
        raise SpecError(
            f"There is no group {group}.", f"The groups are {listing(labels)}." if labels[0] else "Name none."
        )
    with computing("finding the items' curves"):
        own = Measurement(
            solution_of(record), record["analysis"].items, 0 if group is None else labels.index(str(group))
        )
        return item_curves(own, np.array(scores, float, ndmin=1))


def information_frame(record: dict[str, Any], scores: Any, group: str | None) -> pd.DataFrame:
    index, by_factor = pd.Index(np.array(scores, float, ndmin=1), name="theta"), dict[str, dict[str, Any]]()
    for curve in curves_of(record, index, group):
        by_factor.setdefault(curve.factor, {})[curve.item.name] = curve.information
    frames = {factor: pd.DataFrame(own | {"(test)": sum(own.values())}, index) for factor, own in by_factor.items()}
    return pd.concat(frames, names=["factor"]) if frames else pd.DataFrame()
