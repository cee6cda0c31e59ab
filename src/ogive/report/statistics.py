"""The sections for the sample statistics."""

from collections.abc import Iterator, Sequence

from ogive.report.section import Record, Section, by_group, panels, titled

_MOST_BESIDE_A_MODEL = 12


def _below_diagonal(title: str, names: Sequence[str], matrix: Sequence[Sequence[float | None]]) -> Iterator[Section]:
    return panels(title, names[1:], names[:-1], lambda i, j: matrix[i + 1][j], is_triangle=True)


def statistic_sections(record: Record) -> Iterator[Section]:
    """Beside a model, only a small matrix is shown."""
    has_model, types = bool(record["fit"]), {item["type"] for item in record["analysis"]["items"]}
    kind = "Polychoric correlations" if types == {"ordinal"} else "Correlations"
    if "ordinal" in types and record["analysis"].get("covariates"):
        kind += " given the covariates"
    for group, rows in by_group(() if has_model else record["margins"]).items():
        table = [[row["name"], row["estimate"], row["se"]] for row in rows]
        yield Section(titled("Thresholds" if types == {"ordinal"} else "Margins", group), ("", "estimate", "se"), table)
    for each in record["correlations"]:
        names = each["variables"]
        if not has_model or len(names) <= _MOST_BESIDE_A_MODEL:
            yield from _below_diagonal(titled(kind, each["group"]), names, each["matrix"])
        if not has_model and any(error is not None for row in each["se"] for error in row):
            yield from _below_diagonal(titled("Their standard errors", each["group"]), names, each["se"])
