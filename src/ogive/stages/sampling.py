"""The asymptotic covariance of the sample statistics, under the sampling design."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data.coding import Cases, Coded
from ogive.data.job import Job
from ogive.data.summary import GroupSummary
from ogive.ir.analysis import Analysis
from ogive.ir.layout import Layout
from ogive.numerics.acov import Acov, DenseAcov, independent
from ogive.numerics.binary import binary_acov
from ogive.numerics.influence import ProductInfluence, StoredInfluence, TableInfluence
from ogive.numerics.streamed import InfluenceAcov
from ogive.stages.sample import GroupSample, Influences, Sample
from ogive.threads import spans

_MOST_STORED = 2_500
_FLOPS_WORTH_SINGLE_PRECISION = 1e8
_FLOPS_WORTH_BITS, _MOST_COUNTED, _MOST_BITS = 2e8, 5_100, 1e9
_BLOCK_ENTRIES = 2_000_000


class Sampling(NamedTuple):
    """Weights come from `groups`, which ignore clusters. `guessed` marks statistics whose error was not given."""

    groups: Sequence[Acov]
    acov: Acov
    guessed: Flags | None = None


def _is_worth_storing(acov: InfluenceAcov) -> bool:
    """Whether the matrix is cheaper than the passes over the cases that a fit would make."""
    size, cases = acov.influence.shape
    return size <= _MOST_STORED and size < 1.5 * cases + 500


def _compact(acov: InfluenceAcov, cases: Cases, analysis: Analysis) -> Acov:
    influence, (size, rows) = acov.influence, acov.influence.shape
    is_plain_binary = cases.weights is None and len(cases.numbers) == 0 and bool((cases.levels == 2).all())
    is_worth_counting = rows * size * size > _FLOPS_WORTH_BITS and size <= _MOST_COUNTED and rows * size < _MOST_BITS
    if isinstance(influence, TableInfluence) and is_plain_binary and is_worth_counting:
        return DenseAcov(binary_acov(influence, acov.factor**2))
    if isinstance(influence, ProductInfluence) and analysis.options.estimator in ("ml", "gls"):
        return acov.stored() if analysis.needs_whole_acov else acov  # Their test needs no norm, the costliest pass.
    return acov.stored() if analysis.needs_whole_acov or _is_worth_storing(acov) else acov


def unclustered(
    influences: Influences, cases: Cases, factor: float, precision: type[np.floating] = np.float64
) -> InfluenceAcov:
    roots = None if cases.squared_weights is None else np.sqrt(cases.squared_weights)
    diagonal = None if influences.variances is None else influences.variances * factor
    return InfluenceAcov(influences.rows, math.sqrt(factor), roots, diagonal, precision)


def clustered(parts: Sequence[InfluenceAcov], groups: Sequence[Cases]) -> InfluenceAcov:
    """From the sums within clusters, times C / (C - 1). A cluster may span groups."""
    labels = [cases.clusters for cases in groups if cases.clusters is not None]
    known, size = np.unique(np.concatenate(labels)), parts[0].influence.shape[0]
    sums = np.zeros((len(parts), size, len(known)))
    for total, part, cases, own in zip(sums, parts, groups, labels, strict=True):
        summed = InfluenceAcov(part.influence, part.factor, cases.weights)
        for some in spans(len(own), max(_BLOCK_ENTRIES // size, 64)):
            order = own[some].argsort(kind="stable")
            present, starts = np.unique(own[some][order], return_index=True)
            total[:, known.searchsorted(present)] += np.add.reduceat(summed.block(some).take(order, 1), starts, axis=1)
    return InfluenceAcov(StoredInfluence(sums.reshape(-1, len(known))), math.sqrt(len(known) / (len(known) - 1)))


def _of_cases(group: GroupSample, cases: Cases, analysis: Analysis) -> InfluenceAcov:
    """Large jobs use single precision, unless the statistics' units or an inverse would magnify its error."""
    assert group.influences is not None
    influences = group.influences()
    (size, count), variances = influences.rows.shape, influences.variances
    is_in_range = variances is not None and bool((np.abs(np.log10(variances[variances > 0])) < 20).all())
    is_large = count * size * size > _FLOPS_WORTH_SINGLE_PRECISION
    is_single = is_large and analysis.is_unit_free and is_in_range and not analysis.needs_whole_acov
    factor = 1.0 if group.incomplete else cases.size / (cases.size - 1)
    return unclustered(influences, cases, factor, np.float32 if is_single else np.float64)


def _normal_theory(layout: Layout, statistics: Floats) -> Floats:
    covariances, (i, j) = layout.matrix(statistics), layout.cells
    matrix = np.zeros((layout.size, layout.size))
    by_i, by_j = covariances[i], covariances[j]
    matrix[layout.triangle, layout.triangle] = by_i[:, i] * by_j[:, j] + by_i[:, j] * by_j[:, i]
    return matrix


def _of_summary(layout: Layout, given: GroupSummary, statistics: Floats) -> DenseAcov:
    """Continuous variables are normal where nothing else is given. As in LISREL, other gaps get a unit weight."""
    is_continuous = not any(layout.is_ordinal)
    matrix = _normal_theory(layout, statistics) if given.acov is None and is_continuous else np.eye(layout.size)
    if is_continuous and layout.locations.stop:
        matrix[layout.locations, layout.locations] = layout.matrix(statistics)
    if given.acov is not None:
        matrix[np.ix_(given.covered, given.covered)] = given.acov
    return DenseAcov(matrix / max(given.size - 1, 1))


def asymptotic_covariance(job: Job, sample: Sample) -> Sampling:
    analysis, source = job.analysis, job.source
    groups: Sequence[Acov]
    if not isinstance(source, Coded):
        groups = [
            _of_summary(job.layout, given, own.statistics)
            for given, own in zip(source.groups, sample.groups, strict=True)
        ]
        guessed = None if analysis.is_continuous else ~np.concatenate([given.covered for given in source.groups])
        return Sampling(groups, independent(groups), guessed)
    groups = parts = [_of_cases(own, cases, analysis) for own, cases in zip(sample.groups, source.groups, strict=True)]
    if analysis.options.errors == "none" and not analysis.needs_whole_acov and not analysis.design.cluster:
        return Sampling(groups, independent(groups))  # Only the diagonal is wanted, for weights.
    if analysis.design.cluster:
        joint, is_tested = clustered(parts, source.groups), analysis.model and analysis.options.errors != "none"
        return Sampling(groups, joint.stored() if is_tested and _is_worth_storing(joint) else joint)
    if analysis.model:
        groups = [_compact(part, cases, analysis) for part, cases in zip(parts, source.groups, strict=True)]
    return Sampling(groups, independent(groups))
