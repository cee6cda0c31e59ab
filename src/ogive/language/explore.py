"""`explore`, `rotation` and `target`: every item on every factor, to be rotated."""

import math
from collections.abc import Sequence

from ogive.errors import Problems, SpecError, counted
from ogive.ir.analysis import Exploration
from ogive.ir.exploration import most_factors
from ogive.ir.model import Key, Parameter, covariance_key
from ogive.language.draft import Setup
from ogive.language.forms import usage
from ogive.language.nodes import Listing, Pattern, Setting
from ogive.language.scope import Scope, new_names, values
from ogive.language.spec import Spec

ROTATIONS = ("oblimin", "varimax", "promax", "geomin", "bifactor", "target")
_NOT_BESIDE = (
    *("factor", "pattern", "regress", "fix", "equal", "start", "bound", "define", "constrain", "parameter"),
    *("groups", "invariance", "nominal", "pairs", "ranks", "preference"),
)


def check_exploration(spec: Spec, problems: Problems) -> None:
    if not spec.having("explore"):
        for statement in spec.having("rotation", "target"):
            problems.add(
                f"`{statement.keyword}` is for exploratory factors.", "Add a line such as: explore 3", statement.place
            )
        return
    for statement in spec.having(*_NOT_BESIDE):
        remedy = "Explore one group of ordered items first, and then state the model that this suggests."
        problems.add(f"`{statement.keyword}` cannot go with `explore`.", remedy, statement.place)
    for reference in (each for statement in spec.all(Setting, "free") for each in statement.references):
        if reference.kind != "covariance":
            problems.add("Beside `explore`, only residual covariances can be freed.", "Delete this.", reference.place)


def _counts(spec: Spec, items: int) -> tuple[int, ...]:
    statement = spec.one(Listing, "explore")
    assert statement is not None
    counts, place = values(statement.words), statement.words[0].place
    if not all(isinstance(count, int) and count > 0 for count in counts):
        raise SpecError("`explore` takes a number of factors, or a range of them.", usage("explore"), place)
    if (largest := max(map(int, counts))) > (most := most_factors(items)):
        cause = (
            f"{counted(largest, 'factor')} are not identified by {counted(items, 'item')}, which allow {most} at most."
        )
        raise SpecError(cause, "Explore fewer factors, or more items.", place)
    if len(counts) > 1 and (clashes := spec.having("target", "bootstrap")):
        raise SpecError(f"`{clashes[0].keyword}` needs one number of factors.", "Choose one.", place)
    return tuple(sorted(set(map(int, counts))))


def _target(pattern: Pattern, scope: Scope, items: Sequence[str], count: int) -> tuple[tuple[float | None, ...], ...]:
    """An item without a row has no targets."""
    if len(new_names(pattern.factors)) != count:
        raise SpecError(
            f"The target needs a column for each of {counted(count, 'factor')}.", usage("target"), pattern.place
        )
    rows: dict[str, tuple[float | None, ...]] = dict.fromkeys(items, (None,) * count)
    for word, cells in pattern.rows:
        (name,) = scope.names((word,), factors=False)
        if name not in rows or len(cells) != count:
            raise SpecError(
                f"Each row needs an item and {count} targets.", "Give each a number, or a * for none.", word.place
            )
        rows[name] = cells
    stated = sum(cell is not None for cells in rows.values() for cell in cells)
    if stated < math.comb(count, 2):
        raise SpecError(
            "There are too few targets to fix the rotation.", f"Give each factor at least {count - 1}.", pattern.place
        )
    return tuple(rows.values())


def read_exploration(spec: Spec, scope: Scope, items: Sequence[str]) -> tuple[Exploration, list[str]]:
    """With the factors' names: a target's, or else f1, f2 and so on, unless those are columns."""
    counts, pattern = _counts(spec, len(items)), spec.one(Pattern, "target")
    rotation = spec.choice("rotation", {name: name for name in ROTATIONS}) or ("target" if pattern else "oblimin")
    if (rotation == "target") != (pattern is not None):
        raise SpecError(
            "`rotation target` and a `target` go together.", usage("target"), spec.having("rotation")[0].place
        )
    stated = spec.having("orthogonal")
    if stated and (rotation == "promax" or spec.all(Listing, "orthogonal")[0].words):
        raise SpecError(
            "Here `orthogonal` is about all the factors, and not for promax.", "Correct it.", stated[0].place
        )
    target = _target(pattern, scope, items, counts[-1]) if pattern else ()
    choices = (
        [new_names(pattern.factors)]
        if pattern
        else [[f"{stem}{k + 1}" for k in range(counts[-1])] for stem in ("f", "factor", "explored")]
    )
    if not (free := [names for names in choices if scope.positions.keys().isdisjoint(names)]):
        raise SpecError(
            "A factor would have the name of a column.", "Rename one of them.", spec.having("explore")[0].place
        )
    return Exploration(counts, rotation, bool(stated) or rotation in ("varimax", "bifactor"), target), free[0]


def exploratory_entries(setup: Setup) -> list[Parameter]:
    exploration, factors = setup.analysis.exploration, list(setup.scope.factors)
    assert exploration is not None
    entries = [
        Parameter(Key("path", factor, item), "free", loading=True) for factor in factors for item in setup.layout.names
    ]
    pairs = (covariance_key(a, b, 0, setup.positions) for k, a in enumerate(factors) for b in factors[:k])
    return entries + [Parameter(key, "fixed", 0.0) for key in pairs if exploration.is_orthogonal]
