"""What `ogive check` and `ogive plan` say about a job that has not been run."""

from collections import Counter
from collections.abc import Sequence

from ogive.data.job import Job
from ogive.errors import counted, listing
from ogive.report.section import Section
from ogive.report.terminal import section_text


def job_text(job: Job) -> str:
    analysis, model = job.analysis, job.analysis.model
    kinds = Counter("binary" if len(item.categories) == 2 else item.type for item in analysis.items)
    rows = [
        ("Cases", f"{sum(job.sizes):,}"),
        ("Variables", listing(f"{count} {kind}" for kind, count in kinds.items())),
    ]
    if len(job.sizes) > 1:
        rows.append(("Groups", listing(analysis.design.groups)))
    if analysis.covariates:
        rows.append(("Covariates", listing(analysis.terms)))
    if model:
        rows.append(
            ("Model", f"{counted(len(model.factors), 'factor')}, {counted(model.free_count, 'free parameter')}")
        )
        rows.append(("Estimator", analysis.options.estimator.upper()))
    return section_text(Section(analysis.title or "Analysis", rows=rows, notes=job.remarks))


def plan_text(steps: Sequence[tuple[str, str, str]]) -> str:
    return section_text(Section("Stages", rows=steps))
