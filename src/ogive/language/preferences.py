"""`pairs`, `ranks` and `preference`: Thurstonian models, in which each stimulus is a latent utility.

A comparison's latent response is the first stimulus's utility, less the second's, plus an error (Takane & de Leeuw
1987, section 5). The models differ in the utilities' means and covariances.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations

from ogive.data.columns import folded
from ogive.data.comparisons import as_comparisons, check_connected, check_subsets, find_pairs, ranked_pairs, read_ranks
from ogive.data.table import Table
from ogive.errors import DataError, Notice, Problems, SpecError, listing
from ogive.ir import limits
from ogive.ir.analysis import Preference
from ogive.ir.model import Expression, Key, Operation, Parameter, with_keys
from ogive.ir.names import Value, written, written_list
from ogive.language.draft import Setup
from ogive.language.forms import usage
from ogive.language.nodes import Listing
from ogive.language.scope import Scope, new_names, values
from ogive.language.spec import Spec, chosen

_PLAIN = ("case5", "case3", "unrestricted")
_SPATIAL = ("factorial", "vector", "ideal")


def read_preference(spec: Spec, problems: Problems, columns: Scope | None = None) -> Preference | None:
    """Without its pairs, which the data decide. A range of stimuli follows the `columns`, if they are given."""
    stated, statement = spec.all(Listing, "pairs", "ranks"), spec.one(Listing, "preference")
    if not stated:
        for each in spec.having("preference", "subsets"):
            problems.add(
                f"`{each.keyword}` needs the stimuli.", "Add a line such as: pairs tea coffee cocoa", each.place
            )
        return None
    for each in stated[1:] + spec.all(Listing, "invariance", "nominal"):
        problems.add(f"`{each.keyword}` cannot go with line {stated[0].place.line}.", "Delete it.", each.place)
    stimuli = columns.names(stated[0].words, False) if columns else new_names(stated[0].words)
    if not 3 <= len(stimuli) <= limits.STIMULI or len(set(map(folded, stimuli))) < len(stimuli):
        raise SpecError(
            f"There must be from 3 to {limits.STIMULI} stimuli, each named once.", "Correct the list.", stated[0].place
        )
    model = chosen(statement.words[0], _PLAIN + _SPATIAL, "preference") if statement else "case5"
    count = values(statement.words[1:]) if statement else ()
    count = count or (int(model in _SPATIAL),)
    if statement and (len(count) > 1 or count[0] not in (range(1, len(stimuli) - 1) if model in _SPATIAL else (0,))):
        cause = f"Only {listing(_SPATIAL)} take a number of dimensions, here from 1 to {len(stimuli) - 2}."
        raise SpecError(cause, usage("preference"), statement.words[-1].place)
    missing = tuple(code for each in spec.all(Listing, "missing") for code in values(each.values or each.words))
    dimensions = tuple(f"dimension{k + 1}" for k in range(int(count[0])))
    is_ranks = stated[0].keyword == "ranks"
    return Preference(stated[0].keyword, tuple(stimuli), model, dimensions, missing=missing if is_ranks else ())


def bind_preference(spec: Spec, table: Table, preference: Preference) -> tuple[Table, Preference, list[Notice]]:
    """The table with a column for each pair."""
    words, notices = tuple(word for each in spec.all(Listing, "items") for word in each.words), []
    if preference.kind == "pairs":
        table, pairs = find_pairs(
            table, preference.stimuli, Scope(table.names, (), (), table.origin).names(words, False)
        )
        preference = preference._replace(pairs=tuple(pairs))
    elif words:
        raise SpecError("With `ranks`, the items are all the pairs of stimuli.", "Delete `items`.", words[0].place)
    else:
        ranks = read_ranks(table, preference)
        notices = [] if spec.choice("subsets", {"assigned": "assigned"}) else check_subsets(ranks)
        pairs, redundant = ranked_pairs(preference.stimuli, ranks)
        preference = preference._replace(pairs=tuple(pairs), redundant=redundant)
        table = as_comparisons(table, preference, ranks)
    check_connected(preference.stimuli, pairs, table.origin)
    return table, preference, notices


def _rating_scale(setup: Setup) -> list[Value]:
    """The categories that the pairs share, from the one that most favours the second stimulus."""
    own = [
        [category[0] for category in item.categories] for item in setup.analysis.items if item.name in setup.pair_names
    ]
    declared = list(setup.analysis.preference.scale) if setup.analysis.preference else []
    scale = declared or max(own, key=len)
    if not declared and not any(isinstance(value, str) for codes in own for value in codes):
        scale = sorted(
            {value for codes in own for value in codes}, reverse=bool(scale) and float(scale[0]) > float(scale[-1])
        )
    if any(not codes or codes != [value for value in scale if value in codes] for codes in own):
        raise DataError(
            "The comparisons do not share one ordered scale.", "Declare its categories for all of them with `ordinal`."
        )
    if len(scale) == 2 and scale != [0, 1] and scale != [-1, 1] and not declared:
        raise DataError(
            f"The comparisons are coded {written_list(scale)}, so it is not clear which code favours the first.",
            f"Declare them, with that code last: binary {written_list(setup.pair_names)}: {written_list(scale[::-1])}",
        )
    return scale


def margin_names(setup: Setup) -> tuple[str, ...]:
    """The cuts of a rating scale are the same for all pairs, and lie in mirror image around 0."""
    return tuple(f"margin{k + 1}" for k in range((len(_rating_scale(setup)) - 1) // 2))


def _comparisons(setup: Setup, preference: Preference) -> Iterator[Parameter]:
    scale, items = _rating_scale(setup), {item.name: item for item in setup.analysis.items}
    margins: list[Expression] = [Key("extra", "", name) for name in margin_names(setup)]
    cuts = [*(Operation("neg", (margin,)) for margin in reversed(margins)), *[0.0] * (1 - len(scale) % 2), *margins]
    for name, first, second in preference.pairs:
        yield Parameter(Key("path", first, name), "fixed", 1.0, loading=True)
        yield Parameter(Key("path", second, name), "fixed", -1.0, loading=True)
        if preference.kind == "ranks":
            yield Parameter(Key("covariance", name, name), "fixed", 0.0)
        used = [scale.index(category[0]) for category in items[name].categories]
        for index in range(1, len(used)):
            low, high, key = cuts[used[index - 1]], cuts[used[index] - 1], Key("threshold", "", name, index)
            # Where nobody used a category of this pair, the one threshold lies midway between its two cuts.
            cut = low if low == high else Operation("/", (Operation("+", (low, high)), 2.0))
            yield (
                Parameter(key, "fixed", cut)
                if isinstance(cut, float)
                else Parameter(key, "constrained", expression=cut)
            )


def _entry(kind: str, source: str, target: str, value: float | None) -> Parameter:
    key = (
        Key("covariance", source, target) if kind == "covariance" else Key("path" if source else "mean", source, target)
    )
    return Parameter(key, "free" if value is None else "fixed", value, loading=key.kind == "path")


def _utilities(preference: Preference) -> Iterator[Parameter]:
    stimuli, model, dimensions = preference.stimuli, preference.model, preference.dimensions
    variances: dict[str, float | None] = dict.fromkeys(stimuli)
    variances |= {stimuli[-1]: 0.0} if model == "unrestricted" else {}
    if preference.kind == "ranks":
        variances[stimuli[0 if model == "unrestricted" else -1]] = 1.0
    yield from (_entry("covariance", name, name, value) for name, value in variances.items())
    for a, b in combinations(stimuli, 2):
        yield _entry("covariance", a, b, None if model == "unrestricted" and b != stimuli[-1] else 0.0)
    for rank, name in enumerate(stimuli):
        own = [_entry("path", dimension, name, None) for dimension in dimensions[: rank + 1] if name != stimuli[-1]]
        yield from own
        if model == "ideal" and own:  # -(x - u)^2 is 2 x u - x^2, less what all stimuli share, and 2 x is the loading.
            squares = (Operation("*", (entry.key, entry.key)) for entry in own)
            total = reduce(lambda left, right: Operation("+", (left, right)), squares)
            yield Parameter(Key("mean", "", name), "constrained", expression=Operation("/", (total, -4.0)))
        else:
            yield _entry("mean", "", name, 0.0 if name == stimuli[-1] or model == "vector" else None)
    for k, name in enumerate(dimensions):
        yield _entry("mean", "", name, 0.0 if model == "factorial" else None)
        yield _entry("covariance", stimuli[-1], name, 0.0)
        for other in dimensions[k:]:
            yield _entry("covariance", name, other, None if model == "ideal" else float(name == other))


def _within(expression: Expression, group: int) -> Expression:
    return with_keys(expression, lambda key: key if key.kind == "extra" else key.within(group))


def preference_entries(setup: Setup) -> tuple[list[Parameter], list[list[Key]]]:
    """The entries, and the sets of them that are equal."""
    preference, groups = setup.analysis.preference, range(len(setup.groups))
    assert preference is not None
    own = [*_comparisons(setup, preference), *_utilities(preference)]
    entries = [
        entry._replace(key=entry.key.within(group), expression=entry.expression and _within(entry.expression, group))
        for group in groups
        for entry in own
    ]
    ties = [[Key("covariance", name, name, 0, group) for name in preference.stimuli] for group in groups]
    return entries, ties if preference.model == "case5" else []


def identification(preference: Preference) -> str:
    """The constraints that set the origin, the unit and the axes, in words."""
    first, last, model = written(preference.stimuli[0]), written(preference.stimuli[-1]), preference.model
    stated = [f"the mean of {last} is 0"]
    if preference.kind == "pairs":
        stated.append("each comparison's error has variance 1 (pi^2 / 3 under the logit link), unless it is freed")
    else:
        whose = {"case5": "every stimulus", "unrestricted": f"{first} less {last}"}.get(
            model, f"what is unique to {last}"
        )
        stated.append(f"the variance of {whose} is 1")
    if model == "unrestricted":
        stated.append(f"the variances and covariances are those of the differences from {last}")
    if preference.dimensions:
        stated.append(f"{last} lies at the origin, and stimulus k in the first k dimensions")
        stated += ["the dimensions are uncorrelated, with variance 1"] * (model != "ideal")
    tied = f" A ranking makes {preference.redundant} statistics redundant, and every df is lower by as many." * bool(
        preference.redundant
    )
    return f"The model is `{model}`. To identify it, {'; '.join(stated)}.{tied}"
