"""Which stages of several jobs are equal, and so run once. Like the plan, this loads no numerical code."""

from collections.abc import Hashable, Sequence

from ogive.data.coding import Coded
from ogive.data.job import Job
from ogive.planner.plan import Step


def stage_keys(job: Job, plan: Sequence[Step]) -> dict[str, Hashable]:
    """For each step that does not depend on the model, everything that it does depend on."""
    if not isinstance(job.source, Coded):
        return {}
    analysis, options = job.analysis, job.analysis.options
    smoothing = options.estimator if analysis.exploration else None
    data = job.source.checksum(), job.layout, analysis.design._replace(id=None)
    statistics = data, options.zerocells, smoothing, analysis.is_ranking
    acov = (
        statistics,
        analysis.needs_whole_acov,
        analysis.is_unit_free,
        analysis.model is None,
        options.errors == "none",
    )
    has_acov = any(step.name == "acov" for step in plan)
    weights = acov, options.estimator, options.errors, options.variance_weight
    causes: dict[str, Hashable] = {
        "statistics": statistics,
        "acov": acov,
        "correlations": acov if has_acov else statistics,
        "baseline": (weights, analysis.terms, analysis.redundant),
        "outline": (statistics, tuple(item.type for item in analysis.items)),
    }
    return {step.name: (step.name, causes[step.name]) for step in plan if step.name in causes}
