"""Summary statistics given in place of data, checked and put in the order of the layout."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data.matrices import Sheet
from ogive.errors import DataError, Place, listing
from ogive.ir.analysis import Variable
from ogive.ir.layout import Layout
from ogive.ir.names import written

STATISTICS = ("correlations", "covariances", "means", "deviations", "thresholds", "acov")


@dataclass(frozen=True)
class GroupSummary:
    """`acov` is N times the sampling covariance of the statistics that `covered` marks."""

    statistics: Floats
    size: int
    acov: Floats | None
    covered: Flags


@dataclass(frozen=True, eq=False)
class Summary:
    """`is_standardised` says that correlations stand in for the covariances of continuous variables."""

    groups: tuple[GroupSummary, ...]
    is_standardised: bool = False
    has_gaps = False

    def checksum(self) -> str:
        parts = (np.append(np.sort(group.statistics), group.size).tobytes() for group in self.groups)
        return hashlib.sha256(b"".join(parts)).hexdigest()


def read_thresholds(sheet: Sheet, names: Sequence[str]) -> dict[str, Floats]:
    thresholds = dict(zip(names, sheet.rows(names), strict=True))
    if wrong := [written(name) for name, own in thresholds.items() if not len(own) or (np.diff(own) <= 0).any()]:
        cause = f"The thresholds of {listing(wrong)} do not rise."
        raise DataError(cause, "Give each item's thresholds in order, from the lowest.", sheet.place)
    return thresholds


def check_correlations(matrix: Floats, names: Sequence[str], place: Place | None) -> None:
    for name, variance in zip(names, matrix.diagonal(), strict=True):
        if not 0 < variance < 1e100:
            raise DataError(f"The variance of {written(name)} is {variance:g}.", "Check the matrix's layout.", place)
    roots = np.sqrt(matrix.diagonal())
    if len(wrong := np.argwhere(np.abs(np.tril(matrix, -1)) >= np.outer(roots, roots))):
        i, j = wrong[0]
        correlation = matrix[i, j] / roots[i] / roots[j]
        cause = f"{written(names[j])} and {written(names[i])} have a correlation of {correlation:g}."
        raise DataError(cause, "Correct it, or leave one of the two out.", place)


def _covariances(sheets: Mapping[str, Sheet], names: Sequence[str], ordinal: Flags) -> Floats:
    is_correlation = "correlations" in sheets
    sheet = sheets["correlations" if is_correlation else "covariances"]
    matrix = sheet.matrix(names, is_correlation)
    for name, variance, is_ordinal in zip(names, matrix.diagonal(), ordinal, strict=True):
        if (is_correlation or is_ordinal) and not abs(variance - 1) < 1e-6:
            cause = f"The {sheet.what} have {variance:g} on the diagonal for {written(name)}, where 1 belongs."
            raise DataError(
                cause, "Check the layout. Give covariances of continuous variables as `covariances`.", sheet.place
            )
    check_correlations(matrix, names, sheet.place)
    if "deviations" in sheets:
        deviations = np.ones(len(names))
        deviations[~ordinal] = sheets["deviations"].vector([n for n, o in zip(names, ordinal, strict=True) if not o])
        if not is_correlation or (deviations <= 0).any():
            cause = "Standard deviations must be above 0, and go with `correlations`."
            raise DataError(cause, "Correct or delete them.", sheets["deviations"].place)
        matrix = matrix * np.outer(deviations, deviations)
    return matrix


def _acov(sheet: Sheet, layout: Layout) -> tuple[Floats, Flags]:
    """Its size tells whether it covers every statistic, the triangle, or the correlations alone."""
    triangle = np.arange(layout.size) >= layout.triangle.start
    choices = {int(covered.sum()): covered for covered in (layout.is_pair, triangle, np.ones(layout.size, bool))}
    sizes = sheet.sizes() & choices.keys()
    if not sizes:
        raise DataError(
            f"The asymptotic covariances have {len(sheet.numbers):,} numbers, which is not a triangle or a square "
            f"for {listing(sorted(choices), last='or')} statistics.",
            "Give it for exactly the variables in `items`, with the thresholds and means that it covers.",
            sheet.place,
        )
    size = len(sheet.lines) if len(sheet.lines) in sizes else max(sizes)
    matrix = sheet.symmetric(size)
    if np.isnan(matrix).any() or (matrix.diagonal() < 0).any():
        raise DataError(
            "The asymptotic covariances have a gap or a negative variance.", "Check their layout.", sheet.place
        )
    return matrix, choices[size]


def summarise(
    sheets: Mapping[str, Sheet], size: int, names: Sequence[str], items: Sequence[Variable], layout: Layout
) -> GroupSummary:
    """The sheets describe the variables `names`, which the layout holds in an order of its own."""
    ordinal_names = {item.name for item in items if item.type == "ordinal"}
    ordinal = np.array([name in ordinal_names for name in names])
    locations: dict[str, Floats] = {}
    if "thresholds" in sheets:
        locations |= read_thresholds(sheets["thresholds"], [name for name in names if name in ordinal_names])
    if "means" in sheets:
        measured = [name for name in names if name not in ordinal_names]
        locations |= dict(zip(measured, sheets["means"].vector(measured)[:, None], strict=True))
    given = [locations.get(name, np.empty(0)) for name in layout.names]
    if wrong := [
        n for n, own, count in zip(layout.names, given, layout.location_counts, strict=True) if len(own) != count
    ]:
        raise DataError(
            f"The groups differ in the thresholds or means given for {listing(wrong)}.", "Give each the same."
        )
    order = [names.index(name) for name in layout.names]
    statistics = layout.pack(np.concatenate(given), _covariances(sheets, names, ordinal)[np.ix_(order, order)])
    if "acov" not in sheets:
        return GroupSummary(statistics, size, None, np.zeros(layout.size, bool))
    counts = tuple(len(locations.get(name, ())) for name in names)
    source = Layout(tuple(names), tuple(ordinal.tolist()), counts)
    matrix, covered = _acov(sheets["acov"], source)
    own_locations = [np.arange(source.locations.stop)[source.locations_of(k)] for k in order]
    places = np.concatenate([*own_locations, source.cell_places[np.ix_(order, order)][layout.cells]])
    ranks = (np.cumsum(covered) - 1)[places[covered[places]]]
    return GroupSummary(statistics, size, matrix[np.ix_(ranks, ranks)], covered[places])
