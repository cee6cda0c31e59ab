"""Binding a spec to its input: a table of responses, or summary statistics."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ogive.data.coding import Coded
from ogive.data.columns import folded
from ogive.data.coverage import cover
from ogive.data.fortran import parse_format
from ogive.data.matrices import Sheet
from ogive.data.reading import read_table
from ogive.data.records import Records, numeric_table
from ogive.data.screening import Declaration, screen_covariate, screen_grouping, screen_items
from ogive.data.summary import STATISTICS, Summary, read_thresholds, summarise
from ogive.data.table import Table, from_frame
from ogive.data.transform import transformed, with_missing
from ogive.errors import DataError, Notice, Place, Problems, SpecError
from ogive.files import read_text
from ogive.ir import limits
from ogive.ir.analysis import Analysis, Design, Preference, Variable
from ogive.ir.layout import Layout
from ogive.ir.model import in_group
from ogive.language.declarations import DESIGN, declarations, design_columns, distinct_values, roles
from ogive.language.nodes import Listing, Statistic, Text
from ogive.language.preferences import bind_preference, identification
from ogive.language.preparation import PREPARATION, computed_names, read_steps
from ogive.language.scope import Scope, group_numbers, new_names, values
from ogive.language.spec import Spec

_FOR_RAW_DATA = (
    "data",
    "columns",
    "format",
    "missing",
    "reverse",
    "merge",
    "nominal",
    "deletion",
    "pairs",
    "ranks",
    *PREPARATION,
    *DESIGN[:-1],
)


class Bound(NamedTuple):
    """An analysis with its variables and design, but no model or options yet. `inputs` are the files it read."""

    analysis: Analysis
    source: Coded | Summary
    scope: Scope
    inputs: list[Path]
    notices: list[Notice]
    remarks: tuple[str, ...] = ()


def _path(folder: Path, text: str) -> Path:
    return folder / (text if (folder / text.replace("\0", "")).exists() else text.replace("\\", "/"))


def _open_table(spec: Spec, folder: Path, data: Any) -> tuple[Table, Path | None]:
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
        path, place = _path(folder, statement.text), statement.place
    else:
        raise SpecError("The spec names no data.", 'Add a line such as: data "responses.csv"')
    if layout:
        records = Records.of_text(path.name, read_text(path, limits.DATA_BYTES, place))
        return _numeric_table(records, columns, layout, layout.place), path
    return read_table(path, place, columns, {word.text for word in spec.words}), path


def column_scope(spec: Spec, folder: Path, data: Any) -> Scope:
    table = _open_table(spec, folder, data)[0]
    return Scope(table.names, (), spec.words, table.origin)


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
    folder: Path,
    data: Any,
    deletion: str,
    problems: Problems,
    preference: Preference | None = None,
) -> Bound:
    with problems.gathered():
        (table, path), doubts = _open_table(spec, folder, data), list[Notice]()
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


def _summary_grouping(spec: Spec, statements: list[Statistic]) -> Variable | None:
    stated = spec.one(Listing, "groups")
    named = {folded(label): label for statement in statements for label in values(statement.groups)}
    order = distinct_values(stated.values) if stated else ()
    labels = order or sorted(named.values(), key=lambda label: (isinstance(label, str), folded(label)))
    if len(labels) > limits.GROUPS:
        raise SpecError(f"There are {len(labels):,} groups, and the limit is {limits.GROUPS}.", "Analyse fewer.")
    return Variable("group", "nominal", tuple((label,) for label in labels)) if labels else None


def _sheet(statement: Statistic, folder: Path, inputs: list[Path]) -> Sheet:
    what = "asymptotic covariances" if statement.name == "acov" else statement.name
    if statement.path is None:
        return Sheet(what, statement.block, statement.place)
    inputs.append(path := _path(folder, statement.path.text))
    lines = read_text(path, limits.MATRIX_BYTES, statement.path.place).split("\n")
    places = [Place(path.name, k, line, 1, len(line)) for k, line in enumerate(lines, 1)]
    return Sheet(f"{what} in {path.name}", places, statement.path.place)


def _statements_by_group(statements: list[Statistic], labels: tuple[str | None, ...]) -> list[dict[str, Statistic]]:
    groups: list[dict[str, Statistic]] = [{} for _ in labels]
    for statement in statements:
        for group in group_numbers(statement.groups, labels) or range(len(labels)):
            clash = {"correlations": "covariances", "covariances": "correlations"}.get(statement.name, "")
            if earlier := groups[group].get(statement.name) or groups[group].get(clash):
                cause = f"Line {earlier.place.line} already gives the {earlier.name}{in_group(labels[group])}."
                raise SpecError(cause, "Keep one of the two.", statement.place)
            groups[group][statement.name] = statement
    for own, label in zip(groups, labels, strict=True):
        where = in_group(label)
        if not own.keys() & {"correlations", "covariances"}:
            raise SpecError(f"There is no matrix{where}.", f'Add: correlations{where} "FILE"', statements[0].place)
        if "cases" not in own or own["cases"].count < 1 or own["cases"].count % 1:
            place = own.get("cases", statements[0]).place
            raise SpecError(
                f"The number of cases{where} is needed, as a whole number from 1.", f"Write: cases{where} 500", place
            )
        for name in sorted({"means", "thresholds", "acov"} & {statement.name for statement in statements} - own.keys()):
            raise SpecError(f"Another group has {name}, but there are none{where}.", "Give them for every group.")
    return groups


def _summary_variables(
    names: list[str], declaration: Callable[[str], Declaration], sheets: dict[str, Sheet]
) -> list[Variable]:
    """A variable is ordinal if it is declared so or has thresholds."""
    ordinal = [name for name in names if declaration(name).type in ("binary", "ordinal")]
    counts = dict.fromkeys(ordinal, 0)
    if sheet := sheets.get("thresholds"):
        labelled = {line.labels[0].casefold() for line in sheet.lines if line.labels}
        undeclared = [name for name in names if declaration(name).type != "continuous"]
        ordinal = [name for name in undeclared if name in ordinal or name.casefold() in labelled] or undeclared
        counts = {name: len(own) + 1 for name, own in read_thresholds(sheet, ordinal).items()}
    variables = []
    for name in names:
        declared, count = declaration(name), counts.get(name, 0)
        if count and (len(declared.categories) not in (0, count) or (declared.type == "binary" and count > 2)):
            raise DataError(
                f"The thresholds give {name} {count} categories.", "Correct one of the two.", declared.place
            )
        categories = (
            tuple((value,) for value in (declared.categories or range(count > 2, count + (count > 2)))) if count else ()
        )
        has_codes = not count or bool(declared.categories)
        variables.append(Variable(name, "ordinal" if name in counts else "continuous", categories, has_codes=has_codes))
    return variables


def bind_summary(spec: Spec, factors: list[str], folder: Path, problems: Problems) -> Bound:
    for statement in spec.having(*_FOR_RAW_DATA):
        cause = f"`{statement.keyword}` is for raw data, but this spec gives summary statistics."
        problems.add(cause, "Keep one of the two.", statement.place)
    problems.raise_any()
    statements, inputs = spec.all(Statistic, *STATISTICS, "cases"), list[Path]()
    design = Design(grouping=_summary_grouping(spec, statements))
    groups = _statements_by_group(statements, design.groups)
    sheets = [{name: _sheet(each, folder, inputs) for name, each in own.items() if name != "cases"} for own in groups]
    labelled = (sheets[0].get("correlations") or sheets[0]["covariances"]).names
    listed = tuple(word for each in spec.all(Listing, "items") for word in each.words)
    names = Scope(labelled, factors, spec.words, "the matrix").names(listed, False) if labelled else new_names(listed)
    if not (names or labelled) or len(set(names)) < len(names):
        raise SpecError(
            "The matrix's variables need names, one each.", "List them in order: items y1 - y5", statements[0].place
        )
    scope = Scope(names or labelled, factors, spec.words, "the matrix")
    declaration = declarations(spec, scope, problems)
    items, covariates = roles(spec, scope, {}, problems, has_rows=False)
    variables = _summary_variables(scope.columns, declaration, sheets[0])
    analysed = [variable for variable in variables if variable.name in items or variable.name in covariates]
    is_continuous = all(variable.type == "continuous" for variable in analysed)
    given = tuple(variable for variable in analysed if is_continuous and variable.name in covariates)
    analysis = Analysis(tuple(v for v in analysed if v not in given), given, design, has_means="means" in sheets[0])
    layout = Layout.of(analysis)
    summaries = (
        summarise(own, int(g["cases"].count), scope.columns, variables, layout)
        for own, g in zip(sheets, groups, strict=True)
    )
    is_standardised = is_continuous and any("correlations" in own and "deviations" not in own for own in sheets)
    return Bound(analysis, Summary(tuple(summaries), is_standardised), scope, inputs, [])
