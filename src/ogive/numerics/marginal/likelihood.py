"""The marginal likelihood of all groups, as a function of the free parameters."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.numerics.marginal.integral import Integral
from ogive.numerics.marginal.terms import Terms
from ogive.numerics.table import ParameterMap
from ogive.threads import spans, sum_over

_STEP = 1e-6
_PEOPLE_IN_CACHE = 2_000


class NaturalMap:
    """From the free parameters to each group's natural ones. `moving` marks those that any of them changes.

    Each of the table's rows in `probes` counts as one more parameter. `moving` is empty if `free` is impossible.
    """

    def __init__(
        self, table: ParameterMap, groups: Sequence[Terms], free: Floats, row_units: Floats, probes: Sequence[int] = ()
    ) -> None:
        self.table, self.groups, self.row_units, self._probes = table, groups, row_units, np.array(probes, np.intp)
        self._units = np.ones(len(free))
        self._units[table.links.columns] = row_units[table.links.rows]
        random = np.random.default_rng(0)
        self._nudges = random.uniform(1e-5, 2e-5, len(free)) * self._units
        near = table.entries(free + self._nudges)[0]
        near[self._probes] += random.uniform(1e-6, 2e-6, len(probes)) * row_units[self._probes]
        found = self._natural(np.array([table.entries(free)[0], near]))
        self.moving: list[Flags] = [first != second for first, second in found or ()]

    def _natural(self, values: Floats) -> list[Floats] | None:
        found = [natural for terms in self.groups if (natural := terms.natural(values)) is not None]
        return found if len(found) == len(self.groups) else None

    def at(self, free: Floats) -> list[Floats] | None:
        found = self._natural(self.table.entries(free)[0][None])
        return found and [natural[0].copy() for natural in found]

    def jacobians(self, free: Floats) -> list[Floats] | None:
        """A row for each free parameter. The map is cheap and smooth, so central differences give ten digits."""
        values, (rows, columns, slopes) = self.table.entries(free)
        steps = _STEP * np.append(self._units, self.row_units[self._probes])
        moves, count = np.zeros((len(steps), len(values))), len(steps)
        moves[np.arange(len(free), count), self._probes] = steps[len(free) :]
        np.add.at(moves, (columns, rows), slopes * steps[columns])
        if (found := self._natural(values + np.concatenate([moves, -moves]))) is None:
            return None
        return [
            (both[:count, own] - both[count:, own]) / (2 * steps[:, None])
            for both, own in zip(found, self.moving, strict=True)
        ]

    def bend(self, free: Floats, pulls: Sequence[Floats]) -> Floats:
        """The second derivative of the sum of the natural parameters times their `pulls`."""

        def gradient(at: Floats) -> Floats:
            jacobians = self.jacobians(at)
            return (
                np.full(len(at), np.nan) if jacobians is None else np.sum(list(map(np.dot, jacobians, pulls)), axis=0)
            )

        units, here, bend = self._units, gradient(free), np.zeros((len(free), len(free)))
        for column in np.flatnonzero(np.abs(gradient(free + self._nudges) - here) * units > 1e-8):
            step = 3e-5 * units[column] * (np.arange(len(free)) == column)
            bend[column] = (gradient(free + step) - gradient(free - step)) / (2 * step[column])
        return (bend + bend.T) / 2


def _outer_sum(scores: Floats, amounts: Floats) -> Floats:
    def part(some: slice) -> Floats:
        rooted = scores[:, some] * np.sqrt(amounts[some])
        return rooted @ rooted.T

    longest = max(_PEOPLE_IN_CACHE, len(amounts) // 16)
    return sum_over(part, spans(len(amounts), longest), scores.size * len(scores) * 3e-11)


class MarginalPoint:
    """The deviance at one value of the free parameters. The scores' outer product stands in for the information."""

    def __init__(
        self, naturals: list[Floats], jacobians: list[Floats], moving: list[Flags], integrals: Sequence[Integral]
    ) -> None:
        self.naturals, self.jacobians, self.moving, self._integrals = naturals, jacobians, moving, integrals
        found = list(map(Integral.scores, integrals, naturals, moving))
        self.log_likelihoods, self.scores = [own[0] for own in found], [own[1] for own in found]
        self.value = -2 * sum(
            float(own @ integral.amounts) for own, integral in zip(self.log_likelihoods, integrals, strict=True)
        )
        self.pulls = [scores @ integral.amounts for scores, integral in zip(self.scores, integrals, strict=True)]
        self.pull: Floats = np.sum(list(map(np.dot, jacobians, self.pulls)), axis=0)

    def carried(self, matrices: Sequence[Floats]) -> Floats:
        """The sum of matrices for the groups' natural parameters, as one for the free parameters."""
        return np.asarray(
            sum(jacobian @ matrix @ jacobian.T for jacobian, matrix in zip(self.jacobians, matrices, strict=True))
        )

    @cached_property
    def information(self) -> Floats:
        return self.carried(
            [_outer_sum(scores, own.amounts) for scores, own in zip(self.scores, self._integrals, strict=True)]
        )


def marginal_point(mapping: NaturalMap, integrals: Sequence[Integral], free: Floats) -> MarginalPoint | None:
    naturals, jacobians = mapping.at(free), mapping.jacobians(free)
    if naturals is None or jacobians is None:
        return None
    point = MarginalPoint(naturals, jacobians, mapping.moving, integrals)
    return point if np.isfinite(point.value) and np.isfinite(point.pull).all() else None
