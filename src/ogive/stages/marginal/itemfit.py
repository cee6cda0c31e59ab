"""Each item's S-X2: its answers at each sum score against the model's (Orlando & Thissen 2000; Kang & Chen 2008)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from ogive.arrays import Floats
from ogive.errors import Notice
from ogive.numerics.marginal.curves import curves, population
from ogive.stages.marginal.fit import MarginalFit
from ogive.stages.marginal.goodness import category_scores, why_untestable
from ogive.stages.rows import Rows

_LEAST_EXPECTED = 1.0


def _with_items(sums: Floats, items: Sequence[Floats]) -> Floats:
    """The distribution of the sum score at each node, after more items are added (Lord & Wingersky 1984)."""
    for chances in items:
        sums, before = np.zeros((len(sums) + len(chances) - 1, sums.shape[1])), sums
        for score, chance in enumerate(chances):
            sums[score : score + len(before)] += before * chance
    return sums


def _without_each(sums: Floats, items: Sequence[Floats]) -> Iterator[Floats]:
    if len(items) == 1:
        yield sums
        return
    half = len(items) // 2
    yield from _without_each(_with_items(sums, items[half:]), items[:half])
    yield from _without_each(_with_items(sums, items[:half]), items[half:])


def _runs(is_enough: Any, cells: Floats) -> list[Floats]:
    """Join neighbours until each run is enough. What is left over joins the last."""
    runs, waiting = [], np.zeros_like(cells[0])
    for cell in cells:
        if is_enough(waiting := waiting + cell):
            runs.append(waiting)
            waiting = np.zeros_like(cell)
    return [*runs[:-1], runs[-1] + waiting] if runs else [waiting]


def _pearson(observed: Floats, expected: Floats) -> tuple[float, int]:
    """Over a table of sum scores by categories, with the number of cells that are free to vary."""
    rows = _runs(lambda row: (row[:, 1] >= _LEAST_EXPECTED).sum() > 1, np.stack([observed, expected], axis=2))
    cells = [np.array(_runs(lambda cell: cell[1] >= _LEAST_EXPECTED, row)) for row in rows]
    return sum(float(((own[:, 0] - own[:, 1]) ** 2 / own[:, 1]).sum()) for own in cells), sum(
        len(own) - 1 for own in cells
    )


def _group_rows(fit: MarginalFit, group: int) -> Rows:
    terms, natural, patterns = fit.mapping.groups[group], fit.search.point.naturals[group], fit.patterns[group]
    theta, weights = population(terms, natural, nothing := np.empty(0))
    found = [curves(terms, natural, item.name, theta, nothing) for item in terms.items]
    scores = [category_scores(item, own).astype(int) for item, own in zip(terms.items, found, strict=True)]
    codes = patterns.people.codes[:-1]
    is_complete = (codes < np.array([len(own) for own in scores])[:, None]).all(axis=0)
    answers, amounts = (
        np.array([own[row[is_complete]] for own, row in zip(scores, codes, strict=True)]),
        patterns.amounts[is_complete],
    )
    chances, totals = (
        [own.chances[order.argsort()] for own, order in zip(found, scores, strict=True)],
        answers.sum(axis=0),
    )
    statistics, dfs = np.empty(len(found)), np.empty(len(found), int)
    for k, rest in enumerate(_without_each(weights[None], chances)):
        observed, expected = np.zeros((2, len(rest) + len(chances[k]) - 1, len(chances[k])))
        np.add.at(observed, (totals, answers[k]), amounts)
        for score, column in enumerate(chances[k] @ rest.T):
            expected[score : score + len(rest), score] = column + 1e-300
        expected *= observed.sum(axis=1, keepdims=True) / expected.sum(axis=1, keepdims=True)
        statistics[k], cells = _pearson(observed[1:-1], expected[1:-1])
        own = fit.mapping.moving[group].copy()
        own[: found[k].span.start] = own[found[k].span.stop :] = False
        dfs[k] = (
            cells - np.linalg.matrix_rank(fit.search.point.jacobians[group][:, own[fit.mapping.moving[group]]], 1e-7)
            if own.any()
            else cells
        )
    known = np.where(dfs > 0, dfs, np.nan)
    return Rows(
        name=[item.name for item in terms.items],
        group=[fit.model.groups[group]] * len(dfs),
        n=[int(amounts.sum())] * len(dfs),
        chi_square=statistics,
        df=np.maximum(dfs, 0),
        p=chdtrc(known, statistics),
        rmsea=np.sqrt(np.maximum(statistics / known - 1, 0) / (amounts.sum() - 1)),
    )


def item_fit_table(fit: MarginalFit) -> dict[str, Any]:
    if reason := why_untestable(fit):
        return {"warnings": [Notice("no-itemfit", f"There is no test of each item: {reason}.")]}
    return {"itemfit": Rows.joined([_group_rows(fit, group) for group in range(len(fit.patterns))])}
