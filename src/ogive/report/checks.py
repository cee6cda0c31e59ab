"""The sections that say where a model fails: invariance steps, residuals and modifications."""

from collections.abc import Iterator

from ogive.errors import counted
from ogive.report.overview import correction
from ogive.report.section import Cell, Record, Section, by_group, probability, titled

_MOST_RESIDUALS = 10
_MOST_MODIFICATIONS = 15


def _step_row(step: Record) -> list[Cell]:
    row: list[Cell] = [step["name"], *(step.get(key) for key in ("chi_square", "df", "rmsea", "cfi", "srmr"))]
    if not (test := step["difference"]):
        return [*row, "", "", "", ""]
    return [*row, test["chi_square"], test["df"], probability(test["p"]), "holds" if step["holds"] else "fails"]


def step_sections(record: Record) -> Iterator[Section]:
    if not (steps := record["steps"]):
        return
    notes = [
        f"`{step['name']}` is not tested: {step['reason'].rstrip('.')}."
        for step in record["untested"] + steps
        if step["reason"]
    ]
    notes.append(
        f"Each level is tested against the one above it, at 5%, by a {correction(record) or 'plain'} difference test. "
        f"The other tables are for `{record['invariance']}`, the last level before any fails."
    )
    header = ("", "chi-square", "df", "RMSEA", "CFI", "SRMR", "difference", "df", "p", "")
    yield Section("Invariance steps", header, [_step_row(step) for step in steps], notes)
    failed = [step for step in steps if step["holds"] is False]
    for step in failed:
        rows = [
            [item["name"], item["chi_square"], item["df"], probability(item["p"]), item["effect"], item["parameter"]]
            for item in step["items"]
        ]
        notes = ["No one item stands out."]
        if rows:
            notes = [
                "Each item's score test allows for the items above it. The effect is the expected difference from the "
                "reference group, in its standard deviations.",
                f"To free these items, add: {step['except']}",
            ]
        if step is not failed[0]:
            notes.append(f"Deal with `{failed[0]['name']}` first: its misfit carries over to this level.")
        yield Section(
            f"Items that differ in their {step['name']}", ("", "chi-square", "df", "p", "effect", "in"), rows, notes
        )


def residual_sections(record: Record) -> Iterator[Section]:
    for table in record.get("residuals", ()) if record["fit"].get("df") else ():
        names, matrix, z = table["variables"], table["matrix"], table.get("standardized")
        cells = [(i, j) for i in range(len(names)) for j in range(i) if matrix[i][j] is not None]
        cells.sort(key=lambda cell: -abs(matrix[cell[0]][cell[1]]))
        rows = [
            [f"{names[j]} <-> {names[i]}", matrix[i][j], *([z[i][j]] if z else [])] for i, j in cells[:_MOST_RESIDUALS]
        ]
        large = sum(abs(matrix[i][j]) > 0.1 for i, j in cells)
        note = f"Observed less implied. Past 0.1 in size: {large} of {len(cells):,}."
        header = ("", "residual", "standardised (z)")[: 3 if z else 2]
        yield Section(titled("Largest residual correlations", table["group"]), header, rows, [note])


def modification_sections(record: Record) -> Iterator[Section]:
    if rows := record.get("modifications"):
        table = [
            [row["line"], row["chi_square"], probability(row["p"]), row["expected_change"], row["standardized_change"]]
            for row in rows[:_MOST_MODIFICATIONS]
        ]
        note = (
            f"The largest of {counted(len(rows), 'score test')}, each with 1 df and for that change alone. About 1 "
            "in 20 passes 3.84 by chance. Make one change at a time, and only one that has a reason."
        )
        yield Section(
            "Modifications", ("add this line", "chi-square", "p", "expected change", "standardised"), table, [note]
        )


def item_fit_sections(record: Record) -> Iterator[Section]:
    for group, rows in by_group(record.get("itemfit", ())).items():
        table = [[row["name"], row["chi_square"], row["df"], probability(row["p"]), row["rmsea"]] for row in rows]
        note = f"Each item's answers at each sum score, among the {counted(rows[0]['n'], 'case')} with every answer."
        yield Section(titled("Item fit", group), ("", "S-X2", "df", "p", "RMSEA"), table, [note])
