"""The section for the stimuli of paired comparisons and rankings."""

from collections.abc import Iterator

from ogive.report.section import Record, Section, by_group, titled


def stimulus_sections(record: Record) -> Iterator[Section]:
    for group, rows in by_group(record.get("stimuli", ())).items():
        table = [
            [*(row[key] for key in ("name", "estimate", "se", "lower", "upper")), *row["coordinates"]] for row in rows
        ]
        header = (
            "",
            "scale value",
            "se",
            "95% from",
            "to",
            *(f"dimension {k + 1}" for k in range(len(rows[0]["coordinates"]))),
        )
        yield Section(
            titled("Stimuli", group),
            header,
            table,
            ["A scale value is a stimulus's mean utility, less the last one's."],
        )


def without_design(record: Record) -> Record:
    """The comparisons' fixed entries only restate the design."""
    pairs = {pair["name"] for pair in record["analysis"].get("preference", {}).get("pairs", ())}
    return record | {"parameters": [row for row in record["parameters"] if row["free"] or row["to"] not in pairs]}
