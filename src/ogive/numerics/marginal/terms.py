"""One group's terms as the kernels take them, and their natural parameters as a function of the parameter table."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ogive.arrays import Bytes, Flags, Floats, Ints
from ogive.ir.analysis import Variable
from ogive.ir.conventions import LOGISTIC_DEVIATION
from ogive.ir.factoring import CONSTANT, Factoring, factorise
from ogive.ir.model import Key, Model, covariance_key
from ogive.kernels import responses as kernels

_ZERO, _ONE = -2, -1  # Two more rows follow the table's own.


class People(NamedTuple):
    """`codes` has a row for each item and then one of zeros. A continuous answer has the code 0, or 1 if missing.

    `known` has a row for each covariate and continuous item, with 0 for what is missing.
    """

    codes: Bytes
    known: Floats

    @property
    def size(self) -> int:
        return int(self.codes.shape[1])

    def take(self, chosen: Ints | slice) -> "People":
        if isinstance(chosen, slice):
            return People(self.codes[:, chosen].copy(), self.known[:, chosen].copy())
        return People(self.codes.take(chosen, axis=1), self.known.take(chosen, axis=1))


class TermSet(NamedTuple):
    """Some terms, which vary with these `dimensions` and have this `span` of the natural parameters."""

    terms: Ints
    channels: Ints
    slopes: Ints
    dimensions: Ints
    span: slice

    def evaluate(
        self, natural: Floats, people: People, theta: Floats, total: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The log-probabilities at `theta[dimension, node, person]` plus `total`, and each channel's derivative."""
        total = np.zeros(theta.shape[1:]) if total is None else total
        rates = np.empty((len(self.channels), *theta.shape[1:]))
        kernels.evaluate_terms(*self[:3], natural, *people, theta, total, rates)
        return total, rates

    def scores(
        self,
        natural: Floats,
        people: People,
        theta: Floats,
        rates: Floats,
        weights: Floats,
        moving: Flags,
        runs: int = 1,
    ) -> Floats:
        """The weighted derivatives for the `moving` parameters of the span, summed within runs of nodes."""
        places = np.full(len(natural), -1)
        places[self.span][moving[self.span]] = np.arange(count := int(moving[self.span].sum()))
        out = np.zeros((count, runs, people.size))
        if count:
            kernels.add_scores(*self[:3], natural, *people, theta, rates, weights, places, out)
        return out

    def units(self, size: int, people: People, theta: Floats) -> Floats:
        """For each of `size` natural parameters, a change that moves its channel by about 1 at most."""
        largest = np.append(np.abs(theta).max(axis=(1, 2), initial=0), np.abs(people.known).max(axis=1, initial=0))
        units = np.ones(size + 1)
        units[self.slopes] = 1 / np.where(largest > 0, largest, 1)
        return units[:-1]

    def directions(self, natural: Floats) -> Floats:
        """The derivative of each channel's u (columns) for each dimension (rows)."""
        return -np.append(natural, 0.0)[self.slopes[:, : len(self.dimensions)].T]


class _Term(NamedTuple):
    kind: int
    is_logit: bool
    code_row: int
    channels: list[tuple[int, int, int, int, int]]
    slopes: list[dict[str, int]]
    span: slice


class Terms:
    """Each natural parameter is a sum of products of table rows, over a residual standard deviation."""

    def __init__(self, model: Model, group: int, items: Sequence[Variable], centres: Floats | None = None) -> None:
        """With `centres`, the known variables are measured from them, and the dimensions from what they predict."""
        self.centres = centres
        self.model, self.group, self.items = model, group, tuple(items)
        self.factoring: Factoring = factorise(model, group, items)
        self.dimensions = self.factoring.dimensions
        self.known = (*model.covariates, *(item.name for item in items if item.type == "continuous"))
        self._products: list[tuple[int, float, tuple[int, ...]]] = []
        self._variances: list[int] = []
        self._rising: list[int] = []
        self._chained = {name for chain in self.factoring.chains if len(chain) > 1 for name in chain}
        rows = {item.name: row for row, item in enumerate(items)}
        order = [name for block in self.factoring.blocks for name in block.terms]
        self._terms = {
            name: self._item(rows[name]) if name in rows else self._normal(name, len(items)) for name in order
        }
        self.size = len(self._variances)
        self.blocks = [self.select(block.terms) for block in self.factoring.blocks]
        self.owners = np.repeat(
            np.arange(len(order)), [term.span.stop - term.span.start for term in self._terms.values()]
        )
        self.is_prior = np.array([name not in rows for name in order])[self.owners]
        targets, self._signs = (np.array([product[k] for product in self._products]) for k in range(2))
        self._starts, depth = (
            targets.searchsorted(np.arange(self.size)),
            max(len(rows) for _, _, rows in self._products),
        )
        self._rows = np.array([rows + (_ONE,) * (depth - len(rows)) for _, _, rows in self._products])
        self._chains = [self._chain(chain) for chain in self.factoring.chains if len(chain) > 1]

    def _row(self, key: Key) -> int:
        return self.model.rows.get(key.within(self.group), _ZERO)

    def _add(self, variance: int, products: list[tuple[float, tuple[int, ...]]]) -> int:
        self._products += [(len(self._variances), *product) for product in products or [(1.0, (_ZERO,))]]
        self._variances.append(variance)
        return len(self._variances) - 1

    def _parts(self, name: str, variable: str, sign: float) -> list[tuple[float, tuple[int, ...]]]:
        own = [(-sign, (_ONE,))] if variable == name else []
        return own + [(sign, part.rows) for part in self.factoring.equations[name] if part.variable == variable]

    def _slopes(self, term: str, name: str, variance: int, unit: float = 1.0) -> dict[str, int]:
        return {
            variable: self._add(variance, self._parts(name, variable, unit))
            for variable in self.factoring.variables[term]
        }

    def _normal(self, name: str, code_row: int) -> _Term:
        variance = _ONE if name in self._chained else self._row(Key("covariance", name, name))
        cut = self._add(variance, self._parts(name, CONSTANT, -1.0))
        slopes = self._slopes(name, name, variance)
        return _Term(
            kernels.NORMAL, False, code_row, [(cut, 0, 0, 1, slopes[name])], [slopes], slice(cut, len(self._variances))
        )

    def _item(self, row: int) -> _Term:
        item, start = self.items[row], len(self._variances)
        name, count, is_logit = item.name, len(item.categories), item.link == "logit"
        if item.type == "continuous":
            return self._normal(name, row)
        if item.type == "nominal":
            channels = [
                (self._add(_ONE, self._parts(each, CONSTANT, -1.0)), 0, 0, count, -1) for each in item.responses
            ]
            slopes = [self._slopes(name, each, _ONE) for each in item.responses]
            return _Term(kernels.NOMINAL, True, row, channels, slopes, slice(start, len(self._variances)))
        variance, unit = self._row(Key("covariance", name, name)), LOGISTIC_DEVIATION if is_logit else 1.0
        for index in range(1, count):
            self._add(
                variance, [(unit, (self._row(Key("threshold", "", name, index)),)), *self._parts(name, CONSTANT, -unit)]
            )
        self._rising += range(start + 1, start + count - 1)
        channels = (
            [(start, 0, 0, 2, -1)] if count == 2 else [(start, 1, 0, count - 1, -1), (start - 1, 1, 1, count, -1)]
        )
        slopes = [self._slopes(name, name, variance, unit)] * len(channels)
        kind = kernels.BINARY if count == 2 else kernels.GRADED
        return _Term(kind, is_logit, row, channels, slopes, slice(start, len(self._variances)))

    def _chain(self, names: list[str]) -> tuple[Ints, Ints]:
        """The rows of the residuals' covariance matrix, and the natural parameters that its inverse root mixes."""
        rows = [[self._row(covariance_key(a, b, 0, self.model.positions)) for a in names] for b in names]
        own, variables = [self._terms[name] for name in names], self.factoring.variables[names[-1]]
        return np.array(rows), np.array(
            [[term.span.start, *(term.slopes[0].get(v, -1) for v in variables)] for term in own]
        )

    def select(self, names: Sequence[str], every_dimension: bool = False) -> TermSet:
        chosen = [self._terms[name] for name in names]
        used = {variable for name in names for variable in self.factoring.variables[name]}
        dimensions = [k for k, name in enumerate(self.dimensions) if every_dimension or name in used]
        variables, ends = (
            [*(self.dimensions[k] for k in dimensions), *self.known],
            np.cumsum([len(term.channels) for term in chosen]),
        )
        terms = [(*term[:3], end - len(term.channels), end) for term, end in zip(chosen, ends.tolist(), strict=True)]
        slopes = [[own.get(variable, -1) for variable in variables] for term in chosen for own in term.slopes]
        channels = [channel for term in chosen for channel in term.channels]
        span = slice(min(term.span.start for term in chosen), max(term.span.stop for term in chosen))
        return TermSet(
            np.array(terms, np.int64),
            np.array(channels),
            np.array(slopes, np.int64),
            np.array(dimensions, np.intp),
            span,
        )

    @cached_property
    def _everything(self) -> tuple[TermSet, Ints, Ints]:
        """All terms, the dimensions' first, and each cut with a channel that it belongs to."""
        terms = self.select([*self.dimensions, *(item.name for item in self.items)], every_dimension=True)
        described = enumerate(terms.channels.tolist())
        cuts = {cut + step * code: k for k, (cut, step, first, end, _) in described for code in range(first, end)}
        return terms, np.array(list(cuts)), np.array(list(cuts.values()))

    def _centre(self, natural: Floats, centres: Floats) -> None:
        (terms, cuts, channels), count = self._everything, len(self.dimensions)
        slopes = natural[:, terms.slopes]
        known = slopes[:, :, count:] @ centres[:, None]
        predicted = -np.linalg.solve(slopes[:, :count, :count], known[:, :count])
        moves = (known + slopes[:, :, :count] @ predicted)[:, :, 0]
        moves[:, :count] = 0
        natural[:, cuts] -= moves[:, channels]

    def natural(self, values: Floats) -> Floats | None:
        """For each row of table values. None if a variance or the order of the thresholds is impossible."""
        values = np.concatenate([values, np.broadcast_to([0.0, 1.0], (len(values), 2))], axis=1)
        sums = np.add.reduceat(values[:, self._rows].prod(axis=2) * self._signs, self._starts, axis=1)
        natural = np.concatenate([sums / np.sqrt(values[:, self._variances]), np.zeros((len(values), 1))], axis=1)
        for rows, places in self._chains:
            try:
                natural[:, places] = np.linalg.solve(np.linalg.cholesky(values[:, rows]), natural[:, places])
            except np.linalg.LinAlgError:
                return None
            natural[:, -1] = 0
        if self.centres is not None and len(self.centres) and np.isfinite(natural).all():
            self._centre(natural, self.centres)
        rising = np.array(self._rising, np.intp)
        return (
            natural[:, :-1]
            if np.isfinite(natural).all() and (natural[:, rising] > natural[:, rising - 1]).all()
            else None
        )
