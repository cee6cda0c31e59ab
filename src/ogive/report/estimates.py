"""The sections for a model's estimates."""

import math
from collections.abc import Iterator

from ogive.report.overview import link_of
from ogive.report.section import Cell, Record, Section, by_group, probability, titled

_TITLES = {
    "loading": "Loadings",
    "path": "Regressions",
    "covariance": "Covariances (of residuals, where there are any)",
    "variance": "Variances (of residuals, where there are any)",
    "threshold": "Thresholds",
    "mean": "Means and intercepts",
    "scale": "Scales",
    "extra": "Extra parameters",
    "defined": "Defined figures",
}
_HEADER = ("", "estimate", "se", "p", "standardised", "se")
_IRT_NOTES = (
    "P(answer above category k) = F(slope x theta + intercept k), where theta is each factor standardised{}; "
    "difficulty k = -intercept k / slope.",
    "The logistic values are the normal ogive's times D = 1.702, an approximation. Difficulties are the same in both.",
)


def _kind(row: Record) -> str:
    return "variance" if row["kind"] == "covariance" and row["from"] == row["to"] else str(row["kind"])


def _estimate_row(row: Record) -> list[Cell]:
    estimate, error = row["estimate"], row["se"]
    p = None if error is None else math.erfc(abs(estimate / error) / math.sqrt(2))
    is_tested = (
        error is not None and row.get("kind") not in ("threshold", "scale") and row.get("from", 0) != row.get("to")
    )
    no_error: Cell = None if row.get("free", True) else ""
    name = f"{row['name']} ({row['alias']})" if row.get("alias") else row["name"]
    errors = (no_error if error is None else error, "" if row["standardized_se"] is None else row["standardized_se"])
    return [name, estimate, errors[0], probability(p) if is_tested else "", row["standardized"], errors[1]]


def _is_convention(row: Record) -> bool:
    """A fixed 0, or a scale that is fixed at 1 or that only follows from the rest."""
    if row["kind"] == "scale":
        return not row["free"] and (row["estimate"] == 1 or row["se"] is not None)
    return not row["free"] and row["estimate"] == 0 and row["se"] is None and _kind(row) != "variance"


def parameter_sections(record: Record) -> Iterator[Section]:
    for group, rows in by_group(record["parameters"]).items():
        for kind, title in _TITLES.items():
            if own := [row for row in rows if _kind(row) == kind and not _is_convention(row)]:
                yield Section(titled(title, group), _HEADER, [_estimate_row(row) for row in own])
    for group, rows in by_group(record.get("effects", ())).items():
        yield Section(titled("Indirect and total effects", group), _HEADER, [_estimate_row(row) for row in rows])


def irt_sections(record: Record) -> Iterator[Section]:
    is_logit = link_of(record) == "logit"
    has_nominal = any(item["type"] == "nominal" for item in record["analysis"]["items"])
    for group, rows in by_group(record["irt"]).items():
        order = {item: rank for rank, item in enumerate(dict.fromkeys(row["item"] for row in rows))}
        notes = [
            _IRT_NOTES[0].format("" if group is None else " in the reference group"),
            *_IRT_NOTES[1:] * (not is_logit),
        ]
        if has_nominal:
            notes.append(
                "A nominal category is chosen in proportion to exp(slope x theta + intercept), always logistic."
            )
        if any(row["estimate"] is None for row in rows):
            notes.append("An item with no positive residual variance has no IRT parameters.")
        columns = ("estimate", "se") if is_logit else ("estimate", "se", "logistic", "logistic_se")
        table = [
            [row["name"], *(row[column] for column in columns)]
            for row in sorted(rows, key=lambda row: order[row["item"]])
        ]
        header = (
            ("", "logistic", "se")
            if is_logit
            else ("", "own link" if has_nominal else "normal ogive", "se", "logistic", "se")
        )
        yield Section(titled("IRT parameters", group), header, table, notes)


def reliability_sections(record: Record) -> Iterator[Section]:
    for group, rows in by_group(record["reliability"]).items():
        table = [[row[key] for key in ("name", "estimate", "se", "lower", "upper", "meaning")] for row in rows]
        header = ("", "estimate", "se", "95% from", "to", "the share of variance from")
        yield Section(titled("Reliability", group), header, table)
    for group, rows in by_group(record.get("marginal_reliability", ())).items():
        note = "The share of a factor's variance that its EAP scores recover, from the items' information."
        table = [[row["name"], row["estimate"]] for row in rows]
        yield Section(titled("Marginal reliability", group), ("", "estimate"), table, [note])


def unfolding_sections(record: Record) -> Iterator[Section]:
    for group, rows in by_group(record.get("unfolding", ())).items():
        note = (
            "The nominal model as an unfolding: a category is chosen in proportion to its bias times exp(-d^2), where "
            "d is the distance from the person's theta to the category's point."
        )
        table = [[row["name"], row["estimate"], row["se"]] for row in rows]
        yield Section(titled("Category points", group), ("", "estimate", "se"), table, [note])
