"""The statements about single parameters: `free`, `fix`, `constrain`, `equal`, `start` and `bound`."""

from collections import Counter

from ogive.errors import Place, Problems, SpecError
from ogive.ir.model import Key, Parameter
from ogive.ir.names import written
from ogive.language.draft import Draft, Setup
from ogive.language.formulas import Formulas
from ogive.language.nodes import Setting
from ogive.language.scope import group_numbers
from ogive.language.spec import Spec


def _equal_sets(statement: Setting, setup: Setup) -> list[list[Key]]:
    everyone = range(len(setup.groups))
    if statement.across is None:
        sets = [[key for each in statement.references for key in setup.keys(each, [group])] for group in everyone]
    elif grouped := [reference for reference in statement.references if reference.groups]:
        raise SpecError("`in` and `across` cannot go together.", "Keep one of the two.", grouped[0].groups[0].place)
    else:
        groups = group_numbers(statement.across, setup.groups) or everyone
        entries = [key for reference in statement.references for key in setup.entries(reference)]
        sets = [[key if key.kind == "extra" else key.within(group) for group in groups] for key in entries]
    if any(len(set(keys)) < 2 for keys in sets):
        remedy = "Name another after a comma, or equate it between groups with `across`."
        raise SpecError("`equal` needs at least two parameters.", remedy, statement.references[0].place)
    return sets


def _check_thresholds(keys: list[Key], place: Place) -> None:
    owners = Counter((key.target, key.group) for key in dict.fromkeys(keys) if key.kind == "threshold")
    if twice := [written(item) for (item, _), count in owners.items() if count > 1]:
        cause = f"This makes thresholds of {twice[0]} equal to one another, so a category could never be chosen."
        raise SpecError(cause, "Equate them one number at a time, as in: equal threshold(y1 y2, 1)", place)


def check_settable(draft: Draft, key: Key, place: Place, is_theta: bool) -> None:
    """An ordinal item's scale and its residual variance are one quantity, so only one of them can be set."""
    item = written(key.target)
    if key.target in draft.setup.threshold_counts:
        if key.is_variance and not is_theta:
            raise SpecError(
                f"This can have no effect: under the delta parameterization, the residual variance of {item} "
                "is whatever its loadings leave.",
                f"Add `parameterization theta`, or constrain its loadings or scale({item}).",
                place,
            )
        if key.kind == "scale" and is_theta:
            cause = (
                f"This can have no effect: under the theta parameterization, the scale of {item} follows from the rest."
            )
            raise SpecError(cause, f"Use `parameterization delta`, or constrain {item} <-> {item}.", place)
    elif key.target in draft.setup.link_variances and key.kind in ("covariance", "scale"):
        raise SpecError(f"{item} is a nominal category, which has only slopes and a mean.", "Delete this.", place)
    elif key.kind == "scale" and Key("covariance", key.target, key.target, 0, key.group) in draft.stated:
        raise SpecError(f"The scale of {item} and its variance cannot both be set.", "Keep one of the two.", place)


def state_entries(spec: Spec, draft: Draft, formulas: Formulas, problems: Problems) -> dict[Key, Place]:
    """Apply `free`, `fix`, `constrain` and `equal`. Returns where each equated entry was named."""
    setup, equated = draft.setup, dict[Key, Place]()
    for statement in spec.all(Setting, "free", "fix"):
        for reference in statement.references:
            with problems.gathered():
                for key in setup.keys(reference):
                    if key.kind == "scale" and statement.value is not None and statement.value <= 0:
                        raise SpecError(
                            "A scale must be above 0.", "It is 1 over a standard deviation.", reference.place
                        )
                    draft.state(
                        Parameter(key, "free" if statement.value is None else "fixed", statement.value), reference.place
                    )
    for key, (expression, place) in formulas.constraints(problems).items():
        with problems.gathered():
            draft.state(Parameter(key, "constrained", expression=expression), place)
    for statement in spec.all(Setting, "equal"):
        with problems.gathered():
            for keys in _equal_sets(statement, setup):
                _check_thresholds(keys, statement.references[0].place)
                draft.tie(keys)
                equated |= dict.fromkeys(keys, statement.references[0].place)
    for keys in draft.ties():
        with problems.gathered():
            leader = next((draft.entries[key] for key in keys if key in draft.stated), None)
            for key in keys:
                if leader:
                    draft.state(leader._replace(key=key), equated[key])
                elif key.kind in ("path", "covariance") and not key.is_variance:
                    old = draft.entries.get(key)
                    draft.suggest(Parameter(key, "free", loading=old.loading if old else draft.is_loading(key)))
    return equated


def set_starts_and_bounds(spec: Spec, draft: Draft, is_theta: bool, problems: Problems) -> None:
    for statement in spec.all(Setting, "start", "bound"):
        for reference in statement.references:
            with problems.gathered():
                keys = draft.setup.keys(reference)
                entries = [entry for key in keys if (entry := draft.entries.get(key)) and entry.status == "free"]
                if not entries:
                    check_settable(draft, keys[0], reference.place, is_theta)
                    cause = f"`{statement.keyword}` can have no effect, because {keys[0].text} is not free."
                    raise SpecError(cause, f"Delete this, or add: free {keys[0].text}", reference.place)
                for entry in entries:
                    draft.entries[entry.key] = _limited(entry, statement, reference.place)


def _limited(entry: Parameter, statement: Setting, place: Place) -> Parameter:
    if statement.keyword == "start":
        if entry.value not in (None, statement.value):
            raise SpecError(f"{entry.key.text} already starts at {entry.value:g}.", "Keep one of the two.", place)
        return entry._replace(value=statement.value)
    lower = max((limit for limit in (entry.lower, statement.lower) if limit is not None), default=None)
    upper = min((limit for limit in (entry.upper, statement.upper) if limit is not None), default=None)
    if lower is not None and upper is not None and lower >= upper:
        raise SpecError(
            f"{entry.key.text} cannot be both above {lower:g} and below {upper:g}.", "Correct a bound.", place
        )
    return entry._replace(lower=lower, upper=upper)
