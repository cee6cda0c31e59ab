"""The sections that stand for LISREL's own listing: its matrices under their names, and its chi-squares."""

from collections.abc import Iterator, Sequence

from ogive.ir.matrices import MATRICES, Matrix
from ogive.report.section import Cell, Record, Section, by_group, panels, probability, shown, titled

_FIXED_ZERO = "- -"
_FALSE = (
    "FALSE: these are the standard errors, chi-squares and p-values that LISREL prints. They are not valid, because "
    "the sampling covariance of the matrix is not known. Read its full asymptotic covariance matrix with AC."
)
_RESCALED = (
    "LISREL standardises a dependent factor only after a fit with its first loading fixed. These are the standard "
    "errors of that fit, rescaled. The tables above have those of the standardised values themselves."
)
_INDICES = {
    "ncp": "Non-centrality parameter (NCP)",
    "rmsea": "RMSEA",
    "rmsea_lower": "RMSEA, lower 90% limit",
    "rmsea_upper": "RMSEA, upper 90% limit",
    "ecvi": "Expected cross-validation index (ECVI)",
    "aic": "Model AIC",
    "caic": "Model CAIC",
    "nfi": "Normed fit index (NFI)",
    "nnfi": "Non-normed fit index (NNFI)",
    "pnfi": "Parsimony normed fit index (PNFI)",
    "cfi": "Comparative fit index (CFI)",
    "ifi": "Incremental fit index (IFI)",
    "rfi": "Relative fit index (RFI)",
    "critical_n": "Critical N (CN)",
}
_GROUP_INDICES = {"rmr": "RMR", "srmr": "standardized RMR", "gfi": "GFI", "agfi": "AGFI", "pgfi": "PGFI"}

Cells = dict[tuple[int, int], Cell]


def _panels(
    title: str, rows: Sequence[str], columns: Sequence[str], cells: Cells, is_triangle: bool
) -> Iterator[Section]:
    return panels(title, rows, columns, lambda i, j: cells.get((i, j), _FIXED_ZERO), is_triangle)


def _matrix(title: str, matrix: Matrix, cells: Cells, variables: Record) -> Iterator[Section]:
    """A vector or a diagonal matrix takes one line."""
    rows, columns = variables[matrix.rows], variables.get(matrix.columns, ())
    if columns and (len(rows) != len(columns) or len(rows) == 1 or any(i != j for i, j in cells)):
        return _panels(title, rows, columns, cells, matrix.is_symmetric)
    return _panels(title + " (diagonal)" * bool(columns), [""], rows, {(0, i): c for (i, _), c in cells.items()}, False)


def _solution(record: Record, heading: str, is_standardized: bool) -> Iterator[Section]:
    lisrel = record["lisrel"]
    errors = {(row["alias"], row["group"]): row["se"] for row in lisrel["standard_errors"]}
    earlier: dict[str, Cells] = {}
    for group, rows in by_group([row for row in record["parameters"] if row["alias"]]).items():
        matrices: dict[str, Cells] = {name: {} for name in MATRICES}
        for row in (row for row in rows if row["free"] or row["estimate"]):
            name, i, j = [*row["alias"].split(), "1"][:3]
            error = None if is_standardized else errors.get((row["alias"], group), row["se"])
            text = shown(row["standardized" if is_standardized else "estimate"])
            matrices[name][int(i) - 1, int(j) - 1] = f"{text} ({shown(error)})" if error else text
        same = [MATRICES[name].title for name, cells in matrices.items() if cells and cells == earlier.get(name)]
        for name, cells in matrices.items():
            if cells and cells != earlier.get(name) and not (is_standardized and name == "PA"):
                title = titled(f"{heading}: {MATRICES[name].title}", group)
                yield from _matrix(title, MATRICES[name], cells, lisrel["variables"])
        if same:
            yield Section(titled(heading, group), notes=[f"As in the group before: {', '.join(same)}."])
        earlier = matrices


def _fit(lisrel: Record) -> Iterator[Section]:
    mark, indices = " (FALSE)" * lisrel["is_false"], lisrel["indices"]
    rows: list[list[Cell]] = [
        [f"{row['title']} ({row['name']})", row["chi_square"], row["df"], probability(row["p"])]
        for row in lisrel["chi_squares"]
    ]
    if indices:
        rows.append(["Independence model", indices["independence"], indices["independence_df"], ""])
    notes = ["LISREL 8 multiplies the fit function by N - 1 in each group, as here. LISREL 9 and 10 differ slightly."]
    if any(row["name"] == "C3" for row in lisrel["chi_squares"]):
        notes.append("C3 scales C2, as LISREL 8 does. The model's test above, like other programs', corrects C1.")
    if rows:
        yield Section(f"LISREL's chi-squares{mark}", ("", "chi-square", "df", "p"), rows, [_FALSE] * bool(mark) + notes)
    if indices:
        note = f"These rest on {indices['basis']}."
        if indices["basis"] != "C1":
            note += (
                " LISREL's independence model has a chi-square of the C2 kind, so its CFI is higher than the one above."
            )
        rows = [[title, indices[key]] for key, title in _INDICES.items()]
        yield Section(f"LISREL's fit indices{mark}", ("", "value"), rows, [note])
    if groups := indices.get("groups"):
        keys = [key for key in _GROUP_INDICES if key in groups[0]]
        rows = [[group["group"] or "", *(group[key] for key in keys)] for group in groups]
        yield Section("LISREL's indices of the residuals", ("", *(_GROUP_INDICES[key] for key in keys)), rows)


def lisrel_sections(record: Record) -> list[Section]:
    lisrel = record["lisrel"]
    heading = "LISREL estimates" + " (FALSE standard errors)" * lisrel["is_false"]
    sections = list(_solution(record, heading, False))
    if lisrel["has_rescaled_factors"]:
        sections.append(Section("LISREL's standard errors", notes=[_RESCALED]))
    if "lisrel completely standardized" in record["analysis"]["options"]["reports"]:
        sections += _solution(record, "Completely standardized solution", True)
    for table in lisrel["tables"]:
        cells = {(i, j): value for i, row in enumerate(table["matrix"]) for j, value in enumerate(row) if value != 0}
        is_symmetric = (
            table["rows"] == table["columns"] and "effects" not in table["title"] and "BETA" not in table["title"]
        )
        title = table["title"] + " (FALSE)" * (lisrel["is_false"] and "errors" in table["title"])
        sections += _panels(titled(title, table["group"]), table["rows"], table["columns"], cells, is_symmetric)
    return [*sections, *_fit(lisrel)]
