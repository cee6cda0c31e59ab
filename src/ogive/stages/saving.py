"""Saving summary statistics, so that a later spec can read them in place of the data."""

from typing import Any

import numpy as np

from ogive.data.job import Job
from ogive.data.matrices import rows_text, triangle_text
from ogive.files import read_text, write_text
from ogive.ir import limits
from ogive.ir.analysis import Output
from ogive.numerics import linear
from ogive.stages.fitted import Fitted
from ogive.stages.lisrel.files import fortran_text
from ogive.stages.sample import Sample
from ogive.stages.sampling import Sampling
from ogive.stages.underlying import Underlying


def _in_metrics(statistic: str, moments: Underlying) -> str:
    if statistic == "thresholds":
        return rows_text(list(moments.thresholds.values()), list(moments.thresholds))
    if statistic in ("means", "deviations"):
        values = moments.means if statistic == "means" else np.sqrt(moments.covariances.diagonal())
        return rows_text(list(values[:, None]), moments.names)
    return triangle_text(moments.matrix(statistic, 1), moments.names)


def _text(output: Output, job: Job, sample: Sample, sampling: Sampling | None) -> str:
    layout, group = sample.layout, sample.groups[output.group]
    statistics = group.known
    covariances = layout.matrix(statistics)
    if job.analysis.metrics and output.statistic != "acov":
        return _in_metrics(output.statistic, Underlying.of(job, group))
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
    texts: dict[str, str] = {}
    for output in job.analysis.outputs:
        if output.path not in texts:
            texts[output.path] = read_text(job.folder / output.path, limits.MATRIX_BYTES) if output.append else ""
        if output.style == "fortran":
            texts[output.path] += fortran_text(output, job, sample, sampling, fitted)
        else:
            texts[output.path] += _text(output, job, sample, sampling)
    for path, text in texts.items():
        write_text(job.folder / path, text, job.inputs)
    return {"saved": [{"statistic": output.statistic, "path": output.path} for output in job.analysis.outputs]}
