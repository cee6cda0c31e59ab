"""Items' response curves, and nodes for the distribution of the factors in a group."""

from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.kernels.responses import CODE_ROW, END
from ogive.numerics.marginal.modes import prior_moments
from ogive.numerics.marginal.rules import product_grid, sampled_grid
from ogive.numerics.marginal.terms import People, Terms

_POINTS = {0: 1, 1: 101, 2: 41, 3: 17}
_DRAWS = 8192


class Curves(NamedTuple):
    """By category and node: the probability, and its logarithm's derivatives for the dimensions and the parameters."""

    chances: Floats
    by_dimension: Floats
    by_parameter: Floats
    span: slice


def curves(
    terms: Terms, natural: Floats, name: str, theta: Floats, known: Floats, moving: Flags | None = None
) -> Curves:
    """Of an item or a factor's prior, at `theta[dimension, node]`, for someone with these `known` values."""
    term = terms.select([name], every_dimension=True)
    count, nodes = max(int(term.channels[:, END].max()), 1), theta.shape[1]
    term = term._replace(terms=np.where(np.arange(term.terms.shape[1]) == CODE_ROW, 0, term.terms))
    people = People(
        np.arange(count, dtype=np.uint8).repeat(nodes)[None], np.repeat(known[:, None], count * nodes, axis=1)
    )
    everywhere = np.tile(theta, count)[:, None]
    total, rates = term.evaluate(natural, people, everywhere)
    wanted = np.zeros(len(natural), bool) if moving is None else moving
    scores = term.scores(natural, people, everywhere, rates, np.ones_like(total), wanted)
    slopes = term.directions(natural) @ rates[:, 0]
    return Curves(
        np.exp(total).reshape(count, nodes),
        slopes.reshape(-1, count, nodes),
        scores.reshape(-1, count, nodes),
        term.span,
    )


def population(terms: Terms, natural: Floats, known: Floats) -> tuple[Floats, Floats]:
    """Nodes `theta[dimension, node]` and their weights."""
    count = len(terms.dimensions)
    grid = product_grid(count, _POINTS[count]) if count in _POINTS else sampled_grid(count, _DRAWS)
    kept = grid.weights > 1e-12
    means, root = prior_moments(terms, natural, known[:, None])
    return means + root @ grid.nodes[kept].T, grid.weights[kept] / grid.weights[kept].sum()
