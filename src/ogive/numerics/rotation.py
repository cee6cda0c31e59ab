"""Rotating loadings to simple structure by gradient projection (Jennrich 2001, 2002), from many starts at once.

Unrotated loadings A become A T under an orthogonal T. Under an oblique T, whose columns have length 1, they become
A inv(T)', and the factors' correlations are T' T. Every function takes stacks of matrices.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ogive.arrays import Floats

Criterion: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

STARTS = 30
_MOST_STEPS = 3_000
_GEOMIN_FLOOR = 0.001
_PROMAX_POWER = 4
_NUDGE = 1e-6


def _total(values: Floats) -> Floats:
    return np.asarray(values.sum(axis=(-2, -1)))


def _quartimin(loadings: Floats) -> tuple[Floats, Floats]:
    """The criterion, and its gradient."""
    squares = loadings**2
    others = squares.sum(axis=-1, keepdims=True) - squares
    return _total(squares * others) / 4, loadings * others


def _varimax(loadings: Floats) -> tuple[Floats, Floats]:
    centred = loadings**2 - (loadings**2).mean(axis=-2, keepdims=True)
    return -_total(centred**2) / 4, -loadings * centred


def _geomin(loadings: Floats) -> tuple[Floats, Floats]:
    squares = loadings**2 + _GEOMIN_FLOOR
    means = np.exp(np.log(squares).mean(axis=-1, keepdims=True))
    return _total(means), 2 / loadings.shape[-1] * loadings / squares * means


def _bifactor(loadings: Floats) -> tuple[Floats, Floats]:
    """Quartimin of all the factors but the first (Jennrich & Bentler 2011)."""
    return _quartimin(loadings * (np.arange(loadings.shape[-1]) > 0))


CRITERIA: dict[str, Criterion] = {
    "oblimin": _quartimin,
    "varimax": _varimax,
    "promax": _varimax,
    "geomin": _geomin,
    "bifactor": _bifactor,
}


def towards(target: Floats) -> Criterion:
    """NaN is no target (Browne 1972)."""

    def criterion(loadings: Floats) -> tuple[Floats, Floats]:
        gaps = np.where(np.isnan(target), 0.0, loadings - target)
        return _total(gaps**2), 2 * gaps

    return criterion


def _unit_columns(matrices: Floats) -> Floats:
    return np.asarray(matrices / np.sqrt((matrices**2).sum(axis=-2, keepdims=True)))


def promax(loadings: Floats) -> Floats:
    """From varimax loadings, the oblique T towards their fourth powers (Hendrickson & White 1964)."""
    powers = loadings * np.abs(loadings) ** (_PROMAX_POWER - 1)
    return _unit_columns(np.linalg.inv(np.linalg.solve(loadings.mT @ loadings, loadings.mT @ powers)).mT)


@dataclass(frozen=True)
class Rotation:
    """Kaiser's normalisation gives each item's row the length 1 while the criterion is judged."""

    criterion: Criterion
    is_orthogonal: bool
    is_normalised: bool = False

    def _judged(self, loadings: Floats, turns: Floats) -> tuple[Floats, Floats]:
        """The criterion, and its gradient for T along the constraint."""
        if self.is_normalised:
            loadings = _unit_columns(loadings.mT).mT
        if self.is_orthogonal:
            value, gradient = self.criterion(loadings @ turns)
            inner = turns.mT @ loadings.mT @ gradient
            return value, turns @ (inner - inner.mT) / 2
        inverse = np.linalg.inv(turns)
        value, gradient = self.criterion(rotated := loadings @ inverse.mT)
        gradient = -(rotated.mT @ gradient @ inverse).mT
        return value, gradient - turns * (turns * gradient).sum(axis=-2, keepdims=True)

    def _allowed(self, turns: Floats) -> Floats:
        if not self.is_orthogonal:
            return _unit_columns(turns)
        left, _, right = np.linalg.svd(turns)
        return np.asarray(left @ right)

    def _descend(self, loadings: Floats, turns: Floats, enough: float) -> tuple[Floats, Floats]:
        """Steps have the length of Barzilai & Borwein (1988), halved until the criterion falls."""
        values, gradients = self._judged(loadings, turns)
        lengths = np.full(len(turns), 1 / len(loadings))
        for _ in range(_MOST_STEPS):
            sizes = _total(gradients**2)
            if not len(going := np.flatnonzero((sizes > enough**2) & (lengths > 1e-12))):
                break
            trial = self._allowed(turns[going] - lengths[going, None, None] * gradients[going])
            value, gradient = self._judged(loadings, trial)
            is_lower = value < values[going] - 1e-4 * (lengths * sizes)[going]
            step, change = trial - turns[going], gradient - gradients[going]
            secant = np.nan_to_num(_total(step * change) / _total(change**2))
            lengths[going] = np.where(is_lower, np.where(secant > 0, secant, 2 * lengths[going]), lengths[going] / 2)
            moved = going[is_lower]
            turns[moved], values[moved], gradients[moved] = trial[is_lower], value[is_lower], gradient[is_lower]
        return turns, values

    def conditions(self, loadings: Floats, turns: Floats) -> Floats:
        """What is 0 at a solution: the projected gradient, and the constraint."""
        gram = turns.mT @ turns - np.eye(turns.shape[-1])
        broken = gram if self.is_orthogonal else gram * np.eye(turns.shape[-1])
        gradient = self._judged(loadings, turns)[1]
        return np.concatenate([gradient, np.broadcast_to(broken, gradient.shape)], axis=-1).reshape(
            *gradient.shape[:-2], -1
        )

    def corrections(self, loadings: Floats, turn: Floats, gaps: Floats) -> Floats:
        """The changes in T that would undo these gaps in the conditions, to first order."""
        nudges = _NUDGE * np.eye(turn.size).reshape(-1, *turn.shape)
        slopes = (self.conditions(loadings, turn + nudges) - self.conditions(loadings, turn - nudges)) / (2 * _NUDGE)
        return np.asarray(-gaps @ np.linalg.pinv(slopes, 1e-9)).reshape(*gaps.shape[:-1], *turn.shape)

    def best(self, loadings: Floats, seed: int) -> tuple[Floats, int]:
        """The T with the least criterion, and how many starts reached it."""
        count = loadings.shape[1]
        axes = np.linalg.svd(loadings, full_matrices=False)[2].T
        axes *= np.where((loadings @ axes).sum(axis=0) < 0, -1, 1)  # The starts then depend on the data alone.
        starts = np.linalg.qr(np.random.default_rng(seed).normal(size=(STARTS, count, count)))[0]
        starts[0] = np.eye(count)
        turns, values = self._descend(loadings, axes @ starts, 1e-5)
        turn = turns[np.nanargmin(values)]
        for _ in range(2):
            polished = turn + self.corrections(loadings, turn, gaps := self.conditions(loadings, turn))
            turn = polished if np.abs(self.conditions(loadings, polished)).max() < np.abs(gaps).max() else turn
        return turn, int((values < np.nanmin(values) + 1e-6).sum())
