"""Eigenvalues, beside those that the same items give when each is shuffled on its own (Buja & Eyuboglu 1992)."""

from dataclasses import replace
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.data.coding import Cases, Coded
from ogive.data.job import Job
from ogive.numerics import linear
from ogive.stages.sample import GroupSample, Sample
from ogive.stages.statistics import group_statistics
from ogive.threads import run_all

PERMUTATIONS = 100
# Past this, chance eigenvalues are so near 1 that a sample of the rows, scaled to the whole, gives them as well.
_MOST_ROWS = 20_000


def _eigenvalues(job: Job, group: GroupSample) -> Floats:
    return np.linalg.eigvalsh(linear.standardised(job.layout.matrix(group.statistics))[0])[::-1]


def _people(cases: Cases, random: np.random.Generator) -> Cases:
    """A row for each person, in an order that does not depend on the file's."""
    counts = np.ones(cases.codes.shape[1], int) if cases.frequencies is None else cases.frequencies.astype(int)
    if cases.size > _MOST_ROWS:
        users = np.unique([np.argmax(row == code) for row in cases.codes for code in range(row.max() + 1)]).astype(int)
        rows = np.append(users, random.choice(len(counts), _MOST_ROWS, p=counts / cases.size))  # Every category stays.
    else:
        rows = np.repeat(np.arange(len(counts)), counts)
    weights = (
        None if cases.weights is None or cases.weights is cases.frequencies else np.sort((cases.weights / counts)[rows])
    )
    codes, numbers = np.sort(cases.codes.take(rows, axis=1)), np.sort(cases.numbers.take(rows, axis=1))
    weights = None if weights is None else weights / weights.mean()
    return Cases(codes, cases.categories, numbers, cases.covariates.take(rows, axis=1), len(rows), None, weights)


def _by_chance(job: Job, cases: Cases, seed: np.random.SeedSequence) -> Floats:
    people = _people(cases, np.random.default_rng(seed))

    def shuffled(own: np.random.SeedSequence) -> Floats:
        random = np.random.default_rng(own)
        mixed = replace(
            people, codes=random.permuted(people.codes, axis=1), numbers=random.permuted(people.numbers, axis=1)
        )
        return _eigenvalues(job, group_statistics(job, mixed, ""))

    values = np.quantile(run_all(shuffled, seed.spawn(PERMUTATIONS), 0.1), 0.95, axis=0)
    return np.asarray(1 + (values - 1) * (people.size / cases.size) ** 0.5)


def dimension_table(job: Job, sample: Sample) -> dict[str, Any]:
    """Parallel analysis needs the raw data."""
    rows, seeds = [], np.random.SeedSequence(job.analysis.options.seed).spawn(len(sample.groups))
    for number, (label, group) in enumerate(zip(sample.labels, sample.groups, strict=True)):
        values = _eigenvalues(job, group)
        chance = _by_chance(job, job.source.groups[number], seeds[number]) if isinstance(job.source, Coded) else None
        suggested = None if chance is None else int(np.append(values <= chance, True).argmax())
        rows.append({"group": label, "eigenvalues": values, "parallel": chance, "suggested": suggested})
    return {"dimensions": rows}
