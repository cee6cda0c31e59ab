"""The graph of stages for a job. It names each stage's function, so making it loads no numerical code."""

from collections.abc import Iterator
from typing import NamedTuple

from ogive.data.coding import Coded
from ogive.data.job import Job
from ogive.errors import counted, listing
from ogive.ir.factoring import factorise
from ogive.ir.model import Model
from ogive.planner.sizes import check_sizes


class Step(NamedTuple):
    """`function`, in `ogive.stages`, is called with the values of `needs`. Any dictionary it gives joins the result.

    A need is the job, an earlier step, or an attribute of one. An open step is a function of its remaining argument.
    """

    name: str
    function: str
    needs: tuple[str, ...]
    activity: str
    size: str = ""
    is_open: bool = False


def _needs_acov(job: Job) -> bool:
    analysis, options = job.analysis, job.analysis.options
    if options.estimator in ("dwls", "wls") or any(output.statistic.startswith("acov") for output in analysis.outputs):
        return isinstance(job.source, Coded) or job.source.groups[0].acov is not None
    if options.errors == "efficient":
        return not {"residuals", "reliability"}.isdisjoint(options.reports)
    return options.errors == "sandwich"


def _sample_steps(job: Job, sampling: tuple[str, ...]) -> Iterator[Step]:
    layout, groups = job.layout, len(job.sizes)
    what = "means and covariances" if job.analysis.is_continuous else "thresholds and correlations"
    verb = "estimating" if isinstance(job.source, Coded) else "reading"
    each = f" in each of {groups} groups" if groups > 1 else ""
    size = f"{counted(layout.size, 'statistic')} of {counted(len(layout.names), 'variable')}{each}"
    yield Step("statistics", "statistics.sample_statistics", ("job",), f"{verb} {what}", size)
    if sampling:
        size = f"{layout.size:,} x {layout.size:,}{each}, from {counted(sum(job.sizes), 'case')}"
        yield Step(
            "acov", "sampling.asymptotic_covariance", ("job", "statistics"), "finding their asymptotic covariance", size
        )
    yield Step("correlations", "description.describe_sample", ("statistics", *sampling), "tabulating the statistics")


def _fit_steps(job: Job, fit: Step, figures: Step, statistics: str) -> Iterator[Step]:
    """One model, or several by the same means: the levels of invariance, or the numbers of factors."""
    analysis = job.analysis
    if analysis.preference:
        yield Step("starts", "preferences.started_model", ("job", statistics), "finding start values")
        yield fit._replace(needs=(*fit.needs, "starts"))
        yield Step("stimuli", "preferences.stimulus_table", ("job", "fit.estimates"), "scaling the stimuli")
    elif analysis.exploration:
        yield from (fit._replace(name="fitter", is_open=True), figures._replace(is_open=True))
        size = f"{listing(analysis.exploration.counts)} factors, by {analysis.exploration.rotation}"
        yield Step(
            "solutions",
            "exploration.solutions.explore",
            ("job", statistics, "fitter", "figures"),
            "fitting and rotating",
            size,
        )
        yield Step("fit", "exploration.solutions.chosen_solution", ("solutions",), "choosing a solution")
        yield Step(
            "pattern", "exploration.solutions.exploration_tables", ("job", "solutions", "fit"), "reading the pattern"
        )
    elif analysis.levels:
        yield from (fit._replace(name="fitter", is_open=True), figures._replace(is_open=True))
        names = ", ".join(level.name for level in analysis.levels if level.model)
        yield Step(
            "levels", "steps.fit_levels", ("job", "fitter"), "fitting and comparing the invariance levels", names
        )
        yield Step("fit", "steps.highest_level", ("levels",), "choosing the highest level that holds")
        yield Step("steps", "steps.step_table", ("levels", "fit", "figures"), "finding the items that differ")
    else:
        yield fit
    yield Step("solution", "description.describe_solution", ("job", "fit"), "finding standard errors")


def _marginal_steps(job: Job, model: Model, fitted: str) -> Iterator[Step]:
    reports = job.analysis.options.reports
    size = f"{counted(model.free_count, 'free parameter')}; {factorise(model, 0, job.analysis.items).describe()}"
    yield Step("outline", "marginal.starts.outline_sample", ("job",), "finding statistics to start from")
    fit = Step("fit", "marginal.search.fit_marginal", ("job", "outline"), "maximising the marginal likelihood", size)
    figures = Step("figures", "marginal.goodness.marginal_figures", (), "testing each model")
    yield from _fit_steps(job, fit, figures, "outline.statistics")
    yield Step("indices", "marginal.goodness.marginal_fit_table", (fitted,), "testing the model")
    if "itemfit" in reports:
        yield Step("itemfit", "marginal.itemfit.item_fit_table", (fitted,), "testing each item")


def _moment_steps(job: Job, model: Model, sampling: tuple[str, ...], fitted: str) -> Iterator[Step]:
    analysis, options = job.analysis, job.analysis.options
    free, estimator = model.free_count, options.estimator.upper()
    size = f"{counted(free, 'free parameter')}, df {job.layout.size * len(job.sizes) - analysis.redundant - free:,}"
    yield Step(
        "weights", "objective.choose_objective", ("job", "statistics", *sampling), f"making the {estimator} weights"
    )
    yield Step("baseline", "baseline.baseline_test", ("weights",), "testing the baseline model")
    fit = Step("fit", "fitted.fit_model", ("weights",), f"fitting the model by {estimator}", size)
    figures = Step("figures", "indices.model_figures", ("baseline",), "testing each model")
    yield from _fit_steps(job, fit, figures, "statistics.statistics")
    yield Step("indices", "indices.fit_indices", (fitted, "baseline"), "testing the model")
    yield Step("residuals", "residuals.residual_tables", (fitted,), "finding the residuals")
    if "modifications" in options.reports:
        yield Step("modifications", "modifications.modification_table", (fitted,), "testing modifications")
    if "reliability" in options.reports and not analysis.exploration:
        yield Step("reliability", "reliability.reliability_table", (fitted,), "finding reliabilities")
    if "lisrel" in options.reports:
        yield Step("lisrel", "lisrel.listing.lisrel_table", (fitted,), "finding LISREL's statistics")


def _estimate_steps(job: Job, model: Model) -> Iterator[Step]:
    yield Step("parameters", "parameters.parameter_table", ("fit.estimates",), "standardising the solution")
    if any(entry.key.kind == "path" and not entry.loading for entry in model.parameters):
        yield Step("effects", "parameters.effect_table", ("fit.estimates",), "finding indirect and total effects")
    if not job.analysis.is_continuous and not job.analysis.preference:
        yield Step("irt", "irt.irt_table", ("job", "fit.estimates"), "converting to IRT parameters")
    if job.analysis.options.estimator == "mml" or "reliability" in job.analysis.options.reports:
        function = "marginal.information.marginal_reliability_table"
        yield Step("precision", function, ("job", "fit.estimates"), "finding the reliability of scores")
    yield Step("diagnosis", "diagnosis.diagnose", ("job", "fit.estimates"), "checking the solution")


def make_plan(job: Job) -> list[Step]:
    check_sizes(job)
    steps = [Step("design", "description.describe_job", ("job",), "describing the data")]
    analysis, fitted = job.analysis, "fit.unrotated" if job.analysis.exploration else "fit"
    is_marginal, has_dimensions = analysis.options.estimator == "mml", "dimensions" in analysis.options.reports
    sampling = ("acov",) if not is_marginal and _needs_acov(job) else ()
    if has_dimensions or not is_marginal:
        steps += _sample_steps(job, sampling)
    if has_dimensions:
        steps.append(
            Step("dimensions", "exploration.dimensions.dimension_table", ("job", "statistics"), "shuffling the items")
        )
    if model := analysis.estimated_model:
        steps += _marginal_steps(job, model, fitted) if is_marginal else _moment_steps(job, model, sampling, fitted)
        steps += _estimate_steps(job, model)
    if job.analysis.outputs:
        needs = ("job", "statistics", "acov" if sampling else "nothing", fitted if job.analysis.model else "nothing")
        size = ", ".join(output.path for output in job.analysis.outputs)
        steps.append(Step("save", "saving.save_outputs", needs, "saving statistics", size))
    return steps
