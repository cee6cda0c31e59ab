"""What an estimator minimises. Estimators differ only here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.data.job import Job
from ogive.errors import DataError, listing
from ogive.ir.model import in_group
from ogive.numerics import linear
from ogive.numerics.acov import Acov
from ogive.numerics.losses import CompleteCases, LeastSquares, Likelihood, Loss
from ogive.numerics.weights import BlockWeight, DenseBlock, DiagonalWeight, NormalBlock, Weight, unit_free_weight
from ogive.stages.sample import GroupSample, Sample
from ogive.stages.sampling import Sampling


@dataclass(frozen=True, eq=False)
class Objective:
    """`unit` is the loss for an error of one standard error. `errors` is as in the IR's options."""

    job: Job
    sample: Sample
    sampling: Sampling | None
    loss: Loss
    unit: float = 1.0

    @property
    def is_incomplete(self) -> bool:
        """Whether the loss is the likelihood of continuous cases with missing values."""
        return isinstance(self.loss, Likelihood) and bool(self.loss.incomplete)

    @cached_property
    def curvature(self) -> Weight | None:
        """The statistics' observed information, where the cases are incomplete."""
        groups = self.sample.groups if self.is_incomplete else ()
        blocks = [DenseBlock(group.incomplete.information(group.statistics)) for group in groups if group.incomplete]
        return BlockWeight(blocks, self.sample.layout.size) if blocks else None

    @property
    def errors(self) -> str:
        return self.job.analysis.options.errors

    @property
    def acov(self) -> Acov:
        assert self.sampling is not None
        return self.sampling.acov


def _precision(sample: Sample, number: int, estimator: str) -> Floats:
    group, layout = sample.groups[number], sample.layout
    matrix = layout.matrix(group.statistics)
    if not group.observed.all() and not group.incomplete:
        cause = f"{estimator.upper()} needs every covariance, and some are missing{in_group(sample.labels[number])}."
        raise DataError(cause, "Fill them in, or use `estimator uls`.")
    if (precision := linear.inverse(matrix)) is None:
        involved = listing(np.array(layout.names)[linear.null_share(matrix) > 0.01])
        raise DataError(
            f"The covariance matrix{in_group(sample.labels[number])} is not positive definite, through {involved}, "
            f"so {estimator.upper()} cannot use it.",
            "Leave out a variable that the others determine, check the numbers, or use `estimator uls`.",
        )
    return precision


def _full_weight(group: GroupSample, acov: Acov, label: str | None) -> DenseBlock:
    known, matrix = group.observed, acov.dense()
    inverse = linear.inverse(matrix if known.all() else matrix[np.ix_(known, known)])
    if inverse is None:
        raise DataError(
            f"Full WLS cannot be used: the asymptotic covariance matrix{in_group(label)} is singular, as it is with "
            "few cases or rare answers.",
            "Use DWLS, the default: estimator dwls",
        )
    if known.all():
        return DenseBlock(inverse)
    weight = np.zeros_like(matrix)
    weight[np.ix_(known, known)] = inverse
    return DenseBlock(weight)


def _diagonal_weight(sample: Sample, sampling: Sampling) -> DiagonalWeight:
    variances = np.concatenate([acov.diagonal for acov in sampling.groups])
    if len(wrong := np.flatnonzero(sample.observed & ~((variances > 0) & np.isfinite(variances)))):
        labels = sample.layout.labels()
        names = listing(labels[k % len(labels)] + in_group(sample.labels[k // len(labels)]) for k in wrong)
        raise DataError(f"There is no sampling variance for {names}, so it has no weight.", "Use `estimator uls`.")
    return DiagonalWeight(sample.observed / np.where(sample.observed, variances, 1.0))


def choose_objective(job: Job, sample: Sample, sampling: Sampling | None = None) -> Objective:
    estimator, layout, groups = job.analysis.options.estimator, sample.layout, sample.groups
    weight: Weight
    if estimator in ("ml", "gls"):
        precisions = [_precision(sample, number, estimator) for number in range(len(groups))]
        blocks = [NormalBlock(layout, own, group.multiplier) for own, group in zip(precisions, groups, strict=True)]
        weight = BlockWeight(blocks, layout.size)
    elif estimator == "uls":
        shares = np.ones(layout.size)
        shares[layout.triangle] = np.where(layout.is_pair[layout.triangle], 1.0, job.analysis.options.variance_weight)
        weight = DiagonalWeight(np.outer([group.multiplier for group in groups], shares).ravel() * sample.observed)
    elif estimator == "principal":
        weight = unit_free_weight(layout, sample.statistics, sample.observed * float(groups[0].multiplier))
    elif estimator == "dwls":
        assert sampling is not None
        weight = _diagonal_weight(sample, sampling)
    else:
        assert sampling is not None
        weight = BlockWeight(list(map(_full_weight, groups, sampling.groups, sample.labels)), layout.size)
    if estimator != "ml":
        unit = float(layout.matrix(groups[0].statistics).diagonal().min()) ** 2 if estimator == "uls" else 1.0
        return Objective(job, sample, sampling, LeastSquares(sample.statistics, weight), unit)
    normals = [group.incomplete or CompleteCases(layout, group.statistics, group.multiplier) for group in groups]
    return Objective(job, sample, sampling, Likelihood(layout, normals, sample.statistics))
