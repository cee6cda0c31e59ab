"""The nonparametric bootstrap: percentile intervals from cases that are drawn again as they were sampled."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ogive.arrays import Floats, Ints
from ogive.data.coding import Cases, Coded
from ogive.data.job import Job
from ogive.errors import DataError, FitError, Notice, SpecError
from ogive.ir.serial import to_plain
from ogive.stages.diagnosis import improper
from ogive.stages.estimates import Estimates
from ogive.stages.rows import Rows
from ogive.studies.alignment import loadings_of
from ogive.studies.ledger import Ledger, fingerprint
from ogive.studies.refitting import Refit, pinned
from ogive.studies.workers import check_kept, run_replicates

LEVEL = 0.95
_TABLES = ("parameters", "effects", "irt")
_FEWEST_USABLE = 10
_SHOWN_REASONS = 5


def commonest_failures(failures: Sequence[str]) -> list[dict[str, Any]]:
    """The commonest reasons for failing, and the rest as one."""
    counts = Counter(filter(None, failures)).most_common()
    others = [("Other reasons.", sum(count for _, count in counts[_SHOWN_REASONS:]))] * (len(counts) > _SHOWN_REASONS)
    return [{"reason": reason, "count": count} for reason, count in counts[:_SHOWN_REASONS] + others]


def _repeated(cases: Cases, counts: Ints) -> Cases:
    """The group with each row standing for this many people, each of whom keeps their sampling weight."""
    rows = np.flatnonzero(counts)
    shares = frequencies = counts[rows].astype(float)
    if (size := int(frequencies.sum())) < 3:
        raise DataError("A group had almost no cases.")
    if cases.weights is not None and cases.weights is not cases.frequencies:
        shares = frequencies * (cases.weights if cases.frequencies is None else cases.weights / cases.frequencies)[rows]
        shares *= size / shares.sum()
    numbers, covariates = cases.numbers.take(rows, 1), cases.covariates.take(rows, 1)
    return Cases(cases.codes.take(rows, 1), cases.categories, numbers, covariates, size, frequencies, shares)


def _strata(source: Coded) -> list[Ints]:
    """Clusters are drawn within their groups or, if any spans groups, all together."""
    own = [np.unique(cases.clusters) for cases in source.groups if cases.clusters is not None]
    if own and len(everyone := np.unique(np.concatenate(own))) < sum(map(len, own)):
        return [everyone]
    if any(len(clusters) < 2 for clusters in own):
        raise SpecError("A group has only one cluster, so it cannot be resampled.", "Delete `bootstrap` or `cluster`.")
    return own


def resample(source: Coded, strata: Sequence[Ints], random: np.random.Generator) -> Coded:
    """Of C clusters, C - 1 are drawn, which removes the variance's bias (Rao & Wu 1988)."""
    if strata:
        drawn = np.concatenate([random.choice(clusters, len(clusters) - 1) for clusters in strata])
        times = np.bincount(drawn, minlength=max(clusters[-1] for clusters in strata) + 1)
    groups = []
    for cases in source.groups:
        if cases.clusters is not None:
            counts = times[cases.clusters] * (1 if cases.frequencies is None else cases.frequencies.astype(np.int64))
        elif cases.frequencies is not None:
            counts = random.multinomial(cases.size, cases.frequencies / cases.frequencies.sum())
        else:
            counts = np.bincount(random.integers(cases.size, size=cases.size), minlength=cases.size)
        groups.append(_repeated(cases, counts))
    return Coded(tuple(groups), {}, source.names)


def _check_coverage(source: Coded) -> None:
    for cases in source.groups:
        for name, codes, count in zip(source.names, cases.codes, cases.categories.tolist(), strict=False):
            answers = codes.tobytes()
            if not all(code in answers for code in range(count)):
                raise DataError(f"A category of {name} was not drawn.")
        for name, row in zip(source.names[len(cases.codes) :], [*cases.numbers, *cases.covariates], strict=True):
            if not np.fmax.reduce(row) > np.fmin.reduce(row):
                raise DataError(f"{name} did not vary.")


def _joined(tables: Mapping[str, Any]) -> Iterator[tuple[str, Rows]]:
    return ((name, tables[name]) for name in _TABLES if tables.get(name))


def _figures(tables: Mapping[str, Any]) -> Floats:
    """A row of estimates, and a row of standardised ones."""
    parts = [
        (rows["estimate"], rows.get("standardized", np.full(len(rows["name"]), np.nan))) for _, rows in _joined(tables)
    ]
    return np.concatenate(parts, axis=1)


class Bootstrap:
    """A replicate gives 1 if its solution is improper and else 0, then its figures."""

    def __init__(self, job: Job, record: Mapping[str, Any], reference: Estimates) -> None:
        assert isinstance(job.source, Coded)
        analysis = pinned(record["analysis"], reference, errors="none")
        analysis = replace(analysis, design=analysis.design._replace(cluster=None))
        self.refit = Refit(replace(job, analysis=analysis), loadings_of(reference.solution), _TABLES)
        self.source, self.strata, self.seed = job.source, _strata(job.source), analysis.options.seed
        self.width = 1 + _figures(record).size
        self.seconds = self.refit.seconds(sum(cases.codes.shape[1] for cases in job.source.groups))

    def replicate(self, number: int) -> Floats:
        source = resample(self.source, self.strata, np.random.default_rng([self.seed, number]))
        _check_coverage(source)
        done = self.refit.run(source)
        if (figures := _figures(done)).size + 1 != self.width:
            raise FitError("A path was exactly 0.")
        return np.append(any(improper(done["estimates"])), figures)


def _intervals(record: Mapping[str, Any], figures: Floats) -> Rows:
    """A figure that does not exist in some replicates, as an improper one's slope, has fewer that are `used`."""
    estimates = _figures(record)
    figures = np.where(np.isfinite(figures), figures, np.nan).reshape(len(figures), *estimates.shape)
    used = np.isfinite(figures).sum(axis=0)
    lower, upper, errors = np.full((3, *estimates.shape), np.nan)
    if (is_usable := used >= _FEWEST_USABLE).any():
        usable, tail = figures[:, is_usable], (1 - LEVEL) / 2
        lower[is_usable], upper[is_usable] = np.nanquantile(usable, [tail, 1 - tail], axis=0, method="weibull")
        errors[is_usable] = np.nanstd(usable, axis=0, ddof=1)
    described = Rows.joined(
        [
            Rows(name=rows["name"], group=rows["group"], table=[name] * len(rows["name"]))
            for name, rows in _joined(record)
        ]
    )
    raw = {"estimate": estimates[0], "se": errors[0], "lower": lower[0], "upper": upper[0], "used": used[0]}
    scaled = {"standardized": estimates[1], "standardized_lower": lower[1], "standardized_upper": upper[1]}
    return Rows(described | raw | scaled)


def ledger_path(job: Job) -> Path | None:
    """Beside the files of an analysis that came from files."""
    assert isinstance(job.source, Coded)
    counts = [None if cases.frequencies is None else cases.frequencies.tolist() for cases in job.source.groups]
    analysis = replace(job.analysis, options=job.analysis.options._replace(bootstrap=0))
    name = fingerprint(to_plain(analysis), job.source.checksum(), counts)
    return job.folder / f".ogive-{name}.replicates" if job.inputs else None


def with_bootstrap(job: Job, record: dict[str, Any], reference: Estimates, scheduler: Any) -> dict[str, Any]:
    """The record with its intervals. The replicates stay on disk until all of them are done."""
    count = job.analysis.options.bootstrap
    if not record["converged"]:
        skipped = Notice("no-bootstrap", "There is no bootstrap, because the fit itself did not converge.")
        return record | {"warnings": [*record["warnings"], skipped]}
    experiment = Bootstrap(job, record, reference)
    check_kept(count * experiment.width)
    ledger = Ledger(ledger_path(job), count, experiment.width)
    run_replicates([experiment], [ledger], scheduler)
    figures, reasons = ledger.figures[[not failure for failure in ledger.failures]], commonest_failures(ledger.failures)
    described = {"replicates": count, "seed": experiment.seed, "level": LEVEL, "failed": count - len(figures)}
    described |= {"improper": int(figures[:, 0].sum())}
    notices = list(ledger.notices)
    if reasons:
        message = (
            f"{described['failed']:,} of {count:,} bootstrap replicates failed and are left out, so the intervals may "
            f"be too narrow. The commonest reason: {reasons[0]['reason']}"
        )
        notices.append(Notice("failed-replicates", message))
    intervals = _intervals(record, figures[:, 1:])
    ledger.discard()
    unit = "clusters" if experiment.strata else "cases"
    return record | {
        "bootstrap": {**described, "resampled": unit, "failures": reasons},
        "bootstrap_intervals": intervals,
        "warnings": [*record["warnings"], *notices],
    }
