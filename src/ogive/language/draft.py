"""The parameter table while it is being written, and the entries that a spec's references stand for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ogive.errors import Place, SpecError, did_you_mean
from ogive.ir.analysis import Analysis
from ogive.ir.conventions import GUMBEL_VARIANCE, LOGISTIC_VARIANCE
from ogive.ir.graphs import connected_sets
from ogive.ir.layout import Layout
from ogive.ir.model import Key, Parameter, check_entry_count, covariance_key, in_group
from ogive.ir.names import written
from ogive.language.nodes import Reference, Words
from ogive.language.scope import Scope, group_numbers, values


@dataclass(frozen=True)
class Setup:
    """The variables and groups that a model is about."""

    analysis: Analysis
    layout: Layout
    scope: Scope
    extras: tuple[str, ...]

    @property
    def pair_names(self) -> list[str]:
        return [pair.name for pair in self.analysis.preference.pairs] if self.analysis.preference else []

    @cached_property
    def groups(self) -> tuple[str | None, ...]:
        return self.analysis.design.groups

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: k for k, name in enumerate((*self.layout.names, *self.scope.factors, *self.layout.covariates))}

    @cached_property
    def threshold_counts(self) -> dict[str, int]:
        """Has every ordinal item."""
        described = zip(self.layout.names, self.layout.is_ordinal, self.layout.location_counts, strict=True)
        return {name: count for name, ordinal, count in described if ordinal}

    @cached_property
    def nominal(self) -> dict[str, tuple[str, ...]]:
        return {item.name: item.responses for item in self.analysis.items if item.type == "nominal"}

    @cached_property
    def link_variances(self) -> dict[str, float]:
        """The residual variance that its link gives an ordinal item, or a nominal item's category."""
        logistic = {item.name: LOGISTIC_VARIANCE for item in self.analysis.items if item.link == "logit"}
        ordinal = {name: logistic.get(name, 1.0) for name in self.threshold_counts}
        return ordinal | {name: GUMBEL_VARIANCE for names in self.nominal.values() for name in names}

    def describe(self, key: Key) -> str:
        return key.text + ("" if key.kind == "extra" else in_group(self.groups[key.group]))

    def variables(self, words: Words) -> list[str]:
        """A text covariate stands for all of its dummies, and a nominal item for all of its categories."""
        dummies = {covariate.name: covariate.terms for covariate in self.analysis.covariates} | self.nominal
        names = [term for name in self.scope.names(words) for term in dummies.get(name, (name,))]
        for name in names:
            if name not in self.positions:
                remedy = did_you_mean(name, self.positions, "Add it to a `factor` or a `regress` line.")
                raise SpecError(f"{written(name)} is not in the model.", remedy, words[0].place)
        return names

    def _thresholds(self, reference: Reference, item: str) -> list[Key]:
        count = self.threshold_counts.get(item, 0)
        indices = values(reference.indices) or range(1, count + 1)
        if not count or any(index not in range(1, count + 1) for index in indices):
            cause = f"{written(item)} has {count or 'no'} threshold{'s' * (count != 1)}."
            remedy = "An ordinal item's thresholds count from 1, and are one fewer than its categories in use."
            raise SpecError(cause, remedy, reference.indices[0].place if count else reference.place)
        return [Key("threshold", "", item, int(index)) for index in indices]

    def entries(self, reference: Reference) -> list[Key]:
        """The entries of the first group that the reference names."""
        kind, place = reference.kind, reference.place
        if kind == "extra":
            name = reference.targets[0].text
            if name not in self.extras:
                remedy = "Write one as a -> b, a <-> b, mean(a), threshold(y, 1) or scale(y), or add: "
                remedy += f"parameter {written(name)}"
                raise SpecError(f"{written(name)} is not a parameter.", did_you_mean(name, self.extras, remedy), place)
            return [Key("extra", "", name)]
        sources, targets = self.variables(reference.sources), self.variables(reference.targets)
        check_entry_count(len(sources) * len(targets) * len(self.groups), place)
        if kind == "threshold":
            return [key for item in targets for key in self._thresholds(reference, item)]
        if kind == "covariance":
            return list(dict.fromkeys(covariance_key(a, b, 0, self.positions) for a in sources for b in targets))
        if kind == "path":
            if circular := set(sources) & set(targets):
                raise SpecError(f"{written(min(circular))} cannot predict itself.", "Take it off one side.", place)
            return [Key("path", source, target) for source in sources for target in targets]
        if kind == "mean" and not self.layout.locations.stop:
            raise SpecError(
                "The summary statistics have no means or thresholds.", "Give `means` or `thresholds`.", place
            )
        return [Key(kind, "", target) for target in targets]

    def keys(self, reference: Reference, otherwise: Iterable[int] | None = None) -> list[Key]:
        """The entries in the groups that the reference names, or else in these groups, or else in all."""
        entries = self.entries(reference)
        if reference.kind == "extra":
            return entries
        groups = group_numbers(reference.groups, self.groups) or otherwise or range(len(self.groups))
        return [key.within(group) for group in groups for key in entries]


class Draft:
    """`stated` has the place of each entry whose status the spec gives outright, which no shorthand may change."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.entries: dict[Key, Parameter] = {}
        self.stated: dict[Key, Place] = {}
        self.implied_ties: list[list[Key]] = []
        self._links: list[Sequence[Key]] = []

    def default(self, entry: Parameter) -> None:
        self.entries.setdefault(entry.key, entry)

    def suggest(self, entry: Parameter) -> None:
        if entry.key not in self.stated:
            self.entries[entry.key] = entry

    def state(self, entry: Parameter, place: Place) -> None:
        key, old = entry.key, self.entries.get(entry.key)
        if (
            old
            and key in self.stated
            and (old.status, old.value, old.expression) != (entry.status, entry.value, entry.expression)
        ):
            what = f"fixed at {old.value:g}" if old.status == "fixed" else old.status
            cause = f"This contradicts line {self.stated[key].line}, where {self.setup.describe(key)} is {what}."
            raise SpecError(cause, "Keep one of the two, or say with `in` which group each is for.", place)
        self.entries[key] = entry._replace(loading=old.loading if old else self.is_loading(key))
        self.stated[key] = place
        check_entry_count(len(self.entries), place)

    def is_loading(self, key: Key) -> bool:
        factors = self.setup.scope.factors
        return key.kind == "path" and key.source in factors and key.target not in factors

    def tie(self, keys: Sequence[Key]) -> None:
        self._links.append(keys)

    def ties(self) -> list[list[Key]]:
        sets = connected_sets((key for keys in self._links for key in keys), self._links)
        return [keys for keys in sets if len(keys) > 1]

    def paths(self, group: int) -> list[Parameter]:
        return [e for key, e in self.entries.items() if key.kind == "path" and key.group == group and not e.is_zero]
