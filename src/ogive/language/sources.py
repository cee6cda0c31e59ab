"""Binding a spec to a table of responses."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ogive.data.coding import Coded
from ogive.data.columns import folded
from ogive.data.coverage import cover
from ogive.data.declared import Declaration
from ogive.data.fortran import parse_format
from ogive.data.reading import read_table
from ogive.data.records import Records, numeric_table
from ogive.data.screening import screen_covariate, screen_grouping, screen_items
from ogive.data.summary import Summary
from ogive.data.table import Table, from_frame
from ogive.data.transform import transformed, with_missing
from ogive.errors import DataError, Notice, Place, Problems, SpecError
from ogive.files import read_text
from ogive.ir import limits
from ogive.ir.analysis import Analysis, Design, Preference, Variable
from ogive.language.declarations import declarations, design_columns, distinct_values, roles
from ogive.language.nodes import Listing, Text
from ogive.language.preferences import bind_preference, identification
from ogive.language.preparation import computed_names, read_steps
from ogive.language.scope import Scope, new_names
from ogive.language.spec import Spec


class Bound(NamedTuple):
    """An analysis with its variables and design, but no model or options yet. `inputs` are the files it read."""

    analysis: Analysis
    source: Coded | Summary
    scope: Scope
    inputs: list[Path]
    notices: list[Notice]
    remarks: tuple[str, ...] = ()


def input_path(folder: Path, text: str) -> Path:
    return folder / (text if (folder / text.replace("\0", "")).exists() else text.replace("\\", "/"))


def open_table(spec: Spec, folder: Path, data: Any) -> tuple[Table, Path | None]:
    statement = spec.one(Text, "data")
    if data is not None and not isinstance(data, str | Path):
        return from_frame(data), None
    columns = [name for each in spec.all(Listing, "columns") for name in new_names(each.words)]
    layout = spec.one(Text, "format")
    if data is not None:
        path, place = Path(data), None
    elif statement and statement.block:
        return _numeric_table(Records("the spec", statement.block), columns, layout, statement.place), None
    elif statement:
        path, place = input_path(folder, statement.text), statement.place
    else:
        raise SpecError("The spec names no data.", 'Add a line such as: data "responses.csv"')
    if layout:
        records = Records.of_text(path.name, read_text(path, limits.DATA_BYTES, place))
        return _numeric_table(records, columns, layout, layout.place), path
    return read_table(path, place, columns, {word.text for word in spec.words}), path


def _numeric_table(records: Records, columns: list[str], stated: Text | None, place: Place) -> Table:
    """The format (*) is Fortran's free one, in which a case may run over several lines."""
    if not columns:
        raise SpecError("These data need the names of their columns.", "Add a line such as: columns y1 - y5", place)
    records.take_format()
    layout = parse_format(stated.text, stated.place) if stated and stated.text != "(*)" else None
    if not layout:
        records.header()
    values, lines, spare = records.cases(len(columns), 0, layout, place)
    if spare:
        cause = f"{records.origin} has rows with more than the {len(columns)} values that `columns` names."
        raise DataError(cause, "Name every column.", place)
    return numeric_table(records.origin, columns, values, lines)


def _after_steps(declaration: Callable[[str], Declaration], computed: list[str]) -> Callable[[str], Declaration]:
    """A computed value is never taken for a missing code."""
    return lambda name: declaration(name)._replace(missing=()) if name in computed else declaration(name)


def _grouping(spec: Spec, table: Table, declared: Declaration) -> Variable:
    statement = spec.all(Listing, "groups")[0]
    order = distinct_values(statement.values) or declared.categories
    grouping = screen_grouping(table, declared._replace(categories=order, place=statement.place))
    if not order:
        present = set(map(folded, table.column(declared.name).distinct()))
        grouping = grouping._replace(categories=tuple(c for c in grouping.categories if present & set(map(folded, c))))
    return grouping


def bind_table(
    spec: Spec,
    factors: list[str],
    opened: Callable[[], tuple[Table, Path | None]],
    deletion: str,
    problems: Problems,
    preference: Preference | None = None,
) -> Bound:
    with problems.gathered():
        (table, path), doubts = opened(), list[Notice]()
        if preference:
            table, preference, doubts = bind_preference(spec, table, preference)
            spec = spec.without("missing") if preference.kind == "ranks" else spec
        computed = computed_names(spec)
        new = [name for name in computed if not table.find(name)]
        scope = Scope([*table.names, *new], factors, spec.words, table.origin)
        for word in (word for each in spec.all(Listing, "factor") for word in each.words if word.text in table.names):
            problems.add(
                f"{word.text} is already a column of {table.origin}.", "Give the factor another name.", word.place
            )
        for word in (w for each in spec.all(Listing, "missing") if each.values for w in each.words if w.text in new):
            remedy = f"Write, below its `compute`: recode {word.text}: 9 = missing"
            problems.add(f"{word.text} is computed, so it has no missing codes.", remedy, word.place)
        declaration = declarations(spec, scope, problems)
        columns = design_columns(spec, scope, problems)
        if preference:  # The pairs take the spec's spelling.
            named = (pair._replace(name=scope.columns[table.find(pair.name)[0]]) for pair in preference.pairs)
            preference = preference._replace(pairs=tuple(named))
            own = declaration(preference.pairs[0].name)
            scale = () if own.merges else own.categories[:: -1 if own.reverse else 1]
            preference = preference._replace(scale=scale)
        pairs = [pair.name for pair in preference.pairs] if preference else []
        items, covariates = roles(spec, scope, columns, problems, True, pairs)
        steps = with_missing(read_steps(spec, scope), lambda name: declaration(name).missing)
        table = transformed(table, steps)
    problems.raise_any()
    declared = _after_steps(declaration, computed)
    grouping = _grouping(spec, table, declared(columns.pop("groups"))) if "groups" in columns else None
    design = Design(**columns, grouping=grouping, deletion=deletion)
    given = tuple(screen_covariate(table, declared(name)) for name in covariates)
    variables, coded, notices = cover(table, screen_items(table, [declared(name) for name in items]), given, design)
    analysis = Analysis(variables, given, design, data=path.name if path else None, steps=steps, preference=preference)
    remarks = (*table.remarks, *([identification(preference)] if preference else []))
    return Bound(analysis, coded, scope, [path] if path else [], doubts + notices, remarks)
