"""Fitting one analysis again to other cases, by the stages of its own plan that a replicate needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from ogive.data.coding import Coded
from ogive.data.job import Job
from ogive.errors import FitError
from ogive.ir.analysis import Analysis
from ogive.ir.model import Key
from ogive.planner.plan import Step, make_plan
from ogive.planner.runner import run_step
from ogive.stages.estimates import Estimates
from ogive.studies.alignment import Alignment

_REPLICATE_TOLERANCE = 2e-4  # Below the Monte Carlo error of a million replicates.


def _needed(plan: Sequence[Step], names: Collection[str]) -> list[Step]:
    wanted, steps = set(names), []
    for step in reversed(plan):
        if step.name in wanted:
            wanted |= {need.partition(".")[0] for need in step.needs}
            steps.append(step)
    return steps[::-1]


def pinned(analysis: Analysis, start: Estimates | None = None, **options: Any) -> Analysis:
    """One model, with nothing extra to report or save. Its search begins at `start`, an earlier solution of it."""
    model, exploration = analysis.model, analysis.exploration
    assert model is not None
    if exploration:
        exploration = exploration._replace(counts=(len(model.factors),))
    elif start is not None:
        entries = zip(model.parameters, model.columns, strict=True)
        started = (entry if k < 0 else entry._replace(value=float(start.free[k])) for entry, k in entries)
        model = replace(model, parameters=tuple(started))
    settings = analysis.options._replace(reports=(), bootstrap=0, **options)
    return replace(analysis, model=model, exploration=exploration, levels=(), outputs=(), options=settings)


class Refit:
    """`tables` names the steps to run on the aligned estimates. One that the plan lacks is passed over."""

    def __init__(self, job: Job, reference: Mapping[Key, float], tables: Collection[str]) -> None:
        assert job.analysis.model is not None
        self.job, self.plan = job, make_plan(job)
        self.fitting, self.tables = _needed(self.plan, ["fit"]), [step for step in self.plan if step.name in tables]
        self.alignment = Alignment(job.analysis.model, reference, job.analysis.exploration is not None)

    def seconds(self, rows: int) -> float:
        """A rough guess, good enough to size batches."""
        analysis, layout = self.job.analysis, self.job.layout
        per_row = 3e-8 if layout.covariates or not all(layout.is_ordinal) else 1e-9
        seconds = (1e-3 + 3e-6 * layout.size) * len(self.job.sizes) + rows * layout.size * per_row
        return seconds * (20 if analysis.options.estimator == "mml" else 8 if analysis.exploration else 1)

    def run(self, source: Coded | None = None, **given: Any) -> dict[str, Any]:
        """Every step's value, and the aligned `estimates`. `given` holds the values of steps that need not run."""
        done = {
            "job": replace(self.job, source=source, tolerance=_REPLICATE_TOLERANCE) if source else self.job,
            "nothing": None,
            **given,
        }
        for step in self.fitting:
            if step.name not in given:
                done[step.name] = run_step(step, done)
        estimates = done["fit"].estimates
        if not estimates.converged or not np.isfinite(estimates.free).all():
            raise FitError("A loading ran off to infinity." if estimates.runaways else "The fit did not converge.")
        estimates = self.alignment.aligned(estimates)
        aligned = done | {"fit": SimpleNamespace(estimates=estimates)}
        return done | {step.name: run_step(step, aligned)[step.name] for step in self.tables} | {"estimates": estimates}
