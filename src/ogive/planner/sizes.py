"""What can be refused from sizes alone, before any work is done."""

from ogive.data.coding import Cases, Coded
from ogive.data.job import Job
from ogive.errors import SpecError, counted, listing
from ogive.files import check_output
from ogive.ir import limits
from ogive.ir.factoring import factorise
from ogive.ir.model import Model, in_group
from ogive.ir.names import written

_USE_DWLS = "Use DWLS, the default, which needs no such matrix: estimator dwls"


def _check_count(model: Model, statistics: int) -> None:
    if model.free_count > limits.FREE_PARAMETERS:
        cause = f"The model has {model.free_count:,} free parameters, and the limit is {limits.FREE_PARAMETERS:,}."
        raise SpecError(cause, "Analyse fewer items or groups.")
    if model.free_count > statistics:
        loaded = [
            entry.key.source
            for entry in model.parameters
            if entry.loading and not entry.is_zero and not entry.key.group
        ]
        thin = [written(factor) for factor in model.factors if loaded.count(factor) < 3]
        remedy = f"Give {listing(thin)} at least three indicators, or fix" if thin else "Fix"
        raise SpecError(
            f"The model is not identified: it has {counted(model.free_count, 'free parameter')} for "
            f"{counted(statistics, 'statistic')}, so its degrees of freedom would be {statistics - model.free_count}.",
            f"{remedy} or equate some parameters.",
        )


def _check_full_weights(job: Job) -> None:
    size = job.layout.size
    if size * len(job.sizes) ** 0.5 > limits.DENSE_STATISTICS:
        raise SpecError(
            f"Full WLS would invert a matrix for {size:,} statistics, which takes "
            f"{8e-9 * size * size * len(job.sizes):,.1f} GB a copy. The limit is {limits.DENSE_STATISTICS:,}.",
            _USE_DWLS,
        )
    for cases, label in zip(job.sizes, job.analysis.design.groups, strict=True):
        if isinstance(job.source, Coded) and cases <= size:
            cause = f"Full WLS needs more cases than its {size:,} statistics, and there are {cases:,}{in_group(label)}."
            raise SpecError(cause, _USE_DWLS)


def _check_memory(job: Job) -> None:
    analysis, layout, source = job.analysis, job.layout, job.source
    is_incomplete = isinstance(source, Coded) and analysis.is_continuous and source.has_gaps
    is_dense = is_incomplete or any(output.statistic == "acov" for output in analysis.outputs)
    if is_dense and layout.size * len(job.sizes) ** 0.5 > limits.DENSE_STATISTICS:
        cause = (
            f"This needs a full matrix for {layout.size:,} statistics, and the limit is {limits.DENSE_STATISTICS:,}."
        )
        remedy = "Use `deletion listwise`, or fewer variables." if is_incomplete else "Save it for fewer variables."
        raise SpecError(cause, remedy)
    if isinstance(source, Coded) and not analysis.is_continuous:
        ordinal = sum(layout.is_ordinal)
        stored = layout.size - (0 if layout.covariates else ordinal * (ordinal - 1) // 2)
        rows = sum(cases.codes.shape[1] for cases in source.groups)
        if (layout.covariates or not all(layout.is_ordinal)) and stored * rows > limits.STORED_INFLUENCES:
            raise SpecError(
                f"With covariates or continuous items, {stored:,} statistics of {rows:,} rows need "
                f"{8e-9 * stored * rows:,.0f} GB, and the limit is {8e-9 * limits.STORED_INFLUENCES:,.0f} GB.",
                "Analyse fewer items or a sample of the rows.",
            )


def _check_test(job: Job, model: Model) -> None:
    """The corrected test keeps a number for each statistic and each parameter that several statistics share."""
    groups = len(job.sizes)
    statistics, shared = job.layout.size * groups, model.free_count - job.layout.locations.stop * groups
    if job.analysis.options.errors == "sandwich" and statistics * shared > limits.PROJECTED_STATISTICS:
        cause = (
            f"The test of {shared:,} parameters against {statistics:,} statistics needs matrices of "
            f"{8e-9 * statistics * shared:,.1f} GB, and the limit is {8e-9 * limits.PROJECTED_STATISTICS:,.1f} GB."
        )
        raise SpecError(cause, "Analyse fewer items or groups. For estimates without a test, add: errors none")


def _check_integral(job: Job, model: Model) -> None:
    factorings = [factorise(model, group, job.analysis.items) for group in range(len(job.sizes))]
    if (most := max(len(each.general) + bool(each.specific) for each in factorings)) > limits.DIMENSIONS:
        cause = (
            f"Marginal likelihood would need an integral in {most} dimensions, and the limit is {limits.DIMENSIONS}."
        )
        raise SpecError(cause, "Use DWLS, which needs none: estimator dwls")
    rows = sum(cases.codes.shape[1] for cases in job.source.groups if isinstance(cases, Cases))
    if rows * model.free_count / len(job.sizes) > limits.STORED_INFLUENCES:
        cause = f"Marginal likelihood would keep {model.free_count:,} scores for each of {rows:,} rows: too many."
        raise SpecError(cause, "Use DWLS (estimator dwls), or a sample of the rows.")


def check_sizes(job: Job) -> None:
    analysis = job.analysis
    if model := analysis.estimated_model:
        _check_count(model, job.layout.size * len(job.sizes) - analysis.redundant)
        if analysis.options.estimator == "mml":
            _check_integral(job, model)
        else:
            _check_test(job, model)
        if analysis.options.estimator == "wls":
            _check_full_weights(job)
    _check_memory(job)
    for output in analysis.outputs:
        check_output(job.folder / output.path, job.inputs)
