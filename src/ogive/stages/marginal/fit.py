"""A model fitted by marginal likelihood, with its information and the covariance of its estimates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.data.coding import Coded
from ogive.data.job import Job
from ogive.ir.model import Key, Model
from ogive.numerics.acov import independent
from ogive.numerics.influence import StoredInfluence
from ogive.numerics.marginal.integral import Integral
from ogive.numerics.marginal.likelihood import MarginalPoint, NaturalMap, marginal_point
from ogive.numerics.moments import Moments
from ogive.numerics.optimiser import Search
from ogive.numerics.solution import Solution
from ogive.numerics.sparse import Sparse
from ogive.stages.difference import General
from ogive.stages.estimates import Estimates, Extension
from ogive.stages.marginal.patterns import Patterns
from ogive.stages.sample import Influences, covariate_moments
from ogive.stages.sampling import clustered, unclustered
from ogive.stages.search import inverse_information, not_identified

# Observed information that falls below this share of the scores' outer product may only show a coarse rule's error.
_LEAST_AGREEMENT = 0.25
# The factors explain so much of an item whose residual has less than this share that its slope has no finite estimate.
_RUNAWAY_SHARE = 0.003


def runaway_items(job: Job, moments: Moments) -> list[str]:
    at = moments.engine.model.positions
    shares = np.min(
        [(group.residuals.diagonal() / np.maximum(group.covariances.diagonal(), 1e-300)) for group in moments.groups],
        axis=0,
    )
    items = (item for item in job.analysis.items if item.type != "continuous")
    return [item.name for item in items if min(shares[at[name]] for name in item.responses) < _RUNAWAY_SHARE]


@dataclass(frozen=True, eq=False)
class MarginalFit:
    """`error` is the gap between the log-likelihood and its value by the next finer rules."""

    job: Job
    moments: Moments
    mapping: NaturalMap
    patterns: list[Patterns]
    search: Search[MarginalPoint]
    integrals: list[Integral]
    error: float
    is_settled: bool

    @property
    def model(self) -> Model:
        return self.moments.engine.model

    @property
    def value(self) -> float:
        return self.search.point.value

    @property
    def has_inference(self) -> bool:
        return self.estimates.converged

    def _spread(self, point: MarginalPoint) -> Floats | None:
        """The variance of the scores under the sampling design, if there is one."""
        source = self.job.source
        if self.job.analysis.options.errors != "sandwich" or not isinstance(source, Coded):
            return None
        parts = [
            unclustered(Influences(StoredInfluence((jacobian @ scores)[:, own.of_row])), cases, 1.0)
            for jacobian, scores, own, cases in zip(
                point.jacobians, point.scores, self.patterns, source.groups, strict=True
            )
        ]
        spread = clustered(parts, source.groups) if self.job.analysis.design.cluster else independent(parts)
        return spread.quadratic(Sparse.stack([Sparse.selecting(np.ones(len(point.pull), bool))] * len(parts)))

    @cached_property
    def information(self) -> Floats:
        point = self.search.point
        bend = self.mapping.bend(self.search.free, point.pulls)
        for is_quick in (True, False):
            natural = zip(self.integrals, point.naturals, point.moving, strict=True)
            information = point.carried([own.information(at, moving, is_quick) for own, at, moving in natural]) - bend
            if inverse_information(information - _LEAST_AGREEMENT * point.information, self.search.held) is not None:
                break
        return information

    @cached_property
    def meat(self) -> Floats | None:
        return self._spread(self.search.point)

    @property
    def as_general(self) -> General:
        return General(self.moments.jacobian, self.information, self.meat, False)

    def extended(self, keys: Sequence[Key]) -> Extension:
        """The outer product of the scores is singular exactly where a probe adds nothing, as the test needs."""
        free, rows = self.search.free, [self.model.rows[key] for key in keys]
        point = marginal_point(
            NaturalMap(self.mapping.table, self.mapping.groups, free, self.mapping.row_units, rows),
            self.integrals,
            free,
        )
        assert point is not None
        return Extension(point.pull, point.information, self._spread(point), self.search.held)

    @cached_property
    def estimates(self) -> Estimates:
        search, runaways, covariance = self.search, runaway_items(self.job, self.moments), None
        if search.converged and self.is_settled and not runaways:
            if inverse_information(search.point.information, search.held) is None and self._has_patterns_to_spare:
                remedy = "Give each factor three items, or fix or equate some of these parameters."
                raise not_identified(self.mapping.table, search.point.information, "", remedy)
            covariance = inverse_information(self.information, search.held)
        if covariance is not None and self.meat is not None:
            covariance = covariance @ self.meat @ covariance
        assert isinstance(self.job.source, Coded)
        moments = [covariate_moments(cases) for cases in self.job.source.groups]
        solution = Solution(self.moments, [own[0] for own in moments], [own[1] for own in moments])
        return Estimates(solution, search.free, covariance, search.held, covariance is not None, runaways)

    @property
    def _has_patterns_to_spare(self) -> bool:
        return all(own.people.size > 2 * len(self.search.free) / len(self.patterns) for own in self.patterns)
