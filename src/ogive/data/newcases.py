"""Coding new people as the fitted data were coded. Every row is kept, and nothing depends on the other rows."""

from typing import NamedTuple

import numpy as np

from ogive.arrays import Ints
from ogive.data.coding import Cases, category_codes, coded_rows
from ogive.data.columns import folded
from ogive.data.comparisons import as_comparisons, read_ranks
from ogive.data.table import Table
from ogive.data.transform import transformed
from ogive.errors import DataError, Problems
from ogive.ir.analysis import Analysis, Preference, Variable
from ogive.ir.names import Value, written, written_list


class NewCases(NamedTuple):
    """Each group's rows and their cases. A row with no group, or with a missing covariate, is in none."""

    size: int
    groups: list[tuple[Ints, Cases]]
    preference: Preference | None = None


def _check_values(table: Table, variable: Variable, problems: Problems) -> None:
    column, categories = table.column(variable.name), [value for own in variable.categories for value in own]
    known = {folded(value) for value in (*categories, *variable.missing)}
    strays: list[Value]
    if variable.type == "continuous":
        strays = [value for value in column.distinct() if isinstance(value, str) and folded(value) not in known]
        strays += [value for value in (np.inf, -np.inf) if len(column.rows_with(value))]
    else:
        values = column.distinct() if column.measurements is None else np.unique(column.numbers()).tolist()
        strays = [value for value in values if folded(value) not in known and value == value]
    if strays:
        name, row = written(variable.name), column.rows_with(strays[0])[0]
        expected = f"Its categories are {written_list(categories)}." if categories else "It must be a number."
        cause = f"{name} is {written(strays[0])} on {table.where(row)}, which the model never saw."
        problems.add(cause, f"{expected} Correct the cell, or empty it.")


def code_new_cases(table: Table, analysis: Analysis) -> NewCases:
    if uncoded := [item for item in analysis.items if not item.has_codes]:
        cause = f"The model came from summary statistics, which do not say how {written(uncoded[0].name)} is coded."
        line = f"ordinal {written(uncoded[0].name)}: {written_list(own[0] for own in uncoded[0].categories)}"
        raise DataError(cause, f"Declare every item's categories in the spec, as in `{line}`, and run it again.")
    if analysis.preference and analysis.is_ranking:
        table = as_comparisons(table, analysis.preference, read_ranks(table, analysis.preference))
    table = transformed(table, [step for step in analysis.steps if step.kind != "select"])
    grouping, problems = analysis.design.grouping, Problems(DataError)
    for variable in (*analysis.items, *analysis.covariates, *filter(None, [grouping])):
        with problems.gathered():
            _check_values(table, variable, problems)
    problems.raise_any()
    codes, categories, numbers, given = coded_rows(table, analysis.items, analysis.covariates)
    members = category_codes(table, grouping) if grouping else np.zeros(table.size, np.uint8)
    groups: list[tuple[Ints, Cases]] = []
    for group in range(len(analysis.design.groups)):
        rows = np.flatnonzero((members == group) & ~np.isnan(given).any(axis=0))
        groups.append(
            (rows, Cases(codes.take(rows, 1), categories, numbers.take(rows, 1), given.take(rows, 1), len(rows)))
        )
    return NewCases(table.size, groups, analysis.preference)
