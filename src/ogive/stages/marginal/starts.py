"""Start values for marginal likelihood: the least squares solution, or a rougher guess where there is none."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ogive.arrays import Floats
from ogive.data.coding import Cases, Coded
from ogive.data.job import Job
from ogive.errors import DataError
from ogive.ir.conventions import LOGISTIC_FACTOR, LOGISTIC_VARIANCE
from ogive.ir.layout import Layout
from ogive.ir.model import Model
from ogive.numerics.losses import LeastSquares
from ogive.numerics.moments import MomentModel, Moments
from ogive.numerics.optimiser import Search, minimise
from ogive.numerics.starts import start_values
from ogive.numerics.weights import unit_free_weight
from ogive.stages.sample import Sample
from ogive.stages.search import Point, points
from ogive.stages.statistics import sample_statistics

_LEAST_SCALE = 0.1


class Outline(NamedTuple):
    """Each group's sample statistics. Without the `sample` they are rough, and only good for a first guess."""

    statistics: Floats
    observed: Floats
    sample: Sample | None = None


def _rough_statistics(job: Job, cases: Cases) -> Floats:
    """From Pearson correlations. A nominal category stands in as its indicator over its share."""
    codes, numbers, weights = iter(cases.codes), iter(cases.numbers), cases.row_weights / cases.size
    columns, locations, owners = list[Floats](), list[Floats](), list[int]()
    for number, item in enumerate(job.analysis.items):
        if item.type == "continuous":
            values = next(numbers)
            own, location = np.nan_to_num(values - np.nanmean(values))[None], np.nanmean(values, keepdims=True)
        else:
            answers, count = next(codes), len(item.categories)
            shares = np.bincount(answers, weights, count + 1)[:count]
            shares, is_answered = shares / shares.sum(), answers < count
            if item.type == "nominal":
                own, location = (
                    (answers == np.arange(count)[:, None]) / shares[:, None],
                    np.log(shares) - np.log(shares).mean(),
                )
                own = own - own.mean(axis=0)
            else:
                own, location = (answers - shares @ np.arange(count))[None] * is_answered, ndtri(shares.cumsum()[:-1])
                own = own / np.sqrt(own**2 @ weights)
        columns, owners = columns + list(own), owners + [number] * len(own)
        locations.append(location)
    matrix = np.array(columns) * weights @ np.array(columns).T
    matrix *= np.not_equal.outer(owners, owners) | np.eye(len(owners), dtype=bool)
    return job.layout.pack(np.concatenate(locations), matrix, np.zeros((len(owners), len(job.layout.covariates))))


def outline_sample(job: Job) -> Outline:
    assert isinstance(job.source, Coded)
    if all(item.type != "nominal" for item in job.analysis.items):
        with suppress(DataError):  # What least squares cannot use, such as a correlation of 1, may have a likelihood.
            sample = sample_statistics(job)
            return Outline(sample.statistics, sample.observed * float(sample.size), sample)
    statistics = np.concatenate([_rough_statistics(job, cases) for cases in job.source.groups])
    return Outline(statistics, np.ones(len(statistics)))


def _as_normal(model: Model) -> Model:
    """The normal distribution nearest to the logistic one has less than its variance."""
    entries = (
        entry._replace(value=LOGISTIC_FACTOR**2)
        if entry.key.is_variance and entry.value == LOGISTIC_VARIANCE
        else entry
        for entry in model.parameters
    )
    return replace(model, parameters=tuple(entries))


def _least_squares(
    engine: MomentModel, statistics: Floats, amounts: Floats, start: Floats
) -> Search[Point[Moments]] | None:
    loss = LeastSquares(statistics, unit_free_weight(engine.layout, statistics, amounts))
    return minimise(points(engine.at, loss), start, engine.table.lower, engine.table.upper, enough=1e-2)


def marginal_starts(model: Model, layout: Layout, outline: Outline) -> Iterator[Floats]:
    engine = MomentModel(_as_normal(model), layout)
    guesses = map(np.nan_to_num, start_values(engine, outline.statistics.reshape(len(engine.groups), -1)))
    first = next(guesses)
    if sample := outline.sample:
        search = _least_squares(engine, outline.statistics, outline.observed, first)
        if search and layout.covariates:  # Again, with the thresholds and means that fit where the data are.
            moved = outline.statistics.reshape(len(engine.groups), -1).copy()
            gaps = sample.origin_gaps(search.point.moments.statistics)[:, layout.location_owners]
            moved[:, layout.locations] += gaps * engine.signs[layout.locations]
            search = _least_squares(engine, moved.ravel(), outline.observed, search.free)
        if search and all(
            (group.scales[group.structure.derived_scales] > _LEAST_SCALE).all() for group in search.point.moments.groups
        ):
            yield search.free
    yield first
    yield from guesses
