"""The true values of a model's parameters in a population, whatever the identification of either."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.job import Job
from ogive.errors import OgiveError
from ogive.ir.analysis import Analysis
from ogive.ir.model import Key
from ogive.numerics.solution import Solution
from ogive.stages.estimates import Estimates
from ogive.stages.parameters import parameter_table
from ogive.stages.sample import GroupSample, Sample
from ogive.studies.alignment import loadings_of
from ogive.studies.population import Population
from ogive.studies.refitting import Refit, pinned

_REPRODUCED = 1e-6


class Truth(NamedTuple):
    """A value for each of the `rows` of the parameter table, in its `column`: `estimate` or `standardized`.

    `exact` is the model's solution in the population, if it holds there. Replicates are aligned to the `loadings`.
    """

    rows: list[int]
    names: list[tuple[str, str | None]]
    values: Floats
    column: str
    loadings: dict[Key, float]
    exact: Estimates | None


def _recoded(analysis: Analysis, population: Analysis) -> set[str]:
    """The variables that run the other way, or have other categories, than they do in the population."""
    drawn = {variable.name: variable for variable in (*population.items, *population.covariates)}
    changed = set()
    for variable in (*analysis.items, *analysis.covariates):
        if (own := drawn.get(variable.name)) is None:
            changed.add(variable.name)
        elif own.type == "ordinal" and variable.type == "continuous":
            is_falling = own.categories[0][0] > own.categories[-1][0]  # type: ignore[operator]
            changed |= {variable.name} if is_falling != (variable.sign < 0) else set()
        elif (own.sign != variable.sign and not own.categories) or [c[0] for c in own.categories] != [
            c[0] for c in variable.categories
        ]:
            changed |= {variable.name, *variable.responses}
    return changed | {step.column for step in analysis.steps}


def _population_sample(job: Job, population: Population) -> Sample | None:
    """The population's statistics as the job would have them, if it is about the same ones."""
    analysis, drawn, moments = job.analysis, population.analysis, population.solution.moments
    kinds = {(item.name, item.type, item.link) for item in drawn.items}
    if (
        analysis.steps
        or _recoded(analysis, drawn)
        or analysis.design.groups != drawn.design.groups
        or set(job.layout.covariates) != set(moments.engine.layout.covariates)
        or not kinds.issuperset((item.name, item.type, item.link) for item in analysis.items)
    ):
        return None
    wanted = moments.engine.layout.places_of(job.layout)
    order = [moments.engine.layout.covariates.index(name) for name in job.layout.covariates]
    groups = [
        GroupSample(
            group.moments.statistics[wanted],
            np.ones(len(wanted), bool),
            size,
            covariate_means=group.covariate_means[order],
            covariate_covariances=group.covariate_covariances[np.ix_(order, order)],
        )
        for group, size in zip(population.solution.groups, job.sizes, strict=True)
    ]
    return None if -1 in wanted else Sample(job.layout, analysis.design.groups, tuple(groups))


def _fit_to_population(job: Job, population: Population) -> tuple[Estimates | None, bool]:
    """The least squares solution, and whether it reproduces the population."""
    if (sample := _population_sample(job, population)) is not None:
        unweighted = replace(job, analysis=pinned(job.analysis, estimator="uls", errors="none"))
        with suppress(OgiveError):
            estimates = Refit(unweighted, loadings_of(population.solution), ()).run(statistics=sample)["estimates"]
            gaps = np.abs(estimates.solution.moments.statistics - sample.statistics)
            return estimates, bool((gaps < _REPRODUCED * (1 + np.abs(sample.statistics))).all())
    return None, False


def _table(solution: Solution) -> dict[str, Floats]:
    free = np.zeros(solution.model.free_count)
    table: dict[str, Floats] = parameter_table(Estimates(solution, free, None, free > 0, True, []))["parameters"]
    return table


def _by_name(job: Job, population: Population, keys: list[Key], labels: list[str | None]) -> Floats:
    """The population's standardised values. A path or covariance that it lacks, between variables that it has, is 0."""
    table, known = _table(population.solution), population.solution.model
    stated = dict(zip(zip(table["name"], table["group"], strict=True), table["standardized"], strict=True))
    changed, values = _recoded(job.analysis, population.analysis), []
    types = {item.name: item.type for item in population.analysis.items}
    retyped = {item.name for item in job.analysis.items if types.get(item.name) != item.type}
    for key, label in zip(keys, labels, strict=True):
        label = None if len(known.groups) == 1 else label
        is_link = key.source in known.positions and key.target in known.positions and label in known.groups
        mirrored = key._replace(source=key.target, target=key.source) if key.kind == "covariance" else key
        value = stated.get((key.name, label), stated.get((mirrored.name, label), 0.0 if is_link else np.nan))
        is_unlike = {key.source, key.target} & changed or (not key.source and key.target in retyped)
        values.append(np.nan if is_unlike else value)
    return np.array(values)


def find_truth(job: Job, population: Population) -> Truth:
    """For free parameters and defined figures. A model that does not hold is compared on the standardised scale."""
    model = job.analysis.model
    assert model is not None
    entries = sorted(model.parameters, key=lambda entry: (entry.key.kind == "extra", entry.key.group))
    rows = [row for row, entry in enumerate(entries) if entry.status in ("free", "constrained")]
    keys = [entries[row].key for row in rows] + [Key("extra", "", name) for name, _ in model.definitions]
    rows += range(len(entries), len(entries) + len(model.definitions))
    labels = [None if key.kind == "extra" else model.groups[key.group] for key in keys]
    names = [(key.name, label) for key, label in zip(keys, labels, strict=True)]
    estimates, holds = _fit_to_population(job, population)
    loadings = loadings_of(estimates.solution if estimates else population.solution)
    if estimates and holds:
        # What is 0 in the population must be 0 here, and not the search's last step.
        return Truth(
            rows, names, _table(estimates.solution)["estimate"][rows].round(7) + 0.0, "estimate", loadings, estimates
        )
    return Truth(rows, names, _by_name(job, population, keys, labels), "standardized", loadings, None)
