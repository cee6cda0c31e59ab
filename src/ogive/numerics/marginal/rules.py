"""Rules for the integral of a function that is nearly a standard normal density, from coarse to fine."""

import math
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, roots_genlaguerre

from ogive.arrays import Floats, Ints
from ogive.ir.factoring import Factoring

_POINTS = (3, 5, 7, 9, 11, 15, 21, 31, 45, 71, 111, 171)
_LEAST_DRAWS = 100
_SAMPLED_LEVELS = 7
_MOST_NODES = 60_000


class Grid(NamedTuple):
    """`weights` are for an expectation under the standard normal distribution. Each row of `nodes` is a point."""

    nodes: Floats
    weights: Floats

    @property
    def log_weights(self) -> Floats:
        """For a plain integral."""
        return np.asarray(np.log(self.weights) + 0.5 * (self.nodes**2 + math.log(2 * math.pi)).sum(axis=1))


@cache
def product_grid(dimensions: int, points: int) -> Grid:
    """Gauss-Hermite, without the far corners. Finer grids reach further, so that their gap measures the tails too."""
    line, weights = np.polynomial.hermite_e.hermegauss(points)
    weights = weights / weights.sum()
    places = np.indices((points,) * dimensions).reshape(dimensions, points**dimensions).T
    products = weights[places].prod(axis=1)
    kept = products >= 10.0 ** -(points + 3)
    return Grid(line[places[kept]], products[kept])


@cache
def sampled_grid(dimensions: int, draws: int) -> Grid:
    """Scrambled Sobol points and their mirror images, with exact second moments."""
    from scipy.stats import qmc

    half = ndtri(qmc.Sobol(dimensions, seed=draws).random(draws // 2))
    half = np.linalg.solve(np.linalg.cholesky(half.T @ half / len(half)), half.T).T
    return Grid(np.concatenate([half, -half]), np.full(draws, 1 / draws))


def rotations(random: np.random.Generator, count: int, dimensions: int) -> Floats:
    """Uniformly distributed orthogonal matrices."""
    turns, triangles = np.linalg.qr(random.normal(size=(count, dimensions, dimensions)))
    return np.asarray(turns * np.sign(triangles.diagonal(axis1=1, axis2=2))[:, None])


@cache
def spherical_grid(dimensions: int, level: int) -> Grid:
    """Gauss-Laguerre radii, each with the ends of some random sets of axes (Genz & Monahan 1999).

    It is exact to the third degree. Once it is turned at random, its errors of higher degree have the mean 0.
    """
    halves, weights = roots_genlaguerre(3 + level, dimensions / 2 - 1)
    weights, random = weights / weights.sum(), np.random.default_rng(level)
    counts = np.ceil(_LEAST_DRAWS * 2**level / (2 * dimensions) * np.sqrt(weights) / np.sqrt(weights).sum()).astype(int)
    axes = rotations(random, counts.sum(), dimensions) * np.sqrt(2 * halves).repeat(counts)[:, None, None]
    nodes = np.concatenate([axes, -axes], axis=1).reshape(-1, dimensions)
    return Grid(nodes, (weights / counts / (2 * dimensions)).repeat(2 * dimensions * counts))


class Local(NamedTuple):
    """A block's own nodes, with the specific axis last and fastest. General node m is run `places[m]` of them."""

    nodes: Floats
    places: Ints
    runs: int
    inner_log_weights: Floats


class Rule(NamedTuple):
    """With the blocks' runs one after another, each block's are `spans[b]`, and node m is runs `places[m]` of them."""

    log_weights: Floats
    locals: list[Local]
    spans: list[slice]
    places: Ints


def level_count(factoring: Factoring) -> int:
    if factoring.rule == "sampled":
        return _SAMPLED_LEVELS
    return sum(points ** (len(factoring.general) + bool(factoring.specific)) <= 3 * _MOST_NODES for points in _POINTS)


@cache
def _rule(general: int, is_sampled: bool, level: int, blocks: tuple[tuple[tuple[int, ...], bool], ...]) -> Rule:
    points = _POINTS[1 + level // 2] if is_sampled else _POINTS[level]
    grid = spherical_grid(general, level) if is_sampled else product_grid(general, points)
    locals_ = []
    for axes, has_specific in blocks:
        inner = product_grid(int(has_specific), points)
        outer, places = grid.nodes, np.arange(len(grid.nodes))
        if len(axes) < general and not is_sampled:
            ranks = np.unique(grid.nodes).searchsorted(grid.nodes[:, list(axes)])
            _, firsts, places = np.unique(ranks @ points ** np.arange(len(axes))[::-1], True, True)
            outer = grid.nodes[firsts] * np.isin(np.arange(general), axes)
        last = np.tile(inner.nodes.sum(axis=1), len(outer))
        nodes = np.column_stack([outer.repeat(len(inner.nodes), axis=0), last, np.ones(len(last))])
        locals_.append(Local(nodes, places.ravel(), len(outer), inner.log_weights))
    spans = [slice(*ends) for ends in pairwise(accumulate((local.runs for local in locals_), initial=0))]
    places = np.column_stack([local.places + span.start for local, span in zip(locals_, spans, strict=True)])
    return Rule(grid.log_weights, locals_, spans, places.astype(np.uint32))


def rule_at(factoring: Factoring, level: int) -> Rule:
    blocks = tuple((block.axes, block.specific is not None) for block in factoring.blocks)
    return _rule(len(factoring.general), factoring.rule == "sampled", level, blocks)
