"""The unit that LISREL 8 gives a latent variable when the script gives it none: a total variance of 1."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ogive.ir.graphs import connected_sets
from ogive.ir.model import Key, Parameter, keys_in

Member = tuple[str, int]


def _composites(entries: Sequence[Parameter], latent: set[str]) -> set[Member]:
    """The factors with indicators and with predictors, whose paths from the predictors are all unrestricted."""
    paths = [entry for entry in entries if entry.key.kind == "path" and not entry.is_zero]
    measured = {(e.key.source, e.key.group) for e in paths if e.key.target not in latent}
    restricted = {(e.key.target, e.key.group) for e in paths if e.status != "free" or e.shared is not None}
    return (measured & {(e.key.target, e.key.group) for e in paths}) - restricted


def _sets_unit(entry: Parameter, composites: set[Member]) -> bool:
    """A fixed covariance does not, since it is meant as a correlation. Nor does a composite's residual of 0."""
    key = entry.key
    if entry.status == "free" or key.kind == "mean":
        return False
    if key.is_variance:
        return not entry.is_zero or (key.target, key.group) not in composites
    return not entry.is_zero and not (key.kind == "covariance" and entry.status == "fixed")


def _families(entries: Sequence[Parameter], factors: Sequence[str]) -> list[list[Member]]:
    """The factors, by group, that have no unit. Those tied by an equal loading or variance need only one."""
    latent = set(factors)
    anchored: set[Member] = set()
    members: list[Member] = []
    ties: dict[int, list[Member]] = defaultdict(list)
    tied_to_others = set()
    composites = _composites(entries, latent)
    for entry in entries:
        key = entry.key
        if key.source in latent and (key.kind == "path" or key.is_variance):
            members.append((key.source, key.group))
            if entry.shared is not None:
                ties[entry.shared].append(members[-1])
        else:
            tied_to_others.add(entry.shared)
        if _sets_unit(entry, composites):
            is_inward = key.kind == "path" and key.source in latent
            # A fixed path between factors sets the unit of its source, unless that has one already.
            anchored.update((name, key.group) for name in ((key.source,) if is_inward else (key.source, key.target)))
        for used in keys_in(entry.expression) if entry.expression is not None else ():
            if key.kind != "extra":
                anchored.update([(used.source, used.group), (used.target, used.group)])
    anchored.update(member for number, own in ties.items() if number in tied_to_others for member in own)
    return [family for family in connected_sets(members, ties.values()) if anchored.isdisjoint(family)]


def with_units(
    entries: Sequence[Parameter], factors: Sequence[str], exempt: Sequence[str]
) -> tuple[list[Parameter], list[str]]:
    """The entries with the missing units set, and the factors that needed one."""
    table = {entry.key: entry for entry in entries}
    paths = [entry for entry in entries if entry.key.kind == "path" and not entry.is_zero]
    predicted = {(entry.key.target, entry.key.group) for entry in paths}
    # In a chain of fixed paths, the unit may come from above.
    handed_down = {(e.key.target, e.key.group) for e in paths if e.status == "fixed"}
    fixed_outwards = Counter((e.key.source, e.key.group) for e in paths if e.status == "fixed")
    has_variance = {(e.key.source, e.key.group) for e in entries if e.key.is_variance and e.status != "free"}
    handed_down &= {
        (e.key.target, e.key.group)
        for e in paths
        if fixed_outwards[source := (e.key.source, e.key.group)] > 1 or source in has_variance
    }
    given = []
    for family in _families(entries, factors):
        if not handed_down.isdisjoint(family) or family[0][0] in exempt:
            continue
        name, group = family[0]
        variance = table[Key("covariance", name, name, 0, group)]
        marker = next((e for e in paths if e.key.source == name and e.key.group == group), None)
        given.append(name)
        if (name, group) in predicted and variance.shared is None and not variance.is_zero:
            table[variance.key] = Parameter(variance.key, "derived", alias=variance.alias)
            scale = Key("scale", "", name, 0, group)
            table[scale] = Parameter(scale, "fixed", 1.0)
            continue
        # A residual variance that is 0, or equal to another, cannot be derived, so a loading sets the unit.
        chosen = marker if marker and (name, group) in predicted else variance
        for entry in (chosen,) if chosen.shared is None else (e for e in entries if e.shared == chosen.shared):
            table[entry.key] = Parameter(entry.key, "fixed", 1.0, loading=entry.loading, alias=entry.alias)
    return list(table.values()), list(dict.fromkeys(given))
