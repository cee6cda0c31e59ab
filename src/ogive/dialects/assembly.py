"""From the samples, the parameters and the requests of a LISREL or SIMPLIS problem to its job."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ogive.data.coding import Coded
from ogive.data.coverage import cover
from ogive.data.job import Job
from ogive.data.records import numeric_table
from ogive.data.summary import Summary
from ogive.dialects.labels import completed, made_distinct
from ogive.dialects.parsing import unsupported
from ogive.dialects.problem import Problem, RawData
from ogive.dialects.requests import Requests
from ogive.dialects.samples import CORRELATIONS, GroupInput
from ogive.dialects.script import Notes, Script
from ogive.dialects.units import with_units
from ogive.errors import SpecError, listing
from ogive.ir.analysis import Analysis, Design, Options, Variable
from ogive.ir.layout import Layout
from ogive.ir.model import Key, Model, Parameter
from ogive.language.lowering import in_order

_GROUP_COLUMN = "group number"


class Structure(NamedTuple):
    """`orders` has each group's observed variables by position. The last `predictors` of them have no factors.

    The `unscaled` factors get no unit by default, since the script frees their variances expressly.
    """

    observed: list[str]
    factors: list[str]
    orders: list[list[int]]
    entries: list[Parameter]
    has_means: bool
    predictors: int
    unscaled: tuple[str, ...] = ()


def _options(samples: Sequence[GroupInput], requests: Requests, structure: Structure, notes: Notes) -> Options:
    first = samples[0]
    if lacking := [s for s in samples if (s.acov is None) != (first.acov is None)]:
        raise SpecError("Only some groups have asymptotic covariances.", "Give them for all.", lacking[0].place)
    has_acov, only_variances = first.acov is not None, any(sample.has_only_variances for sample in samples)
    estimator = requests.estimator or ("dwls" if only_variances else "wls" if has_acov else "ml")
    if has_acov and not requests.estimator:
        notes.remarks.append(f"No method is named, so the asymptotic covariances imply {estimator.upper()}.")
    if (estimator in ("wls", "dwls") and not has_acov) or (estimator == "wls" and only_variances):
        cause = f"{estimator.upper()} needs the asymptotic covariance matrix."
        raise SpecError(cause, "Save it in PRELIS with AC=FILE, and read it here.", requests.place)
    is_sandwich = estimator != "wls" and (has_acov or estimator == "uls")
    errors = "sandwich" if is_sandwich else "efficient"
    if only_variances or (not has_acov and any(sample.is_polychoric for sample in samples)):
        errors = "none"
    reports = [report for report in dict.fromkeys(requests.reports) if errors != "none" or report != "modifications"]
    if len(reports) < len(set(requests.reports)):
        notes.remarks.append("Modification indices are left out, since they need the asymptotic covariance matrix.")
    is_regression = not structure.factors and structure.predictors < len(structure.observed)
    spent = structure.predictors if is_regression and not has_acov else 0
    spent *= sum(sample.size - 1 for sample in samples) > spent
    if spent:
        notes.remarks.append(f"As in LISREL 8, standard errors take the {spent} observed predictors off N - 1.")
    return Options(estimator, errors, "none", (*reports, "lisrel"), 0.5 if estimator == "uls" else 1.0, spent)


def _entries(structure: Structure, groups: int, adds_means: bool, notes: Notes) -> list[Parameter]:
    """Every variance and mean gets an entry, and no other 0 keeps one."""
    latent = set(structure.factors)
    measured = {
        e.key.source for e in structure.entries if not e.is_zero and e.key.kind == "path" and e.key.target not in latent
    }
    table = {
        e.key: e._replace(loading=True)
        if e.key.kind == "path"
        and e.key.source in latent
        and (e.key.target not in latent or e.key.source not in measured)
        else e
        for e in structure.entries
        if not e.is_zero or e.key.is_variance or e.key.kind == "mean"
    }
    for group in range(groups):
        for name in (*structure.observed, *structure.factors):
            variance, mean = Key("covariance", name, name, 0, group), Key("mean", "", name, 0, group)
            table.setdefault(variance, Parameter(variance, "fixed", 0.0))
            if adds_means and name not in latent:
                table[mean] = Parameter(mean, "free")
            elif structure.has_means or adds_means:
                table.setdefault(mean, Parameter(mean, "fixed", 0.0))
    entries, given = with_units(list(table.values()), structure.factors, structure.unscaled)
    if given:
        notes.remarks.append(
            f"The script sets no unit for {listing(given)}. As in LISREL 8, each has a total variance of 1, "
            "or a first loading of 1 where its residual variance is 0 or equal to another."
        )
    return entries


def _covariates(structure: Structure, entries: Sequence[Parameter], groups: int) -> tuple[str, ...]:
    """The predictors, if the model leaves their own moments wholly free."""
    names = structure.observed[len(structure.observed) - structure.predictors :]
    own = [e for e in entries if e.key.target in names or (e.key.kind == "covariance" and e.key.source in names)]
    count = len(names) * (len(names) + 1) // 2 + len(names) * structure.has_means
    is_saturated = len(own) == count * groups and all(e.status == "free" and e.shared is None for e in own)
    predicting = {entry.key.source for entry in entries if entry.key.kind == "path"}
    return tuple(names) if is_saturated and predicting.issuperset(names) and names != structure.observed else ()


def _incomplete(samples: Sequence[GroupInput], structure: Structure) -> RawData | None:
    """All the groups' cases in one table, if any value is missing."""
    parts = [
        s.cases(order) for s, order in zip(samples, structure.orders, strict=True) if s.raw and max(order) < s.width
    ]
    if not any(np.isnan(part).any() for part in parts):
        return None
    if len(parts) < len(samples) or any(sample.wanted != "CM" or sample.acov is not None for sample in samples):
        remedy = "Give raw data for every group, with MA=CM and no AC, or make the matrix in PRELIS."
        raise unsupported("This analysis of data with missing values", samples[0].place, remedy)
    values = np.vstack([np.column_stack([part, np.full(len(part), k)]) for k, part in enumerate(parts, 1)])
    return RawData(numeric_table("the raw data", [*structure.observed, _GROUP_COLUMN], values))


def _whole_file(sample: GroupInput, structure: Structure) -> RawData | None:
    """The raw data under the model's names, if a spec can read the same cases from their file."""
    if not sample.raw or not sample.raw.file or sample.wanted != "CM" or sample.acov is not None:
        return None
    names = dict(zip(structure.orders[0], structure.observed, strict=True))
    others = {k: label for k, label in enumerate(completed(sample.labels, sample.width, "VAR")) if k not in names}
    taken = structure.observed + structure.factors
    names |= zip(others, made_distinct([*taken, *others.values()], [])[len(taken) :], strict=True)
    return replace(sample.raw, table=replace(sample.raw.table, names=[names[k] for k in range(sample.width)]))


def _check(samples: Sequence[GroupInput], notes: Notes) -> None:
    for sample in samples:
        if sample.deviations is not None and sample.given not in CORRELATIONS:
            notes.warn(
                "unused-data", "the standard deviations are not used, since no correlations are read.", sample.place
            )
        if not sample.given:
            raise SpecError("This group has no data.", "Give a matrix, or raw data.", sample.place)
        if not sample.size:
            raise SpecError("The sample size is not given.", "Give NO=, or Sample Size in SIMPLIS.", sample.place)
        if sample.raw and sample.wanted in ("PM", "OM", "RM", "TM"):
            remedy = "Save the matrix with a PRELIS script, which Ogive runs too, and read it here."
            raise unsupported(f"MA={sample.wanted} from raw data", sample.place, remedy)


def assemble(
    script: Script, titles: list[str], samples: list[GroupInput], structure: Structure, requests: Requests
) -> Problem:
    _check(samples, script.notes)
    notes, workspace, count = script.notes, script.workspace, len(samples)
    options, incomplete = _options(samples, requests, structure, notes), _incomplete(samples, structure)
    if requests.ridge and incomplete:
        raise unsupported("The ridge option with missing values", samples[0].place)
    entries = _entries(structure, count, bool(incomplete) and not structure.has_means, notes)
    covariates = () if incomplete else _covariates(structure, entries, count)
    labels = tuple((number,) for number in range(1, count + 1))
    design = Design(
        grouping=Variable(_GROUP_COLUMN if incomplete else "group", "nominal", labels) if count > 1 else None
    )
    names = (*structure.observed, *structure.factors)
    ordered = in_order(entries, {name: k for k, name in enumerate(names)})
    analysis = Analysis(
        tuple(Variable(name, "continuous") for name in structure.observed if name not in covariates),
        tuple(Variable(name, "continuous") for name in covariates),
        design,
        options,
        Model(tuple(structure.observed), tuple(structure.factors), covariates, design.groups, ordered),
        outputs=tuple(requests.outputs),
        title=titles[0] or None,
        has_means=structure.has_means or bool(incomplete),
    )
    layout, first = Layout.of(analysis), samples[0]
    source: Coded | Summary
    if incomplete:
        _, source, notices = cover(incomplete.table, analysis.items, (), design)
        notes.notices += notices
        analysis = replace(analysis, options=options._replace(spent_cases=0))
    else:
        groups = tuple(
            sample.summary(order, layout, requests.ridge, notes)
            for sample, order in zip(samples, structure.orders, strict=True)
        )
        source = Summary(groups, any(sample.is_standardised for sample in samples))
    notes.remarks += [f"Group {k}: {title}" for k, title in enumerate(titles, 1) if title and count > 1]
    inputs, remarks = tuple(workspace.inputs), notes.all_remarks()
    job = Job(analysis, layout, source, script.text, workspace.out, inputs, tuple(notes.notices), remarks)
    comments = (*(f"Group {k}: {title}" for k, title in enumerate(titles[1:], 2) if title), *script.end_problem())
    makers = tuple(sample.maker for sample in samples if sample.maker)
    width = 0 if requests.ridge else first.width  # With a ridge, the matrix is no longer the one that was read.
    raw = incomplete or (_whole_file(first, structure) if count == 1 and not requests.ridge else None)
    columns = tuple(raw.table.names) if raw else ()
    return Problem(job, comments, raw, columns, makers, tuple(structure.orders[0]), width)
