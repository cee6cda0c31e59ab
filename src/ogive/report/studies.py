"""The tables of a study: its models side by side, their comparisons, and a Monte Carlo study's cells."""

from collections.abc import Iterator, Sequence

from ogive.report.section import Cell, Record, Section, probability

_LABELS = ("data", "population", "n", "model", "estimator")
_FIT = {"chi_square": "chi-square", "df": "df", "p": "p", "rmsea": "RMSEA", "cfi": "CFI", "tli": "TLI", "srmr": "SRMR"}
_LIKELIHOOD = {"aic": "AIC", "bic": "BIC"}


def label_text(row: Record, rows: Sequence[Record]) -> str:
    """The model's name, with whatever else differs between the rows."""
    keys = [key for key in _LABELS if key == "model" or any(other.get(key) != row.get(key) for other in rows)]
    return ", ".join(f"n = {row[key]}" if key == "n" else str(row[key]) for key in keys if row.get(key) is not None)


def _error_section(rows: Sequence[Record]) -> Iterator[Section]:
    if failed := [row for row in rows if "error" in row]:
        yield Section(
            "Analyses that failed", rows=[(label_text(row, rows), row["error"].splitlines()[0]) for row in failed]
        )


def _model_section(rows: Sequence[Record]) -> Iterator[Section]:
    fitted, table = [row for row in rows if "result" in row], list[list[Cell]]()
    shown = _FIT | (_LIKELIHOOD if any(row["result"]["fit"].get("aic") is not None for row in fitted) else {})
    for row in fitted:
        result, fit = row["result"], row["result"]["fit"]
        figures = [probability(fit.get(key)) if key == "p" else fit.get(key) for key in shown]
        codes = ", ".join(dict.fromkeys(warning["code"] for warning in result["warnings"]))
        table.append([label_text(row, rows), (result["estimator"] or "").upper(), result["n"], *figures, codes])
    if table:
        yield Section("Models", ("model", "estimator", "n", *shown.values(), "warnings"), table)


def _comparison_section(rows: Sequence[Record]) -> Iterator[Section]:
    named: list[Record] = [row | {"model": f"{row['first']} against {row['second']}"} for row in rows]
    table = [(label_text(row, named), row.get("chi_square"), row.get("df"), probability(row.get("p"))) for row in named]
    notes = ["A small p says that the model with fewer parameters fits worse."]
    notes += [f"{label_text(row, named)}: {row['reason']}" for row in named if row["reason"]]
    if table:
        yield Section("Difference tests", ("models", "chi-square", "df", "p"), table, notes)


def _with_errors(row: Record, *keys: str) -> list[Cell]:
    return [row[key + suffix] for key in keys for suffix in ("", "_mce")]


def _cell_sections(settings: Record, cells: Sequence[Record]) -> Iterator[Section]:
    ran, alpha = [cell for cell in cells if "error" not in cell], settings["alpha"]
    header = ("population", "n", "model", "estimator", "holds", "failed", "mce", "improper", "mce", "df", "chi-square")
    rows = [
        [
            *(
                cell["population"],
                cell["n"],
                cell["model"],
                cell["estimator"].upper(),
                "yes" if cell["holds"] else "no",
            ),
            *_with_errors(cell, "failure", "improper"),
            *(None if cell["df"] is None else round(cell["df"]), cell["chi_square"], *_with_errors(cell, "rejection")),
        ]
        for cell in ran
    ]
    note = (
        f"{settings['replicates']:,} replicates in each cell, from seed {settings['seed']}. `mce` is the Monte Carlo "
        f"error of the figure before it. `rejected` is the share of tests with p < {alpha:g}: the type I error where "
        "the model holds, and else the power. Failed fits are left out of the other figures, and improper ones kept."
    )
    yield Section("Tests of the model", (*header, "rejected", "mce"), rows, [note])
    failures = [(label_text(cell, cells), own["count"], own["reason"]) for cell in ran for own in cell["failures"]]
    if failures:
        yield Section("Failed fits", ("cell", "count", "reason"), failures)
    header = ("parameter", "true", "mean", "bias", "mce", "sd", "mean se", "coverage", "mce", "rejected", "mce")
    for cell in ran:
        rows = [
            [
                *(row["name"] + ("" if row["group"] is None else f" in {row['group']}"), row["true"], row["mean"]),
                *(*_with_errors(row, "bias"), row["sd"], row["se"], *_with_errors(row, "coverage", "rejection")),
            ]
            for row in cell["parameters"]
        ]
        notes = [f"Coverage is of the {100 * (1 - alpha):g}% Wald interval, and `rejected` tests against 0."] * (
            cell is ran[0]
        )
        if not cell["holds"]:
            notes.append("The model does not reproduce this population, so the figures are standardised.")
        yield Section(f"Parameters: {label_text(cell, cells)}", header, rows, notes)


def study_sections(record: Record) -> Iterator[Section]:
    yield from _error_section(record["analyses"] or record["cells"])
    yield from _model_section(record["analyses"])
    yield from _comparison_section(record["comparisons"])
    if any("error" not in cell for cell in record["cells"]):
        yield from _cell_sections(record["simulation"], record["cells"])
