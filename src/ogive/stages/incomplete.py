"""The covariance of the estimates when continuous cases have missing values."""

import numpy as np

from ogive.arrays import Floats
from ogive.data.coding import Coded
from ogive.numerics import linear
from ogive.numerics.acov import independent
from ogive.numerics.influence import StoredInfluence
from ogive.numerics.losses import Likelihood
from ogive.numerics.moments import Moments
from ogive.numerics.optimiser import Search
from ogive.numerics.weights import BlockWeight, DenseBlock
from ogive.stages.objective import Objective
from ogive.stages.sample import Influences
from ogive.stages.sampling import clustered, unclustered
from ogive.stages.search import Point, bend, inverse_information


def _information(loss: Likelihood, moments: Moments) -> Floats:
    own, jacobian = list(zip(loss.incomplete, moments.groups, strict=True)), moments.jacobian
    if not (jacobian.outers and all(cases.has_few_patterns for cases in loss.incomplete)):
        blocks = [DenseBlock(cases.information(group.statistics)) for cases, group in own]
        return BlockWeight(blocks, loss.layout.size).information(jacobian)
    information = np.zeros((jacobian.width, jacobian.width))
    for (cases, group), outer in zip(own, jacobian.outers, strict=True):
        cases.add_information(information, group.statistics, outer)
    return information


def full_information_covariance(objective: Objective, search: Search[Point[Moments]]) -> Floats | None:
    """From the observed information, since the expected one is wrong unless values are missing completely at random."""
    loss, source, moments = objective.loss, objective.job.source, search.point.moments
    assert isinstance(loss, Likelihood) and isinstance(source, Coded)
    bread = inverse_information(_information(loss, moments) - bend(search.free, search.point), search.held)
    if bread is None or objective.errors != "sandwich":
        return bread
    parts = [
        unclustered(Influences(StoredInfluence(incomplete.scores(group.statistics))), cases, 1.0)
        for incomplete, group, cases in zip(loss.incomplete, moments.groups, source.groups, strict=True)
    ]
    spread = clustered(parts, source.groups) if objective.job.analysis.design.cluster else independent(parts)
    return linear.sandwich(bread, spread.quadratic(moments.jacobian))
