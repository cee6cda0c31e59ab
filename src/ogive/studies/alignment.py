"""Turning a replicate's factors, and ordering them if they were explored, to agree with a reference solution."""

from collections.abc import Mapping

import numpy as np

from ogive.arrays import Floats
from ogive.ir.model import Key, Model, covariance_key
from ogive.numerics.signs import turned_round
from ogive.numerics.solution import Solution
from ogive.stages.estimates import Estimates


def loadings_of(solution: Solution) -> dict[Key, float]:
    model = solution.model
    keys = (entry.key for entry in model.parameters if entry.loading and entry.key.source in model.factors)
    return {key: float(solution.moments.values[model.rows[key]]) for key in keys}


class Alignment:
    """The reference loadings, laid out as the model's paths are: by group, variable and factor."""

    def __init__(self, model: Model, reference: Mapping[Key, float], is_explored: bool) -> None:
        self.is_explored, at = is_explored, model.positions
        self.factors = slice(len(model.observed), len(model.observed) + len(model.factors))
        self.target = np.zeros((len(model.groups), len(at), len(model.factors)))
        for key, value in reference.items():
            if key.source in model.factors and key.target in at and key.group < len(model.groups):
                self.target[key.group, at[key.target], model.factors.index(key.source)] = value

    def _agreement(self, estimates: Estimates) -> Floats:
        """For each group, the product of each reference factor's loadings (rows) with each estimated factor's."""
        groups = estimates.solution.moments.groups
        return np.array([own.T @ group.paths[:, self.factors] for own, group in zip(self.target, groups, strict=True)])

    def _ordered(self, estimates: Estimates) -> Estimates:
        from scipy.optimize import linear_sum_assignment

        model, columns = estimates.model, np.arange(len(estimates.free))
        orders = [linear_sum_assignment(np.abs(own), maximize=True)[1] for own in self._agreement(estimates)]
        if all((np.diff(order) == 1).all() for order in orders):
            return estimates
        names = [dict(zip(model.factors, (model.factors[k] for k in order), strict=True)) for order in orders]
        for column, (key, *_) in zip(model.columns, model.parameters, strict=True):
            source, target = (names[key.group].get(name, name) for name in (key.source, key.target))
            origin = key._replace(source=source, target=target)
            if key.kind == "covariance":
                origin = covariance_key(source, target, key.group, model.positions)
            if column >= 0:
                columns[column] = model.columns[model.rows[origin]]
        covariance = None if estimates.covariance is None else estimates.covariance[np.ix_(columns, columns)]
        return _moved(estimates, estimates.free[columns], covariance)

    def aligned(self, estimates: Estimates) -> Estimates:
        """A factor whose sign a fixed value sets stays as it is."""
        estimates = self._ordered(estimates) if self.is_explored else estimates
        tried: set[tuple[int, ...]] = set()
        while against := {*map(tuple, np.argwhere(self._agreement(estimates).diagonal(0, 1, 2) < 0).tolist())} - tried:
            group, factor = min(against)
            tried.add((group, factor))
            moments = estimates.solution.moments
            free = turned_round(moments.engine, moments.values, {(estimates.model.factors[factor], group)})
            if free is not None:
                signs = np.where(free * estimates.free < 0, -1.0, 1.0)
                covariance = None if estimates.covariance is None else estimates.covariance * np.outer(signs, signs)
                estimates = _moved(estimates, free, covariance)
        return estimates


def _moved(estimates: Estimates, free: Floats, covariance: Floats | None) -> Estimates:
    solution = estimates.solution.at(estimates.solution.moments.engine.at(free))
    return estimates._replace(solution=solution, free=free, covariance=covariance)
