"""Minimisation within bounds: Gauss-Newton steps, with secant corrections where the model fits badly.

Gauss-Newton alone slows to a linear rate when residuals are large. The corrections are those of L-BFGS
(Nocedal 1980), with the Gauss-Newton matrix as the first guess, which is then renewed only now and then.
"""

from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.numerics import linear

# The expected gain of a step is its squared length in standard errors. Below _QUIET, rounding may hide the gain.
_CONVERGED = 1e-13
_QUIET = 1e-7
_MOST_QUIET_STEPS = 25
_LEAST_DAMPING = 1e-11
_MEMORY = 8


class Point(Protocol):
    @property
    def value(self) -> float: ...

    @property
    def pull(self) -> Floats:
        """Minus half the gradient."""

    @property
    def information(self) -> Floats:
        """A positive semi-definite stand-in for half the second derivative."""


P = TypeVar("P", bound=Point)


class Search(NamedTuple, Generic[P]):
    """The optimiser's story. `held` marks the parameters that a bound stops."""

    free: Floats
    point: P
    converged: bool
    iterations: int
    held: Flags


def stopped_by_bounds(free: Floats, pull: Floats, lower: Floats, upper: Floats) -> Flags:
    return ((free <= lower) & (pull < 0)) | ((free >= upper) & (pull > 0))


def _factor(information: Floats, held: Flags, damping: float) -> Floats:
    """The Cholesky factor of the damped matrix, with the held parameters cut loose from the others."""
    matrix = information * np.outer(~held, ~held) if held.any() else information.copy()
    diagonal = information.diagonal()
    diagonal = np.where(diagonal > 0, diagonal, 1.0)
    while damping < 1e12:
        np.fill_diagonal(matrix, diagonal * (1 + damping))
        if (factor := linear.cholesky(matrix)) is not None:
            return factor
        damping *= 100
    return np.eye(len(matrix))


def _direction(factor: Floats, pull: Floats, history: list[tuple[Floats, Floats, float]]) -> Floats:
    shares = []
    for step, change, product in reversed(history):
        shares.append(step @ pull / product)
        pull = pull - shares[-1] * change
    direction = linear.solve(factor, pull)
    for (step, change, product), share in zip(history, reversed(shares), strict=True):
        direction = direction + (share - change @ direction / product) * step
    return direction


def minimise(
    at: Callable[[Floats], P | None],
    start: Floats,
    lower: Floats,
    upper: Floats,
    unit: float = 1.0,
    enough: float = _CONVERGED,
    most: int = 500,
) -> Search[P] | None:
    """`at` gives None where the loss does not exist. `unit` is the loss for an error of one standard error.

    The search ends when the next step's squared length, in standard errors, is less than `enough`.
    """
    free, point = start, at(start)
    if point is None:
        return None
    held, bounded = np.zeros(len(free), bool), bool(np.isfinite(lower).any() or np.isfinite(upper).any())
    history: list[tuple[Floats, Floats, float]] = []
    factor, damping, age, quiet_steps = None, _LEAST_DAMPING, 0, 0
    for iteration in range(most):
        pull = point.pull
        if bounded:
            stopped = stopped_by_bounds(free, pull, lower, upper)
            if (stopped != held).any():
                held, factor, history = stopped, None, []
            pull = pull * ~held
        if factor is None:
            factor, age = _factor(point.information, held, damping), 0
        direction = _direction(factor, pull, history)
        gain = float(pull @ direction)
        quiet = gain < _QUIET * unit + 1e-12 * abs(point.value) and damping < 1e-6
        quiet_steps += quiet
        if (gain < enough * unit and damping < 1e-6) or (quiet and quiet_steps > _MOST_QUIET_STEPS):
            return Search(free, point, True, iteration, held)
        for length in (1.0, 0.4, 0.1):
            moved = free + length * direction
            moved = np.clip(moved, lower, upper) if bounded else moved
            trial = at(moved)
            slack = (
                10 * _QUIET * unit + 1e-11 * abs(point.value)
                if quiet
                else -1e-4 * max(float(pull @ (moved - free)), 0.0)
            )
            if trial is not None and trial.value <= point.value + slack:
                break
        else:
            if damping > 1e8:
                return Search(free, point, quiet_steps > 0, iteration, held)
            damping = damping if history or age else max(10 * damping, 1e-4)
            factor, history = None, []
            continue
        step, change = moved - free, (point.pull - trial.pull) * ~held
        is_leap = point.value - trial.value > max(0.2 * point.value, 30 * unit)
        if is_leap:
            history = []
        elif (product := float(step @ change)) > 1e-3 * gain * length**2:
            history = [*history[1 - _MEMORY :], (step, change, product)]
        age += 1
        if is_leap or length < 1 or damping > _LEAST_DAMPING or age > _MEMORY:
            factor = None
        damping = damping / 10 if damping > 1e-7 else _LEAST_DAMPING
        free, point = moved, trial
    return Search(free, point, False, most, held)
