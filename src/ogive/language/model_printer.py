"""Printing a model as spec statements: the shorthands first, and then only what differs from their defaults."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ogive.ir.analysis import Analysis
from ogive.ir.layout import Layout
from ogive.ir.model import Key, Model, Parameter
from ogive.ir.names import ranged, written, written_list
from ogive.language.draft import Setup
from ogive.language.lowering import lower
from ogive.language.parser import parse
from ogive.language.scope import Scope
from ogive.language.spec import Spec
from ogive.language.wording import formula_text, number_text, wrapped


class _Printer:
    def __init__(self, analysis: Analysis, model: Model, columns: Sequence[str]) -> None:
        self.model, self.columns = model, columns
        extras = [entry for entry in model.parameters if entry.key.kind == "extra"]
        self.defined = [entry for entry in extras if entry.status == "constrained"]
        self.extras = tuple(entry.key.target for entry in extras if entry not in self.defined)
        self.setup = Setup(analysis, Layout.of(analysis), Scope(columns, model.factors, (), "the data"), self.extras)
        self.entries = {entry.key: entry for entry in model.parameters if entry not in self.defined}
        self.modelled: set[str] = set()

    def _labels(self, groups: Sequence[int]) -> str:
        labels = [str(self.model.groups[group]) for group in groups]
        if len(labels) > 2 and labels == [str(k + 1) for k in range(groups[0], groups[-1] + 1)]:
            return f"{labels[0]} - {labels[-1]}"
        return " ".join(label if label.isdecimal() else written(label) for label in labels)

    def _references(self, keys: Iterable[Key], groups: Sequence[int] | None = None) -> str:
        """Entries with one source share an arrow, and means share their brackets."""
        suffix = "" if groups is None or len(groups) == len(self.model.groups) else f" in {self._labels(groups)}"
        lists: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key in keys:
            is_alone = key.is_variance or key.kind in ("threshold", "extra")
            lists[("", key.text + suffix * (key.kind != "extra")) if is_alone else (key.kind, key.source)].append(
                key.target
            )
            self.modelled.update([key.target] if key.kind == "path" else [key.source, key.target])
        forms = {"path": "{} -> {}", "covariance": "{} <-> {}", "mean": "mean({1})", "scale": "scale({1})"}
        return ", ".join(
            forms[kind].format(written(first), ranged(targets, self.columns)) + suffix if kind else first
            for (kind, first), targets in lists.items()
        )

    def _statements(self, settings: Iterable[tuple[Key, str]]) -> list[str]:
        """Each setting is a statement with {} in place of its parameters."""
        groups: dict[tuple[str, Key], list[int]] = defaultdict(list)
        for key, form in settings:
            groups[form, key.within(0)].append(key.group)
        keys: dict[tuple[str, tuple[int, ...], str], list[Key]] = defaultdict(list)
        for (form, key), own in groups.items():
            keys[form, tuple(sorted(own)), "variance" if key.is_variance else key.kind].append(key)
        return [form.replace("{}", self._references(own, chosen)) for (form, chosen, _), own in keys.items()]

    def _shorthands(self) -> list[str]:
        indicators: dict[str, dict[str, None]] = {name: {} for name in self.model.factors}
        predictors: dict[str, dict[str, None]] = defaultdict(dict)
        dummies = {term: each.name for each in self.setup.analysis.covariates for term in each.terms}
        for entry in (entry for entry in self.entries.values() if entry.key.kind == "path" and not entry.is_zero):
            source, target = entry.key.source, entry.key.target
            self.modelled.add(target)
            if entry.loading:
                indicators[source][target] = None
            else:
                predictors[target][dummies.get(source, source)] = None
        outcomes: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for target, sources in predictors.items():
            outcomes[tuple(sources)].append(target)
        lines = [
            f"factor {written(name)}: {ranged(list(own), self.columns)}".removesuffix(": ")
            for name, own in indicators.items()
        ]
        lines += [
            f"regress {ranged(own, self.columns)}: {ranged(sources, self.columns)}" for sources, own in outcomes.items()
        ]
        return lines + [f"parameter {written_list(self.extras)}"] * bool(self.extras)

    def _differences(self, lines: list[str]) -> list[tuple[Key, str]]:
        """What must be freed or fixed in the model that these lines give."""
        made = lower(Spec(parse("\n".join(lines))), self.setup, self.model.parameterization, None)
        given, found = {entry.key: entry for entry in made.parameters}, []
        for key in self.entries | given:
            wanted, had = (table.get(key) or Parameter(key, "fixed", 0.0) for table in (self.entries, given))
            if wanted.status == "free" and had.status != "free":
                found.append((key, "free {}"))
            elif wanted.status == "fixed" and (had.status, had.value) != ("fixed", wanted.value):
                found.append((key, f"fix {{}} = {number_text(wanted.value or 0)}"))
        return found

    def _is_orthogonal(self, differences: list[tuple[Key, str]]) -> bool:
        factors = set(self.model.factors)

        def is_among_factors(key: Key) -> bool:
            return key.kind == "covariance" and not key.is_variance and {key.source, key.target} <= factors

        has_none = all(entry.is_zero for key, entry in self.entries.items() if is_among_factors(key))
        return has_none and any(is_among_factors(key) for key, _ in differences)

    def _equalities(self) -> Iterator[str]:
        sets: dict[int, list[Key]] = defaultdict(list)
        for entry in self.entries.values():
            if entry.shared is not None and entry.status == "free":
                sets[entry.shared].append(entry.key)
        across: dict[tuple[tuple[int, ...], str], list[Key]] = defaultdict(list)
        within: dict[tuple[Key, ...], list[int]] = defaultdict(list)
        for keys in (keys for keys in sets.values() if len(keys) > 1):
            groups = tuple(dict.fromkeys(key.group for key in keys))
            if len({key.within(0) for key in keys}) == 1:
                across[groups, "variance" if keys[0].is_variance else keys[0].kind].append(keys[0])
            elif len(groups) == 1 and all(key.kind != "extra" for key in keys):
                within[tuple(key.within(0) for key in keys)].append(groups[0])
            else:
                yield "equal " + ", ".join(self._references([k for k in keys if k.group == g], [g]) for g in groups)
        for (groups, _), keys in across.items():
            yield f"equal {self._references(keys)} across {self._labels(groups)}"
        for same, own in within.items():
            for chosen in [own] if len(own) == len(self.model.groups) else [[group] for group in own]:
                yield f"equal {self._references(same, chosen)}"

    def _formulas(self) -> Iterator[str]:
        def leaf(key: Key) -> str:
            return written(key.target) if key.kind == "extra" else f"[{self.model.describe(key)}]"

        for key, entry in self.entries.items():
            if entry.expression is not None:
                yield f"constrain [{self.model.describe(key)}] = {formula_text(entry.expression, leaf)}"
        defined = [(entry.key.target, entry.expression or 0.0) for entry in self.defined]
        for name, expression in (*defined, *self.model.definitions):
            yield f"define {written(name)} = {formula_text(expression, leaf)}"

    def _search(self) -> Iterator[tuple[Key, str]]:
        """Start values are kept only where the sample cannot suggest any."""
        measured = {entry.key.source for entry in self.entries.values() if entry.loading}
        needs_starts = not measured.issuperset(self.model.factors) or any(e.expression for e in self.entries.values())
        for key, entry in self.entries.items():
            for relation, limit in ((">", entry.lower), ("<", entry.upper)):
                if limit is not None and entry.status == "free":
                    yield key, f"bound {{}} {relation} {number_text(limit)}"
            if needs_starts and entry.status == "free" and entry.value is not None:
                yield key, f"start {{}} = {number_text(entry.value)}"

    def lines(self) -> list[str]:
        lines = self._shorthands()
        # Paths and scales decide the defaults of everything else, so they are settled first.
        lines += self._statements(each for each in self._differences(lines) if each[0].kind in ("path", "scale"))
        if self._is_orthogonal(differences := self._differences(lines)):
            differences = self._differences(lines := [*lines, "orthogonal"])
        lines += [*self._statements(differences), *self._equalities()]
        # A variable that only predicts would be taken for a covariate.
        idle = [item.name for item in self.setup.analysis.items if item.name not in self.modelled]
        kinds = ("threshold", "covariance")
        own = (
            e.key for e in self.entries.values() if e.key.target in idle and e.key.kind in kinds and e.status == "free"
        )
        lines += self._statements((key, "free {}") for key in own if key.is_variance or key.kind == "threshold")
        lines += [*self._formulas(), *self._statements(self._search())]
        return [wrapped(line) for line in lines + ["parameterization theta"] * (self.model.parameterization == "theta")]


def model_lines(analysis: Analysis, columns: Sequence[str]) -> list[str]:
    """`columns` is the order that ranges follow."""
    return _Printer(analysis, analysis.model, columns).lines() if analysis.model else []
