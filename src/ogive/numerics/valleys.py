"""Finishing a search that has slowed along a flat valley, as it does near an improper solution."""

from collections.abc import Callable

import numpy as np

from ogive.arrays import Floats
from ogive.numerics import linear
from ogive.numerics.optimiser import P, Search

_MOST_POLISHING = 40
_LONGEST_POLISH = 0.1
_STEEP = 1e-4


def _newton_step(matrix: Floats, pull: Floats, flattest: float = 0.0) -> tuple[Floats, bool]:
    """Downhill along the axes that bend more than `flattest`, and whether all of them bend upwards."""
    matrix, roots = linear.standardised(np.nan_to_num(matrix))
    bends, axes = np.linalg.eigh(matrix)
    axes = axes[:, kept := np.abs(bends) > flattest] / roots[:, None]
    return axes @ (pull @ axes / np.abs(bends[kept])), bool(bends[0] > 0)


def polish(
    at: Callable[[Floats], P | None], search: Search[P], hessian: Callable[[Floats, P], Floats], unit: float
) -> Search[P]:
    """Newton's steps along a valley so flat that the loss hardly shows progress, until they stop shrinking.

    The floor of such a valley curves, so each step is followed by steps back down to it, across the valley alone.
    """
    last, reach = np.inf, _LONGEST_POLISH
    for _ in range(_MOST_POLISHING):
        step, is_convex = _newton_step(hessian(search.free, search.point), search.point.pull)
        length = float(np.abs(step / (1 + np.abs(search.free))).max())
        if is_convex and (length < 1e-12 or last / 2 < length < 1e-7):
            return search
        point = at(free := search.free + step / max(length / reach, 1))
        for _ in range(3):
            point = point and at(free := free + _newton_step(point.information, point.pull, _STEEP)[0])
        if point is None or point.value > search.point.value + 1e-12 * (unit + abs(point.value)):
            reach = min(reach, length) / 3
        else:
            search, last, reach = search._replace(free=free, point=point), length, min(2 * reach, _LONGEST_POLISH)
    return search._replace(converged=False)
