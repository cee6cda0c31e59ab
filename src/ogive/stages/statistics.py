"""The sample statistics of every group, from cases or as given, with what a reader should know about them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ogive.arrays import Flags
from ogive.data.coding import Cases, Coded
from ogive.data.job import Job
from ogive.errors import DataError, Notice, counted, listing
from ogive.ir.layout import Layout
from ogive.ir.model import in_group
from ogive.ir.names import written
from ogive.numerics import linear
from ogive.stages.continuous import continuous_statistics
from ogive.stages.ordinal import ordinal_statistics
from ogive.stages.sample import GroupSample, Sample

_PERFECT = 1 - 1e-10
_STANDARDISED = Notice(
    "correlations-as-covariances",
    "Correlations are analysed as if they were covariances, so the standard errors and the test are right only for "
    "some models. Give the standard deviations or the covariances, if you have them. If the correlations are "
    "polychoric, declare the items ordinal.",
)


def _pairs(layout: Layout, chosen: Flags) -> str:
    rows, columns = (side[chosen[layout.triangle]].tolist() for side in layout.cells)
    return listing(
        f"{written(layout.names[j])} with {written(layout.names[i])}" for i, j in zip(rows, columns, strict=True)
    )


def _refuse_perfect(layout: Layout, group: GroupSample, correlations: np.ndarray, where: str) -> None:
    perfect = layout.is_pair.copy()
    perfect[layout.triangle] &= np.abs(correlations[layout.cells]) > _PERFECT
    if perfect.any():
        remedy = "Leave out one of each pair, or add the two together as one item."
        if group.mended is not None and (perfect & group.mended).any():
            remedy += " Or delete `zerocells none`, so that an empty cell is corrected."
        raise DataError(
            f"The correlation of {_pairs(layout, perfect)}{where} is 1 or -1, so no model can fit it.", remedy
        )


def _table_notices(layout: Layout, group: GroupSample, where: str) -> Iterator[Notice]:
    if group.mended is not None and group.mended.any():
        yield Notice(
            "zero-cell",
            f"The table of {_pairs(layout, group.mended)}{where} has empty cells that would make the correlation "
            "1 or -1. Up to half a count was added, and the correlation depends much on that choice.",
        )
    if not group.observed.all():
        yield Notice(
            "unobserved-pair",
            f"The data hold no correlation of {_pairs(layout, ~group.observed)}{where}: too few cases answered both. "
            f"The fit leaves out {counted((~group.observed).sum(), 'correlation')}, and df is lower by as many.",
        )


def _checked(job: Job, group: GroupSample, where: str) -> tuple[GroupSample, list[Notice]]:
    """Only an exploration by a method that needs a positive definite matrix smooths one that is not."""
    layout, analysis = job.layout, job.analysis
    correlations, deviations = linear.standardised(layout.matrix(group.statistics))
    _refuse_perfect(layout, group, correlations, where)
    notices = list(_table_notices(layout, group, where))
    # The comparisons of a ranking are singular by their nature.
    if not group.observed.all() or analysis.is_ranking or linear.cholesky(correlations) is not None:
        return group, notices
    values, vectors = np.linalg.eigh(correlations)
    involved = [written(layout.names[k]) for k in np.argsort(-np.abs(vectors[:, 0]))[:3]]
    action = "It was not smoothed. Rare categories and few cases are the usual causes."
    if analysis.exploration and analysis.options.estimator in ("principal", "ml", "gls"):
        smoothed = linear.nearest_correlations(correlations)
        i, j = np.unravel_index(np.abs(smoothed - correlations).argmax(), smoothed.shape)
        action = (
            f"This method needs one that is, so it was smoothed. The largest change is "
            f"{smoothed[i, j] - correlations[i, j]:.3f}, for {listing(written(layout.names[k]) for k in (j, i))}."
        )
        group = replace(
            group,
            statistics=layout.pack(group.statistics[layout.locations], smoothed * np.outer(deviations, deviations)),
        )
    message = (
        f"The correlation matrix{where} is not positive definite: its least eigenvalue is {values[0]:.3g}, mostly "
        f"through {listing(involved)}. {action}"
    )
    return group, [*notices, Notice("not-positive-definite", message)]


def group_statistics(job: Job, cases: Cases, where: str) -> GroupSample:
    assert isinstance(job.source, Coded)
    if job.analysis.is_continuous:
        return continuous_statistics(cases, job.layout, job.source.has_gaps, where)
    return ordinal_statistics(cases, job.layout, job.analysis.options.zerocells, where)


def sample_statistics(job: Job) -> Sample:
    source, labels, notices = job.source, job.analysis.design.groups, []
    places = [in_group(label) for label in labels]
    if isinstance(source, Coded):
        groups = [group_statistics(job, cases, where) for cases, where in zip(source.groups, places, strict=True)]
    else:
        groups = [
            GroupSample(np.nan_to_num(own.statistics), ~np.isnan(own.statistics), own.size) for own in source.groups
        ]
        is_doubtful = source.is_standardised and source.groups[0].acov is None
        notices += [_STANDARDISED] * is_doubtful
    checked = [_checked(job, group, where) for group, where in zip(groups, places, strict=True)]
    notices += [notice for _, own in checked for notice in own]
    return Sample(job.layout, labels, tuple(group for group, _ in checked), tuple(notices))
