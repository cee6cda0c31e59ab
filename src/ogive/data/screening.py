"""Screening the columns together, for what no one of them shows: far codes, unordered words, a second header."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ogive.data.columns import folded
from ogive.data.declared import Declaration, DeclaredColumn
from ogive.data.table import Table
from ogive.errors import DataError, Problems, counted, listing
from ogive.ir import limits
from ogive.ir.analysis import Variable
from ogive.ir.names import Value, written, written_list


def refuse_second_header(table: Table, names: Sequence[str]) -> None:
    """Survey tools put the questions' wording below their names: a row of texts that no other row has."""
    columns = [table.column(name) for name in names]
    if table.lines is None or len(columns) < 2 or any(column.measurements is not None for column in columns):
        return
    firsts = [column.values[column.index[0]] for column in columns]
    if all(
        isinstance(first, str) and len(column.rows_with(first)) == 1 and 2 * len(column.values) < table.size
        for first, column in zip(firsts, columns, strict=True)
    ):
        cause = f"There is a second header on {table.where(0)}, where {written(names[0])} is {firsts[0]!r:.80}."
        raise DataError(cause, "Delete it, and any other row between the columns' names and the answers.")


def _refuse_unordered_words(screens: list[DeclaredColumn], problems: Problems) -> None:
    """One message for all the items that share their words."""
    while screens:
        words = {folded(value): value for value in screens[0].values}
        alike = [screen for screen in screens if not words.keys().isdisjoint(map(folded, screen.values))]
        words |= {folded(value): value for screen in alike for value in screen.values}
        screens = [screen for screen in screens if screen not in alike]
        names = [screen.name for screen in alike]
        problems.add(
            f"{listing(names)} {'has' if len(alike) == 1 else 'have'} text categories with no declared order.",
            "Add this line, with the categories put in order from lowest to highest, and any that mean no answer "
            f"moved to a `missing` line:\n  ordinal {' '.join(names)}: {written_list(list(words.values())[:30])}",
        )


def _refuse_far_codes(codes: dict[DeclaredColumn, list[Value]], problems: Problems) -> None:
    """A code beyond a gap in the items' pooled codes is nearly always a missing code."""
    pooled = sorted({float(code) for own in codes.values() for code in own})
    step = min((b - a for a, b in pairwise(pooled)), default=0.0)
    edges = [b for a, b in pairwise(pooled) if b - a > 2.001 * step or (a == pooled[0] == -1 and b == 1)]
    suspects: dict[tuple[Value, ...], list[DeclaredColumn]] = {}
    for screen, own in codes.items() if edges else ():
        runs = np.searchsorted(edges, own, side="right")
        if runs[0] != runs[-1] and own != [-1, 1] and (len(own) < 3 or np.ptp(np.diff(np.array(own, float))) > 1e-9):
            sizes = np.bincount(runs, [len(screen.column.rows_with(code)) for code in own])
            main = np.argmax(np.bincount(runs) + sizes / (sizes.sum() + 1))
            suspects.setdefault(tuple(code for code, run in zip(own, runs, strict=True) if run != main), []).append(
                screen
            )
    for far, screens in suspects.items():
        names = " ".join(screen.name for screen in screens)
        others = f" So have {listing(screen.name for screen in screens[1:])}." if len(screens) > 1 else ""
        accepted = sorted({code for screen in screens for code in codes[screen]})
        problems.add(
            f"{screens[0].found(far[0])}, far from the other codes.{others}",
            f"If it means no answer, add\n  missing {names}: {written_list(far)}\n"
            f"If it is a category, add\n  ordinal {names}: {written_list(accepted)}",
        )


def screen_items(table: Table, declarations: Sequence[Declaration]) -> tuple[Variable, ...]:
    problems = Problems(DataError)
    variables: dict[str, Variable] = {}
    categories: dict[DeclaredColumn, list[Value]] = {}
    unordered = []
    refuse_second_header(table, [each.name for each in declarations if len(table.find(each.name)) == 1])
    for declared in declarations:
        with problems.gathered():
            screen = DeclaredColumn(table, declared)
            if declared.type == "nominal":
                variables[declared.name] = screen.nominal_item()
            elif not screen.is_ordinal():
                variables[declared.name] = screen.continuous()
            elif not screen.order and 2 * len(screen.words) > len(screen.values):
                if len(screen.values) > limits.CATEGORIES:
                    cause = f"{screen.found(screen.words[0])} and {counted(len(screen.words) - 1, 'other text')}."
                    raise DataError(cause, "Leave it out, or save its numbers without units or thousands separators.")
                unordered.append(screen)
            else:
                categories[screen] = screen.categories()
    _refuse_unordered_words(unordered, problems)
    _refuse_far_codes({screen: own for screen, own in categories.items() if not screen.order}, problems)
    problems.raise_any()
    everyones = {folded(value) for own in categories.values() for value in own}
    for screen, own in categories.items():
        with problems.gathered():
            variables[screen.declared.name] = screen.ordinal(own, everyones)
    problems.raise_any()
    return tuple(variables[declared.name] for declared in declarations)


def screen_covariate(table: Table, declared: Declaration) -> Variable:
    """Numbers enter as they are, and text as dummies."""
    screen = DeclaredColumn(table, declared)
    if declared.type == "nominal" or (screen.words and (screen.order or 2 * len(screen.words) > len(screen.values))):
        if declared.reverse or declared.merges:
            cause = f"{screen.name} enters as dummies, which cannot be reversed or merged."
            raise DataError(cause, f"Put the reference category first in `nominal {screen.name}: ...`.", declared.place)
        return screen.nominal()
    if screen.order:
        screen.categories()
    return screen.continuous()


def screen_grouping(table: Table, declared: Declaration) -> Variable:
    return DeclaredColumn(table, declared).nominal()
