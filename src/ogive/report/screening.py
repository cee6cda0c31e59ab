"""What `ogive check` says of the data: frequencies, missing answers, coverage of pairs and sparse cells."""

from collections.abc import Iterator, Sequence

import numpy as np

from ogive.arrays import Floats
from ogive.data.coding import Cases, Coded
from ogive.data.frequencies import MOST_CATEGORIES, SPARSE, Tally, tally
from ogive.data.job import Job
from ogive.errors import counted, listing
from ogive.ir.analysis import Variable
from ogive.report.section import Cell, Section, titled

_MOST_PAIRS = 10
_RARE = 10


def _missing(answered: float, size: int) -> list[Cell]:
    return [size - int(answered), f"{1 - answered / size:6.1%}"]


def _frequencies(items: Sequence[Variable], counts: Tally, size: int) -> Iterator[Section]:
    """Items with the same categories share a table."""
    tables: dict[tuple[str, ...], list[tuple[Variable, Floats]]] = {}
    for item, answers in zip(items, counts.answers, strict=True):
        names = tuple("+".join(map(str, own)) if item.type == "ordinal" else str(own[0]) for own in item.categories)
        tables.setdefault(names, []).append((item, answers))
    for names, own in tables.items():
        rows: list[list[Cell]] = [
            [item.name, *map(int, answers), *_missing(answers.sum(), size)] for item, answers in own
        ]
        rare = [f"{item.name} = {names[k]}" for item, answers in own for k in np.flatnonzero(answers < _RARE)]
        notes = [f"Fewer than {_RARE} people chose {listing(rare, last='or')}. `merge` joins categories."] * bool(rare)
        yield Section("Frequencies", ("", *names, "missing", ""), rows, notes)


def _continuous(names: Sequence[str], cases: Cases, answered: Floats) -> Iterator[Section]:
    rows: list[list[Cell]] = []
    for name, values, count in zip(names, cases.numbers, answered, strict=True):
        known = ~np.isnan(values)
        people = None if cases.frequencies is None else cases.frequencies[known].astype(np.int64)
        figures = (
            np.average(values[known], weights=people),
            np.sqrt(np.cov(values[known], fweights=people)),
            np.nanmin(values),
            np.nanmax(values),
        )
        rows.append([name, *map(float, figures), *_missing(count, cases.size)])
    if rows:
        yield Section("Continuous variables", ("", "mean", "sd", "lowest", "highest", "missing", ""), rows)


def _coverage(names: Sequence[str], counts: Tally, size: int) -> Section:
    later, earlier = np.tril_indices(len(names), -1)
    both = counts.together[later, earlier]
    if counts.together.min() == size:
        return Section("Coverage of pairs", notes=["No answer is missing."])
    rows: list[list[Cell]] = [
        [f"{names[earlier[k]]} <-> {names[later[k]]}", int(both[k]), f"{both[k] / size:6.1%}"]
        for k in np.argsort(both, kind="stable")[: _MOST_PAIRS // 2]
    ]
    note = f"The lowest of {counted(len(both), 'pair')}."
    note += f" In all, {1 - counts.together.diagonal().mean() / size:.1%} of the answers are missing."
    note += f" Nobody answered {counted((both == 0).sum(), 'pair')}." * bool((both == 0).any())
    return Section("Coverage of pairs", ("", "answered both", ""), rows, [note])


def _sparse_cells(items: Sequence[Variable], counts: Tally) -> Section:
    if counts.empty is None or counts.sparse is None:
        return Section("Sparse cells", notes=[f"They are not counted past {MOST_CATEGORIES:,} categories in all."])
    pairs, sizes = np.tril_indices(len(items), -1), np.array([len(item.categories) for item in items])
    cells, empty, sparse = (matrix[pairs] for matrix in (np.outer(sizes, sizes), counts.empty, counts.sparse))
    if not sparse.any():
        return Section("Sparse cells", notes=[f"Every cell of every pair's table has at least {SPARSE} people."])
    rows: list[list[Cell]] = [
        [f"{items[pairs[1][k]].name} <-> {items[pairs[0][k]].name}", int(cells[k]), int(empty[k]), int(sparse[k])]
        for k in np.lexsort((-sparse / cells, -empty / cells))[:_MOST_PAIRS]
        if sparse[k]
    ]
    note = (
        f"Of {counted(len(cells), 'table')}, {(empty > 0).sum():,} have an empty cell, and {(sparse > 0).sum():,} "
        f"a cell with fewer than {SPARSE} people. These are the sparsest."
    )
    return Section("Sparse cells", ("", "cells", "empty", f"under {SPARSE}"), rows, [note])


def screening_sections(job: Job) -> Iterator[Section]:
    if not isinstance(source := job.source, Coded):
        return
    if source.left_out:
        yield Section("Left out", rows=[(f"with {reason}", count) for reason, count in source.left_out.items()])
    items = [item for item in job.analysis.items if item.type != "continuous"]
    for group, cases in zip(job.analysis.design.groups, source.groups, strict=True):
        counts = tally(cases)
        names, answered = source.names[: len(counts.together)], counts.together.diagonal()
        found = [
            *_frequencies(items, counts, cases.size),
            *_continuous(names[len(items) :], cases, answered[len(items) :]),
        ]
        found += [_coverage(names, counts, cases.size)] if len(names) > 1 else []
        found += [_sparse_cells(items, counts)] if len(items) > 1 else []
        yield from (section._replace(title=titled(section.title, group)) for section in found)
