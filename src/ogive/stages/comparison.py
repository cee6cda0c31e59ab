"""Comparing two finished results: the checks that they can be compared, and the difference test."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.errors import SpecError
from ogive.ir.analysis import DIAGONAL_ESTIMATORS
from ogive.ir.layout import Layout
from ogive.numerics.losses import LeastSquares
from ogive.numerics.moments import MomentModel, Moments
from ogive.numerics.optimiser import minimise
from ogive.numerics.sparse import Sparse
from ogive.numerics.starts import start_values
from ogive.numerics.weights import unit_free_weight
from ogive.stages.difference import General, difference_test
from ogive.stages.finished import solution_of
from ogive.stages.search import points

# The largest mean squared standardised residual at which one model counts as reproducing another.
_REPRODUCED = 1e-11


def _places(wanted: Layout, own: Layout, groups: int) -> Ints:
    """Where `own` has each of the statistics of `wanted`, through all the groups."""
    within = own.places_of(wanted)
    if own.size != wanted.size or -1 in within:
        raise SpecError("The two models are about different statistics.", "Give them the same items and covariates.")
    return np.asarray(np.add.outer(own.size * np.arange(groups), within).ravel())


def _reproduces(engine: MomentModel, statistics: Floats, start: Floats) -> bool:
    """A model nests another if it fits that one's implied moments exactly (Bentler & Satorra 2010)."""
    at = points(engine.at, LeastSquares(statistics, unit_free_weight(engine.layout, statistics, 1 / len(statistics))))
    for guess in (start, *start_values(engine, statistics.reshape(len(engine.groups), -1))):
        search = minimise(at, np.nan_to_num(guess), engine.table.lower, engine.table.upper, 1e-3)
        if search and search.point.value < _REPRODUCED:
            return True
    return False


def _jacobian(moments: Moments, solution: Mapping[str, Any]) -> Floats:
    """For the parameters that were estimated, which after a rotation are not those that are reported."""
    return (
        moments.jacobian.dense @ np.array(solution["basis"], float) if "basis" in solution else moments.jacobian.dense
    )


def _check_alike(first: Mapping[str, Any], second: Mapping[str, Any]) -> None:
    if any("information" not in record.get("solution", ()) for record in (first, second)):
        cause = "Only models that converged, and that have standard errors, can be compared."
        raise SpecError(cause, "Read each result's warnings.")
    one, other = first["analysis"], second["analysis"]
    if first["checksum"] != second["checksum"] or one.design.groups != other.design.groups:
        remedy = "Fit both to the same rows and variables, with the same coding, groups and weights."
        raise SpecError("The two models were not fitted to the same data.", remedy)
    for setting in ("estimator", "errors", "zerocells"):
        if getattr(one.options, setting) != getattr(other.options, setting):
            raise SpecError(f"The two models differ in their {setting}.", "Fit both in the same way.")
    if {(item.name, item.link) for item in one.items} != {(item.name, item.link) for item in other.items}:
        raise SpecError("The two models differ in their link, so neither nests the other.", "Compare their AIC or BIC.")


def compare_models(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Of two records. The one with fewer parameters is the restricted one."""
    _check_alike(first, second)
    records = sorted((first, second), key=lambda record: len(record["solution"]["information"]))
    (restricted, general), (few, many) = (solution_of(r).moments for r in records), (r["solution"] for r in records)
    places = _places(general.engine.layout, restricted.engine.layout, len(general.groups))
    df = len(many["information"]) - len(few["information"])
    if df == 0 or not _reproduces(general.engine, restricted.statistics[places], np.array(many["free"], float)):
        why = "they have the same degrees of freedom" if df == 0 else "the larger one cannot reproduce the smaller"
        raise SpecError(f"The two models are not nested: {why}.", "Compare their fit indices instead.")
    meat = None if many["meat"] is None else np.array(many["meat"], float)
    is_shifted = first["estimator"] in DIAGONAL_ESTIMATORS
    larger = General(
        Sparse.from_dense(_jacobian(general, many)), np.array(many["information"], float), meat, is_shifted
    )
    test = difference_test(
        few["minimum"] - many["minimum"], df, Sparse.from_dense(_jacobian(restricted, few)[places]), larger
    )
    return {"chi_square": test.statistic, "df": df, "p": test.p, "chi_square_unscaled": test.unscaled}
