"""People's scores on the factors, each from that person's own answers, group and covariates (Bock & Aitkin 1981)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.newcases import NewCases
from ogive.errors import Notice, SpecError, counted
from ogive.ir import limits
from ogive.ir.analysis import Variable
from ogive.numerics.marginal.integral import Integral
from ogive.numerics.marginal.modes import find_modes, inverses
from ogive.numerics.marginal.terms import People
from ogive.numerics.solution import Solution
from ogive.stages.marginal.measurement import Measurement
from ogive.stages.marginal.patterns import collapse, predicting_items
from ogive.stages.marginal.rankings import ranking_posteriors

_AT_THE_MODE = 1e-9
# ML is the mode under a prior of this weight. A score whose error then stays near the prior's has no finite maximum.
_FAINT_PRIOR = 1e-9
_UNBOUNDED_VARIANCE = 1e5
# By the number of dimensions, the level of the rules that gives posterior means to about three decimals.
_EAP_LEVELS = {0: 0, 1: 5, 2: 4, 3: 3}


class Scores(NamedTuple):
    """A row for each factor and a column for each row of data."""

    values: Floats
    errors: Floats
    unplaced: int


def _posterior_means(own: Measurement, people: People) -> tuple[Floats, Floats]:
    """Only a factor without variance of its own needs the covariances, which are then taken from the curvature."""
    factoring = own.terms.factoring
    if len(factoring.general) > limits.SCORED_DIMENSIONS:
        cause = f"EAP would need {len(factoring.general)} dimensions, and the limit is {limits.SCORED_DIMENSIONS}."
        raise SpecError(cause, "Use the method `map`.")
    integral = Integral(own.terms, own.natural, people, np.ones(people.size), is_turned=False)
    level = 3 if factoring.rule == "sampled" else _EAP_LEVELS.get(len(factoring.general) + bool(factoring.specific), 2)
    means, variances = np.split(integral.moments(own.natural, level), 2)
    covariances = inverses(integral.modes.curvature)
    ratios = np.sqrt(variances / covariances.diagonal().T)
    return means, covariances * ratios * ratios[:, None]


def _group_scores(own: Measurement, people: People, method: str) -> tuple[Floats, Floats]:
    if method == "eap" and any(item.type != "continuous" for item in own.items):  # A normal mean is its mode.
        theta, covariances = _posterior_means(own, people)
    else:
        theta, curvature = find_modes(own.terms, own.natural, people, _AT_THE_MODE)
        start = theta
        if method == "ml":
            theta, curvature = find_modes(own.terms, own.natural, people, _AT_THE_MODE * 1e-3, start, _FAINT_PRIOR)
        covariances = inverses(curvature)
    weights = own.readout[:, : len(theta)]
    values = own.readout @ np.vstack([theta, people.known, np.ones(people.size)])
    variances = np.einsum("fi,fin->fn", weights, np.tensordot(weights, covariances, 1))
    if method == "ml":
        drift = weights @ (theta - start)
        # With no answers the faint prior alone sets the error. A likelihood that rises for ever still adds to it.
        is_answered = variances < 0.5 * _prior_floor(own, weights)[:, None] / _FAINT_PRIOR
        is_unbounded = ~(variances < _UNBOUNDED_VARIANCE)
        values = np.where(is_unbounded, np.where(is_answered, np.copysign(np.inf, drift), np.nan), values)
        variances = np.where(is_unbounded, np.abs(values), variances)
    return values, np.sqrt(variances)


def _prior_floor(own: Measurement, weights: Floats) -> Floats:
    """The least variance that the prior leaves each factor: what is left when all else is known."""
    slopes = own.terms.select(own.terms.dimensions, every_dimension=True).directions(own.natural)
    return np.asarray(weights**2 @ (1 / (slopes**2).sum(axis=1)))


def score_cases(solution: Solution, items: Sequence[Variable], new: NewCases, method: str) -> Scores:
    if not solution.model.factors:
        raise SpecError("The model has no factors to score.", "Add one, such as: factor f: y1 - y5")
    if new.preference and new.preference.kind == "ranks" and method != "eap":
        raise SpecError("A ranking's likelihood is flat wherever it is not 0, so only EAP scores exist.", "Use `eap`.")
    if new.preference and method == "ml":
        raise SpecError(
            "Comparisons do not say where a judge's utilities lie, only how they differ.", "Use `eap` or `map`."
        )
    values, errors = np.full((2, len(solution.model.factors), new.size), np.nan)
    unplaced = new.size
    for group, (rows, cases) in enumerate(new.groups):
        if len(rows):
            own, patterns = Measurement(solution, items, group, new.preference is None), collapse(cases, items)
            if new.preference and new.preference.kind == "ranks":
                found, is_known = ranking_posteriors(own.own, new.preference, patterns.people), np.ones(len(rows), bool)
            else:
                found = _group_scores(own, patterns.people, method)
                is_known = patterns.people.codes[predicting_items(own.terms)].sum(axis=0)[patterns.of_row] == 0
            values[:, rows[is_known]], errors[:, rows[is_known]] = (
                each[:, patterns.of_row[is_known]] for each in found
            )
            unplaced -= int(is_known.sum())
    return Scores(values, errors, unplaced)


def score_notices(unplaced: int, infinite: int) -> list[Notice]:
    """From the numbers of rows with no scores, and with an infinite one."""
    notices = []
    if unplaced:
        notices.append(
            Notice(
                "not-scored",
                f"There are no scores for {counted(unplaced, 'row')} with no group or a missing predictor.",
            )
        )
    if infinite:
        message = f"An ML score is infinite in {counted(infinite, 'row')}, whose answers all lie at one end."
        notices.append(Notice("infinite-score", message))
    return notices
