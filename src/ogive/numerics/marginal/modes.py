"""Each person's most likely factors, and the curvature there. The last axis of every array runs over people."""

from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.numerics.marginal.terms import People, Terms
from ogive.threads import run_all, spans

_MOST_STEPS = 200
_NUDGE = 1e-6
_BLOCK_ENTRIES = 400_000
SECONDS_PER_ENTRY = 5e-9


class Modes(NamedTuple):
    """`curvature[i, j]` is minus the log-posterior's second derivative."""

    theta: Floats
    curvature: Floats


def inverses(matrices: Floats) -> Floats:
    """Of positive definite matrices, by Gauss-Jordan elimination."""
    out = matrices.copy()
    for pivot in range(len(out)):
        inverse, column = 1 / out[pivot, pivot], out[:, pivot].copy()
        out[:, pivot], out[pivot, pivot] = 0, 1
        row = out[pivot] * inverse
        out -= column[:, None] * row
        out[pivot] = row
    return out


def roots(matrices: Floats) -> Floats:
    """The lower Cholesky factors."""
    out = np.zeros_like(matrices)
    for j in range(len(out)):
        column = matrices[j:, j] - np.einsum("ikn,kn->in", out[j:, :j], out[j, :j])
        out[j:, j] = column / np.sqrt(column[0])
    return out


def _expand(
    terms: Terms, natural: Floats, people: People, theta: Floats, units: Floats
) -> tuple[Floats, Floats, Floats]:
    """The log-posterior, its gradient, and its curvature from differences of the gradient."""
    value, gradient, curvature = np.zeros(people.size), np.zeros_like(theta), np.zeros((len(theta), *theta.shape))
    for block in terms.blocks:
        own = block.dimensions
        nudges = _NUDGE * units[own, None] * np.eye(len(own), len(own) + 1, 1)
        total, rates = block.evaluate(natural, people, theta[own, None] + nudges[:, :, None])
        slopes = (block.directions(natural) @ rates.reshape(len(rates), -1)).reshape(
            len(own), len(own) + 1, people.size
        )
        value += total[0]
        gradient[own] += slopes[:, 0]
        curvature[own[:, None], own] += (slopes[:, :1] - slopes[:, 1:]) / (_NUDGE * units[own, None])
    return value, gradient, (curvature + curvature.transpose(1, 0, 2)) / 2


def _climb(terms: Terms, natural: Floats, people: People, theta: Floats, units: Floats, enough: float) -> Modes:
    """Newton's method. The log-posterior is concave, so halving any step that lowers it is guard enough."""
    found = Modes(theta.copy(), np.empty((len(theta), *theta.shape)))
    active, best, steps = np.arange(people.size), np.full(people.size, -np.inf), np.zeros_like(theta)
    for _ in range(_MOST_STEPS):
        value, gradient, curvature = _expand(terms, natural, people, theta, units)
        newton = np.einsum("ijn,jn->in", inverses(curvature), gradient)
        gain = (newton * gradient).sum(axis=0)
        is_better = (value >= best - 1e-12 * np.abs(best)) & (gain >= 0) | np.isinf(best)
        newton = np.nan_to_num(newton / np.maximum(np.abs(newton / units[:, None]).max(axis=0, initial=0) / 3, 1))
        theta, steps = theta + np.where(is_better, newton, -steps / 2), np.where(is_better, newton, steps / 2)
        found.theta[:, active], found.curvature[:, :, active] = theta, curvature
        if not len(going := np.flatnonzero(~(is_better & (gain < enough)))):
            break
        best = np.where(is_better, value, best)[going]
        if len(going) < len(active):
            active, people, theta, steps = active[going], people.take(going), theta[:, going], steps[:, going]
    return found


def prior_moments(terms: Terms, natural: Floats, known: Floats) -> tuple[Floats, Floats]:
    """Each person's prior means, and the matrix that turns independent standard normals into deviations from them."""
    if not terms.dimensions:
        return np.empty((0, known.shape[1])), np.empty((0, 0))
    prior = terms.select(terms.dimensions, every_dimension=True)
    slopes, count = np.append(natural, 0.0)[prior.slopes], len(terms.dimensions)
    root = np.linalg.inv(slopes[:, :count])
    return root @ (natural[prior.channels[:, :1]] - slopes[:, count:] @ known), -root


def find_modes(
    terms: Terms, natural: Floats, people: People, enough: float, start: Floats | None = None, prior_weight: float = 1.0
) -> Modes:
    """The search ends when a step's squared length, in posterior standard deviations, is less than `enough`."""
    means, root = prior_moments(terms, natural, people.known)
    theta, units = means if start is None else start, np.sqrt((root**2).sum(axis=1))
    natural = np.where(terms.is_prior, natural * prior_weight**0.5, natural)
    entries = sum(len(block.channels) * (len(block.dimensions) + 1) for block in terms.blocks) + len(units) ** 2

    def share(own: slice) -> Modes:
        return _climb(terms, natural, people.take(own), theta[:, own], units, enough)

    shares = spans(people.size, max(_BLOCK_ENTRIES // entries, 64), 1 + (people.size > 1000))
    parts = run_all(share, shares, 3 * entries * people.size * SECONDS_PER_ENTRY)
    return Modes(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))
