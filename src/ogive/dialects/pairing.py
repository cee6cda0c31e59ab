"""Joining a LISREL or SIMPLIS problem to the PRELIS problem that saves its matrix, as one analysis of the raw data."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ogive.dialects.labels import made_distinct
from ogive.dialects.problem import Problem
from ogive.ir.analysis import Analysis, Change
from ogive.ir.model import Expression, Key, Model, Operation, Parameter, keys_in, with_keys


def obstacle(problem: Problem, maker: Problem) -> str | None:
    """Why a spec on the raw data would not give the script's fit, if it would not."""
    analysis, made = problem.job.analysis, maker.job.analysis
    model, matrix = analysis.model, made.outputs[0].about
    assert model is not None
    if len(model.groups) > 1:
        return "its groups come from separate PRELIS runs"
    if made.covariates or problem.width != len(made.items) or matrix not in ("correlations", "covariances"):
        return "its matrix is not simply that of the PRELIS run's variables"
    if problem.job.sizes != maker.job.sizes:
        return f"it gives {problem.job.sizes[0]:,} cases where the data have {maker.job.sizes[0]:,}"
    types = {made.items[k].type for k in problem.chosen}
    if types == {"continuous"} and matrix == "covariances" and not problem.job.source.is_standardised:  # type: ignore[union-attr]
        return "its data have gaps" if maker.job.source.has_gaps else None
    if types != {"ordinal"} or matrix != "correlations" or analysis.has_means:
        return "its matrix is not in the units that a spec gives these variables"
    if analysis.options.estimator in ("ml", "gls"):
        return f"it fits polychoric correlations by {analysis.options.estimator.upper()}"
    counts = Counter(entry.shared for entry in model.parameters)
    used = {key for entry in model.parameters if entry.expression is not None for key in keys_in(entry.expression)}
    for entry in (e for e in model.parameters if e.key.is_variance and e.key.target in model.observed):
        is_tied = entry.key in used or (entry.shared is not None and counts[entry.shared] > 1)
        if entry.status != "free" or is_tied or (entry.lower, entry.upper) != (None, None):
            return "it restricts the variances of ordinal variables"
    return None


def _renamed(expression: Expression, names: Mapping[str, str]) -> Expression:
    return with_keys(
        expression, lambda key: key._replace(source=names.get(key.source, ""), target=names.get(key.target, key.target))
    )


def _entries(model: Model, names: Mapping[str, str], thresholds: Mapping[str, int]) -> Iterator[Parameter]:
    """An ordinal item has variance 1 by its scale, where the script fitted the diagonal with a free variance."""
    for entry in model.parameters:
        key = _renamed(entry.key, names)
        assert isinstance(key, Key)
        if key.is_variance and key.target in thresholds:
            yield Parameter(key, "derived")
            yield Parameter(Key("scale", "", key.target), "fixed", 1.0)
            yield from (
                Parameter(Key("threshold", "", key.target, k + 1), "free") for k in range(thresholds[key.target])
            )
        else:
            yield entry._replace(key=key, expression=entry.expression and _renamed(entry.expression, names))


def joined(problem: Problem, maker: Problem) -> Analysis:
    analysis, made = problem.job.analysis, maker.job.analysis
    model = analysis.model
    assert model is not None
    items = tuple(made.items[k] for k in problem.chosen)
    factors = made_distinct([*maker.columns, *model.factors], [])[len(maker.columns) :]
    names = dict(zip(model.observed + model.factors, [*(item.name for item in items), *factors], strict=True))
    thresholds = {item.name: len(item.categories) - 1 for item in items if item.type == "ordinal"}
    entries = tuple(_entries(model, names, thresholds))
    # Listwise deletion in PRELIS also counted the variables that the model leaves out.
    complete = [
        Change(
            "select",
            expression=Operation("known", (Key("extra", "", item.name),)),
            missing=((item.name, item.missing),),
        )
        for item in made.items
        if item not in items and made.design.deletion == "listwise" and maker.job.source.left_out  # type: ignore[union-attr]
    ]
    options = analysis.options._replace(variance_weight=1.0, spent_cases=0) if thresholds else analysis.options
    return replace(
        analysis,
        items=items,
        covariates=(),
        design=made.design,
        options=options._replace(errors="sandwich") if options.errors == "none" else options,
        model=Model(tuple(item.name for item in items), tuple(factors), (), (None,), entries),
        steps=(*made.steps, *complete),
    )
