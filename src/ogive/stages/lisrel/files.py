"""The files that PRELIS and LISREL scripts save, in a Fortran format that both programs read."""

import numpy as np

from ogive.arrays import Floats
from ogive.data.coding import Coded
from ogive.data.job import Job
from ogive.data.system_files import SystemGroup, system_text
from ogive.ir.analysis import Output
from ogive.ir.matrices import MATRICES
from ogive.stages.chisquare import ChiSquare
from ogive.stages.fitted import Fitted
from ogive.stages.lisrel.listing import chi_squares, printed_covariance
from ogive.stages.lisrel.matrices import matrix_values, numbered
from ogive.stages.sample import GroupSample, Sample
from ogive.stages.sampling import Sampling
from ogive.stages.underlying import Underlying

FORMAT_LINE = "(6D13.6)\n"
_MISSING = -999999.0
_STEP = 1e-6


def _fields(values: Floats) -> str:
    """Six to a line. Seven digits fit the width, since the first stands before the point."""
    values = np.where(np.abs(values) > 1e-99, np.clip(values, -9e99, 9e99), 0.0)
    lines, rest = divmod(len(values), 6)
    form = ("%13.6E" * 6 + "\n") * lines + "%13.6E" * rest + "\n" * bool(rest)
    return (form % tuple(values.tolist())).replace("E", "D")


def _triangle(matrix: Floats) -> Floats:
    return matrix[np.tril_indices(len(matrix))]


def _acov(job: Job, kind: str, group: GroupSample, acov: Floats) -> Floats:
    """N times the sampling covariance of the matrix's triangle, which for correlations has no diagonal."""
    layout, given = job.layout, len(job.layout.covariates)
    acov = acov * (group.size - 1)
    if kind == "correlations" and all(layout.is_ordinal) and not given:
        return acov[layout.triangle, layout.triangle]
    if kind == "covariances" and job.analysis.is_continuous:
        return acov[layout.triangle, layout.triangle]
    point = np.concatenate([group.statistics, group.covariate_means, group.covariate_covariances.ravel()])
    if given:  # What is conditional on the covariates is independent of their own moments.
        assert isinstance(job.source, Coded)
        cases = job.source.groups[0]
        centred = cases.covariates - group.covariate_means[:, None]
        products = np.vstack([centred, (centred[:, None] * centred).reshape(given * given, -1)])
        acov = np.pad(acov, (0, len(products)))
        acov[layout.size :, layout.size :] = np.cov(products, aweights=cases.row_weights, ddof=0)

    def saved(at: Floats) -> Floats:
        statistics, means, covariances = np.split(at, [layout.size, layout.size + given])
        matrix = Underlying(job, statistics, means, covariances.reshape(given, given)).matrix(kind, group.size)
        return matrix[np.tril_indices(len(matrix), -(kind == "correlations"))]

    steps = _STEP * np.where(acov.diagonal() > 0, np.sqrt(acov.diagonal()), 1.0)
    slopes = np.array([(saved(point + step) - saved(point - step)) / (2 * step.max()) for step in np.diag(steps)])
    return np.asarray(slopes.T @ acov @ slopes)


def _cases(job: Job, has_header: bool) -> str:
    assert isinstance(job.source, Coded)
    cases, analysis = job.source.groups[0], job.analysis
    ordinal = [item for item in analysis.items if item.type == "ordinal"]
    values = [
        np.array([*(c[0] for c in item.categories), np.nan])[codes]
        for item, codes in zip(ordinal, cases.codes, strict=True)
    ]
    columns = dict(zip(job.source.names, [*values, *cases.numbers, *cases.covariates], strict=True))
    names = [variable.name for variable in (*analysis.items, *analysis.covariates)]
    if weight := analysis.design.frequency or analysis.design.weight:
        names.append(weight)
        columns[weight] = cases.row_weights
    rows = np.nan_to_num(np.column_stack([columns[name] for name in names]), nan=_MISSING).tolist()
    header = [" ".join(f"'{name}'" for name in names)] * has_header
    return "\n".join(header + [" ".join(f"{value:.12g}" for value in row) for row in rows]) + "\n"


def _of_model(name: str, group: int, sample: Sample, fitted: Fitted) -> Floats:
    if name in MATRICES:
        return matrix_values(fitted, name, group)
    if name in ("MA", "SI", "RM"):
        implied, own = fitted.moments.groups[group], sample.layout.matrix(sample.groups[group].statistics)
        if name == "RM":  # The regressions of the factors on the observed variables.
            count = len(own)
            return np.asarray(
                implied.covariances[count:, :count] @ np.linalg.pinv(implied.covariances[:count, :count])
            ).ravel()
        return _triangle(own if name == "MA" else sample.layout.matrix(implied.statistics))
    if name == "GF":
        found = chi_squares(fitted)
        tests = [ChiSquare.corrected(found.get(kind, np.nan), fitted.df) for kind in ("C1", "C2", "C3", "C4")]
        return np.array([fitted.df, *(figure for test in tests for figure in (test.statistic, test.p))])
    order, covariance = list(numbered(fitted.model)), printed_covariance(fitted)
    covariance = np.zeros((len(order),) * 2) if covariance is None else covariance[np.ix_(order, order)]
    estimates, errors = fitted.estimates.free[order], np.sqrt(covariance.diagonal())
    return {
        "PV": estimates,
        "SV": errors,
        "TV": estimates / np.where(errors > 0, errors, np.nan),
        "EC": _triangle(covariance),
    }[name]


def fortran_text(output: Output, job: Job, sample: Sample, sampling: Sampling | None, fitted: Fitted | None) -> str:
    """A figure that does not exist is written as 0, as the old programs write it."""
    statistic, group = output.statistic, sample.groups[output.group]
    if fitted:
        return FORMAT_LINE + _fields(_of_model(statistic, output.group, sample, fitted))
    if statistic == "cases":
        return _cases(job, output.path.lower().endswith((".psf", ".lsf")))
    if statistic.startswith("acov"):
        assert sampling is not None
        acov = _acov(job, output.about, group, sampling.groups[output.group].dense())
        return FORMAT_LINE + _fields(_triangle(acov) if statistic == "acov" else acov.diagonal())
    moments = Underlying.of(job, group)
    if statistic == "system":
        acov_file = next((each.path for each in job.analysis.outputs if each.statistic == "acov"), "")
        kind = "CM" if output.about == "covariances" else "PM" if moments.thresholds else "KM"
        matrix = moments.matrix(output.about, group.size)
        return system_text(SystemGroup(int(group.size), list(moments.names), matrix, moments.means, acov_file, kind))
    if statistic == "thresholds":
        return "".join(" ".join(f"{value:.7f}" for value in own) + "\n" for own in moments.thresholds.values())
    if statistic in ("means", "deviations"):
        return FORMAT_LINE + _fields(moments.means if statistic == "means" else np.sqrt(moments.covariances.diagonal()))
    return FORMAT_LINE + _fields(_triangle(moments.matrix(statistic, group.size)))
