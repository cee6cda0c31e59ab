"""The bootstrap's intervals, and what became of its replicates."""

from collections.abc import Iterator

from ogive.errors import counted
from ogive.report.section import Record, Section, by_group, titled

_TITLES = {"parameters": "parameters", "effects": "indirect and total effects", "irt": "IRT parameters"}


def bootstrap_sections(record: Record) -> Iterator[Section]:
    described = record["bootstrap"]
    usable = described["replicates"] - described["failed"]
    rows = [
        ("Replicates", described["replicates"]),
        ("Failed, and left out", described["failed"]),
        *((f"- {own['reason']}", own["count"]) for own in described["failures"]),
        ("Improper, and kept", described["improper"]),
    ]
    within = " within the groups" * (len(record["groups"]) > 1 and described["resampled"] == "cases")
    note = (
        f"The {described['resampled']} were drawn again{within}, from seed {described['seed']}. The intervals are "
        f"{described['level']:.0%} percentile intervals. Figures that never vary are not shown."
    )
    yield Section("Bootstrap", rows=rows, notes=[note])
    for table, title in _TITLES.items():
        keys = ["estimate", "se", "lower", "upper"]
        keys += [] if table == "irt" else ["standardized", "standardized_lower", "standardized_upper"]
        header = ("", "estimate", "se", "lower", "upper", "standardised", "lower", "upper")[: len(keys) + 1]
        own = [row for row in record["bootstrap_intervals"] if row["table"] == table and _varies(row)]
        for group, shown in by_group(own).items():
            fewest = min(row["used"] for row in shown)
            notes = [f"Some figures exist in only {counted(fewest, 'replicate')}."] * (fewest < usable)
            cells = [[row["name"], *(row[key] for key in keys)] for row in shown]
            yield Section(titled(f"Bootstrap intervals: {title}", group), header, cells, notes)


def _varies(row: Record) -> bool:
    bounds = ((row["lower"], row["upper"]), (row["standardized_lower"], row["standardized_upper"]))
    return any(low is not None and high - low > 1e-12 * max(abs(low), abs(high)) for low, high in bounds)
