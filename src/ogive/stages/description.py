"""The parts of a result that describe the analysis and its sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from ogive.data.coding import Coded
from ogive.data.frequencies import answered_together
from ogive.data.job import Job
from ogive.errors import Notice
from ogive.numerics import linear
from ogive.stages.estimates import Fit
from ogive.stages.rows import Rows
from ogive.stages.sample import Sample
from ogive.stages.sampling import Sampling
from ogive.version import FORMAT, __version__

_FEW_CLUSTERS = 20


def _coverage(source: Coded) -> dict[str, Any]:
    """The share of answers that are there, and the smallest share of a group that answered both of a pair."""
    answers, least = 0.0, 1.0
    for cases in source.groups:
        together = answered_together(cases)
        answers, least = answers + float(together.diagonal().mean()), min(least, float(together.min()) / cases.size)
    return {"answered": answers / sum(cases.size for cases in source.groups), "least_pair_coverage": least}


def _design(job: Job) -> dict[str, Any]:
    source, design = job.source, job.analysis.design
    if not isinstance(source, Coded):
        return {"input": "summary"}
    described: dict[str, Any] = {"input": "cases", "deletion": design.deletion, "left_out": source.left_out}
    described |= _coverage(source) if source.has_gaps else {"answered": 1.0, "least_pair_coverage": 1.0}
    described |= {"frequency": design.frequency, "weight": design.weight, "cluster": design.cluster}
    if design.weight:
        sizes = (
            cases.size**2 / cases.squared_weights.sum() for cases in source.groups if cases.squared_weights is not None
        )
        described["effective_n"] = float(sum(sizes))
    if design.cluster:
        labels = [cases.clusters for cases in source.groups if cases.clusters is not None]
        described["clusters"] = len(np.unique(np.concatenate(labels)))
    return described


def describe_job(job: Job) -> dict[str, Any]:
    analysis, model, design = job.analysis, job.analysis.model, _design(job)
    doubt = (
        f"With only {design.get('clusters')} clusters, the standard errors are too small and the tests are unreliable."
    )
    doubts = [Notice("few-clusters", doubt)] if design.get("clusters", _FEW_CLUSTERS) < _FEW_CLUSTERS else []
    return {
        "format": FORMAT,
        "version": __version__,
        "title": analysis.title,
        "estimator": analysis.options.estimator if model else None,
        "errors": analysis.options.errors,
        "n": sum(job.sizes),
        "groups": Rows(group=analysis.design.groups, n=job.sizes),
        "design": design,
        "converged": True,
        "warnings": [*job.notices, *doubts],
        "remarks": job.remarks,
        "fit": {},
        **dict.fromkeys(("parameters", "irt", "correlations", "reliability", "steps"), ()),
        "spec": job.text,
        "checksum": job.source.checksum(),
        "analysis": analysis,
    }


def describe_sample(sample: Sample, sampling: Sampling | None = None) -> dict[str, Any]:
    """The correlations, and the thresholds and means. Standard errors are for pairs of ordinal items."""
    layout, tables, locations = sample.layout, [], []
    variances = np.full(len(sample.statistics), np.nan)
    if sampling:
        is_known = sample.observed if sampling.guessed is None else sample.observed & ~sampling.guessed
        variances = np.where(is_known, sampling.acov.diagonal, np.nan)
    labels = layout.location_labels()
    for number, (label, group) in enumerate(zip(sample.labels, sample.groups, strict=True)):
        errors = np.sqrt(variances[sample.rows(number)])
        matrix, deviations = linear.standardised(layout.matrix(group.known))
        pair_errors = np.where(np.outer(layout.ordinal, layout.ordinal), layout.matrix(errors, np.nan), np.nan)
        tables.append(
            {"group": label, "variables": layout.names, "matrix": matrix, "se": pair_errors, "deviations": deviations}
        )
        own = layout.locations
        locations.append(Rows(name=labels, group=[label] * len(labels), estimate=group.statistics[own], se=errors[own]))
    return {"correlations": tables, "margins": Rows.joined(locations), "warnings": list(sample.notices)}


def describe_solution(job: Job, fitted: Fit) -> dict[str, Any]:
    """What lets a saved result be used again. The free parameters are in the order of the model's table."""
    estimates = fitted.estimates
    model, groups = estimates.model, estimates.solution.groups
    solution: dict[str, Any] = {"free": estimates.free, "covariance": estimates.covariance}
    solution["shifts"] = estimates.solution.shifts
    solution["covariate_means"] = [group.covariate_means for group in groups]
    solution["covariate_covariances"] = [group.covariate_covariances for group in groups]
    if fitted.has_inference:
        general = fitted.as_general
        solution |= {"minimum": fitted.value, "information": general.information, "meat": general.meat}
        solution |= {} if general.basis is None else {"basis": general.basis}
    described = {"parameterization": model.parameterization, "invariance": model.invariance, "solution": solution}
    return described | {"analysis": replace(job.analysis, model=model)}
