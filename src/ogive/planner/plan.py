"""The graph of stages for a job. It names each stage's function, so making it loads no numerical code."""

from collections.abc import Iterator
from typing import NamedTuple

from ogive.data.coding import Coded
from ogive.data.job import Job
from ogive.errors import counted
from ogive.ir.factoring import factorise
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


def _fit_steps(job: Job, fit: Step, figures: Step) -> Iterator[Step]:
    """One model, or each level of invariance by the same means."""
    if not job.analysis.levels:
        yield fit
        return
    names = ", ".join(level.name for level in job.analysis.levels if level.model)
    yield fit._replace(name="fitter", is_open=True)
    yield Step("levels", "steps.fit_levels", ("job", "fitter"), "fitting and comparing the invariance levels", names)
    yield Step("fit", "steps.highest_level", ("levels",), "choosing the highest level that holds")
    yield figures._replace(is_open=True)
    yield Step("steps", "steps.step_table", ("levels", "fit", figures.name), "finding the items that differ")


def _marginal_steps(job: Job) -> Iterator[Step]:
    analysis = job.analysis
    assert analysis.model is not None
    size = f"{counted(analysis.model.free_count, 'free parameter')}; {factorise(analysis.model, 0, analysis.items).describe()}"
    yield Step("outline", "marginal.starts.outline_sample", ("job",), "finding statistics to start from")
    fit = Step("fit", "marginal.fit.fit_marginal", ("job", "outline"), "maximising the marginal likelihood", size)
    yield from _fit_steps(job, fit, Step("figures", "marginal.goodness.marginal_figures", (), "testing each level"))
    yield Step("solution", "description.describe_solution", ("fit",), "finding standard errors")
    yield Step("indices", "marginal.goodness.marginal_fit_table", ("fit",), "testing the model")
    if "itemfit" in analysis.options.reports:
        yield Step("itemfit", "marginal.itemfit.item_fit_table", ("fit",), "testing each item")


def _moment_steps(job: Job, sampling: tuple[str, ...]) -> Iterator[Step]:
    analysis, options = job.analysis, job.analysis.options
    assert analysis.model is not None
    free, estimator = analysis.model.free_count, options.estimator.upper()
    size = f"{counted(free, 'free parameter')}, df {job.layout.size * len(job.sizes) - free:,}"
    yield Step(
        "weights", "objective.choose_objective", ("job", "statistics", *sampling), f"making the {estimator} weights"
    )
    yield Step("baseline", "baseline.baseline_test", ("weights",), "testing the baseline model")
    fit = Step("fit", "fitted.fit_model", ("weights",), f"fitting the model by {estimator}", size)
    yield from _fit_steps(job, fit, Step("figures", "indices.model_figures", ("baseline",), "testing each level"))
    yield Step("indices", "indices.fit_indices", ("fit", "baseline"), "testing the model")
    yield Step("residuals", "residuals.residual_tables", ("fit",), "finding the residuals")
    if "modifications" in options.reports:
        yield Step("modifications", "modifications.modification_table", ("fit",), "testing modifications")
    if "reliability" in options.reports:
        yield Step("reliability", "reliability.reliability_table", ("fit",), "finding reliabilities")
    if "lisrel" in options.reports:
        yield Step("lisrel", "lisrel.lisrel_table", ("fit",), "finding LISREL's statistics")
    yield Step("solution", "description.describe_solution", ("fit",), "finding standard errors")


def _estimate_steps(job: Job) -> Iterator[Step]:
    model = job.analysis.model
    assert model is not None
    yield Step("parameters", "parameters.parameter_table", ("fit.estimates",), "standardising the solution")
    if any(entry.key.kind == "path" and not entry.loading for entry in model.parameters):
        yield Step("effects", "parameters.effect_table", ("fit.estimates",), "finding indirect and total effects")
    if not job.analysis.is_continuous:
        yield Step("irt", "irt.irt_table", ("job", "fit.estimates"), "converting to IRT parameters")
    if job.analysis.options.estimator == "mml" or "reliability" in job.analysis.options.reports:
        function = "marginal.information.marginal_reliability_table"
        yield Step("precision", function, ("job", "fit.estimates"), "finding the reliability of scores")
    yield Step("diagnosis", "diagnosis.diagnose", ("job", "fit.estimates"), "checking the solution")


def make_plan(job: Job) -> list[Step]:
    check_sizes(job)
    steps = [Step("design", "description.describe_job", ("job",), "describing the data")]
    if job.analysis.model and job.analysis.options.estimator == "mml":
        return [*steps, *_marginal_steps(job), *_estimate_steps(job)]
    sampling = ("acov",) if _needs_acov(job) else ()
    steps += _sample_steps(job, sampling)
    if job.analysis.model:
        steps += [*_moment_steps(job, sampling), *_estimate_steps(job)]
    if job.analysis.outputs:
        needs = ("job", "statistics", "acov" if sampling else "nothing", "fit" if job.analysis.model else "nothing")
        size = ", ".join(output.path for output in job.analysis.outputs)
        steps.append(Step("save", "saving.save_outputs", needs, "saving statistics", size))
    return steps
