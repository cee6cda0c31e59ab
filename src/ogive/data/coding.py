"""Applying the IR's coding to a table: small integers for ordinal answers, and the rows of each group."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Bytes, Flags, Floats, Ints
from ogive.data.columns import folded
from ogive.data.table import Table
from ogive.errors import DataError, counted
from ogive.ir.analysis import Design, Variable


@dataclass(frozen=True)
class Cases:
    """One group. Each array has a column for each row of data. An item's missing answers follow its categories.

    `weights` is what a row counts for, frequency times sampling weight, and sums to `size`, the number of people.
    """

    codes: Bytes
    categories: Ints
    numbers: Floats
    covariates: Floats
    size: int
    frequencies: Floats | None = None
    weights: Floats | None = None
    clusters: Ints | None = None

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(self.codes.shape[1]) if self.weights is None else self.weights

    @cached_property
    def squared_weights(self) -> Floats | None:
        """The sum of the squared weights of a row's people."""
        if self.weights is None:
            return None
        return self.weights**2 if self.frequencies is None else self.weights**2 / self.frequencies

    @cached_property
    def levels(self) -> Ints:
        """How many codes each ordinal item uses."""
        return np.asarray(np.maximum(self.categories, self.codes.max(axis=1, initial=0).astype(np.int64) + 1))


@dataclass(frozen=True, eq=False)
class Coded:
    """`left_out` counts the people that were not analysed, by reason."""

    groups: tuple[Cases, ...]
    left_out: dict[str, int]
    names: tuple[str, ...]

    @property
    def has_gaps(self) -> bool:
        return any((cases.levels > cases.categories).any() or np.isnan(cases.numbers).any() for cases in self.groups)

    def checksum(self) -> str:
        """Of the coded data that were analysed, whatever the order of the variables."""
        digest = hashlib.sha256()
        for cases in self.groups:
            rows = dict(zip(self.names, [*cases.codes, *cases.numbers, *cases.covariates], strict=True))
            for array in [*(rows[name] for name in sorted(rows)), cases.weights, cases.clusters]:
                digest.update(b"" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()


def category_codes(table: Table, variable: Variable) -> Bytes:
    codes = {folded(value): code for code, values in enumerate(variable.categories) for value in values}
    return table.column(variable.name).coded(codes, len(variable.categories))


def _covariate_rows(table: Table, covariate: Variable) -> list[Floats]:
    if covariate.type == "continuous":
        return [covariate.sign * table.column(covariate.name).numbers(covariate.missing)]
    codes, count = category_codes(table, covariate), len(covariate.categories)
    return [np.where(codes == count, np.nan, codes == code) for code in range(1, count)]


def _amounts(table: Table, name: str | None, role: str, needed: Flags) -> Floats | None:
    if name is None:
        return None
    amounts = table.column(name).numbers()
    valid, rule = np.isfinite(amounts) & (amounts >= 0), "a number that is not negative"
    if role == "frequency":
        valid, rule = valid & (amounts == np.floor(amounts)) & (amounts < 1e12), "a whole number that is not negative"
    if len(wrong := np.flatnonzero(needed & ~valid)):
        remedy = "Correct it, or write 0 to leave the row out." + " For sampling weights, use `weight`." * (
            role != "weight"
        )
        raise DataError(f"The {role}, {name}, must be {rule}, and on {table.where(wrong[0])} it is not.", remedy)
    return np.where(valid, amounts, 0.0)


def _clusters(table: Table, name: str | None, needed: Flags) -> Ints | None:
    if name is None:
        return None
    clusters = table.column(name).labels()
    if len(wrong := np.flatnonzero(needed & (clusters < 0))):
        raise DataError(
            f"The cluster, {name}, is missing on {table.where(wrong[0])}.", "Fill it in, or delete the row."
        )
    if len(np.unique(clusters[needed])) < 2:
        raise DataError(f"{name} has only one cluster.", "Name the column that tells the clusters apart.")
    return clusters


def _answer_codes(table: Table, items: Sequence[Variable], rows: Flags | None = None) -> Bytes:
    """Filled item by item, so that large data are never held twice."""
    categorical = [item for item in items if item.type != "continuous"]
    codes = np.empty((len(categorical), table.size if rows is None else np.count_nonzero(rows)), np.uint8)
    for own, item in zip(codes, categorical, strict=True):
        own[:] = category_codes(table, item) if rows is None else category_codes(table, item)[rows]
    return codes


def _gap_counts(codes: Bytes, categories: Ints, numbers: Floats) -> Ints:
    """How many answers each row lacks."""
    gaps: Ints = np.isnan(numbers).sum(axis=0, dtype=np.uint16)
    for item in np.flatnonzero(codes.max(axis=1, initial=0) == categories):
        gaps += codes[item] == int(categories[item])
    return gaps


def coded_rows(
    table: Table, items: Sequence[Variable], covariates: Sequence[Variable]
) -> tuple[Bytes, Ints, Floats, Floats]:
    """The categorical items' codes and numbers of categories, the continuous items, and the covariates."""
    categorical = [item for item in items if item.type != "continuous"]
    continuous = [item for item in items if item.type == "continuous"]
    return (
        _answer_codes(table, items),
        np.array([len(item.categories) for item in categorical], np.int64),
        np.array([row for item in continuous for row in _covariate_rows(table, item)]).reshape(-1, table.size),
        np.array([row for each in covariates for row in _covariate_rows(table, each)]).reshape(-1, table.size),
    )


def encode(table: Table, items: tuple[Variable, ...], covariates: tuple[Variable, ...], design: Design) -> Coded:
    codes, categories, numbers, given = coded_rows(table, items, covariates)
    gaps = _gap_counts(codes, categories, numbers)
    reasons = {"no answer on any item": gaps == len(items)}
    kept = ~np.asarray(reasons["no answer on any item"])
    frequencies = _amounts(table, design.frequency, "frequency", kept)
    if design.grouping:
        members = category_codes(table, design.grouping)
        reasons["no group"] = members == len(design.groups)
    if covariates:
        reasons["a missing covariate"] = np.isnan(given).any(axis=0)
    if design.deletion == "listwise":
        reasons["a missing answer (listwise deletion)"] = gaps > 0
    is_lost = np.asarray(np.any(list(reasons.values()), axis=0), bool)
    weights = _amounts(table, design.weight, "weight", ~is_lost)
    if weights is not None:
        reasons["a weight of 0"] = weights == 0
    kept, left_out = np.ones(table.size, bool) if frequencies is None else frequencies > 0, {}
    for reason, rows in reasons.items():
        if (lost := rows & kept).any():
            left_out[reason] = int(lost.sum() if frequencies is None else frequencies[lost].sum())
            kept &= ~rows
    clusters = _clusters(table, design.cluster, kept)
    groups, is_whole = [], not design.grouping and kept.all()
    codes = codes if is_whole else codes[:0].copy()  # Let go of all the rows before coding each group's.
    for group, label in enumerate(design.groups):
        own = kept & (members == group) if design.grouping else kept
        rows_of = slice(None) if is_whole else own
        counts = None if frequencies is None else frequencies[rows_of]
        size = int(np.count_nonzero(own) if counts is None else counts.sum())
        if size < 3:
            lost_text = "".join(f" {counted(count, 'case')} had {reason}." for reason, count in left_out.items())
            whose = table.origin if label is None else f"Group {label}"
            raise DataError(f"{whose} has {counted(size, 'case')} to analyse.{lost_text}", "A correlation needs more.")
        shares = counts
        if weights is not None:
            shares = weights[rows_of] if counts is None else weights[rows_of] * counts
            shares = shares * (size / shares.sum())
        own_codes = codes if is_whole else _answer_codes(table, items, own)
        own_numbers, own_given = (each if is_whole else each.compress(own, axis=1) for each in (numbers, given))
        own_clusters = None if clusters is None else clusters[rows_of]
        groups.append(Cases(own_codes, categories, own_numbers, own_given, size, counts, shares, own_clusters))
    names = [item.name for item in sorted(items, key=lambda item: item.type == "continuous")]
    names += [term for each in covariates for term in each.terms]
    return Coded(tuple(groups), left_out, tuple(names))
