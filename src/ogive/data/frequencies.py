"""Counting the coded answers: each category, each pair of variables, and the cells of each pair's table."""

from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.coding import Cases

SPARSE = 5
MOST_CATEGORIES = 4_000
_BLOCK_ENTRIES = 4_000_000


class Tally(NamedTuple):
    """People, not weights. `together`, `empty` and `sparse` have an entry for each pair of variables.

    The last two count cells of the categorical items' tables, and are None past MOST_CATEGORIES in all.
    """

    answers: list[Floats]
    together: Floats
    empty: Floats | None
    sparse: Floats | None


def _products(flags: np.ndarray, people: Floats | None) -> Floats:
    ones = flags.astype(np.float32 if people is None else float)
    return np.asarray(ones @ (ones if people is None else ones * people).T, float)


def tally(cases: Cases) -> Tally:
    categories, people = cases.categories, cases.frequencies
    owners, starts = np.repeat(np.arange(len(categories)), categories), np.cumsum(categories) - categories
    levels = (np.arange(len(owners)) - starts[owners]).astype(np.uint8)[:, None]
    has_cells, count = 0 < len(owners) <= MOST_CATEGORIES, len(cases.codes) + len(cases.numbers)
    together, cells = np.zeros((count, count)), np.zeros((len(owners) * has_cells,) * 2)
    step = max(1000, _BLOCK_ENTRIES // (len(cells) + count))
    for rows in (slice(start, start + step) for start in range(0, cases.codes.shape[1], step)):
        codes, own = cases.codes[:, rows], None if people is None else people[rows]
        together += _products(np.concatenate([codes < categories[:, None], ~np.isnan(cases.numbers[:, rows])]), own)
        if has_cells:
            cells += _products(codes[owners] == levels, own)
    answers = [
        np.bincount(row, people, size)[:size].astype(float) for row, size in zip(cases.codes, categories, strict=True)
    ]
    if not has_cells:
        return Tally(answers, together, None, None)
    empty, sparse = (
        np.add.reduceat(np.add.reduceat(1.0 * (cells < least), starts), starts, 1) for least in (1, SPARSE)
    )
    return Tally(answers, together, empty, sparse)
