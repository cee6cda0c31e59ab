"""One group's statistics when some variables are ordinal: thresholds first, then each correlation given them."""

import math
from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data.coding import Cases
from ogive.errors import DataError, Problems
from ogive.ir.layout import Layout
from ogive.ir.names import written
from ogive.kernels.tables import EMPTY_CELL, UNOBSERVED
from ogive.numerics.influence import StoredInfluence, TableInfluence
from ogive.stages.casewise import casewise_correlation
from ogive.stages.margins import Margin, linear_margin, probit_margin
from ogive.stages.polychorics import estimate_polychorics, polychoric_influences
from ogive.stages.sample import GroupSample, Influences, covariate_moments
from ogive.threads import run_all, spans

_SECONDS_PER_CASE_AND_PAIR = 1e-7


class _Casewise(NamedTuple):
    """The statistics that tables cannot give, and a row of influences for each. An unobserved one is NaN."""

    statistics: Floats
    influences: Floats


def _margins(cases: Cases, layout: Layout, centred: Floats, where: str) -> list[Margin]:
    codes, numbers = iter(zip(cases.codes, cases.categories.tolist(), strict=True)), iter(cases.numbers)
    margins, problems = [], Problems(DataError)
    for name, is_ordinal in zip(layout.names, layout.is_ordinal, strict=True):
        if is_ordinal:
            margin = probit_margin(*next(codes), centred, cases.row_weights)
            cause = "the covariates predict some of its answers perfectly, so a slope would be infinite"
            remedy = "Leave out the item or the covariate, or join rare categories of either."
        else:
            margin = linear_margin(next(numbers), centred, cases.row_weights)
            cause = "it has too few distinct values, or the covariates determine it"
            remedy = f"Declare it `ordinal {written(name)}`, or leave it out."
        if margin is None:
            problems.add(f"{written(name)} cannot be analysed{where}: {cause}.", remedy)
        else:
            margins.append(margin)
    problems.raise_any()
    return margins


def _casewise(cases: Cases, layout: Layout, wanted: Flags, means: Floats, where: str) -> _Casewise:
    margins = _margins(cases, layout, cases.covariates - means[:, None], where)
    places = np.cumsum(wanted) - 1
    statistics, influences = np.zeros(int(wanted.sum())), np.zeros((int(wanted.sum()), cases.codes.shape[1]))
    count = len(layout.covariates)
    for variable, margin in enumerate(margins):
        is_ordinal, locations = layout.is_ordinal[variable], margin.locations
        own = np.concatenate(
            [
                np.arange(layout.size)[layout.locations_of(variable)],
                layout.slopes.start + variable * count + np.arange(count),
                layout.cell_places[variable, variable : variable + (not is_ordinal)],
            ]
        )
        # The regression was on centred covariates, and the model's thresholds and means are at 0.
        uncentre = np.eye(len(own))
        uncentre[:locations, locations : locations + count] = means if is_ordinal else -means
        if wanted[own].all():
            statistics[places[own]], influences[places[own]] = uncentre @ margin.estimates, uncentre @ margin.influences
    rows, columns = layout.cells
    pairs = np.flatnonzero((wanted & layout.is_pair)[layout.triangle]).tolist()

    def share(some: slice) -> None:
        for pair in pairs[some]:
            place, sides = places[layout.triangle.start + pair], (rows[pair], columns[pair])
            rho = casewise_correlation(margins[sides[0]], margins[sides[1]], cases.row_weights, influences[place])
            measured = [margins[side] for side in sides if not layout.is_ordinal[side]]
            unit = math.prod(float(margin.estimates[-1]) for margin in measured) ** 0.5
            for margin in measured if math.isfinite(rho) else ():
                influences[place] += rho / (2 * margin.estimates[-1]) * margin.influences[-1]
            statistics[place] = rho * unit
            influences[place] *= unit

    run_all(share, spans(len(pairs), 32), len(pairs) * influences.shape[1] * _SECONDS_PER_CASE_AND_PAIR)
    return _Casewise(statistics, influences)


def _given_covariates(cases: Cases, layout: Layout, where: str) -> GroupSample:
    means, covariances = covariate_moments(cases)
    statistics, rows = _casewise(cases, layout, np.ones(layout.size, bool), means, where)
    return GroupSample(
        np.nan_to_num(statistics),
        ~np.isnan(statistics),
        cases.size,
        lambda: Influences(StoredInfluence(rows)),
        covariate_means=means,
        covariate_covariances=covariances,
    )


def ordinal_statistics(cases: Cases, layout: Layout, zerocells: str, where: str) -> GroupSample:
    if layout.covariates:
        return _given_covariates(cases, layout, where)
    found, (rows, columns) = estimate_polychorics(cases, zerocells), layout.cells
    tabled = np.concatenate([layout.ordinal[layout.location_owners], layout.ordinal[rows] & layout.ordinal[columns]])
    categories, thresholds = found.tables.categories, found.tables.thresholds
    is_known = found.status != UNOBSERVED
    statistics, mended = np.empty(layout.size), np.zeros(layout.size, bool)
    in_use = np.arange(thresholds.shape[1]) < categories[:, None] - 1
    statistics[tabled] = np.concatenate([thresholds[in_use], np.where(is_known, np.tanh(found.z), np.nan)])
    mended[tabled & layout.is_pair] = found.status == EMPTY_CELL
    stored: Floats = np.empty((0, cases.codes.shape[1]))
    if not tabled.all():
        statistics[~tabled], stored = _casewise(cases, layout, ~tabled, np.empty(0), where)

    def influences() -> Influences:
        lookups = polychoric_influences(cases, found, is_known)
        addresses, variances = np.zeros((layout.size, 5), np.int64), np.empty(layout.size)
        addresses[tabled], variances[tabled] = lookups.addresses, lookups.variances
        squares = cases.row_weights if cases.squared_weights is None else cases.squared_weights
        variances[~tabled] = np.einsum("ij,ij,j->i", stored, stored, squares)
        places = np.where(tabled, -1, np.cumsum(~tabled) - 1)
        return Influences(TableInfluence(cases.codes, lookups.tables, addresses, stored, places), variances)

    observed = ~np.isnan(statistics)
    return GroupSample(np.where(observed, statistics, 0.0), observed, cases.size, influences, mended)
