"""Checks on the rows that are left to analyse: unused categories, constants, and categories absent from a group."""

from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags
from ogive.data.coding import Coded, encode
from ogive.data.table import Table
from ogive.errors import DataError, Notice, Problems, counted, listing
from ogive.ir.analysis import Design, Variable
from ogive.ir.model import in_group
from ogive.ir.names import written, written_list


class Covered(NamedTuple):
    items: tuple[Variable, ...]
    coded: Coded
    notices: list[Notice]


def _used_categories(coded: Coded, item: int, count: int) -> list[list[bool]]:
    """For each group, whether it uses each category."""
    answers = [cases.codes[item].tobytes() for cases in coded.groups]
    return [[code in own for code in range(count)] for own in answers]


def _merges(item: Variable, used: Flags) -> list[str]:
    """The fewest `merge` lines after which every group uses every category."""
    runs: list[list[int]] = [[]]
    for category in range(len(item.categories)):
        runs[-1].append(category)
        if used[:, runs[-1]].any(axis=1).all():
            runs.append([])
    if len(runs) < 3:
        return [f"(no merge helps {written(item.name)}: leave it out)"]
    leftover = runs.pop()
    runs[-1] += leftover
    merged = [[value for category in run for value in item.categories[category]] for run in runs if len(run) > 1]
    return [f"merge {written(item.name)}: {written_list(values)}" for values in merged]


def _check_numbers(coded: Coded, design: Design, problems: Problems) -> None:
    for cases, label in zip(coded.groups, design.groups, strict=True):
        names = coded.names[len(cases.codes) :]
        for name, row in zip(names, [*cases.numbers, *cases.covariates], strict=True):
            if not np.fmax.reduce(row) > np.fmin.reduce(row):
                problems.add(f"{written(name)} does not vary{in_group(label)}.", "Leave it out of the analysis.")
        problems.raise_any()
        if len(cases.covariates) > 1:
            values, vectors = np.linalg.eigh(np.corrcoef(cases.covariates))
            if values[0] < 1e-10:
                tied = np.array(names[len(cases.numbers) :])[np.abs(vectors[:, 0]) > 1e-4]
                cause = f"The covariates {listing(tied)} determine one another exactly{in_group(label)}."
                problems.add(cause, "Leave one of them out.")


def cover(table: Table, items: tuple[Variable, ...], covariates: tuple[Variable, ...], design: Design) -> Covered:
    """Code the data, and drop from the items any category that nobody chose."""
    coded, problems = encode(table, items, covariates, design), Problems(DataError)
    trimmed, unused, absences, merges = {}, [], [], []
    for number, item in enumerate(item for item in items if item.type != "continuous"):
        by_group = _used_categories(coded, number, len(item.categories))
        if len(item.categories) > 1 and all(map(all, by_group)):
            continue
        used = np.array(by_group)
        chosen = used.any(axis=0)
        unused += [f"{written(item.name)} = {written(item.categories[k][0])}" for k in np.flatnonzero(~chosen)]
        item = trimmed[item.name] = item._replace(categories=tuple(item.categories[k] for k in np.flatnonzero(chosen)))
        if len(item.categories) < 2:
            answer = f"is always {written(item.categories[0][0])}" if item.categories else "has no answers"
            cause = f"{written(item.name)} {answer} in the rows that are analysed, so it can correlate with nothing."
            problems.add(cause, "Leave it out of the analysis.")
        elif not (used := used[:, chosen]).all():
            for label, own in zip(design.groups, used, strict=True):
                lacking = [written(item.categories[k][0]) for k in np.flatnonzero(~own)]
                absences += [f"{written(item.name)} is never {listing(lacking, last='or')}{in_group(label)}"] * bool(
                    lacking
                )
            merges += _merges(item, used)
    if absences:
        problems.add(
            f"Every group must use every category of an item, but {'; '.join(absences)}.",
            "Join neighbouring categories by adding\n  " + "\n  ".join(merges),
        )
    _check_numbers(coded, design, problems)
    problems.raise_any()
    notices = [
        Notice("rows-left-out", f"{counted(count, 'case')} with {reason} {'was' if count == 1 else 'were'} left out.")
        for reason, count in coded.left_out.items()
        if reason in ("no group", "a missing covariate")
    ]
    if unused:
        message = f"Nobody chose {listing(unused, last='or')}. Thresholds are numbered over the categories in use."
        notices.append(Notice("unused-category", message))
        items = tuple(trimmed.get(item.name, item) for item in items)
        coded = encode(table, items, covariates, design)
    return Covered(items, coded, notices)
