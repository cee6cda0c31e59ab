"""The front end from top to bottom: parse, bind to the data, settle the options, and lower the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ogive.data.job import Job
from ogive.data.summary import STATISTICS
from ogive.errors import Notice, Problems, SpecError, listing
from ogive.ir import limits
from ogive.ir.analysis import LEVELS, Analysis, Level
from ogive.ir.layout import Layout
from ogive.ir.model import Model
from ogive.language import invariance
from ogive.language.declarations import check_shapes
from ogive.language.draft import Setup
from ogive.language.explore import check_exploration, read_exploration
from ogive.language.lowering import lower
from ogive.language.nodes import Listing, Pattern, Statement, Text
from ogive.language.options import read_choices, settle_options, with_links
from ogive.language.outputs import read_outputs
from ogive.language.parser import parse
from ogive.language.preferences import margin_names, read_preference
from ogive.language.preparation import read_metrics
from ogive.language.scope import Scope, new_names
from ogive.language.sources import Bound, bind_table, open_table
from ogive.language.spec import Spec
from ogive.language.summaries import bind_summary

_MODEL = ("factor", "pattern", "regress", "free", "fix", "equal", "explore", "pairs", "ranks")
_ABOUT_A_MODEL = (
    "start",
    "bound",
    "orthogonal",
    "define",
    "constrain",
    "parameter",
    "invariance",
    "bootstrap",
    "report",
)


def compile_spec(text: str, file: str = "spec", folder: Path = Path(), data: Any = None) -> Job:
    """`data`, a frame or a path, takes the place of the spec's `data` statement."""
    return compile_statements(parse(text, file), text, folder, data)


def compile_statements(
    statements: Sequence[Statement],
    text: str,
    folder: Path,
    data: Any,
    restate: Callable[[Setup], Sequence[Statement]] | None = None,
) -> Job:
    """`restate` gives the model's final statements, for a dialect whose defaults depend on the data."""
    spec, problems = Spec(statements), Problems()
    check_shapes(spec, problems)
    check_exploration(spec, problems)
    problems.raise_any()
    choices = read_choices(spec, problems)
    _check_needs_of_a_model(spec, problems)
    bound, title = _bind(spec, folder, data, choices.deletion or "pairwise", problems), spec.one(Text, "title")
    analysis = replace(bound.analysis, options=settle_options(spec, choices, bound.analysis, bound.source))
    analysis = with_links(analysis, choices.link)
    layout = Layout.of(analysis)
    analysis = replace(
        analysis, title=title.text if title else None, outputs=read_outputs(spec, analysis, layout, folder)
    )
    analysis = replace(analysis, metrics=read_metrics(spec, bound.scope, analysis))
    if spec.having(*_MODEL):
        extras = tuple(dict.fromkeys(name for each in spec.all(Listing, "parameter") for name in new_names(each.words)))
        setup = Setup(analysis, layout, bound.scope, extras)
        if analysis.preference:
            setup = replace(setup, extras=extras + margin_names(setup))
        analysis = _with_models(Spec(restate(setup)) if restate else spec, setup, choices.parameterization)
    elif analysis.options.estimator == "mml":
        raise SpecError("Nominal items and marginal likelihood need a model.", "Add one, such as: factor f: y1 - y5")
    notices = (*bound.notices, *_unanchored_equalities(analysis))
    return Job(analysis, layout, bound.source, text, folder, tuple(bound.inputs), notices, bound.remarks)


def _check_needs_of_a_model(spec: Spec, problems: Problems) -> None:
    remedy = "Add one, such as: factor f: y1 - y5"
    for statement in () if spec.having(*_MODEL) else spec.having(*_ABOUT_A_MODEL):
        words = statement.words if isinstance(statement, Listing) else ()
        if statement.keyword != "report" or any(word.text.lower() != "dimensions" for word in words):
            problems.add(f"This `{statement.keyword}` needs a model.", remedy, statement.place)


def _bind(spec: Spec, folder: Path, data: Any, deletion: str, problems: Problems) -> Bound:
    """An exploration's factors are named after its items are known."""
    has_range = any(word.last for statement in spec.all(Listing, "ranks") for word in statement.words)
    stated = spec.without("free") if spec.having("explore") else spec
    opened = cache(partial(open_table, stated, folder, data))
    columns = Scope(opened()[0].names, (), spec.words, opened()[0].origin) if has_range else None
    preference = read_preference(spec, problems, columns)
    factors = list(
        dict.fromkeys([*(preference.stimuli + preference.dimensions if preference else ()), *_factors(spec, problems)])
    )
    if given := spec.having(*STATISTICS, "cases"):
        if data is not None:
            cause = "The spec gives summary statistics, and data were passed too."
            problems.add(cause, "Keep one of the two.", given[0].place)
        bound = bind_summary(stated, factors, folder, problems)
    else:
        bound = bind_table(stated, factors, opened, deletion, problems, preference)
    if not spec.having("explore"):
        return bound
    exploration, names = read_exploration(spec, bound.scope, [item.name for item in bound.analysis.items])
    bound.scope.factors = dict.fromkeys(names)
    return bound._replace(analysis=replace(bound.analysis, exploration=exploration))


def _factors(spec: Spec, problems: Problems) -> list[str]:
    factors: list[str] = []
    for statement in spec.having("factor", "pattern"):
        with problems.gathered():
            assert isinstance(statement, Listing | Pattern)
            factors += new_names(statement.words if isinstance(statement, Listing) else statement.factors)
    if len(set(factors)) > limits.FACTORS:
        raise SpecError(f"There are {len(set(factors)):,} factors, and the limit is {limits.FACTORS}.", "Use fewer.")
    return list(dict.fromkeys(factors))


def _with_models(spec: Spec, setup: Setup, parameterization: str | None) -> Analysis:
    wanted = None if setup.analysis.preference else invariance.requested(spec, setup)
    is_always_theta = setup.analysis.options.estimator == "mml" or setup.analysis.preference is not None

    def model_at(level: str | None) -> Model:
        needs_theta = (level == "residuals" and bool(setup.threshold_counts)) or is_always_theta
        asked = wanted._replace(level=level) if wanted and level else None
        return lower(spec, setup, "theta" if needs_theta else parameterization or "delta", asked)

    if not wanted or wanted.level != "steps":
        return replace(setup.analysis, model=model_at(wanted.level if wanted else None))
    last = first = model_at(LEVELS[0])
    levels = [Level(LEVELS[0], first)]
    for name in LEVELS[1:]:
        model = model_at(name)
        if model.free_count < last.free_count:
            levels.append(Level(name, last := model))
        else:
            levels.append(Level(name, None, invariance.why_untestable(name, setup)))
    return replace(setup.analysis, model=first, levels=tuple(levels))


def _unanchored_equalities(analysis: Analysis) -> list[Notice]:
    """Loadings equated between groups by hand, while both groups keep their own units, test those units too."""
    model = analysis.model
    if model is None or model.invariance != "configural":
        return []
    first = {entry.shared for entry in model.parameters if entry.loading and entry.key.group == 0} - {None}
    later = [entry for entry in model.parameters if entry.key.group > 0]
    free_units = {e.key.target for e in later if e.status == "free" and (e.key.is_variance or e.key.kind == "scale")}
    tied = [entry.key for entry in later if entry.loading and entry.shared in first]
    # An item response model has no residual variances to speak of, so under MML only the factors' count.
    free_units |= set(model.observed) if analysis.options.estimator == "mml" else set()
    stuck = dict.fromkeys(name for key in tied for name in (key.source, key.target) if name not in free_units)
    message = (
        f"Loadings are equal between groups, but the variances of {listing(stuck, 6)} are fixed in each, so this "
        "also tests that those variances are equal. `invariance loadings` tests the loadings alone."
    )
    return [Notice("equal-loadings", message)] if stuck else []
