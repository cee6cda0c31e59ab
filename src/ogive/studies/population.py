"""A model with every value known: from a spec that states them, or from a saved result."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ogive.arrays import Floats
from ogive.errors import Notice, SpecError, listing
from ogive.files import read_text
from ogive.ir import limits
from ogive.ir.analysis import Analysis
from ogive.ir.layout import Layout
from ogive.ir.model import Key, Model
from ogive.language.nodes import Statement
from ogive.language.parser import parse
from ogive.numerics.moments import MomentModel
from ogive.numerics.solution import Solution
from ogive.result.record import read_last_record
from ogive.stages.finished import solution_of
from ogive.studies.blank import bind_for_drawing

DEFAULT_CASES = 1_000


class Population(NamedTuple):
    """`sizes` are the groups' numbers of cases, unless others are asked for. `inputs` are the files that were read."""

    analysis: Analysis
    solution: Solution
    sizes: Sequence[int]
    inputs: tuple[Path, ...] = ()

    @property
    def notices(self) -> list[Notice]:
        """For whoever is given the drawn data."""
        message = "The columns are as they were after `recode`, `compute` and `select`. Analyse them without those."
        return [Notice("already-prepared", message)] if self.analysis.steps else []


def _covariate_moments(analysis: Analysis, binary: set[str]) -> tuple[Floats, Floats]:
    """Independent covariates: standard normal, or with equal shares in their categories."""
    means, covariances = np.zeros(len(analysis.terms)), np.eye(len(analysis.terms))
    for covariate in analysis.covariates:
        if covariate.type == "nominal" or covariate.name in binary:
            own, share = [analysis.terms.index(term) for term in covariate.terms], 1 / max(len(covariate.categories), 2)
            means[own], covariances[np.ix_(own, own)] = share, share * np.eye(len(own)) - share**2
    return means, covariances


def _default(key: Key, analysis: Analysis, means: Floats, covariances: Floats) -> float | None:
    """For what only sets an origin or a unit. An association has none."""
    terms = analysis.terms
    if key.target in terms and key.kind == "mean":
        return float(means[terms.index(key.target)])
    if key.target in terms and key.source in terms and key.kind == "covariance":
        return float(covariances[terms.index(key.source), terms.index(key.target)])
    if key.kind == "threshold":
        return float(ndtri(key.index_ / next(len(it.categories) for it in analysis.items if it.name == key.target)))
    return 0.0 if key.kind == "mean" else 1.0 if key.is_variance or key.kind == "scale" else None


def _stated_values(model: Model, analysis: Analysis, means: Floats, covariances: Floats) -> Floats:
    free, keys = np.full(model.free_count, np.nan), dict[int, Key]()
    for column, entry in zip(model.columns, model.parameters, strict=True):
        if column >= 0:
            keys.setdefault(column, entry.key)
            free[column] = free[column] if entry.value is None else entry.value
    for column in np.flatnonzero(np.isnan(free)).tolist():
        free[column] = _default(keys[column], analysis, means, covariances)
    if unknown := [model.describe(keys[column]) for column in np.flatnonzero(np.isnan(free)).tolist()]:
        raise SpecError(
            f"To draw data, the spec must give a value for {listing(unknown)}.",
            f"Add lines such as: fix {unknown[0]} = 0.5\nOr fit the spec, and draw from the saved result.",
        )
    return free


def stated_population(statements: Sequence[Statement], text: str, folder: Path) -> Population:
    job, sizes = bind_for_drawing(statements, text, folder)
    analysis, model = job.analysis, job.analysis.model
    if model is None or analysis.levels or analysis.exploration:
        raise SpecError("To draw data, the spec must state one model.", "State one, or draw from a saved result.")
    given = (getattr(cases, "covariates", ()) for cases in job.source.groups[:1])
    binary = {name for own in given for name, row in zip(analysis.terms, own, strict=False) if set(row) == {0, 1}}
    means, covariances = _covariate_moments(analysis, binary)
    try:
        moments = MomentModel(model, Layout.of(analysis)).at(_stated_values(model, analysis, means, covariances))
    except np.linalg.LinAlgError:
        raise SpecError("These paths feed back without end, so they imply no data.", "Make them smaller.") from None
    count, groups = len(model.conditioned), len(model.groups)
    solution = Solution(moments, [means[:count]] * groups, [covariances[:count, :count]] * groups)
    return Population(analysis, solution, sizes or [DEFAULT_CASES] * groups, job.inputs)


def fitted_population(record: Mapping[str, Any]) -> Population:
    solution, groups = solution_of(record), record.get("groups")
    try:
        sizes = [
            int(size) for size in (groups["n"] if isinstance(groups, dict) else (own["n"] for own in groups or ()))
        ]
    except (KeyError, TypeError, ValueError):
        sizes = []
    count = len(solution.groups)
    return Population(record["analysis"], solution, sizes if len(sizes) == count else [DEFAULT_CASES] * count)


def read_population(path: Path) -> Population:
    """A saved result gives its last model."""
    if path.suffix.lower() == ".json":
        population = fitted_population(read_last_record(path))
    else:
        text = read_text(path, limits.SPEC_BYTES)
        population = stated_population(parse(text, path.name), text, path.parent)
    return population._replace(inputs=(*population.inputs, path))
