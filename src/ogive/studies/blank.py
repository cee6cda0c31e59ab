"""Binding a spec that has no data, by making up a small table with the columns and categories that it declares."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from string import digits
from typing import Any

import numpy as np
import pandas as pd

from ogive.data.job import Job
from ogive.data.summary import STATISTICS
from ogive.errors import Problems, SpecError
from ogive.ir import limits
from ogive.ir.names import Value, written
from ogive.language.compiler import compile_statements
from ogive.language.declarations import DESIGN, TYPES
from ogive.language.nodes import Listing, Pattern, Setting, Statement, Statistic, Text, Words
from ogive.language.preferences import read_preference
from ogive.language.scope import counted_names, group_numbers, new_names, values
from ogive.language.spec import Spec

_SPARE_ROWS = 30
# How to read, estimate or report says nothing about a population.
_IDLE = ("data", "columns", "format", "cases", "save", "bootstrap", "report", "missing", *DESIGN[:-1])


def _names(words: Words) -> list[str]:
    return [name.partition("[")[0] for word in words for name in counted_names(word)]


def _mentioned(spec: Spec) -> Iterator[str]:
    for statement in spec.all(Listing, "columns") + spec.all(Listing, "items") + spec.all(Listing, *TYPES):
        yield from _names(statement.words)
    for statement in spec.all(Listing, "factor", "regress"):
        yield from _names(statement.words + statement.values)
    for pattern in spec.all(Pattern, "pattern"):
        yield from _names(tuple(name for name, _ in pattern.rows))
    for reference in (each for setting in spec.all(Setting, "free", "fix") for each in setting.references):
        yield from () if reference.kind == "extra" else _names(reference.sources + reference.targets)


def _in_counted_order(names: Iterable[str]) -> dict[str, None]:
    """A range follows the columns, so names that differ only in a final number must stand together, and rising."""
    stems: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        stems.setdefault(name.rstrip(digits), []).append(name)
    return dict.fromkeys(name for own in stems.values() for name in sorted(own, key=lambda name: (len(name), name)))


def _categories(spec: Spec) -> dict[str, Sequence[Value]]:
    """As declared, or else from 1 to one more than the highest threshold that is given a value."""
    highest: dict[str, int] = {}
    for reference in (each for setting in spec.all(Setting, "fix", "start") for each in setting.references):
        ranks = [rank for rank in values(reference.indices) if isinstance(rank, int) and rank < limits.CATEGORIES]
        for name in _names(reference.targets) if reference.kind == "threshold" else ():
            highest[name] = max([highest.get(name, 1), *ranks])
    found: dict[str, Sequence[Value]] = {k: range(1, top + 2) if top > 1 else (0, 1) for k, top in highest.items()}
    for statement in spec.all(Listing, *TYPES[:3]):
        for name in _names(statement.words):
            if statement.values or statement.keyword == "binary":
                found[name] = values(statement.values) or found.get(name, (0, 1))
            elif name not in found:
                remedy = f"List them, as in: {statement.keyword} {written(name)}: 1 - 5"
                raise SpecError(
                    f"With no data, the categories of {written(name)} are not known.", remedy, statement.place
                )
    return found


def _blank_frame(spec: Spec) -> pd.DataFrame:
    categories, preference, grouping = _categories(spec), read_preference(spec, Problems()), spec.one(Listing, "groups")
    latent = {name for each in spec.all(Listing, "factor") for name in new_names(each.words)}
    latent |= {name for each in spec.all(Pattern, "pattern") for name in new_names(each.factors)}
    names = _in_counted_order(_mentioned(spec))
    if preference:
        latent |= {*preference.stimuli, *preference.dimensions}
        if preference.kind == "pairs":
            pairs = [f"{a}_{b}" for a, b in combinations(preference.stimuli, 2)]
            pairs = [name for each in spec.all(Listing, "items") for name in _names(each.words)] or pairs
            names, categories = dict.fromkeys(pairs) | names, dict.fromkeys(pairs, (0, 1)) | categories
    if grouping and not grouping.values:
        raise SpecError("With no data, the groups are not known.", "List them, as in: groups site: a b", grouping.place)
    if len(names) > limits.VARIABLES + limits.FACTORS:
        raise SpecError(f"There are {len(names):,} variables, and the limit is {limits.VARIABLES:,}.", "Name fewer.")
    labels = values(grouping.values)[: limits.GROUPS + 1] if grouping else ("",)
    rows = _SPARE_ROWS + len(names) + min(max(map(len, categories.values()), default=0), limits.GROUPS)
    random, columns = np.random.default_rng(0), dict[str, Any]()
    for name in (name for name in names if name not in latent):
        own = np.array(categories[name], object) if name in categories else random.normal(size=rows)
        columns[name] = np.tile(random.permutation(np.resize(own, rows)), len(labels))
    if preference and preference.kind == "ranks":
        ranks = random.random((len(preference.stimuli), rows * len(labels))).argsort(axis=0) + 1
        columns |= dict(zip(preference.stimuli, ranks, strict=True))
    if grouping:
        columns[grouping.words[0].text] = np.repeat(np.array(labels, object), rows)
    if not columns:
        raise SpecError("The spec has no model to draw from.", "Add one, such as: factor f: y1 - y5")
    return pd.DataFrame(columns)


def bind_for_drawing(statements: Sequence[Statement], text: str, folder: Path) -> tuple[Job, list[int] | None]:
    """The job, and each group's number of cases if the spec or its data say. Data only lend their coding."""
    spec = Spec(statements)
    named = spec.one(Text, "data")
    if spec.having(*STATISTICS) or (named and (named.block or (folder / named.text.replace("\0", "")).is_file())):
        job = compile_statements(statements, text, folder, None)
        return job, job.sizes
    for statement in spec.having("explore", "merge", "recode", "compute", "select"):
        cause = f"`{statement.keyword}` needs data, and this spec has none."
        raise SpecError(cause, "State the population itself, or draw from a saved result.", statement.place)
    kept = [statement for statement in statements if statement.keyword not in _IDLE]
    job = compile_statements(kept, text, folder, _blank_frame(spec))
    sizes = [0] * len(job.sizes)
    for statement in spec.all(Statistic, "cases"):
        if not statement.count >= 1 or statement.count % 1:
            raise SpecError("The number of cases must be a whole number from 1.", "Write: cases 500", statement.place)
        for group in group_numbers(statement.groups, job.analysis.design.groups) or range(len(sizes)):
            sizes[group] = int(statement.count)
    if any(sizes) and not all(sizes):
        raise SpecError("Only some groups have a number of cases.", "Give one for each.", spec.having("cases")[0].place)
    return job, sizes if any(sizes) else None
