"""Counting the coded answers: each category, each pair of variables, and the cells of each pair's table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data.coding import Cases
from ogive.threads import spans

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


def _joint_counts(cases: Cases, width: int, flags: Callable[[slice], Flags]) -> Floats:
    """How many people have both of each two flags, which are given for a block of rows."""
    counts, people = np.zeros((width, width)), cases.frequencies
    for rows in spans(cases.codes.shape[1], max(1000, _BLOCK_ENTRIES // width)):
        ones = flags(rows).astype(np.float32 if people is None else float)
        counts += ones @ (ones if people is None else ones * people[rows]).T
    return counts


def answered_together(cases: Cases) -> Floats:
    categories = cases.categories.astype(np.uint8)[:, None]
    return _joint_counts(
        cases,
        len(cases.codes) + len(cases.numbers),
        lambda rows: np.concatenate([cases.codes[:, rows] < categories, ~np.isnan(cases.numbers[:, rows])]),
    )


def tally(cases: Cases) -> Tally:
    categories, people, together = cases.categories, cases.frequencies, answered_together(cases)
    owners, starts = np.repeat(np.arange(len(categories)), categories), np.cumsum(categories) - categories
    levels = (np.arange(len(owners)) - starts[owners]).astype(np.uint8)[:, None]
    answers = [
        np.bincount(row, people, size)[:size].astype(float) for row, size in zip(cases.codes, categories, strict=True)
    ]
    if not 0 < len(owners) <= MOST_CATEGORIES:
        return Tally(answers, together, None, None)
    cells = _joint_counts(cases, len(owners), lambda rows: cases.codes[owners, rows] == levels)
    empty, sparse = (
        np.add.reduceat(np.add.reduceat(1.0 * (cells < least), starts), starts, 1) for least in (1, SPARSE)
    )
    return Tally(answers, together, empty, sparse)
