"""Using a result on people and items: scores, and response and information curves."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ogive.data.newcases import NewCases, code_new_cases
from ogive.data.reading import read_table
from ogive.data.table import Table, from_frame
from ogive.errors import Notice, SpecError, did_you_mean, listing
from ogive.ir.analysis import Analysis
from ogive.planner.runner import computing
from ogive.stages.finished import solution_of
from ogive.stages.marginal.information import ItemCurve, item_curves
from ogive.stages.marginal.measurement import Measurement
from ogive.stages.marginal.scores import score_cases, score_notices
from ogive.threads import spans

METHODS = ("eap", "map", "ml")
_CHUNK_ROWS = 100_000


def _table(data: Any, analysis: Analysis) -> Table:
    if not isinstance(data, Path):
        return from_frame(data)
    variables = (*analysis.items, *analysis.covariates)
    words = {str(value) for each in variables for own in each.categories for value in own} | {
        each.name for each in variables
    }
    return read_table(data, None, words=words, verbatim=analysis.design.id)


def _chunk(new: NewCases, some: slice) -> NewCases:
    groups = []
    for rows, cases in new.groups:
        first, last = rows.searchsorted([some.start, some.stop]).tolist()
        arrays: dict[str, Any] = {
            name: np.ascontiguousarray(getattr(cases, name)[:, first:last])
            for name in ("codes", "numbers", "covariates")
        }
        groups.append((rows[first:last] - some.start, replace(cases, **arrays, size=last - first)))
    return new._replace(size=some.stop - some.start, groups=groups)


def score_chunks(record: dict[str, Any], data: Any, method: str, notices: list[Notice]) -> Iterator[pd.DataFrame]:
    """Every row is checked before the first chunk comes. The warnings join `notices` after the last.

    The ids come first: the `id` column's, or else the rows' numbers from 1.
    """
    if method.lower() not in METHODS:
        raise SpecError(
            f"There is no method {method}.", did_you_mean(method, METHODS, f"The methods are {listing(METHODS)}.")
        )
    analysis: Analysis = record["analysis"]
    table, name, unplaced, infinite = _table(data, analysis), analysis.design.id, 0, 0
    with computing("reading the data"):
        solution, new = solution_of(record), code_new_cases(table, analysis)
    ids = table.cells(table.find(name)[0]) if name and table.find(name) else None
    del table
    for some in spans(new.size, _CHUNK_ROWS):
        with computing("scoring"):
            scores = score_cases(solution, analysis.items, _chunk(new, some), method.lower())
        unplaced, infinite = unplaced + scores.unplaced, infinite + int(np.isinf(scores.values).any(axis=0).sum())
        columns = {"id": np.arange(some.start, some.stop) + 1 if ids is None else ids[some]}
        for factor, own, error in zip(solution.model.factors, scores.values, scores.errors, strict=True):
            columns |= {factor: own, f"{factor}_se": error}
        yield pd.DataFrame(columns)
    notices += score_notices(unplaced, infinite)


def score_frame(record: dict[str, Any], data: Any, method: str) -> tuple[pd.DataFrame, list[Notice]]:
    """A pandas frame keeps its index."""
    notices: list[Notice] = []
    frame = pd.concat(score_chunks(record, data, method, notices), ignore_index=True)
    return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame, notices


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
