"""Finishing a search that has slowed along a flat valley, as it does near an improper solution."""

from collections.abc import Callable

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.numerics import linear
from ogive.numerics.optimiser import P, Search, stopped_by_bounds

_MOST_POLISHING = 40
_LONGEST_POLISH = 0.1
_STEEP = 1e-4


def _newton_step(matrix: Floats, pull: Floats, held: Flags, flattest: float = 0.0) -> tuple[Floats, bool]:
    """Downhill along the axes that bend more than `flattest`, and whether all of them bend upwards."""
    matrix, roots = linear.standardised(np.nan_to_num(matrix[np.ix_(~held, ~held)]))
    bends, axes = np.linalg.eigh(matrix)
    axes, step = axes[:, kept := np.abs(bends) > flattest] / roots[:, None], np.zeros(len(pull))
    step[~held] = axes @ (pull[~held] @ axes / np.abs(bends[kept]))
    return step, bool((bends > 0).all())


def polish(
    at: Callable[[Floats], P | None],
    search: Search[P],
    hessian: Callable[[Floats, P], Floats],
    lower: Floats,
    upper: Floats,
    unit: float,
) -> Search[P]:
    """Newton's steps along a valley so flat that the loss hardly shows progress, until they stop shrinking.

    The floor of such a valley curves, so each step is followed by steps back down to it, across the valley alone.
    """
    last, reach = np.inf, _LONGEST_POLISH
    for _ in range(_MOST_POLISHING):
        search = search._replace(held=stopped_by_bounds(search.free, search.point.pull, lower, upper))
        step, is_convex = _newton_step(hessian(search.free, search.point), search.point.pull, search.held)
        length = float(np.abs(step / (1 + np.abs(search.free))).max())
        if is_convex and (length < 1e-12 or last / 2 < length < 1e-7):
            return search
        point = at(free := np.clip(search.free + step / max(length / reach, 1), lower, upper))
        for _ in range(3):
            if point:
                across = _newton_step(point.information, point.pull, (free == lower) | (free == upper), _STEEP)[0]
                point = at(free := np.clip(free + across, lower, upper))
        if point is None or point.value > search.point.value + 1e-12 * (unit + abs(point.value)):
            reach = min(reach, length) / 3
        else:
            search, last, reach = search._replace(free=free, point=point), length, min(2 * reach, _LONGEST_POLISH)
    return search._replace(converged=False)
