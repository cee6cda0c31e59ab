"""One cell of a Monte Carlo study: a population, a sample size and an analysis. Its replicates, and their summary."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ogive.arrays import Floats
from ogive.data.comparisons import as_comparisons, read_ranks
from ogive.data.coverage import cover
from ogive.data.job import Job
from ogive.data.table import Table
from ogive.data.transform import transformed
from ogive.errors import DataError, SpecError
from ogive.ir.serial import to_plain
from ogive.planner.runner import run_step, value_of
from ogive.stages.diagnosis import improper
from ogive.stages.fitted import Fitted
from ogive.studies.bootstrap import commonest_failures
from ogive.studies.drawing import Drawer
from ogive.studies.ledger import Ledger, fingerprint
from ogive.studies.population import Population
from ogive.studies.refitting import Refit, pinned
from ogive.studies.truth import find_truth

_PILOT_CASES = 300, 20_000
_IMPROPER, _CHI_SQUARE, _DF, _P, _LEADING = range(5)


def pilot_frame(drawer: Drawer, sizes: Sequence[int]) -> pd.DataFrame:
    """Data to bind a model to, once for all its replicates. Every group uses every category."""
    sizes = [int(np.clip(size, *_PILOT_CASES)) for size in sizes]
    random = np.random.default_rng(0)
    columns = drawer.columns(sizes, random)
    for variable in (*drawer.analysis.items, *drawer.analysis.covariates):
        if variable.name in columns and (values := drawer.values.get(variable.name)) is not None:
            for start, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
                columns[variable.name][start + random.choice(size, len(values), replace=False)] = values
    return pd.DataFrame(columns)


def _check_single(job: Job, population: Population) -> None:
    analysis = job.analysis
    if analysis.model is None or analysis.levels or (analysis.exploration and len(analysis.exploration.counts) > 1):
        remedy = "State one: a level of `invariance`, or one number after `explore`."
        raise SpecError("A Monte Carlo study needs one model in each spec.", remedy)
    if analysis.options.bootstrap:
        raise SpecError("A Monte Carlo study cannot bootstrap each replicate.", "Delete `bootstrap`.")
    if analysis.steps and population.analysis.steps:
        remedy = "Delete `recode`, `compute` and `select` from the model."
        raise SpecError("The population's data are already prepared, and would be prepared twice.", remedy)


class Cell:
    """A replicate gives whether it is improper, its test, its estimates and their errors.

    Its data depend on the seed, the population, the sizes and its number, so that all analyses get the same data.
    """

    def __init__(self, population: Population, drawer: Drawer, sizes: Sequence[int], job: Job, seed: int) -> None:
        _check_single(job, population)
        truth, solution = find_truth(job, population), population.solution
        self.truth, self.holds = truth._replace(exact=None), truth.exact is not None
        self.refit = Refit(replace(job, analysis=pinned(job.analysis, truth.exact)), truth.loadings, ["parameters"])
        self.drawer, self.sizes = drawer, list(sizes)
        self.width, self.seconds = _LEADING + 2 * len(truth.rows), self.refit.seconds(sum(sizes))
        given = [[*group.covariate_means, *group.covariate_covariances.ravel()] for group in solution.groups]
        self.stream = [seed, *sizes]
        drawn = to_plain(population.analysis), solution.moments.values.tolist(), given
        self.name = fingerprint(self.stream, drawn, to_plain(job.analysis))

    def _test(self, done: dict[str, Any]) -> tuple[float, float, float]:
        """A moment fit's test needs none of the fit indices."""
        step = next(step for step in self.refit.plan if step.name == "indices")
        if isinstance(fitted := value_of(step.needs[0], done), Fitted):
            return fitted.test.statistic, fitted.test.df, fitted.test.p
        figures = run_step(step, done)["fit"]
        return figures["chi_square"], figures["df"], figures["p"]

    def replicate(self, number: int) -> Floats:
        analysis = self.refit.job.analysis
        columns = self.drawer.columns(self.sizes, np.random.default_rng([number, *self.stream]))
        table = Table("the sample", list(columns), sum(self.sizes), list(columns.values()).__getitem__)
        if analysis.preference and analysis.is_ranking:
            table = as_comparisons(table, analysis.preference, read_ranks(table, analysis.preference))
        table = transformed(table, analysis.steps) if analysis.steps else table
        items, source, _ = cover(table, analysis.items, analysis.covariates, analysis.design)
        if items != analysis.items:
            name = next(item.name for item, own in zip(analysis.items, items, strict=True) if item != own)
            raise DataError(f"A category of {name} was not drawn.")
        done, column, rows = self.refit.run(source), self.truth.column, self.truth.rows
        errors = done["parameters"]["se" if column == "estimate" else "standardized_se"]
        leading = np.array([any(improper(done["estimates"])), *self._test(done)], float)
        return np.concatenate([leading, done["parameters"][column][rows], errors[rows]])


def _mean(name: str, values: Floats) -> dict[str, float]:
    """With its Monte Carlo error, over the replicates in which the figure exists."""
    values = values[np.isfinite(values)]
    error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return {name: values.mean() if len(values) else math.nan, f"{name}_mce": error}


def _rate(name: str, events: Any) -> dict[str, float]:
    rate = float(np.mean(events)) if len(events) else math.nan
    return {name: rate, f"{name}_mce": math.sqrt(rate * (1 - rate) / max(len(events), 1))}


def _parameter(true: float, estimates: Floats, errors: Floats, alpha: float) -> dict[str, float]:
    """Coverage and rejection are those of the Wald interval and test (Morris, White & Crowther 2019)."""
    known, tested = estimates[np.isfinite(estimates)], np.isfinite(estimates) & (errors > 0)
    reach, spread = ndtri(1 - alpha / 2) * errors[tested], known.std(ddof=1) if len(known) > 1 else math.nan
    covered = np.abs(estimates[tested] - true) <= reach if math.isfinite(true) else ()
    return {
        "true": true,
        "mean": _mean("mean", known)["mean"],
        **_mean("bias", known - true),
        "sd": spread,
        "sd_mce": spread / math.sqrt(2 * max(len(known) - 1, 1)),
        **_mean("se", errors[tested]),
        **_rate("coverage", covered),
        **_rate("rejection", np.abs(estimates[tested]) > reach),
    }


def summarise(cell: Cell, ledger: Ledger, alpha: float) -> dict[str, Any]:
    """Failed replicates are counted and left out. Improper ones are counted and kept."""
    is_failed = np.array([bool(failure) for failure in ledger.failures])
    figures, truth = ledger.figures[~is_failed], cell.truth
    estimates, errors = np.split(figures[:, _LEADING:].T, 2)
    tested = figures[np.isfinite(figures[:, _P])]
    parameters = [
        {"name": name, "group": group} | _parameter(true, own, error, alpha)
        for (name, group), true, own, error in zip(truth.names, truth.values.tolist(), estimates, errors, strict=True)
    ]
    return {
        "replicates": len(is_failed),
        "holds": cell.holds,
        "scale": "raw" if cell.holds else "standardized",
        "failed": int(is_failed.sum()),
        **_rate("failure", is_failed),
        **_rate("improper", figures[:, _IMPROPER]),
        "df": _mean("df", tested[:, _DF])["df"],
        **_mean("chi_square", tested[:, _CHI_SQUARE]),
        **_rate("rejection", tested[:, _P] < alpha),
        "failures": commonest_failures(ledger.failures),
        "parameters": parameters,
    }
