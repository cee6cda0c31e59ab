"""A fitted model's entries, variances, means and total effects, each with its derivatives."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.ir.model import Key
from ogive.kernels.jacobian import KIND, SCALE, SOURCE, STRUCTURAL, TARGET, THRESHOLD
from ogive.numerics.dual import Dual, Entries
from ogive.numerics.moments import GroupMoments, Moments


class GroupSolution:
    """One group's figures. Variances and means are marginal: they take in the covariates' sample moments."""

    def __init__(self, moments: Moments, number: int, covariate_means: Floats, covariate_covariances: Floats) -> None:
        engine = self.engine = moments.engine
        group: GroupMoments = moments.groups[number]
        self.moments, structure, n = group, group.structure, engine.count
        self.covariate_means, self.covariate_covariances = covariate_means, covariate_covariances
        slopes = group.effects[:, engine.conditioned]
        self.covariances = group.covariances + slopes @ covariate_covariances @ slopes.T
        self._means = group.means + slopes @ covariate_means
        links = moments.links.where(structure.own[moments.links.rows])
        moving = links.where(engine.terms[links.rows, KIND] != THRESHOLD)
        values = moments.values.copy()
        values[structure.solved_rows] = group.residuals[structure.solved, structure.solved]
        values[structure.derived_scale_rows] = group.scales[structure.derived_scales]
        if len(structure.solved):
            solved = Entries.of(group.solved_slopes(*self._terms(moving)), structure.solved_rows, moving.columns)
            links, moving = links.joined(solved), moving.joined(solved)
        if len(scaled := structure.derived_scales):
            variances = group.variance_slopes(*self._terms(moving), group.covariances)[scaled]
            scales = -0.5 * group.scales[scaled, None] ** 3 * variances
            links = links.joined(Entries.of(scales, structure.derived_scale_rows, moving.columns))
        self._moving = moving.where(engine.terms[moving.rows, KIND] == STRUCTURAL)
        self.rows = np.flatnonzero(structure.own)
        self.terms = engine.terms[self.rows]
        # One entry of 0 follows the group's own, and stands for whatever the table lacks.
        self.entries = Dual.of(
            np.append(values[self.rows], 0.0), links._replace(rows=self.rows.searchsorted(links.rows))
        )
        is_variance = (self.terms[:, KIND] == STRUCTURAL) & (self.terms[:, SOURCE] == n + self.terms[:, TARGET])
        self._variance_places = np.full(n, -1)
        self._variance_places[self.terms[is_variance, TARGET]] = np.flatnonzero(is_variance)

    def _terms(self, links: Entries) -> tuple[Ints, Floats]:
        return self.engine.terms[links.rows], self.engine.multipliers[links.rows] * links.slopes

    def _figures(self, values: Floats, slopes: Floats) -> Dual:
        return Dual.of(values, Entries.of(slopes, np.arange(len(values)), self._moving.columns))

    def entries_at(self, keys: list[Key]) -> Dual:
        rows = np.array([self.engine.model.rows.get(key, -1) for key in keys], np.intp)
        return self.entries[np.where(rows < 0, -1, self.rows.searchsorted(rows))]

    @cached_property
    def residual_variances(self) -> Dual:
        return self.entries[self._variance_places]

    @cached_property
    def deviations(self) -> Dual:
        slopes = self.moments.variance_slopes(*self._terms(self._moving), self.covariances)
        return self._figures(self.covariances.diagonal(), slopes) ** 0.5

    @cached_property
    def means(self) -> Dual:
        terms, multipliers = self._terms(self._moving)
        levers = np.concatenate([self._means, np.zeros(len(self._means)), [1.0]])[terms[:, SOURCE]]
        return self._figures(self._means, self.moments.effects[:, terms[:, TARGET]] * (multipliers * levers))

    def total_effects(self, sources: Ints, targets: Ints) -> Dual:
        """A path a -> b changes the effect of i on j by T[j, b] T[a, i]."""
        terms, multipliers = self._terms(self._moving)
        effects = self.moments.effects
        is_path = terms[:, SOURCE] < len(effects)
        before = effects[np.where(is_path, terms[:, SOURCE], 0)][:, sources].T
        return self._figures(
            effects[targets, sources], effects[targets][:, terms[:, TARGET]] * before * multipliers * is_path
        )

    @cached_property
    def standardised(self) -> Dual:
        """The entries with every variable at variance 1, and covariances as correlations of the residuals."""
        n, (kind, target, source) = self.engine.count, self.terms[:, :3].T
        factors = Dual.stack(
            [self.deviations, self.deviations**-1.0, self.residual_variances**-0.5, Dual.constant([1])]
        )
        is_path = (kind == STRUCTURAL) & (source < n)
        is_variance = (kind == STRUCTURAL) & (source == n + target)
        is_covariance = (kind == STRUCTURAL) & (source >= n) & (source < 2 * n) & ~is_variance
        first = np.where(is_path | is_variance, source, np.where(is_covariance, n + source, -1))
        second = np.where(kind == SCALE, target, np.where(is_covariance, 2 * n + target, n + target))
        return self.entries[:-1] * factors[first] * factors[second]


class Solution:
    """`shifts` are added to each group's observed variables when people are scored."""

    def __init__(
        self,
        moments: Moments,
        covariate_means: Sequence[Floats],
        covariate_covariances: Sequence[Floats],
        shifts: Floats | None = None,
    ) -> None:
        self.moments, self.model = moments, moments.engine.model
        self.shifts = np.zeros((len(moments.groups), moments.engine.observed)) if shifts is None else shifts
        self.groups = [
            GroupSolution(moments, number, covariate_means[number], covariate_covariances[number])
            for number in range(len(moments.groups))
        ]
        self.stated = Dual.of(moments.values, moments.links)

    def at(self, moments: Moments) -> "Solution":
        """Other moments, for the same people."""
        means = [group.covariate_means for group in self.groups]
        return Solution(moments, means, [group.covariate_covariances for group in self.groups])

    def entry(self, key: Key) -> Dual:
        return self.stated[[self.model.rows[key]]] if key.kind == "extra" else self.groups[key.group].entries_at([key])
