"""A group's distinct response patterns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.data.coding import Cases
from ogive.ir.analysis import Variable
from ogive.numerics.marginal.terms import People, Terms


class Patterns(NamedTuple):
    """`amounts` is what each pattern counts for, and `of_row` is each row's pattern."""

    people: People
    amounts: Floats
    of_row: Ints


def collapse(cases: Cases, items: Sequence[Variable], centres: Floats | float = 0.0) -> Patterns:
    rows = cases.codes.shape[1]
    is_measured = np.array([item.type == "continuous" for item in items] + [False])
    codes = np.zeros((len(items) + 1, rows), np.uint8)
    codes[np.flatnonzero(~is_measured)[:-1]], codes[is_measured] = cases.codes, np.isnan(cases.numbers)
    people = People(
        codes, np.nan_to_num(np.concatenate([cases.covariates, cases.numbers]) - np.reshape(centres, (-1, 1)))
    )
    if len(people.known):
        return Patterns(people, cases.row_weights, np.arange(rows))
    padded = np.zeros((rows, -(-len(items) // 8) * 8), np.uint8)
    padded[:, : len(items)] = codes[:-1].T
    words = padded.view(np.uint64).T
    order = np.lexsort(words)
    is_first = np.append(True, np.diff(words[:, order]).any(axis=0))
    of_row = np.empty(rows, np.intp)
    of_row[order] = np.cumsum(is_first) - 1
    return Patterns(people.take(order[is_first]), np.bincount(of_row, cases.row_weights).astype(float), of_row)


def predicting_items(terms: Terms) -> list[int]:
    """The items that other terms depend on, which therefore cannot be missing."""
    used = {name for term, own in terms.factoring.variables.items() for name in own if name != term}
    return [row for row, item in enumerate(terms.items) if item.name in used]
