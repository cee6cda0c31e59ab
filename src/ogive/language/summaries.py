"""Binding a spec to summary statistics."""

from collections.abc import Callable
from pathlib import Path

from ogive.data.columns import folded
from ogive.data.declared import Declaration
from ogive.data.matrices import Sheet
from ogive.data.summary import STATISTICS, Summary, read_thresholds, summarise
from ogive.errors import DataError, Place, Problems, SpecError
from ogive.files import read_text
from ogive.ir import limits
from ogive.ir.analysis import Analysis, Design, Variable
from ogive.ir.layout import Layout
from ogive.ir.model import in_group
from ogive.language.declarations import DESIGN, declarations, distinct_values, roles
from ogive.language.nodes import Listing, Statistic
from ogive.language.preparation import PREPARATION
from ogive.language.scope import Scope, group_numbers, new_names, values
from ogive.language.sources import Bound, input_path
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
    inputs.append(path := input_path(folder, statement.path.text))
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
        stand_ins = (0, 1) if count == 2 else range(1, count + 1)
        categories = tuple((value,) for value in declared.categories or stand_ins) if count else ()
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
