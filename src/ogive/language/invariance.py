"""Invariance levels, identified as Wu & Estabrook (2016) do.

Every group starts with its own conventions: factors at mean 0 and variance 1, and each ordinal item's latent response
at intercept 0 and scale 1. Each set of equalities puts something on the reference group's metric, and the convention
that it replaces is then released in the other groups. Otherwise the test would also be of those conventions.
"""

from typing import NamedTuple

from ogive.errors import SpecError
from ogive.ir.analysis import LEVELS
from ogive.ir.graphs import connected_sets
from ogive.ir.model import Key, Parameter
from ogive.ir.names import written
from ogive.language.draft import Draft, Setup
from ogive.language.nodes import Listing
from ogive.language.spec import Spec, chosen


class Invariance(NamedTuple):
    """`exceptions` has, for each excepted variable, the rank of the lowest level that it is spared."""

    level: str
    exceptions: dict[str, int]

    def holds(self, level: str, name: str) -> bool:
        return LEVELS.index(level) < min(LEVELS.index(self.level) + 1, self.exceptions.get(name, len(LEVELS)))


def requested(spec: Spec, setup: Setup) -> Invariance | None:
    """The highest level that any statement names, or `steps`."""
    levels, exceptions = [], dict[str, int]()
    for statement in spec.all(Listing, "invariance"):
        levels.append(level := chosen(statement.words[0], (*LEVELS, "steps"), "invariance"))
        for name in setup.variables(statement.values):
            rank = 1 if level == "steps" else max(LEVELS.index(level), 1)
            exceptions[name] = min(rank, exceptions.get(name, rank))
        if len(setup.groups) < 2:
            raise SpecError("`invariance` needs at least two groups.", "Add: groups COLUMN", statement.place)
    if len(setup.groups) < 2:
        return None
    return Invariance(max(levels, key=(*LEVELS, "steps").index, default="configural"), exceptions)


class _Imposition:
    def __init__(self, draft: Draft, invariance: Invariance) -> None:
        self.draft, self.invariance = draft, invariance
        self.counts = draft.setup.threshold_counts
        self.items = [name for name in draft.setup.layout.names if name not in draft.setup.analysis.terms]
        self.loadings = [entry.key for entry in draft.paths(0) if entry.loading]

    def _is_spared(self, key: Key) -> bool:
        return key in self.draft.stated and self.draft.entries[key].status != "fixed"

    def _holds(self, level: str, key: Key, group: int) -> bool:
        return (
            self.invariance.holds(level, key.target)
            and not self._is_spared(key)
            and not self._is_spared(key.within(group))
        )

    def _equate(self, level: str, key: Key) -> None:
        if self.invariance.holds(level, key.target):
            twins = (key.within(group) for group in range(len(self.draft.setup.groups)))
            self.draft.tie([twin for twin in twins if twin in self.draft.entries and twin not in self.draft.stated])

    def _spread(self, name: str, group: int) -> Key:
        """The entry that sets the unit of a variable."""
        scale = Key("scale", "", name, 0, group)
        is_set = scale in self.draft.entries and self.draft.entries[scale].status != "derived"
        return scale if is_set else Key("covariance", name, name, 0, group)

    def _release(self, key: Key) -> None:
        if key in self.draft.entries:
            self.draft.suggest(Parameter(key, "free"))

    def _refuse_excepted_markers(self) -> None:
        """A marker's loading is the same in every group, so `except` could not free it."""
        entries, last = self.draft.entries, len(self.draft.setup.groups) - 1
        open_ = {key.source for key in self.loadings if entries[key].status == "free"}
        for key in self.loadings if self.invariance.holds("loadings", "") else ():
            is_marker = key.source in open_ and all(
                self.draft.stated.get(own := key.within(g)) and entries[own].status == "fixed" for g in (0, last)
            )
            if is_marker and not self.invariance.holds("loadings", key.target):
                cause = (
                    f"`except` cannot free the loading of {written(key.target)}, because this fixes it in every group."
                )
                raise SpecError(cause, "Fix another item's loading instead, or none.", self.draft.stated[key])

    def equate(self) -> None:
        self._refuse_excepted_markers()
        for key in self.loadings:
            self._equate("loadings", key)
        for name in self.items:
            for index in range(1, self.counts.get(name, 0) + 1):
                self._equate("thresholds", Key("threshold", "", name, index))
            if name not in self.counts:
                self._equate("intercepts", Key("mean", "", name))
                self._equate("residuals", Key("covariance", name, name))

    def release(self, group: int) -> None:
        equal_loadings = [key for key in self.loadings if self._holds("loadings", key, group)]
        loaded = {key.target for key in equal_loadings}
        measured, located = set(), set()  # The items with the reference group's unit, and with its origin.
        for name in self.items:
            keys = (Key("threshold", "", name, index) for index in range(1, self.counts.get(name, 0) + 1))
            anchors = sum(self._holds("thresholds", key, group) for key in keys) if name in self.counts else 2
            same_residual = self._holds("residuals", Key("covariance", name, name), group)
            if anchors and self._holds("intercepts", Key("mean", "", name), group):
                located.add(name)
            elif anchors and name in self.counts:
                self._release(Key("mean", "", name, 0, group))
            if anchors > 1 or same_residual:
                measured.add(name)
            if name in self.counts and not same_residual and (anchors > 1 or name in loaded):
                self._release(self._spread(name, group))
        for factor in dict.fromkeys(key.source for key in equal_loadings if key.target in located):
            self._release(Key("mean", "", factor, 0, group))
        for family in _families(equal_loadings):
            self._release_variances(family, group, measured, located)

    def _release_variances(self, family: list[Key], group: int, measured: set[str], located: set[str]) -> None:
        """Binary items carry no unit until their intercepts are equal, so one convention must then stay."""
        targets = {key.target for key in family}
        units = [self._spread(name, group) for name in dict.fromkeys(key.source for key in family)]
        conventions = [
            key for key in units if self.draft.entries[key].status == "fixed" and key not in self.draft.stated
        ]
        if not targets & measured and len(targets & located) < 2:
            markers = [
                key.target for key in family if self.draft.entries[key].status == "fixed" and key.target in self.counts
            ]
            if conventions:
                conventions.pop()
            elif markers:
                self.draft.suggest(Parameter(self._spread(markers[0], group), "fixed", 1.0))
        for key in conventions:
            self._release(key)


def _families(loadings: list[Key]) -> list[list[Key]]:
    """The loadings, in sets that share no variable."""
    sets = connected_sets((key.source for key in loadings), ((key.source, key.target) for key in loadings))
    return [[key for key in loadings if key.source in factors] for factors in sets]


def impose(draft: Draft, invariance: Invariance) -> None:
    imposition = _Imposition(draft, invariance)
    imposition.equate()
    for group in range(1, len(draft.setup.groups)):
        imposition.release(group)


def why_untestable(level: str, setup: Setup) -> str:
    counts = setup.threshold_counts.values()
    if level == "thresholds":
        if not any(counts):
            return "there are no thresholds"
        return "with fewer than four categories, equal thresholds only set each item's origin and unit"
    if level == "loadings" and counts and max(counts) < 2:
        return "a binary item's loading cannot be told from its scale until its intercept is equal too"
    if level == "intercepts" and not setup.layout.locations.stop:
        return "there are no means or thresholds"
    return "it adds no restriction to the level before it"
