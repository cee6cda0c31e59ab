"""The moments of the variables that underlie ordinal items, on the scale that a `metric` gives them.

An underlying variable has mean 0 and variance 1 unless it has a metric: a set of thresholds t to which its own
standard thresholds z are matched by t = mean + deviation * z, in the least squares sense.
"""

from statistics import NormalDist

import numpy as np

from ogive.arrays import Floats
from ogive.data.job import Job
from ogive.ir.layout import Layout
from ogive.numerics import linear
from ogive.stages.sample import GroupSample


def _common_thresholds(own: list[Floats]) -> Floats:
    """Those of the pooled answers, with the first two at 0 and 1."""
    normal, pooled = NormalDist(), own[0]
    if len(own) > 1:
        pooled = np.array(
            [normal.inv_cdf(float(np.mean([normal.cdf(z) for z in each]))) for each in zip(*own, strict=True)]
        )
    return np.asarray((pooled - pooled[0]) / (pooled[1] - pooled[0] if len(pooled) > 1 else 1.0))


class Underlying:
    """The joint means and covariances of the items and any covariates, and the items' thresholds, in their metrics."""

    def __init__(self, job: Job, statistics: Floats, covariate_means: Floats, covariate_covariances: Floats) -> None:
        layout: Layout = job.layout
        self.names = layout.names + layout.covariates
        own = {name: statistics[layout.locations_of(k)] for k, name in enumerate(layout.names)}
        self.thresholds = {
            name: own[name] for name, ordinal in zip(layout.names, layout.is_ordinal, strict=True) if ordinal
        }
        means = np.array([0.0 if name in self.thresholds or not len(own[name]) else own[name][0] for name in own])
        units = np.ones(len(own))
        for metric in job.analysis.metrics:
            common = (
                np.array(metric.thresholds) if metric.thresholds else _common_thresholds([own[n] for n in metric.items])
            )
            for name in metric.items:
                k, spread = layout.names.index(name), own[name] - own[name].mean()
                units[k] = spread @ common / (spread @ spread) if len(common) > 1 else 1.0
                means[k], self.thresholds[name] = common.mean() - units[k] * own[name].mean(), common
        slopes = statistics[layout.slopes].reshape(len(own), -1) * units[:, None]
        slopes = np.vstack([slopes, np.eye(len(layout.covariates))])
        self.means = np.append(means, np.zeros(len(layout.covariates))) + slopes @ covariate_means
        self.covariances = slopes @ covariate_covariances @ slopes.T
        self.covariances[: len(own), : len(own)] += layout.matrix(statistics) * np.outer(units, units)

    @classmethod
    def of(cls, job: Job, group: GroupSample) -> "Underlying":
        return cls(job, group.statistics, group.covariate_means, group.covariate_covariances)

    def matrix(self, kind: str, size: int) -> Floats:
        if kind == "correlations":
            return linear.standardised(self.covariances)[0]
        if kind == "covariances":
            return self.covariances
        levels = np.append(self.means, [1.0] * (kind == "augmented moments"))
        padded = np.pad(self.covariances, (0, len(levels) - len(self.means)))
        return np.asarray(padded * (1 - 1 / size) + np.outer(levels, levels))
