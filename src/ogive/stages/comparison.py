"""Comparing two finished results: the checks that they can be compared, and the difference test."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.errors import SpecError
from ogive.ir.analysis import Analysis
from ogive.ir.layout import Layout
from ogive.numerics.losses import LeastSquares
from ogive.numerics.moments import MomentModel, Moments
from ogive.numerics.optimiser import minimise
from ogive.numerics.sparse import Sparse
from ogive.numerics.starts import start_values
from ogive.numerics.weights import DiagonalWeight
from ogive.stages.difference import General, difference_test
from ogive.stages.estimates import reported_model
from ogive.stages.search import points

# The largest mean squared standardised residual at which one model counts as reproducing another.
_REPRODUCED = 1e-11


class Finished(NamedTuple):
    """A result's record, with its IR and its implied moments."""

    record: Mapping[str, Any]
    analysis: Analysis
    moments: Moments

    @classmethod
    def of(cls, record: Mapping[str, Any], analysis: Analysis) -> "Finished":
        model = reported_model(analysis, record.get("invariance"))
        if model is None or not record["converged"] or record["solution"]["covariance"] is None:
            cause = "Only models that converged, and that have standard errors, can be compared."
            raise SpecError(cause, "Read each result's warnings.")
        engine = MomentModel(model, Layout.of(analysis))
        return cls(record, analysis, engine.at(np.array(record["solution"]["free"], float)))


def _places(wanted: Layout, own: Layout, groups: int) -> Ints:
    """Where `own` has each of the statistics of `wanted`."""

    def unordered(layout: Layout) -> list[frozenset[str]]:
        return [frozenset(label.split(" <-> ")) for label in layout.labels()]

    places = {label: place for place, label in enumerate(unordered(own))}
    if own.size != wanted.size or places.keys() != set(unordered(wanted)):
        raise SpecError("The two models are about different statistics.", "Give them the same items and covariates.")
    return np.asarray(
        (np.array([places[label] for label in unordered(wanted)]) + own.size * np.arange(groups)[:, None]).ravel()
    )


def _reproduces(general: Moments, statistics: Floats, start: Floats) -> bool:
    """A model nests another if it fits that one's implied moments exactly (Bentler & Satorra 2010)."""
    engine, layout = general.engine, general.engine.layout
    groups = statistics.reshape(len(general.groups), -1)
    roots = np.sqrt(np.abs(layout.matrix(groups[0]).diagonal()))
    slope_units = roots[:, None] * np.ones(len(layout.covariates))
    units = layout.pack(roots[layout.location_owners], np.outer(roots, roots), slope_units)
    at = points(
        engine.at, LeastSquares(statistics, DiagonalWeight(np.tile(units**-2.0, len(groups)) / len(statistics)))
    )
    for guess in (start, *start_values(engine, groups)):
        search = minimise(at, np.nan_to_num(guess), engine.table.lower, engine.table.upper, 1e-3)
        if search and search.point.value < _REPRODUCED:
            return True
    return False


def _check_alike(first: Finished, second: Finished) -> None:
    if (
        first.record["checksum"] != second.record["checksum"]
        or first.analysis.design.groups != second.analysis.design.groups
    ):
        remedy = "Fit both to the same rows and variables, with the same coding, groups and weights."
        raise SpecError("The two models were not fitted to the same data.", remedy)
    for setting in ("estimator", "errors", "zerocells"):
        if getattr(first.analysis.options, setting) != getattr(second.analysis.options, setting):
            raise SpecError(f"The two models differ in their {setting}.", "Fit both in the same way.")


def compare_models(first: Finished, second: Finished) -> dict[str, Any]:
    """The one with more degrees of freedom is the restricted one."""
    _check_alike(first, second)
    restricted, general = sorted((first, second), key=lambda each: -each.record["fit"]["df"])
    fits, solution = (restricted.record["fit"], general.record["fit"]), general.record["solution"]
    places = _places(general.moments.engine.layout, restricted.moments.engine.layout, len(general.moments.groups))
    df = fits[0]["df"] - fits[1]["df"]
    if df == 0 or not _reproduces(
        general.moments, restricted.moments.statistics[places], np.array(solution["free"], float)
    ):
        why = "they have the same degrees of freedom" if df == 0 else "the larger one cannot reproduce the smaller"
        raise SpecError(f"The two models are not nested: {why}.", "Compare their fit indices instead.")
    information = np.array(solution["information"], float)
    meat = None if solution["meat"] is None else np.array(solution["meat"], float)
    is_shifted = general.analysis.options.estimator in ("dwls", "uls")
    value = fits[0]["chi_square_unscaled"] - fits[1]["chi_square_unscaled"]
    jacobian = Sparse.from_dense(restricted.moments.jacobian.dense[places])
    test = difference_test(value, df, jacobian, General(general.moments.jacobian, information, meat, is_shifted))
    return {"chi_square": test.statistic, "df": df, "p": test.p, "chi_square_unscaled": test.unscaled}
