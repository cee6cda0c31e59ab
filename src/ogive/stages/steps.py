"""Invariance steps: each level against the one before it, and the items to blame where one fails."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from ogive.data.job import Job
from ogive.errors import FitError, Notice
from ogive.ir.model import Key, Model
from ogive.ir.names import written_list
from ogive.progress import doing
from ogive.stages.chisquare import ChiSquare
from ogive.stages.diagnosis import improper
from ogive.stages.difference import difference_test
from ogive.stages.estimates import Fit
from ogive.stages.scoretests import probe, standardising_factors

ALPHA = 0.05


class TestedLevel(NamedTuple):
    """A level with its fit and its test against the last level before it, or with the reason why it has none."""

    name: str
    fitted: Fit | None = None
    difference: ChiSquare | None = None
    reason: str = ""

    @property
    def holds(self) -> bool:
        return self.difference is not None and self.difference.p >= ALPHA


def fit_levels(job: Job, fit: Callable[[Model], Fit]) -> list[TestedLevel]:
    steps: list[TestedLevel] = []
    before: Fit | None = None
    for name, model, reason in job.analysis.levels:
        if model is None:
            steps.append(TestedLevel(name, reason=reason))
            continue
        try:
            with doing(f"fitting the level `{name}`"):
                fitted = fit(model)
        except FitError as error:
            if before is None:
                raise
            steps.append(TestedLevel(name, reason=error.problems[0].cause))
            continue
        if before and not (before.has_inference and fitted.has_inference):
            steps.append(TestedLevel(name, fitted, reason="it, or the level before it, did not converge"))
        elif before:
            gap = fitted.value - before.value, before.model.free_count - fitted.model.free_count
            steps.append(TestedLevel(name, fitted, difference_test(*gap, fitted.moments.jacobian, before.as_general)))
        else:
            steps.append(TestedLevel(name, fitted))
        before = fitted
    return steps


def highest_level(steps: list[TestedLevel]) -> Fit:
    """The last level before one fails."""
    chosen = steps[0].fitted
    for step in (step for step in steps[1:] if step.fitted):
        if not step.holds:
            break
        chosen = step.fitted
    assert chosen is not None
    return chosen


def _probes(model: Model, level: str) -> list[Key]:
    """The entries of the later groups that this level holds to the first group's."""
    entries = [entry for entry in model.parameters if entry.key.group > 0 and entry.status in ("free", "fixed")]
    tied = [entry for entry in entries if entry.status == "fixed" or entry.shared is not None]
    if level == "loadings":
        return [entry.key for entry in tied if entry.loading and not entry.is_zero]
    own = [entry.key for entry in tied if entry.key.target in model.observed]
    kind = "threshold" if level == "thresholds" else "mean"
    return [key for key in own if (key.is_variance if level == "residuals" else key.kind == kind)]


def _items_responsible(fitted: Fit, level: str) -> list[dict[str, Any]]:
    """Take the worst item, allow for its being freed, and go on while any other is significant by Bonferroni's rule."""
    if not (keys := _probes(fitted.model, level)):
        return []
    scores, factors, targets = (
        probe(fitted, keys),
        standardising_factors(fitted, keys),
        np.array([key.target for key in keys]),
    )
    left = {name: np.flatnonzero(targets == name) for name in dict.fromkeys(targets.tolist())}
    count, found = len(left), []
    while tests := {name: test for name, own in left.items() if (test := scores.test(own))[1]}:
        name = min(tests, key=lambda name: (chdtrc(tests[name][1], tests[name][0]), -tests[name][0]))
        (statistic, df, changes), own = tests[name], left.pop(name)
        p, effects = float(chdtrc(df, statistic)), changes * factors[own]
        if p * count >= ALPHA:
            break
        largest = int(np.nan_to_num(np.abs(effects)).argmax())
        effect = {"effect": effects[largest], "parameter": fitted.model.describe(keys[own[largest]])}
        found.append({"name": name, "chi_square": statistic, "df": df, "p": p} | effect)
        scores = scores.given(own)
    return found


def _row(step: TestedLevel, figures: Callable[[Fit], dict[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {"name": step.name, **figures(step.fitted)} if step.fitted else {"name": step.name}
    row |= {"difference": None, "holds": None, "reason": step.reason or None, "items": [], "except": None}
    if step.fitted and (test := step.difference):
        row |= {"difference": {"chi_square": test.statistic, "df": test.df, "p": test.p}, "holds": step.holds}
        if not step.holds and (items := _items_responsible(step.fitted, step.name)):
            row |= {
                "items": items,
                "except": f"invariance {step.name} except {written_list(item['name'] for item in items)}",
            }
    return row


def step_table(steps: list[TestedLevel], shown: Fit, figures: Callable[[Fit], dict[str, Any]]) -> dict[str, Any]:
    notices = [
        Notice(code, f"At the level `{step.name}`: {message}")
        for step in steps
        if step.fitted and step.fitted is not shown and step.fitted.has_inference
        for code, message in improper(step.fitted.estimates)
    ]
    rows = [_row(step, figures) for step in steps]
    return {
        "steps": [row for row, step in zip(rows, steps, strict=True) if step.fitted],
        "untested": [{"name": step.name, "reason": step.reason} for step in steps if not step.fitted],
        "warnings": notices,
    }
