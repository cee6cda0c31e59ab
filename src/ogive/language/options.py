"""The statements about the analysis: the estimator, its standard errors and extra reports."""

from dataclasses import replace
from typing import NamedTuple

from ogive.data.coding import Coded
from ogive.data.summary import Summary
from ogive.errors import Place, Problems, SpecError, listing
from ogive.ir import limits
from ogive.ir.analysis import Analysis, Options
from ogive.language.forms import usage
from ogive.language.nodes import Listing
from ogive.language.spec import Spec, chosen

_ESTIMATORS = {
    "dwls": "dwls",
    "wlsmv": "dwls",
    "wls": "wls",
    "uls": "uls",
    "ulsmv": "uls",
    "ml": "ml",
    "gls": "gls",
    "mml": "mml",
    "principal": "principal",
}
_ROBUST_ML = {"mlm": "robust ml", "mlr": "robust ml"}
REPORTS = ("residuals", "modifications", "reliability", "itemfit", "dimensions")


class Choices(NamedTuple):
    """What the spec chose, before the data decide the rest."""

    estimator: str | None = None
    parameterization: str | None = None
    zerocells: str | None = None
    deletion: str | None = None
    link: str | None = None
    reports: tuple[str, ...] = ()


def read_choices(spec: Spec, problems: Problems) -> Choices:
    made: dict[str, str | None] = {}
    for keyword, choices in {
        "estimator": _ESTIMATORS | _ROBUST_ML,
        "parameterization": {"delta": "delta", "theta": "theta"},
        "zerocells": {"half": "half", "none": "none"},
        "link": {"probit": "probit", "logit": "logit", "logistic": "logit"},
        "deletion": {"pairwise": "pairwise", "listwise": "listwise"},
    }.items():
        with problems.gathered():
            made[keyword] = spec.choice(keyword, choices)
    reports = set()
    for word in (word for statement in spec.all(Listing, "report") for word in statement.words):
        with problems.gathered():
            reports.add(chosen(word, REPORTS, "report"))
    return Choices(**made, reports=tuple(report for report in REPORTS if report in reports))


def _place(spec: Spec, keyword: str, choice: str = "") -> Place | None:
    """Of the statement's first word, or of this one."""
    words = (word for statement in spec.all(Listing, keyword) for word in statement.words)
    return next((word.place for word in words if choice in ("", word.text.lower())), None)


def _check_engine(spec: Spec, choices: Choices, analysis: Analysis, estimator: str, is_summary: bool) -> None:
    """What only marginal likelihood can do, and what it cannot."""
    nominal = [item.name for item in analysis.items if item.type == "nominal"]
    if estimator == "principal" and not analysis.exploration:
        raise SpecError(
            "Principal factors are for exploring.",
            "Add `explore 3`, or use `estimator uls`.",
            _place(spec, "estimator"),
        )
    if choices.parameterization == "delta" and (estimator == "mml" or analysis.preference):
        cause = "Marginal likelihood and preference models are always in the theta parameterization."
        raise SpecError(cause, "Delete this.", _place(spec, "parameterization"))
    if analysis.is_ranking and estimator in ("mml", "wls"):
        cause = f"{estimator.upper()} cannot fit rankings, whose comparisons have no errors and determine one another."
        raise SpecError(cause, "Use `estimator uls` or `estimator dwls`.", _place(spec, "estimator"))
    if nominal and "dimensions" in choices.reports:
        raise SpecError(
            "Nominal items have no correlations, and so no eigenvalues.",
            "Delete this.",
            _place(spec, "report", "dimensions"),
        )
    if analysis.preference and "reliability" in choices.reports:
        raise SpecError(
            "Comparisons have no sum score, and so no omega.", "Delete this.", _place(spec, "report", "reliability")
        )
    if estimator != "mml":
        needs = {"estimator": nominal, "link": choices.link == "logit", "report": "itemfit" in choices.reports}
        names = {
            "estimator": f"A nominal item, such as {listing(nominal[:1])},",
            "link": "The logit link",
            "report": "`itemfit`",
        }
        for keyword in (keyword for keyword, is_needed in needs.items() if is_needed):
            remedy = "Delete this, or use `estimator mml` on categorical items."
            raise SpecError(
                f"{names[keyword]} needs marginal likelihood.",
                remedy,
                _place(spec, keyword, "itemfit" * (keyword == "report")),
            )
        return
    if is_summary:
        raise SpecError(
            "Marginal likelihood needs the raw data.", "Give `data`, or use DWLS.", _place(spec, "estimator")
        )
    for statement in spec.having("save", "zerocells"):
        raise SpecError(
            f"`{statement.keyword}` is about correlations, which marginal likelihood does not use.",
            "Delete it, or use DWLS.",
            statement.place,
        )
    if wrong := [report for report in choices.reports if report in ("residuals", "modifications")]:
        raise SpecError(
            f"`{wrong[0]}` is for least squares.",
            "Ask for it under `estimator dwls`, or for `itemfit` here.",
            _place(spec, "report", wrong[0]),
        )


def with_links(analysis: Analysis, link: str | None) -> Analysis:
    """A nominal item's link is always logit."""
    links = {"nominal": "logit", "ordinal": link or "probit", "continuous": "probit"}
    return replace(analysis, items=tuple(item._replace(link=links[item.type]) for item in analysis.items))


def settle_options(spec: Spec, choices: Choices, analysis: Analysis, source: Coded | Summary) -> Options:
    is_summary = isinstance(source, Summary)
    has_acov = isinstance(source, Coded) or source.groups[0].acov is not None
    default = "ml" if analysis.is_continuous else "dwls" if has_acov else "uls"
    default = "mml" if any(item.type == "nominal" for item in analysis.items) else default
    *robust, estimator = (choices.estimator or default).split()
    estimator = "ml" if estimator == "mml" and analysis.is_continuous and not is_summary else estimator
    _check_engine(spec, choices, analysis, estimator, is_summary)
    place = _place(spec, "estimator")
    if estimator in ("ml", "gls") and not analysis.is_continuous:
        ordinal = listing((item.name for item in analysis.items if item.type == "ordinal"), 5)
        remedy = "Use `estimator dwls`, the default, or `estimator mml`; or declare the items `continuous`."
        raise SpecError(f"{estimator.upper()} is for continuous variables, and {ordinal} are not.", remedy, place)
    wants_robust = bool(robust or spec.having("robust"))
    if not has_acov and (estimator in ("dwls", "wls") or wants_robust):
        what = "A robust correction" if wants_robust else estimator.upper()
        remedy = f"Give `acov` or the raw data, or use `estimator {default}`."
        raise SpecError(f"{what} needs the asymptotic covariance of the statistics.", remedy, place)
    design = analysis.design
    if estimator in ("ml", "gls", "mml"):
        has_gaps = isinstance(source, Coded) and source.has_gaps
        is_sandwich = bool(
            wants_robust
            or design.weight
            or design.cluster
            or (is_summary and has_acov)
            or (estimator == "gls" and has_gaps)
        )
    else:
        is_sandwich = estimator != "wls" or bool(design.cluster)
    errors = "none" if not has_acov and not analysis.is_continuous else "sandwich" if is_sandwich else "efficient"
    errors = spec.choice("errors", {"none": "none"}) or errors
    has_steps = any(w.text.lower() == "steps" for s in spec.all(Listing, "invariance") for w in s.words)
    if errors == "none" and (has_steps or "modifications" in choices.reports):
        cause = "Tests on polychoric correlations need their asymptotic covariance."
        raise SpecError(cause, "Give `acov` or the raw data.", _place(spec, "report") or _place(spec, "invariance"))
    weight, spent = _amount(spec, "varianceweight"), _amount(spec, "spentcases")
    if weight is not None and estimator != "uls":
        raise SpecError("`varianceweight` is for ULS.", "Delete it.", _place(spec, "varianceweight"))
    replicates, seed = int(_amount(spec, "bootstrap") or 0), _amount(spec, "seed")
    if replicates and (is_summary or not 20 <= replicates <= limits.REPLICATES):
        cause = f"The bootstrap needs raw data, and from 20 to {limits.REPLICATES:,} replicates."
        raise SpecError(cause, usage("bootstrap"), _place(spec, "bootstrap"))
    settings = weight or 1.0, int(spent or 0), replicates, 1 if seed is None else int(seed)
    return Options(estimator, errors, choices.zerocells or "half", choices.reports, *settings)


def _amount(spec: Spec, keyword: str) -> float | None:
    if (word := spec.word(keyword)) is None:
        return None
    kinds = (int, float) if keyword == "varianceweight" else int
    if not isinstance(word.number, kinds) or word.number < 0 or (word.number == 0 and keyword != "seed"):
        raise SpecError(f"`{keyword}` cannot have {word.text}.", usage(keyword), word.place)
    return float(word.number)
