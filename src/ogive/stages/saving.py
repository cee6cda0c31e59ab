"""Saving summary statistics, so that a later spec can read them in place of the data."""

from typing import Any

import numpy as np

from ogive.data.job import Job
from ogive.data.matrices import rows_text, triangle_text
from ogive.files import write_text
from ogive.ir.analysis import Output
from ogive.numerics import linear
from ogive.stages.fitted import Fitted
from ogive.stages.sample import Sample
from ogive.stages.sampling import Sampling


def _text(output: Output, sample: Sample, sampling: Sampling | None) -> str:
    layout, group = sample.layout, sample.groups[output.group]
    statistics = group.known
    covariances = layout.matrix(statistics)
    correlations, deviations = linear.standardised(covariances)
    if output.statistic == "acov":
        assert sampling is not None
        own = sample.rows(output.group)
        return triangle_text(sampling.acov.dense()[own, own] * (group.size - 1))
    if output.statistic in ("correlations", "covariances"):
        return triangle_text(correlations if output.statistic == "correlations" else covariances, layout.names)
    chosen = np.flatnonzero(layout.ordinal == (output.statistic == "thresholds")).tolist()
    rows = [
        deviations[k : k + 1] if output.statistic == "deviations" else statistics[layout.locations_of(k)]
        for k in chosen
    ]
    return rows_text(rows, [layout.names[k] for k in chosen])


def save_outputs(
    job: Job, sample: Sample, sampling: Sampling | None = None, fitted: Fitted | None = None
) -> dict[str, Any]:
    """`sampling.groups[g].dense()` is a group's asymptotic covariance. `fitted` is None where there is no model."""
    for output in job.analysis.outputs:
        write_text(job.folder / output.path, _text(output, sample, sampling), job.inputs)
    return {"saved": [{"statistic": output.statistic, "path": output.path} for output in job.analysis.outputs]}
