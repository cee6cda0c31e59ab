"""One column beside what the spec declares of it: its type, its categories, and the values that are refused."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ogive.data.columns import Column, folded, tidy
from ogive.data.table import Table
from ogive.errors import DataError, Place, did_you_mean, listing
from ogive.ir import limits
from ogive.ir.analysis import Variable
from ogive.ir.names import Value, written, written_list

MOST_UNDECLARED_CATEGORIES = 15
_MOSTLY_WHOLE = 0.7
USUAL_MISSING_CODES = frozenset(s * (10**d - k) for s in (1, -1) for d in (1, 2, 3, 4, 5) for k in (1, 2, 3))
NO_ANSWER = re.compile(
    r"(i )?(do not|don.?t) know|dk|refus(ed|al)|(not|does not|doesn.?t) appl(icable|y)|inapplicable|n/?a|missing"
    r"|no (answer|response|opinion)|not (answered|asked)|prefer not to \w+|skipped|can.?t (say|choose)",
    re.IGNORECASE,
)


class Merge(NamedTuple):
    values: tuple[Value, ...]
    place: Place | None = None


class Declaration(NamedTuple):
    """What the spec says of a column. `type` is a keyword of the language, or None."""

    name: str
    type: str | None = None
    categories: tuple[Value, ...] = ()
    missing: tuple[Value, ...] = ()
    reverse: bool = False
    merges: tuple[Merge, ...] = ()
    place: Place | None = None


def _in_codes(declared: Declaration, labels: Mapping[Value, str]) -> Declaration:
    """A spec may name a labelled value by its code or by its label."""
    if not (declared.categories or declared.missing or declared.merges):
        return declared
    codes: dict[Value, list[Value]] = {}
    for code, label in labels.items():
        if isinstance(tidy(label), str):
            codes.setdefault(folded(label), []).append(code)

    def coded(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(dict.fromkeys(code for value in values for code in codes.get(folded(value), [value])))

    merges = tuple(merge._replace(values=coded(merge.values)) for merge in declared.merges)
    return declared._replace(categories=coded(declared.categories), missing=coded(declared.missing), merges=merges)


class DeclaredColumn:
    """The checks on one column."""

    def __init__(self, table: Table, declared: Declaration) -> None:
        self.column: Column = table.column(declared.name)
        self.labels, self.typed = table.value_labels(declared.name), declared.categories
        declared = _in_codes(declared, self.labels)
        self.table, self.declared, self.name = table, declared, written(declared.name)
        codes = {folded(code) for code in declared.missing}
        self.values = [value for value in self.column.distinct() if not codes or folded(value) not in codes]
        self.words = [value for value in self.values if isinstance(value, str)]
        order = declared.categories or self.column.order or ()
        self.order = [value for value in order if folded(value) not in codes]
        if not self.values and self.column.measurements is None:
            raise DataError(f"{self.name} has no answers in {table.origin}.", "Leave it out of the analysis.")

    def found(self, value: Value) -> str:
        rows = self.column.rows_with(value)
        times = "" if len(rows) == 1 else f"{len(rows):,} times, first "
        return f"{self.name} has the value {written(value)} ({times}on {self.table.where(rows[0])})"

    def missing_line(self, values: Sequence[Value]) -> str:
        return f"missing {self.name}: {written_list(values[:10])}"

    def refuse_words(self) -> None:
        """Text among numbers is a missing code or a slip."""
        word = self.words[0]
        remedy = f"Correct it or, if it means no answer, add\n  {self.missing_line(self.words)}"
        if self.column.rows_with(word).tolist() in ([0], [1]):
            remedy = f"If that line is a second header, delete it. {remedy}"
        raise DataError(f"{self.found(word)}, which is not a number.", remedy)

    def refuse_labelled_gaps(self) -> None:
        """A code labelled "don't know" is no point on a scale, even if the file does not call it missing."""
        if gaps := [value for value in self.values if NO_ANSWER.fullmatch(self.labels.get(value, ""))]:
            raise DataError(
                f"{self.found(gaps[0])}, which is labelled {written(self.labels[gaps[0]])}.",
                f"If it means no answer, add\n  {self.missing_line(gaps)}\n"
                f"If it is a category, add\n  ordinal {self.name}: {written_list(sorted(self.values))}",
            )

    def is_ordinal(self) -> bool:
        if self.declared.type is not None:
            return self.declared.type != "continuous"
        if self.order or self.words:
            return (
                bool(self.order)
                or 2 * len(self.words) > len(self.values)
                or len(self.values) <= 2 * MOST_UNDECLARED_CATEGORIES
            )
        whole = sorted(value for value in self.values if isinstance(value, int))
        if self.column.measurements is None and len(whole) == len(self.values):
            return len(whole) <= MOST_UNDECLARED_CATEGORIES
        numbers = self.column.numbers(self.declared.missing)
        numbers = numbers[np.isfinite(numbers)]
        is_whole = numbers == np.round(numbers)
        if (
            is_whole.sum() > _MOSTLY_WHOLE * len(numbers)
            and len(np.unique(numbers[is_whole])) <= MOST_UNDECLARED_CATEGORIES
        ):
            odd = np.unique(numbers[~is_whole]).tolist()
            raise DataError(
                f"{self.found(odd[0])}, but most of its values are whole numbers.",
                f"If such values were filled in for missing answers, add\n  {self.missing_line(odd)}\n"
                f"Otherwise declare its type, as one of\n  ordinal {self.name}\n  continuous {self.name}",
            )
        return False

    def continuous(self) -> Variable:
        declared = self.declared
        if self.words:
            self.refuse_words()
        if declared.merges:
            raise DataError(
                f"{self.name} is continuous, so it has no categories to merge.", "", declared.merges[0].place
            )
        numbers = self.column.numbers(declared.missing)
        if len(rows := np.flatnonzero(np.abs(numbers) > 1e50)):
            cause = f"{self.name} has the value {numbers[rows[0]]:g} on {self.table.where(rows[0])}."
            raise DataError(cause, "Correct it, or empty the cell.")
        for code in (np.nanmin(numbers), np.nanmax(numbers)) if declared.type is None else ():
            if code not in USUAL_MISSING_CODES:
                continue
            rest = numbers[~np.isin(numbers, [code, code - np.sign(code)]) & ~np.isnan(numbers)]
            if len(rest) and np.abs(rest - code).min() > np.ptp(rest) > 0:
                raise DataError(
                    f"{self.found(int(code))}, far from its other values.",
                    f"If it means no answer, add\n  {self.missing_line([int(code)])}\n"
                    f"If it is a real value, add\n  continuous {self.name}",
                )
        return Variable(declared.name, "continuous", (), declared.missing, -1 if declared.reverse else 1)

    def categories(self) -> list[Value]:
        """Lowest first, as declared or by size."""
        if self.column.measurements is not None or len(self.values) > limits.CATEGORIES:
            cause = f"{self.name} has more than {limits.CATEGORIES} distinct values, the limit for categories."
            raise DataError(cause, f"Declare it `continuous {self.name}`, or leave it out.", self.declared.place)
        if not self.order:
            if self.words:
                self.refuse_words()
            if self.declared.type != "nominal":
                self.refuse_labelled_gaps()
            return sorted(self.values)
        known = {folded(value) for value in self.order}
        if strays := [value for value in self.values if folded(value) not in known]:
            spelling = did_you_mean(strays[0], map(str, self.order)) if isinstance(strays[0], str) else ""
            raise DataError(
                f"{self.found(strays[0])}, which is not among its categories: {written_list(self.order)}.",
                f"{spelling} Correct it, add it to the categories or, if it means no answer, add\n"
                f"  {self.missing_line(strays)}".lstrip(),
                self.declared.place,
            )
        return self.order

    def ordinal(self, categories: list[Value], everyones: set[Value]) -> Variable:
        declared = self.declared
        joined = [[value] for value in categories]
        for merge in declared.merges:
            wanted = {folded(value) for value in merge.values}
            if unknown := [value for value in merge.values if folded(value) not in everyones]:
                cause = f"{self.name} has no category {written(unknown[0])}."
                raise DataError(cause, f"Its categories are {written_list(categories)}.", merge.place)
            places = [k for k, values in enumerate(joined) if wanted.intersection(map(folded, values))]
            if any(b - a > 1 for a, b in pairwise(places)):
                cause = f"{listing(map(written, merge.values))} are not neighbouring categories of {self.name}."
                raise DataError(cause, f"Its categories are, in order, {written_list(categories)}.", merge.place)
            if places:
                joined[places[0] : places[-1] + 1] = [[value for k in places for value in joined[k]]]
        if declared.type == "binary" and len(joined) > 2:
            raise DataError(
                f"{self.name} is declared binary, but has the values {written_list(categories)}.",
                f"Declare it `ordinal`, merge some, or name its missing codes:\n  {self.missing_line(categories[2:])}",
                declared.place,
            )
        ordered = reversed(joined) if declared.reverse else joined
        # Reversed numbers show in their order, but a report could not tell that words were reversed.
        sign = -1 if declared.reverse else 1
        return Variable(declared.name, "ordinal", tuple(map(tuple, ordered)), declared.missing, sign)

    def nominal(self) -> Variable:
        if self.order or self.column.measurements is not None or len(self.values) > limits.CATEGORIES:
            categories = self.categories()
        else:
            categories = sorted(self.values, key=lambda value: (isinstance(value, str), folded(value)))
        return Variable(self.declared.name, "nominal", tuple(map(self.named, categories)), self.declared.missing)

    def named(self, value: Value) -> tuple[Value, ...]:
        """A category goes by its label, unless the spec lists its code or the label would be ambiguous."""
        label, others = self.labels.get(value), [*self.labels.values(), *self.values]
        if not label or value in self.typed or not isinstance(tidy(label), str):
            return (value,)
        return (label, value) if list(map(folded, others)).count(folded(label)) == 1 else (value,)

    def nominal_item(self) -> Variable:
        """Any of its categories may be merged, since none are neighbours."""
        if self.declared.reverse:
            raise DataError(f"{self.name} is nominal, so it has no order to reverse.", "", self.declared.place)
        variable = self.nominal()
        for merge in self.declared.merges:
            wanted = set(map(folded, merge.values))
            joined = tuple(value for own in variable.categories if wanted & set(map(folded, own)) for value in own)
            if len(joined) < len(wanted):
                cause = f"{self.name} does not have all of these categories."
                raise DataError(cause, f"It has {written_list(own[0] for own in variable.categories)}.", merge.place)
            merged = (joined if own[0] in joined else own for own in variable.categories)
            variable = variable._replace(categories=tuple(dict.fromkeys(merged)))
        return variable
