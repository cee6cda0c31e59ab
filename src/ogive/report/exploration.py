"""The sections for exploratory factors."""

from collections.abc import Iterator, Sequence

from ogive.errors import counted
from ogive.ir.conventions import SALIENT
from ogive.report.section import Cell, Record, Section, probability, titled

_LEAST_EIGENVALUES = 8


def dimension_sections(record: Record) -> Iterator[Section]:
    for each in record.get("dimensions", ()):
        values, chance = each["eigenvalues"], each["parallel"]
        shown = range(min(len(values), max(_LEAST_EIGENVALUES, sum(value > 1 for value in values) + 2)))
        rows = [[k + 1, values[k], sum(values[: k + 1]) / len(values), *([chance[k]] if chance else [])] for k in shown]
        note = "Parallel analysis needs the raw data."
        if chance:
            note = (
                f"Parallel analysis suggests {counted(each['suggested'], 'factor')}: that many eigenvalues pass the "
                "95th percentile of those from shuffled items."
            )
        header = ("", "eigenvalue", "cumulative share", "by chance")[: 4 if chance else 3]
        yield Section(titled("Dimensions", each["group"]), header, rows, [note])


def _pattern(record: Record, loadings: Sequence[Sequence[float]]) -> list[list[Cell]]:
    return [
        [row["name"], *(round(value, 3) for value in own)]
        for row, own in zip(record["communalities"], loadings, strict=True)
    ]


def solution_sections(record: Record) -> Iterator[Section]:
    if solutions := record.get("solutions"):
        keys = ["chi_square", "df", "p", "rmsea", "cfi", "tli", "srmr", *["aic", "bic"] * ("aic" in solutions[0])]
        rows = [
            [
                each["name"],
                *(probability(each.get(key)) if key == "p" else each.get(key) for key in keys),
                each["problem"] or "",
            ]
            for each in solutions
        ]
        note = (
            f"The other tables are for {counted(record['exploration']['factors'], 'factor')}: the fewest with an "
            "RMSEA of .06 or less, or else the most that give a proper solution. Choose by meaning too."
        )
        header = ["factors", "chi-square", "df", "p", *(key.upper() for key in keys[3:]), ""]
        yield Section("Solutions", header, rows, [note])


def rotation_sections(record: Record) -> Iterator[Section]:
    if not (own := record.get("exploration")):
        return
    rows = [
        [*row, each["estimate"], each["se"]]
        for row, each in zip(_pattern(record, own["loadings"]), record["communalities"], strict=True)
    ]
    rows.append(["share of variance", *own["explained"], sum(own["explained"]), ""])
    kind = "orthogonal" if own["orthogonal"] else "oblique"
    notes = [
        f"Standardised, and rotated by {own['rotation']} ({kind}). "
        f"{own['agreeing']} of {own['starts']} starts reached this rotation."
    ]
    yield Section("Pattern", ("", *own["names"], "communality", "se"), rows, notes if own["factors"] > 1 else [])
    for other in (each for each in record["solutions"] if each["loadings"] and each["name"] != own["factors"]):
        header = ("", *(str(k + 1) for k in range(other["name"])))
        yield Section(f"Pattern for {counted(other['name'], 'factor')}", header, _pattern(record, other["loadings"]))


def suggestion_sections(record: Record) -> Iterator[Section]:
    if own := record.get("exploration"):
        note = (
            f"Each item is on its largest loading, and on any other of {SALIENT} or more. Test this spec on new data."
        )
        yield Section(
            "The confirmatory spec that this suggests", rows=[[line] for line in own["spec"].splitlines()], notes=[note]
        )
