"""The moments that a model implies, and their derivatives.

All variables v, observed and latent, satisfy v = alpha + A v + e with cov(e) = S (McArdle & McDonald 1984). With the
total effects T = inv(I - A), their mean is T alpha and their covariance T S T', given the covariates, whose slopes
are columns of T. An ordinal variable's statistics are those of its latent response times its scale d (Muthén 1984):
thresholds d (tau - mean), slopes d T, and correlations d_i d_j cov_ij. Either d or the residual variance is derived
from the other, so that the variance is 1 / d^2.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.ir.layout import Layout
from ogive.ir.model import Key, Model
from ogive.kernels.jacobian import KIND, SCALE, SOURCE, STRUCTURAL, TARGET, THRESHOLD, moment_jacobian
from ogive.numerics.dual import Entries
from ogive.numerics.jacobian import Jacobian, Outer
from ogive.numerics.sparse import Sparse
from ogive.numerics.table import ParameterMap

_NO_MOMENT = -1


class MomentModel:
    """The table laid out for one vector of statistics: each group's, one after another."""

    def __init__(self, model: Model, layout: Layout) -> None:
        self.model, self.layout, self.table = model, layout, ParameterMap(model)
        self.count, self.observed = len(model.positions), len(model.observed)
        self.conditioned = slice(self.count - len(model.conditioned), self.count)
        self._location_starts = layout.location_starts.tolist()
        keys = [entry.key for entry in model.parameters]
        self.terms, self.multipliers, self.row_groups, slots = self.describe(keys)
        derived = np.array([entry.status == "derived" for entry in model.parameters], bool)
        self.groups = [
            GroupStructure(self, self.row_groups == group, derived, slots) for group in range(len(model.groups))
        ]
        rows, columns = layout.cells
        variables, covariates = np.arange(self.observed), np.arange(len(layout.covariates))
        owners = layout.location_owners
        self.owners = np.concatenate([owners, variables.repeat(len(covariates)), rows])
        slope_columns = np.tile(self.observed + 1 + covariates, self.observed)
        self.partners = np.concatenate([np.full(len(owners), self.observed), slope_columns, columns])
        self.signs = np.ones(layout.size)
        self.signs[layout.locations] = np.where(layout.ordinal[owners], -1.0, 1.0)
        self.moment_places = self.owners * (self.observed + 1 + len(covariates)) + self.partners

    def describe(self, keys: Sequence[Key]) -> tuple[Ints, Floats, Ints, Ints]:
        """Each entry's term of the Jacobian, its multiplier, its group, and its two slots in [A, S, alpha, d, tau]."""
        n, at, described = self.count, self.model.positions, []
        for kind, source, target, index, group in keys:
            if kind == "extra":
                described.append((_NO_MOMENT, 0, 0, -1, 0, 0))
                continue
            b = at[target]
            if kind == "threshold":
                statistic = self._location_starts[b] + index - 1
                slot = 2 * n * n + 2 * n + statistic
                described.append((THRESHOLD, b, statistic, group, slot, slot))
            elif kind == "path":
                described.append((STRUCTURAL, b, at[source], group, b * n + at[source], b * n + at[source]))
            elif kind == "covariance":
                a = at[source]
                described.append((STRUCTURAL, b, n + a, group, n * (n + a) + b, n * (n + b) + a))
            elif kind == "mean":
                described.append((STRUCTURAL, b, 2 * n, group, 2 * n * n + b, 2 * n * n + b))
            else:
                described.append((SCALE, b, 2 * n, group, 2 * n * n + n + b, 2 * n * n + n + b))
        table = np.array(described, np.int64).reshape(-1, 6)
        variance = (table[:, KIND] == STRUCTURAL) & (table[:, SOURCE] == n + table[:, TARGET])
        return table[:, :4].copy(), np.where(variance, 0.5, 1.0), table[:, 3], table[:, 4:]

    def curved_columns(self) -> Flags:
        """While these free parameters stay as they are, the statistics are linear in the others."""
        entries = self.model.parameters
        curved = np.full(self.table.size, bool(self.table.constraints) or any(e.key.kind == "scale" for e in entries))
        curved[[k for k, e in zip(self.model.columns, entries, strict=True) if k >= 0 and e.key.kind == "path"]] = True
        return curved

    def at(self, free: Floats) -> "Moments":
        return Moments(self, free)


class GroupStructure:
    """Where one group's entries go."""

    def __init__(self, engine: MomentModel, own: np.ndarray, derived: np.ndarray, slots: Ints) -> None:
        n, terms = engine.count, engine.terms
        self.own = own
        self.rows = np.flatnonzero(own & ~derived)
        self.slots = slots[self.rows].T.copy()
        self.solved_rows = np.flatnonzero(own & derived & (terms[:, KIND] == STRUCTURAL))
        self.solved = terms[self.solved_rows, TARGET]
        self.derived_scale_rows = np.flatnonzero(own & derived & (terms[:, KIND] == SCALE))
        self.derived_scales = terms[self.derived_scale_rows, TARGET]
        self.has_observed_scales = bool((terms[own & (terms[:, KIND] == SCALE), TARGET] < engine.observed).any())
        self.scale_is_derived = np.zeros(engine.observed, bool)
        self.scale_is_derived[self.derived_scales] = True
        is_source = np.zeros(n, bool)
        is_source[terms[own & (terms[:, KIND] == STRUCTURAL) & (terms[:, SOURCE] < n), SOURCE]] = True
        self.sources = np.flatnonzero(is_source)
        self.solved_feed_others = bool(is_source[self.solved].any())
        self.is_chained = bool(
            is_source[terms[own & (terms[:, KIND] == STRUCTURAL) & (terms[:, SOURCE] < n), TARGET]].any()
        )


class GroupMoments:
    """One group's matrices at given values of the entries."""

    def __init__(self, engine: MomentModel, structure: GroupStructure, values: Floats) -> None:
        self.engine, self.structure = engine, structure
        n, p = engine.count, engine.observed
        slots = np.zeros(2 * n * n + 2 * n + engine.layout.locations.stop)
        self.paths, self.residuals = slots[: 2 * n * n].reshape(2, n, n)
        self.intercepts, self.scales = slots[2 * n * n : 2 * n * n + 2 * n].reshape(2, n)
        self.thresholds = slots[2 * n * n + 2 * n :]
        self.scales[:] = 1
        slots[structure.slots] = values[structure.rows]
        self.effects = self._total_effects()
        self.means = self.effects @ self.intercepts
        self.covariances = self.effects @ self.residuals @ self.effects.T
        if len(solved := structure.solved):
            lacking = self.scales[solved] ** -2 - self.covariances[solved, solved]
            self.residuals[solved, solved] = variances = self._unmix(lacking)
            if structure.solved_feed_others:
                self.covariances += self.effects[:, solved] * variances @ self.effects[:, solved].T
            else:
                self.covariances[solved, solved] += variances
        if len(scaled := structure.derived_scales):
            self.scales[scaled] = self.covariances[scaled, scaled] ** -0.5
        # Row a holds the covariances of variable a with the observed ones, then its mean, then its slopes.
        self.moments = np.concatenate(
            [self.covariances[:, :p], self.means[:, None], self.effects[:, engine.conditioned]], 1
        )
        scaled_moments = self.moments[:p] * self.scales[:p, None]
        scaled_moments[:, :p] *= self.scales[:p]
        self.statistics = scaled_moments.take(engine.moment_places) * engine.signs
        self.statistics[engine.layout.locations] += self.thresholds * self.scales[engine.layout.location_owners]

    def _total_effects(self) -> Floats:
        """inv(I - A). Only the variables that predict others need the inversion."""
        effects = self.paths.copy()
        if self.structure.is_chained:
            sources = self.structure.sources
            direct = self.paths[:, sources]
            effects[:, sources] = direct @ np.linalg.inv(np.eye(len(sources)) - direct[sources])
        effects.ravel()[:: len(effects) + 1] += 1
        return effects

    def _unmix(self, totals: Floats) -> Floats:
        """The residual variances that add these amounts to the solved variables' variances."""
        solved = self.structure.solved
        if not self.structure.solved_feed_others:
            return totals
        return np.asarray(np.linalg.solve(self.effects[np.ix_(solved, solved)] ** 2, totals))

    def variance_slopes(self, terms: Ints, multipliers: Floats, covariances: Floats) -> Floats:
        """The derivative of each variable's variance (rows) for each structural or scale term (columns)."""
        basis = np.concatenate([covariances, self.effects.T, np.zeros((1, len(covariances)))])
        return np.asarray(2 * multipliers * self.effects[:, terms[:, TARGET]] * basis[terms[:, SOURCE]].T)

    def solved_slopes(self, terms: Ints, multipliers: Floats) -> Floats:
        """The same for the derived residual variances."""
        solved = self.structure.solved
        own_scale = (terms[:, KIND] == SCALE) & (terms[:, TARGET] == solved[:, None])
        wanted = own_scale * multipliers * (-2 * self.scales[solved, None] ** -3)
        return self._unmix(wanted - self.variance_slopes(terms, multipliers, self.covariances)[solved])

    def jacobian(self, terms: Ints, multipliers: Floats, columns: Ints, width: int) -> Jacobian:
        engine, structure, n, p = self.engine, self.structure, self.engine.count, self.engine.observed
        if structure.solved_feed_others:
            moving = terms[:, KIND] != THRESHOLD
            slopes = self.solved_slopes(terms[moving], multipliers[moving])
            chain = Entries.of(slopes, structure.solved_rows, columns[moving])
            terms = np.concatenate([terms, engine.terms[chain.rows]])
            multipliers = np.concatenate([multipliers, chain.slopes * engine.multipliers[chain.rows]])
            columns = np.concatenate([columns, chain.columns])
        terms[:, -1] = columns
        basis = np.zeros((2 * n + 1, self.moments.shape[1]))
        basis[:n], basis[n:-1, :p], basis[-1, p] = self.moments, self.effects[:p].T, 1
        starts = np.empty(engine.layout.size + 1, np.int64)
        entries = moment_jacobian(
            terms,
            multipliers,
            self.effects,
            basis,
            self.scales[:p],
            structure.scale_is_derived,
            engine.owners,
            engine.partners,
            engine.signs,
            self.statistics,
            starts,
        )
        if structure.has_observed_scales:
            return Jacobian(starts, *entries, width)
        own = terms[:, KIND] == STRUCTURAL
        sources, levers = terms[own, SOURCE], basis[:, p] * bool(engine.layout.locations.stop)
        outer = Outer(basis[:, :p], n + terms[own, TARGET], sources, levers[sources], multipliers[own], columns[own])
        return Jacobian(starts, *entries, width, [outer])


class Moments:
    """Every group's moments at one value of the free parameters."""

    def __init__(self, engine: MomentModel, free: Floats) -> None:
        self.engine = engine
        self.values, self.links = engine.table.entries(free)
        self.groups = [GroupMoments(engine, structure, self.values) for structure in engine.groups]
        self.statistics = np.concatenate([group.statistics for group in self.groups])

    @cached_property
    def jacobian(self) -> Jacobian:
        return self.jacobian_with(())

    def jacobian_with(self, probes: Sequence[Key]) -> Jacobian:
        """The Jacobian, with one more column for a change in each of the probed entries alone."""
        engine, (rows, columns, slopes) = self.engine, self.links
        terms, multipliers, groups = engine.terms[rows], engine.multipliers[rows] * slopes, engine.row_groups[rows]
        width = engine.table.size + len(probes)
        if probes:
            more_terms, more_multipliers, more_groups, _ = engine.describe(probes)
            terms, multipliers = np.concatenate([terms, more_terms]), np.append(multipliers, more_multipliers)
            groups, columns = np.append(groups, more_groups), np.append(columns, np.arange(engine.table.size, width))
        chosen = (groups == number for number in range(len(self.groups)))
        parts = [
            group.jacobian(terms[own], multipliers[own], columns[own], width)
            for group, own in zip(self.groups, chosen, strict=True)
        ]
        if len(parts) == 1:
            return parts[0]
        outers = [outer for part in parts for outer in part.outers]
        return Jacobian.of(Sparse.stack(parts), outers if len(outers) == len(parts) else ())
