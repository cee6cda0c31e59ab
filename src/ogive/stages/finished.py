"""A result's solution, made again from its record."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ogive.errors import DataError, SpecError
from ogive.ir.analysis import Analysis
from ogive.ir.layout import Layout
from ogive.numerics.moments import MomentModel
from ogive.numerics.solution import Solution


def solution_of(record: Mapping[str, Any]) -> Solution:
    analysis: Analysis = record["analysis"]
    model = analysis.model
    if model is None or not record["converged"]:
        raise SpecError("This needs a model that converged, and the result has none.", "Read the result's warnings.")
    count, groups = len(model.conditioned), len(model.groups)
    try:
        saved = record["solution"]
        moments = MomentModel(model, Layout.of(analysis)).at(np.array(saved["free"], float).reshape(model.free_count))
        shifts = np.array(saved["shifts"], float).reshape(groups, len(model.observed))
        means = np.array(saved["covariate_means"], float).reshape(groups, count)
        covariances = np.array(saved["covariate_covariances"], float).reshape(groups, count, count)
    except (KeyError, TypeError, ValueError, IndexError):
        raise DataError(
            "The saved result is damaged: its `solution` does not fit its model.", "Run the spec again."
        ) from None
    return Solution(moments, list(means), list(covariances), shifts)
