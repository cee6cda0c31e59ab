"""Drawing cases from a population, as the columns of a data file that its spec could read.

The items' latent responses are normal given the covariates. To that, an item with the logit link adds a logistic
residual, and a nominal category a Gumbel one, so that the largest tendency is chosen with its multinomial logit.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ogive.arrays import Floats, Ints
from ogive.errors import SpecError, listing
from ogive.ir import limits
from ogive.ir.analysis import Analysis, Variable
from ogive.ir.conventions import LOGISTIC_DEVIATION
from ogive.ir.model import in_group
from ogive.ir.names import written
from ogive.numerics import linear
from ogive.numerics.solution import GroupSolution
from ogive.studies.population import Population
from ogive.threads import spans

Columns: TypeAlias = dict[str, Any]

_CHUNK_ANSWERS = 2_000_000
_ROUNDING = 1e-9


def _root(covariances: Floats) -> Floats:
    """The symmetric root, which is unique, and exists for the singular matrices of rankings."""
    standardised, deviations = linear.standardised(covariances + 1e-300 * np.eye(len(covariances)))
    sizes, vectors = np.linalg.eigh(standardised)
    return np.asarray(deviations[:, None] * (vectors * np.sqrt(sizes * (sizes > _ROUNDING))) @ vectors.T)


def _values(variable: Variable) -> Any:
    """The value that stands for each category in a file."""
    values = [category[0] for category in variable.categories]
    if all(isinstance(value, int) and 0 <= value < 256 for value in values):
        return np.array(values, np.uint8)
    return np.array(values, object if any(isinstance(value, str) for value in values) else None)


def _check_proper(group: GroupSolution, where: str) -> None:
    residuals, model = group.moments.residuals, group.engine.model
    names, variances = np.array([written(name) for name in model.positions]), residuals.diagonal()
    remedy = "Make the loadings or correlations smaller. A saved result must have no `heywood` warning."
    if (is_wrong := ~(variances >= -_ROUNDING)).any():
        raise SpecError(f"These values leave a negative variance to {listing(names[is_wrong])}{where}.", remedy)
    roots = np.sqrt(np.where(variances > _ROUNDING, variances, 1.0))
    sizes, vectors = np.linalg.eigh(residuals / np.outer(roots, roots))
    if sizes[0] < -1e-7 or not np.isfinite(group.moments.statistics).all():
        involved = listing(names[np.abs(vectors[:, 0]) > 0.1])
        raise SpecError(f"No variables could correlate as these values make {involved} do{where}.", remedy)


class _Covariates:
    """Categories, and numbers that can only be 0 or 1, come with their shares. The rest are normal given those."""

    def __init__(self, variables: Sequence[Variable], means: Floats, covariances: Floats, cases: int) -> None:
        self.means, self.discrete, start = means, list[list[int]](), 0
        for variable in variables:
            own, start = list(range(start, start + len(variable.terms))), start + len(variable.terms)
            variance, spread = covariances[own[0], own[0]], means[own[0]] * (1 - means[own[0]])
            is_binary = any(math.isclose(variance, spread * k, rel_tol=1e-6) for k in (1, cases / max(cases - 1, 1)))
            self.discrete += [own] if variable.type == "nominal" or is_binary else []
        self.given = [term for own in self.discrete for term in own]
        self.normal = [term for term in range(len(means)) if term not in self.given]
        cross = covariances[np.ix_(self.normal, self.given)]
        self.slopes = cross @ np.linalg.pinv(covariances[np.ix_(self.given, self.given)])
        self.root = _root(covariances[np.ix_(self.normal, self.normal)] - self.slopes @ cross.T)

    def draw(self, random: np.random.Generator, size: int) -> Floats:
        terms = np.zeros((len(self.means), size))
        for own in self.discrete:
            terms[own] = self.means[own].cumsum().searchsorted(random.random(size)) == np.arange(len(own))[:, None]
        expected = self.means[self.normal, None] + self.slopes @ (terms[self.given] - self.means[self.given, None])
        terms[self.normal] = expected + self.root @ random.standard_normal((len(self.normal), size))
        return terms


class _Group:
    def __init__(self, analysis: Analysis, group: GroupSolution, cases: int, where: str) -> None:
        _check_proper(group, where)
        moments, layout, items = group.moments, group.engine.layout, analysis.items
        owners = [item for item in items for _ in item.responses]
        own, residuals = slice(0, len(owners)), moments.residuals.copy()
        self.logistic = [k for k, item in enumerate(owners) if item.type == "ordinal" and item.link == "logit"]
        self.gumbel = [k for k, item in enumerate(owners) if item.type == "nominal"]
        apart = self.logistic + self.gumbel
        self.noises = moments.effects[own, apart] * np.sqrt(residuals[apart, apart]) / LOGISTIC_DEVIATION
        self.noises[:, len(self.logistic) :] = moments.effects[own, self.gumbel]
        residuals[apart, apart] = 0
        if residuals[apart].any():
            cause = "Data cannot be drawn with a residual covariance under the logit link."
            raise SpecError(cause, "Put a small factor in its place, or use `link probit`.")
        covariances = moments.effects @ residuals @ moments.effects.T
        if layout.covariates:
            given = group.covariate_means, group.covariate_covariances
            self.slopes, self.intercepts = moments.effects[own, group.engine.conditioned], moments.means[own]
            self.root = _root(covariances[own, own])
        else:  # Among continuous items, covariates are observed variables like the others.
            terms = slice(own.stop, len(layout.names))
            given = moments.means[terms], covariances[terms, terms]
            self.slopes = covariances[own, terms] @ np.linalg.pinv(given[1])
            self.intercepts = moments.means[own] - self.slopes @ given[0]
            self.root = _root(covariances[own, own] - self.slopes @ covariances[terms, own])
        self.covariates = _Covariates(analysis.covariates, *given, cases)
        self.thresholds = np.full((own.stop, max(layout.location_counts)), np.inf)
        for k, item in enumerate(owners):
            cuts = moments.thresholds[layout.locations_of(k)]
            if item.type == "ordinal" and (not len(cuts) or (np.diff(cuts) <= 0).any()):
                cause = (
                    f"The thresholds of {written(item.name)}{where} {'do not rise' if len(cuts) else 'are unknown'}."
                )
                raise SpecError(cause, "Give a value for each, from the lowest.")
            self.thresholds[k, : len(cuts)] = cuts

    def draw(self, random: np.random.Generator, size: int) -> tuple[Floats, Ints, Floats]:
        """The latent responses, how many thresholds each is above, and the covariates' terms."""
        responses = self.root @ random.standard_normal((len(self.root), size)) + self.intercepts[:, None]
        terms = self.covariates.draw(random, size) if self.slopes.size else np.empty((0, size))
        if len(terms):
            responses += self.slopes @ terms
        if self.noises.size:
            noises = random.logistic(size=(len(self.logistic), size)), random.gumbel(size=(len(self.gumbel), size))
            responses += self.noises @ np.concatenate(noises)
        codes = np.zeros(responses.shape, np.uint8)
        for cuts in self.thresholds.T:
            codes += responses > cuts[:, None]
        return responses, codes, terms


class Drawer:
    """It holds only arrays and the IR, and so can be sent to a worker."""

    def __init__(self, population: Population) -> None:
        self.analysis = analysis = population.analysis
        groups = zip(population.solution.groups, population.sizes, analysis.design.groups, strict=True)
        self._groups = [_Group(analysis, group, cases, in_group(label)) for group, cases, label in groups]
        variables = (*analysis.items, *analysis.covariates, *filter(None, [analysis.design.grouping]))
        self.values = {variable.name: _values(variable) for variable in variables if variable.type != "continuous"}

    def checked(self, sizes: Sequence[int]) -> list[int]:
        """A number of cases for each group. One number stands for all."""
        groups = len(self._groups)
        if len(sizes) not in (1, groups) or not all(isinstance(size, int | np.integer) and size > 0 for size in sizes):
            raise SpecError(
                f"The numbers of cases cannot be {listing(sizes)}.",
                "Give a whole number from 1" + f", or one for each of the {groups} groups" * (groups > 1) + ".",
            )
        sizes = [int(size) for size in sizes] * (groups // len(sizes))
        if (answers := sum(sizes) * (len(self.analysis.items) + len(self.analysis.terms))) > limits.SIMULATED_ANSWERS:
            cause = f"That would be {answers:,} answers, and the limit is {limits.SIMULATED_ANSWERS:,}."
            raise SpecError(cause, "Draw fewer cases, or several files with different seeds.")
        return sizes

    def _answers(self, responses: Floats, codes: Ints) -> Columns:
        columns, start, preference = Columns(), 0, self.analysis.preference
        for item in self.analysis.items:
            count = len(item.categories) if item.type == "nominal" else 1
            if item.type == "continuous":
                columns[item.name] = item.sign * responses[start]
            else:
                chosen = codes[start] if item.type == "ordinal" else responses[start : start + count].argmax(axis=0)
                columns[item.name] = self.values[item.name].take(chosen)
            start += count
        if preference is None or preference.kind != "ranks":
            return columns
        ranks = {name: np.ones(codes.shape[1], np.uint8) for name in preference.stimuli}
        if 2 * len(preference.pairs) < len(ranks) * (len(ranks) - 1):
            raise SpecError(
                "Rankings cannot be drawn, since some pairs were never ranked.", "State the model in a spec."
            )
        for name, first, second in preference.pairs:
            is_first = columns.pop(name) == 1
            ranks[first] += ~is_first
            ranks[second] += is_first
        return ranks | columns

    def _chunk(self, group: int, random: np.random.Generator, rows: slice) -> Columns:
        design, size, start = self.analysis.design, rows.stop - rows.start, 0
        responses, codes, terms = self._groups[group].draw(random, size)
        # Every case is drawn alone and counts once, so that the design's statements still hold.
        columns: Columns = {name: np.arange(rows.start, rows.stop) + 1 for name in (design.id, design.cluster) if name}
        columns |= {name: np.ones(size, np.uint8) for name in (design.frequency, design.weight) if name}
        if design.grouping:
            columns[design.grouping.name] = self.values[design.grouping.name].take(np.full(size, group))
        for covariate in self.analysis.covariates:
            own, start = terms[start : start + len(covariate.terms)], start + len(covariate.terms)
            if covariate.type == "nominal":
                columns[covariate.name] = self.values[covariate.name].take((np.arange(len(own)) + 1) @ own.astype(int))
            else:
                columns[covariate.name] = covariate.sign * own[0]
        return columns | self._answers(responses, codes)

    def chunks(self, sizes: Sequence[int], random: np.random.Generator) -> Iterator[Columns]:
        longest, start = max(_CHUNK_ANSWERS // len(self._groups[0].root), 1), 0
        for group, size in enumerate(sizes):
            for rows in spans(size, longest):
                yield self._chunk(group, random, slice(start + rows.start, start + rows.stop))
            start += size

    def columns(self, sizes: Sequence[int], random: np.random.Generator) -> Columns:
        first, *rest = self.chunks(sizes, random)
        return (
            {name: np.concatenate([own, *(chunk[name] for chunk in rest)]) for name, own in first.items()}
            if rest
            else first
        )


def drawn_frames(population: Population, cases: Sequence[int], seed: int | None) -> Iterator[pd.DataFrame]:
    """In chunks. The population's own sizes and seed stand for any that are not given."""
    if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
        raise SpecError(f"The seed cannot be {seed}.", "Give a whole number from 0.")
    drawer, random = (
        Drawer(population),
        np.random.default_rng(population.analysis.options.seed if seed is None else seed),
    )
    return map(pd.DataFrame, drawer.chunks(drawer.checked(cases or population.sizes), random))
