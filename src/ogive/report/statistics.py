"""The sections for the sample statistics."""

from collections.abc import Iterator, Sequence

from ogive.report.section import Cell, Record, Section, by_group, titled

_COLUMNS_AT_ONCE = 8
_MOST_BESIDE_A_MODEL = 12


def triangle_sections(
    title: str, names: Sequence[str], matrix: Sequence[Sequence[float | None]], offset: int = 1
) -> Iterator[Section]:
    """The lower triangle, a few columns at a time. An `offset` of 0 includes the diagonal."""
    for start in range(0, len(names) - offset, _COLUMNS_AT_ONCE):
        columns = range(start, min(start + _COLUMNS_AT_ONCE, len(names) - offset))
        rows: list[list[Cell]] = [
            [names[i], *(matrix[i][j] if j + offset <= i else "" for j in columns)]
            for i in range(start + offset, len(names))
        ]
        yield Section(f"{title} (continued)" if start else title, ("", *(names[j] for j in columns)), rows)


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
            yield from triangle_sections(titled(kind, each["group"]), names, each["matrix"])
        if not has_model and any(error is not None for row in each["se"] for error in row):
            yield from triangle_sections(titled("Their standard errors", each["group"]), names, each["se"])
