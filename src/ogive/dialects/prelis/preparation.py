"""What a PRELIS problem does to its data, and the job that its OU command makes of that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ogive.data.columns import tidy
from ogive.data.coverage import cover
from ogive.data.declared import MOST_UNDECLARED_CATEGORIES, Declaration
from ogive.data.job import Job
from ogive.data.screening import screen_covariate, screen_items
from ogive.data.table import Table
from ogive.data.transform import transformed, with_missing
from ogive.dialects.blocks import Block
from ogive.dialects.parsing import unsupported
from ogive.dialects.problem import Problem, RawData
from ogive.dialects.samples import SYSTEM_MISSING
from ogive.dialects.script import Command, Script
from ogive.errors import DataError, Place, SpecError, listing
from ogive.ir.analysis import Analysis, Change, Design, Metric, Options, Output, Variable
from ogive.ir.layout import Layout
from ogive.ir.names import Value

Spans = list[tuple[float, float]]

_MATRICES = {
    "PM": "correlations",
    "KM": "correlations",
    "CM": "covariances",
    "MM": "moments",
    "AM": "augmented moments",
}
_UNSUPPORTED_MATRICES = {"OM": "optimal scores", "RM": "Spearman correlations", "TM": "Kendall's tau-c"}
_SAVED = {"SA": "acov", "AC": "acov", "SV": "acov diagonal", "AV": "acov diagonal", "SR": "cases", "RA": "cases"}
_SAVED |= {"ME": "means", "SD": "deviations", "TH": "thresholds"}
_IGNORED = ("WP", "ND", "WI", "XB", "XT", "XM", "XU", "XO", "IX", "PK", "PA", "PV")
_BOOTSTRAP = ("BO", "SF", "BM", "BS")


@dataclass
class Preparation:
    """`names` has the variables that were read, `width` of them, and then the new ones."""

    script: Script
    title: str = ""
    raw: RawData | None = None
    width: int = 0
    names: list[str] = field(default_factory=list)
    is_in_use: bool = False
    deletion: str = "listwise"
    most_categories: int = MOST_UNDECLARED_CATEGORIES
    types: dict[str, str] = field(default_factory=dict)
    missing_everywhere: Spans = field(default_factory=list)
    missing: dict[str, Spans] = field(default_factory=dict)
    steps: list[Change] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    covariates: list[str] = field(default_factory=list)
    weight: str | None = None
    metrics: list[tuple[Metric, Place]] = field(default_factory=list)
    fixed_thresholds: list[tuple[list[str], Block]] = field(default_factory=list)

    def add_missing(self, name: str, values: Spans) -> None:
        """Once a variable has been changed, the codes are about its new values."""
        if any(step.column == name for step in self.steps):
            self.steps.append(Change("recode", name, rules=tuple((low, high, None) for low, high in values)))
        else:
            self.missing.setdefault(name, []).extend(values)

    def _codes(self, table: Table, name: str) -> tuple[Value, ...]:
        """A range stands for the values within it that occur."""
        if name not in table.names:
            return ()
        numbers, codes = table.cells(table.names.index(name)), list[float]()
        for low, high in [*self.missing.get(name, ()), *self.missing_everywhere]:
            codes += [low] if low == high else np.unique(numbers[(numbers >= low) & (numbers <= high)]).tolist()
        codes += [SYSTEM_MISSING] * bool((numbers == SYSTEM_MISSING).any())
        return tuple(dict.fromkeys(value for code in codes if (value := tidy(code)) is not None))

    def _declarations(
        self, table: Table, names: Sequence[str], codes: dict[str, tuple[Value, ...]]
    ) -> list[Declaration]:
        """A variable is ordinal if it has few values, whether or not they are whole numbers."""
        declared, too_many = [], []
        for name in names:
            numbers = table.column(name).numbers(codes[name])
            values = np.unique(numbers[~np.isnan(numbers)])
            if self.types.get(name) != "continuous" and len(values) <= self.most_categories:
                categories = tuple(value for number in values if (value := tidy(number)) is not None)
                declared.append(Declaration(name, "ordinal", categories, codes[name]))
            else:
                declared.append(Declaration(name, "continuous", (), codes[name]))
                too_many += [name] * (self.types.get(name) != "continuous")
        if too_many:
            message = f"With more than {self.most_categories} values, {listing(too_many)} count as continuous."
            self.script.notes.warn("taken-as-continuous", message)
        return declared

    def _outputs(self, command: Command, has_ordinal: bool) -> tuple[str, list[Output]]:
        notes, known = (
            self.script.notes,
            ["MA", "SM", *_MATRICES, *_UNSUPPORTED_MATRICES, *_SAVED, *_IGNORED, *_BOOTSTRAP],
        )
        options = command.options(known)
        kinds = [option.choice([*_MATRICES, *_UNSUPPORTED_MATRICES]) for option in options if option.key == "MA"]
        kinds = kinds or [option.key for option in options if option.key in _MATRICES | _UNSUPPORTED_MATRICES]
        kind = kinds[-1] if kinds else "PM" if has_ordinal else "CM"
        if kind in _UNSUPPORTED_MATRICES:
            raise unsupported(f"MA={kind} ({_UNSUPPORTED_MATRICES[kind]})", command.place, "Use MA=PM, KM or CM.")
        if kind == "KM" and has_ordinal:
            notes.remarks.append("MA=KM gives polychoric correlations for ordinal variables, as in PRELIS 2.72.")
        outputs = []
        for option in options:
            if option.key in _BOOTSTRAP:
                raise unsupported(f"The bootstrap ({option.key})", option.place)
            if option.key in _IGNORED:
                notes.ignored.append(option.key)
            elif option.key != "MA":
                statistic = _SAVED.get(option.key, _MATRICES[kind])
                output = self.script.workspace.output(statistic, option.text, option.place, notes.remarks)
                outputs.append(output._replace(about=_MATRICES[kind]))
        if kinds and kind in ("PM", "KM", "CM"):
            system = self.script.workspace.system_file(command.place, notes.remarks)
            outputs += [system._replace(about=_MATRICES[kind])] if system else []
        return _MATRICES[kind], outputs

    def _metrics(self, items: Sequence[Variable], matrix: str) -> tuple[Metric, ...]:
        counts = {item.name: len(item.categories) - 1 for item in items if item.type == "ordinal"}
        stated = list(self.metrics)
        for names, block in self.fixed_thresholds:
            values = block.numbers(counts[names[0]]) if names[0] in counts else np.empty(0)
            if (np.diff(values) <= 0).any():
                raise DataError(f"The thresholds of {names[0]} do not rise.", "Check the file.", block.place)
            stated.append((Metric(tuple(names), tuple(values.tolist())), block.place))
        taken: set[str] = set()
        for metric, place in stated:
            if len({counts.get(name) for name in metric.items}) > 1 or metric.items[0] not in counts:
                cause = f"{listing(metric.items)} must be ordinal, analysed, and alike in their number of categories."
                raise SpecError(cause, "Recode them, or name others.", place)
            if not taken.isdisjoint(metric.items):
                raise SpecError("An earlier ET or FT has one of these variables.", "Name each once.", place)
            taken.update(metric.items)
        own = [Metric((name,)) for name in counts if name not in taken and matrix != "correlations"]
        if own:
            self.script.notes.remarks.append(
                "The saved moments of ordinal variables are those of the underlying variables, with the first two "
                "thresholds at 0 and 1, as from PRELIS 2.50 on. Declare them with CO for the moments of their codes."
            )
        return (*(metric for metric, _ in stated), *own)

    def problem(self, command: Command) -> Problem:
        if self.raw is None:
            raise SpecError("This problem has no data.", "Add: RA FI=FILE", command.place)
        notes, workspace = self.script.notes, self.script.workspace
        read = replace(self.raw.table, names=self.names[: self.width])
        codes = {name: self._codes(read, name) for name in self.names}
        steps = with_missing(self.steps, codes.__getitem__)
        codes |= {step.column: () for step in steps if step.kind == "compute"}
        if hidden := [s.column for s in steps if any(new in codes[s.column] for _, _, new in s.rules)]:
            notes.warn(
                "recoded-to-missing", f"RE gives {listing(hidden)} a missing code, so those answers are missing."
            )
        table = transformed(read, steps)
        kept = [name for name in self.chosen or self.names if name not in self.dropped and name != self.weight]
        names = [name for name in kept if name not in self.covariates]
        if len(kept) < 2 or not names:
            raise SpecError("An analysis needs at least two variables.", "Keep more.", command.place)
        items = screen_items(table, self._declarations(table, names, codes))
        given = tuple(
            screen_covariate(table, Declaration(n, "continuous", (), codes[n])) for n in kept if n not in names
        )
        design = Design(deletion=self.deletion)
        if self.weight:
            is_count = not (table.column(self.weight).numbers() % 1).any()
            design = design._replace(frequency=self.weight) if is_count else design._replace(weight=self.weight)
        items, coded, notices = cover(table, items, given, design)
        has_ordinal = any(item.type == "ordinal" for item in items)
        matrix, outputs = self._outputs(command, has_ordinal)
        if coded.has_gaps and not has_ordinal:
            notes.remarks.append(
                "With missing values, the covariances are maximum likelihood estimates, not pairwise ones."
            )
        analysis = Analysis(
            items,
            given,
            design,
            Options("dwls", "sandwich", "none") if has_ordinal else Options("ml", "efficient", "none"),
            outputs=tuple(outputs),
            title=self.title or None,
            data=read.origin,
            steps=steps,
            metrics=self._metrics(items, matrix),
        )
        inputs, notices = tuple(workspace.inputs), [*notes.notices, *notices]
        job = Job(
            analysis,
            Layout.of(analysis),
            coded,
            self.script.text,
            workspace.out,
            inputs,
            tuple(notices),
            notes.all_remarks(),
        )
        return Problem(job, self.script.end_problem(), replace(self.raw, table=read), tuple(self.names))
