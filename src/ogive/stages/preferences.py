"""Start values and the table of stimuli, for paired comparisons and rankings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.data.job import Job
from ogive.ir.analysis import Preference
from ogive.ir.conventions import Z_95
from ogive.ir.layout import Layout
from ogive.ir.model import Key, Model
from ogive.stages.estimates import Estimates
from ogive.stages.rows import Rows


def _utility_moments(preference: Preference, layout: Layout, statistics: Floats, error: float) -> tuple[Floats, Floats]:
    """Rough means and centred covariances of the utilities, as if all comparisons had one variance."""
    stimuli, places = np.array(preference.stimuli), [layout.names.index(pair.name) for pair in preference.pairs]
    inverse = np.linalg.pinv([1.0 * (stimuli == pair.first) - (stimuli == pair.second) for pair in preference.pairs])
    correlations = layout.matrix(statistics)[np.ix_(places, places)]
    np.fill_diagonal(correlations, 0)
    # Comparisons that share a stimulus correlate by half of the share that is not error.
    share = float(np.clip(2 * np.abs(correlations).max(axis=1).mean() / 1.3, 0.3, 0.9)) if error else 1.0
    variance = error / (1 - share) if error else 2.0
    means = inverse @ [-statistics[layout.locations_of(place)].mean() for place in places] * variance**0.5
    return means - means[-1], variance * inverse @ (correlations + share * np.eye(len(places))) @ inverse.T


def _starts(preference: Preference, means: Floats, covariances: Floats) -> Iterator[tuple[Key, float]]:
    stimuli, dimensions, count = preference.stimuli, preference.dimensions, len(preference.dimensions)
    values, vectors = np.linalg.eigh(covariances)
    unique = max(float(values[1 : len(values) - count].mean()), 0.1 * float(values[-1]))
    differences = (np.eye(len(means)) - np.eye(len(means))[-1]) @ vectors
    loadings = differences[:, : -count - 1 : -1] * np.sqrt(np.maximum(values[: -count - 1 : -1] - unique, 0.1 * unique))
    among = (
        differences * np.maximum(values, 0.2 * unique) @ differences.T
        if preference.model == "unrestricted"
        else unique * np.eye(len(means))
    )
    if preference.kind == "ranks":
        unit = among[0, 0] ** 0.5
        means, loadings, among = means / unit, loadings / unit, among / unit**2
    loadings = loadings @ np.linalg.qr(loadings[:count].T)[0] if count else loadings
    centre, spread = np.linalg.lstsq(loadings, means)[0] if count else np.empty(0), 1.0
    if preference.model == "ideal":
        bend = np.linalg.lstsq(np.column_stack([loadings, -(loadings**2).sum(axis=1) / 4]), means)[0][-1]
        spread = float(np.clip(bend, 0.05, 20)) ** -0.5
        loadings = loadings / spread
        centre = np.linalg.lstsq(loadings, means + (loadings**2).sum(axis=1) / 4)[0]
    for i, name in enumerate(stimuli):
        yield Key("mean", "", name), means[i]
        yield from ((Key("covariance", name, other), among[i, j]) for j, other in enumerate(stimuli))
        yield from ((Key("path", dimension, name), loadings[i, d]) for d, dimension in enumerate(dimensions))
    for d, name in enumerate(dimensions):
        yield Key("mean", "", name), centre[d]
        yield from ((Key("covariance", name, other), spread**2 * (name == other)) for other in dimensions)


def started_model(job: Job, statistics: Floats) -> Model:
    """The model with start values wherever the spec gives none."""
    model, preference, starts = job.analysis.model, job.analysis.preference, dict[Key, float]()
    assert model is not None and preference is not None
    name = preference.pairs[0].name
    error = model.parameters[model.rows[Key("covariance", name, name)]]
    for group, own in enumerate(statistics.reshape(len(model.groups), -1)):
        moments = _utility_moments(preference, job.layout, own, 1.0 if error.value is None else error.value)
        starts |= {key.within(group): float(value) for key, value in _starts(preference, *moments)}
        starts |= {Key("covariance", pair.name, pair.name, 0, group): 1.0 for pair in preference.pairs}
    extras = [
        entry.key for entry in model.parameters if entry.key.kind == "extra" and entry.key.target.startswith("margin")
    ]
    starts |= {key: 0.7 * rank for rank, key in enumerate(extras, 1)}
    entries = (
        e._replace(value=starts.get(e.key)) if e.status == "free" and e.value is None else e for e in model.parameters
    )
    return replace(model, parameters=tuple(entries))


def stimulus_table(job: Job, estimates: Estimates) -> dict[str, Any]:
    """An ideal point model's coordinates are half its loadings."""
    model, preference, parts = estimates.model, job.analysis.preference, []
    assert preference is not None
    stimuli, dimensions = (
        [model.positions[name] for name in names] for names in (preference.stimuli, preference.dimensions)
    )
    for label, group in zip(model.groups, estimates.solution.groups, strict=True):
        values = group.means[stimuli] - group.means[stimuli[-1:] * len(stimuli)]
        errors = values.standard_errors(estimates.covariance)
        coordinates = group.moments.paths[stimuli][:, dimensions] / (2 if preference.model == "ideal" else 1)
        limits = {"lower": values.values - Z_95 * errors, "upper": values.values + Z_95 * errors}
        parts.append(
            Rows(
                name=preference.stimuli,
                group=[label] * len(stimuli),
                estimate=values.values,
                se=errors,
                **limits,
                coordinates=coordinates,
            )
        )
    return {"stimuli": Rows.joined(parts)}
