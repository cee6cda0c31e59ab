"""A model fitted to moments, with its standard errors and its test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.ir.model import Key, Model
from ogive.numerics import linear
from ogive.numerics.moments import Moments
from ogive.numerics.solution import Solution
from ogive.numerics.weights import DiagonalWeight, Weight
from ogive.stages.chisquare import ChiSquare, Projection, project, scaled, scaled_and_shifted
from ogive.stages.difference import General
from ogive.stages.estimates import Estimates, Extension
from ogive.stages.incomplete import full_information_covariance
from ogive.stages.objective import Objective
from ogive.stages.search import Found, find_estimates, inverse_information


@dataclass(frozen=True, eq=False)
class Fitted:
    """With J the Jacobian, W the `weight` and G the asymptotic covariance, H = J' W J and the meat is J' W G W J."""

    objective: Objective
    found: Found

    @property
    def moments(self) -> Moments:
        return self.found.search.point.moments

    @property
    def model(self) -> Model:
        return self.moments.engine.model

    @property
    def value(self) -> float:
        return self.found.search.point.value

    @property
    def df(self) -> int:
        return int(self.objective.sample.observed.sum()) - self.objective.job.analysis.redundant - self.model.free_count

    @property
    def has_inference(self) -> bool:
        errors = self.objective.errors
        return self.found.converged and (errors == "efficient" or (errors == "sandwich" and self.bread is not None))

    @property
    def weight(self) -> Weight:
        return self.objective.curvature or self.found.search.point.discrepancy.weight

    @cached_property
    def information(self) -> Floats:
        curvature = self.objective.curvature
        return curvature.information(self.moments.jacobian) if curvature else self.found.search.point.information

    @cached_property
    def bread(self) -> Floats | None:
        is_own = self.objective.curvature is None
        return self.found.bread if is_own else inverse_information(self.information, self.found.search.held)

    @cached_property
    def meat(self) -> Floats:
        return self.objective.acov.quadratic(self.weight.applied_to(self.moments.jacobian))

    @cached_property
    def projection(self) -> Projection | None:
        if not self.has_inference or self.objective.errors != "sandwich" or not isinstance(self.weight, DiagonalWeight):
            return None
        assert self.bread is not None
        return project(
            self.moments.jacobian, self.weight, self.bread, self.objective.sample.is_pair, self.objective.acov
        )

    @property
    def as_general(self) -> General:
        if self.objective.errors != "sandwich":
            return General(self.moments.jacobian, self.found.search.point.information, None, False)
        return General(self.moments.jacobian, self.information, self.meat, isinstance(self.weight, DiagonalWeight))

    def extended(self, keys: Sequence[Key]) -> Extension:
        jacobian, search, variance = self.moments.jacobian_with(keys), self.found.search, None
        if self.objective.errors == "sandwich":
            variance = self.objective.acov.quadratic(self.weight.applied_to(jacobian))
        return Extension(
            jacobian.cross(search.point.discrepancy.pull), self.weight.information(jacobian), variance, search.held
        )

    @cached_property
    def test(self) -> ChiSquare:
        if not self.has_inference:
            return ChiSquare(math.nan, self.df, math.nan, math.nan)
        if self.projection:
            return scaled_and_shifted(self.value, self.df, self.projection, self.objective.acov)
        if self.objective.errors == "sandwich" and self.bread is not None:
            return scaled(self.value, self.df, self.weight, self.bread, self.meat, self.objective.acov)
        return ChiSquare.corrected(self.value, self.df)

    @cached_property
    def covariance(self) -> Floats | None:
        """Of the free parameters. One that rests on a statistic of unknown error has NaN."""
        objective = self.objective
        if self.has_inference and objective.is_incomplete:
            return full_information_covariance(objective, self.found.search)
        if not self.has_inference or (bread := self.bread) is None:
            return None
        covariance = linear.sandwich(bread, self.meat) if objective.errors == "sandwich" else bread.copy()
        if spent := objective.job.analysis.options.spent_cases:
            cases = sum(group.multiplier for group in objective.sample.groups)
            covariance *= cases / (cases - spent) if cases > spent else np.nan
        guessed = objective.sampling.guessed if objective.sampling else None
        if guessed is not None and guessed.any():
            leverage = self.weight.applied_to(self.moments.jacobian).dense[guessed] @ bread
            unknown = np.abs(leverage).max(axis=0) > 1e-8
            covariance[unknown] = covariance[:, unknown] = np.nan
        return covariance

    @cached_property
    def estimates(self) -> Estimates:
        groups, search = self.objective.sample.groups, self.found.search
        scales = np.array([group.scales[: self.moments.engine.observed] for group in self.moments.groups])
        shifts = self.objective.sample.origin_gaps(self.moments.statistics) / scales
        means = [group.covariate_means for group in groups]
        solution = Solution(self.moments, means, [group.covariate_covariances for group in groups], shifts)
        return Estimates(solution, search.free, self.covariance, search.held, self.found.converged, self.found.runaways)


def fit_model(objective: Objective, model: Model | None = None) -> Fitted:
    """The analysis's own model, unless another is given."""
    model = model or objective.job.analysis.model
    assert model is not None
    return Fitted(objective, find_estimates(objective, model))
