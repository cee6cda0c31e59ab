"""Score tests: what would happen if an entry that the model holds still were set free (Satorra 1989).

With D the part of the probed entries' derivatives that the free parameters cannot imitate, the score is D' W r, the
information is D' W D, and the score's variance is D' W G W D.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.ir.model import Key
from ogive.stages.estimates import Fit
from ogive.stages.search import inverse_information

# A probe that keeps less than this share of its information could not be identified if it were freed.
REDUNDANT = 1e-7


class Probes(NamedTuple):
    """Each probe is in the units in which its information, before anything is taken out, is 1."""

    scores: Floats
    information: Floats
    variance: Floats
    units: Floats

    def _basis(self, chosen: Ints) -> Floats:
        """The directions among the chosen probes that are identified, each with information 1."""
        values, vectors = np.linalg.eigh(self.information[np.ix_(chosen, chosen)])
        return np.asarray(vectors[:, values > REDUNDANT] / np.sqrt(values[values > REDUNDANT]))

    def test(self, chosen: Ints) -> tuple[float, int, Floats]:
        """The statistic for freeing these together, its df, and their expected changes."""
        basis = self._basis(chosen)
        scores, variance = self.scores[chosen] @ basis, basis.T @ self.variance[np.ix_(chosen, chosen)] @ basis
        statistic = scores @ np.linalg.pinv(variance, hermitian=True) @ scores if len(scores) else 0.0
        return float(statistic), len(scores), basis @ scores * self.units[chosen]

    def given(self, freed: Ints) -> "Probes":
        """As they would be once these were free."""
        basis, rest = self._basis(freed), np.eye(len(self.scores))
        rest[:, freed] -= self.information[:, freed] @ basis @ basis.T
        return Probes(rest @ self.scores, rest @ self.information, rest @ self.variance @ rest.T, self.units)


def probe(fitted: Fit, keys: Sequence[Key]) -> Probes:
    (pull, whole, spread, held), free = fitted.extended(keys), fitted.model.free_count
    bread = inverse_information(whole[:free, :free], held)
    bread = np.linalg.pinv(whole[:free, :free], hermitian=True) if bread is None else bread
    own = whole.diagonal()[free:]
    units = np.where(own > 0, own, np.inf) ** -0.5
    imitation = bread @ whole[:free, free:]

    def remainder(matrix: Floats) -> Floats:
        rows = matrix[free:] - imitation.T @ matrix[:free]
        return (rows[:, free:] - rows[:, :free] @ imitation) * units * units[:, None]

    information = remainder(whole)
    variance = information if spread is None else remainder(spread)
    return Probes((pull[free:] - pull[:free] @ imitation) * units, information, variance, units)


def standardising_factors(fitted: Fit, keys: Sequence[Key]) -> Floats:
    """What turns a change in each entry into standard deviations of the reference group, as `standardized` does."""
    group, at = fitted.estimates.solution.groups[0], fitted.model.positions
    deviations, residuals = np.sqrt(group.covariances.diagonal()), np.sqrt(group.moments.residuals.diagonal())

    def factor(key: Key) -> float:
        target = at[key.target]
        if key.kind == "covariance":
            roots = deviations if key.is_variance else residuals
            return float(1 / (roots[at[key.source]] * roots[target]))
        return float((deviations[at[key.source]] if key.kind == "path" else 1) / deviations[target])

    return np.array([factor(key) for key in keys])
