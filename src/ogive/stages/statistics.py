"""The sample statistics of every group, from cases or as given, with what a reader should know about them."""

from collections.abc import Iterator

import numpy as np

from ogive.arrays import Flags
from ogive.data.coding import Coded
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
    "some models. Give `deviations` or `covariances` if you have them.",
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


def _notices(layout: Layout, group: GroupSample, where: str) -> Iterator[Notice]:
    correlations = linear.standardised(layout.matrix(group.statistics))[0]
    _refuse_perfect(layout, group, correlations, where)
    if group.mended is not None and group.mended.any():
        yield Notice(
            "zero-cell",
            f"The table of {_pairs(layout, group.mended)}{where} has an empty cell. Up to half a count was added to "
            "it, and the correlation depends much on that choice.",
        )
    if not group.observed.all():
        yield Notice(
            "unobserved-pair",
            f"The data hold no correlation of {_pairs(layout, ~group.observed)}{where}: too few cases answered both. "
            f"The fit leaves out {counted((~group.observed).sum(), 'correlation')}, and df is lower by as many.",
        )
    elif linear.cholesky(correlations) is None:
        values, vectors = np.linalg.eigh(correlations)
        involved = [written(layout.names[k]) for k in np.argsort(-np.abs(vectors[:, 0]))[:3]]
        yield Notice(
            "not-positive-definite",
            f"The correlation matrix{where} is not positive definite: its least eigenvalue is {values[0]:.3g}, mostly "
            f"through {listing(involved)}. It was not smoothed. Rare categories and few cases are the usual causes.",
        )


def sample_statistics(job: Job) -> Sample:
    layout, source, labels = job.layout, job.source, job.analysis.design.groups
    places = [in_group(label) for label in labels]
    notices = []
    if not isinstance(source, Coded):
        groups = [
            GroupSample(np.nan_to_num(given.statistics), ~np.isnan(given.statistics), given.size)
            for given in source.groups
        ]
        notices += [_STANDARDISED] if source.is_standardised and source.groups[0].acov is None else []
    elif job.analysis.is_continuous:
        has_gaps = source.has_gaps
        groups = [continuous_statistics(c, layout, has_gaps, w) for c, w in zip(source.groups, places, strict=True)]
    else:
        zerocells = job.analysis.options.zerocells
        groups = [ordinal_statistics(c, layout, zerocells, w) for c, w in zip(source.groups, places, strict=True)]
    notices += [
        notice for group, where in zip(groups, places, strict=True) for notice in _notices(layout, group, where)
    ]
    return Sample(layout, labels, tuple(groups), tuple(notices))
