"""A nominal item's slopes and means only matter through their differences, so each set is made to sum to 0."""

from collections import defaultdict
from collections.abc import Collection

from ogive.ir.model import Expression, Key, Operation, Parameter
from ogive.language.draft import Draft


def centre_categories(draft: Draft, equated: Collection[Key]) -> None:
    """The last category that the spec leaves alone follows from the others."""
    owners = {name: item for item, names in draft.setup.nominal.items() for name in names}
    sets: dict[Key, list[Parameter]] = defaultdict(list)
    for key, entry in draft.entries.items() if owners else ():
        if key.target in owners and key.kind in ("path", "mean"):
            sets[key._replace(target=owners[key.target])].append(entry)
    for whole, entries in sets.items():
        free = [entry for entry in entries if entry.status == "free"]
        if not free or len(entries) < len(draft.setup.nominal[whole.target]):
            continue
        last = next((entry for entry in reversed(free) if entry.key not in equated), free[-1])
        twins = [entry for entry in free if entry is last or (entry.shared is not None and entry.shared == last.shared)]
        terms = (e.key if e.status == "free" else e.expression or e.value or 0.0 for e in entries if e not in twins)
        total: Expression = 0.0
        for term in terms:
            total = Operation("+", (total, term))
        for entry in twins:
            expression = Operation("/", (total, -float(len(twins))))
            draft.entries[entry.key] = entry._replace(status="constrained", shared=None, expression=expression)
