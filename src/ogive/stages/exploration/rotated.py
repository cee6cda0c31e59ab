"""A rotated solution, as estimates of the model in which every loading is free.

The rotation T is a function of the unrotated estimates, through the conditions that it meets. Differentiating those
gives the rotated parameters' derivatives, and so their covariance (Archer & Jennrich 1973).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats
from ogive.ir.analysis import Exploration
from ogive.ir.model import Key, Model, covariance_key
from ogive.numerics.moments import MomentModel, Moments
from ogive.numerics.rotation import CRITERIA, Rotation, promax, towards
from ogive.stages.difference import General
from ogive.stages.estimates import Estimates, Extension, Fit

_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Explored:
    """`basis` has the rotated parameters' derivatives for the unrotated ones. `agreeing` starts found this rotation."""

    unrotated: Fit
    estimates: Estimates
    basis: Floats
    agreeing: int

    @property
    def value(self) -> float:
        return self.unrotated.value

    @property
    def model(self) -> Model:
        return self.estimates.model

    @property
    def moments(self) -> Moments:
        return self.estimates.solution.moments

    @property
    def has_inference(self) -> bool:
        return self.unrotated.has_inference

    @property
    def as_general(self) -> General:
        return self.unrotated.as_general._replace(basis=self.basis)

    def extended(self, keys: Sequence[Key]) -> Extension:
        return self.unrotated.extended(keys)


def _rotation(exploration: Exploration) -> Rotation:
    name = exploration.rotation
    criterion = towards(np.array(exploration.target, float)) if name == "target" else CRITERIA[name]
    return Rotation(criterion, exploration.is_orthogonal or name == "promax", name in ("varimax", "promax"))


def _arrangement(loadings: Floats, exploration: Exploration) -> Floats:
    """The matrix that sorts the factors by their sums of squares, and makes each one's loadings sum to more than 0."""
    squares = (loadings**2).sum(axis=0)
    signs = np.where(loadings.sum(axis=0) < 0, -1.0, 1.0)
    if exploration.target:  # The target sets the order, and any sign that it states.
        return np.diag(np.where(np.nan_to_num(np.array(exploration.target, float)).any(axis=0), 1.0, signs))
    squares[0] = np.inf if exploration.rotation == "bifactor" else squares[0]
    return np.asarray(np.diag(signs)[:, np.argsort(-squares, kind="stable")])


def rotate(fit: Fit, model: Model, exploration: Exploration, seed: int) -> Explored:
    """`model` has the same rows as the unrotated one."""
    before, group, rotation = fit.estimates, fit.estimates.solution.groups[0], _rotation(exploration)
    factors, items = model.factors, len(model.observed)
    rows = np.array([[model.rows[Key("path", factor, item)] for factor in factors] for item in model.observed])
    among = np.array([[model.rows[covariance_key(a, b, 0, model.positions)] for a in factors] for b in factors])
    # The first matrix of each stack is at the estimates, and the others have one free parameter nudged.
    steps = _NUDGE * np.maximum(np.abs(before.free), 0.01)[:, None]
    values, deviations = (
        own.values + np.vstack([np.zeros(len(own.values)), steps * own.matrix(len(steps)).T])
        for own in (before.solution.stated, group.deviations[:items])
    )
    standardised = values[:, rows] / deviations[:, :, None]
    turn, agreeing = rotation.best(standardised[0], seed) if len(factors) > 1 else (np.ones((1, 1)), 0)
    gaps = rotation.conditions(standardised, turn)
    turns = turn + rotation.corrections(standardised[0], turn, gaps - gaps[0])
    if exploration.rotation == "promax":
        turns = turns @ promax(standardised @ turns)
    turns = turns @ _arrangement(standardised[0] @ np.linalg.inv(turns[0]).T, exploration)
    values[:, rows], values[:, among] = values[:, rows] @ np.linalg.inv(turns).mT, turns.mT @ turns
    engine = MomentModel(model, fit.moments.engine.layout)
    free = values[:, engine.table.links.rows]
    basis = ((free[1:] - free[0]) / steps).T
    covariance = None if before.covariance is None else basis @ before.covariance @ basis.T
    solution = before.solution.at(engine.at(free[0]))
    estimates = before._replace(solution=solution, free=free[0], covariance=covariance, held=np.zeros(len(basis), bool))
    return Explored(fit, estimates, basis, agreeing)
