"""Printing the IR's data, coding and options as spec statements."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ogive.arrays import Floats
from ogive.data.summary import STATISTICS, Summary
from ogive.ir.analysis import Analysis, Change, Variable
from ogive.ir.layout import Layout
from ogive.ir.model import Operation, in_group, keys_in
from ogive.ir.names import Value, quoted, ranged, written, written_list
from ogive.language.options import REPORTS
from ogive.language.wording import counted_up, formula_text, number_text, wrapped


def block(heading: str, rows: Iterable[Floats]) -> str:
    cells = (("." if math.isnan(value) else f"{value:.12g}" for value in row.tolist()) for row in rows)
    return "\n    ".join([heading, *map(" ".join, cells)])


def _triangle(matrix: Floats) -> Iterator[Floats]:
    return (row[: k + 1] for k, row in enumerate(matrix))


def summary_lines(analysis: Analysis, layout: Layout, source: Summary) -> Iterator[str]:
    """For continuous variables."""
    yield wrapped(f"items {counted_up(layout.names)}")
    for label, group in zip(analysis.design.groups, source.groups, strict=True):
        where, matrix = in_group(label), layout.matrix(group.statistics)
        is_standardised = np.allclose(matrix.diagonal(), 1, rtol=0, atol=1e-12)
        yield f"cases{where} {group.size}"
        yield block(f"{'correlations' if is_standardised else 'covariances'}{where}", _triangle(matrix))
        if layout.locations.stop:
            yield block(f"means{where}", [group.statistics[layout.locations]])
        if group.acov is not None:
            yield block(f"acov{where}", _triangle(group.acov))


def _step_lines(steps: Sequence[Change], columns: Sequence[str]) -> Iterator[str]:
    """Neighbouring steps that do the same to several columns share a line."""
    runs: list[tuple[str, list[str]]] = []
    for step in steps:
        name, expression = step.column, step.expression
        if expression is None:
            spans = (
                (number_text(low) + f" - {number_text(high)}" * (high > low), new) for low, high, new in step.rules
            )
            form = "recode {}: " + ", ".join(
                f"{old} = {'missing' if new is None else number_text(new)}" for old, new in spans
            )
        elif isinstance(expression, Operation) and expression.operator == "known":
            form, name = "complete {}", next(keys_in(expression)).target
        else:
            formula = formula_text(expression, lambda key: written(key.target))
            form, name = (f"compute {written(name)} = {formula}" if name else f"select {formula}"), ""
        if name and runs and runs[-1][0] == form:
            runs[-1][1].append(name)
        else:
            runs.append((form, [name] * bool(name)))
    return (form.replace("{}", ranged(names, columns)) if names else form for form, names in runs)


def _declaration(item: Variable) -> str:
    """Categories are listed only where the codes leave gaps, which would otherwise be taken for missing codes."""
    if item.type == "continuous":
        return "continuous {}"
    codes = [category[0] for category in item.categories]
    is_plain = isinstance(codes[0], int) and codes == list(range(codes[0], codes[0] + len(codes)))
    return f"{'binary' if len(codes) == 2 else 'ordinal'} {{}}" + ("" if is_plain else f": {written_list(codes)}")


def coding_lines(analysis: Analysis, columns: Sequence[str]) -> Iterator[str]:
    forms: dict[str, list[str]] = defaultdict(list)
    missing: dict[str, tuple[Value, ...]] = {
        each.name: each.missing for each in (*analysis.items, *analysis.covariates)
    }
    missing |= {name: codes for step in analysis.steps for name, codes in step.missing}
    for name in (name for name in columns if missing.get(name)):
        forms[f"missing {{}}: {written_list(missing[name])}"].append(name)
    lines = [form.replace("{}", ranged(names, columns)) for form, names in forms.items()]
    lines += _step_lines(analysis.steps, columns)
    forms.clear()
    for item in analysis.items:
        forms[_declaration(item)].append(item.name)
    lines += [f"items {ranged([item.name for item in analysis.items], columns)}"] * (analysis.model is None)
    lines += [form.replace("{}", ranged(names, columns)) for form, names in forms.items()]
    design = analysis.design
    named = {"frequency": design.frequency, "weight": design.weight, "groups": design.grouping and design.grouping.name}
    lines += [f"{keyword} {written(name)}" for keyword, name in named.items() if name]
    return map(wrapped, lines + ["deletion listwise"] * (design.deletion == "listwise"))


def option_lines(analysis: Analysis, columns: Sequence[str]) -> Iterator[str]:
    options = analysis.options
    if analysis.model:
        yield f"estimator {options.estimator}"
    if options.errors == "none":
        yield "errors none  # The sampling covariance of this matrix is not known."
    if options.zerocells == "none" and not analysis.is_continuous:
        yield "zerocells none"
    if options.variance_weight != 1:
        yield f"varianceweight {number_text(options.variance_weight)}"
    if options.spent_cases:
        yield f"spentcases {options.spent_cases}"
    if reports := [report for report in REPORTS if report in options.reports]:
        yield f"report {' '.join(reports)}"
    types = {item.type for item in analysis.items}
    savable = set(() if analysis.covariates else STATISTICS) - (set() if "ordinal" in types else {"thresholds"})
    savable -= set() if "continuous" in types or analysis.metrics else {"means", "deviations"}
    saved = [output for output in analysis.outputs if output.statistic in savable]
    for metric in analysis.metrics if saved else ():
        yield f"metric {ranged(metric.items, columns)}: {' '.join(map(number_text, metric.thresholds))}".removesuffix(
            ": "
        )
    for output in analysis.outputs:
        line = f"save {output.statistic} {quoted(output.path)}"
        yield line if output in saved else f"# Only the script saves {output.path} ({output.statistic})."
