"""Each number of factors in turn, the one to report, and the confirmatory spec that its pattern suggests."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.job import Job
from ogive.errors import FitError, listing
from ogive.ir.conventions import CLOSE_RMSEA, SALIENT
from ogive.ir.exploration import first_factors
from ogive.ir.model import Model
from ogive.ir.names import written, written_list
from ogive.numerics.rotation import STARTS
from ogive.progress import doing
from ogive.stages.estimates import Fit
from ogive.stages.exploration.extraction import extract
from ogive.stages.exploration.rotated import Explored, rotate
from ogive.stages.rows import Rows

_EXPLORATORY_LINES = re.compile(
    r"^([ \t]*)(?:explore|rotation|target|orthogonal|report|estimator[ \t]+principal)\b.*\n?(?:\1[ \t]+\S.*\n?)*",
    re.I | re.M,
)


class Tried(NamedTuple):
    """A number of factors, with its solution and fit, or with what is wrong."""

    factors: int
    explored: Explored | None
    figures: dict[str, Any]
    problem: str | None


def _problem(explored: Explored) -> str | None:
    model, residuals = explored.model, explored.moments.groups[0].residuals.diagonal()
    if names := explored.estimates.runaways or [
        name for name, own in zip(model.observed, residuals, strict=False) if own < 0
    ]:
        return f"Heywood case: {listing(names)}"
    return None if explored.estimates.converged else "not converged"


def explore(
    job: Job, statistics: Floats, fit: Callable[[Model], Fit], figures: Callable[[Fit], dict[str, Any]]
) -> list[Tried]:
    exploration, whole, tried = job.analysis.exploration, job.analysis.model, []
    assert exploration is not None and whole is not None
    for count in exploration.counts:
        model = first_factors(whole, count)
        try:
            with doing(f"fitting and rotating {count} factors"):
                explored = rotate(
                    extract(model, job.layout, statistics, fit), model, exploration, job.analysis.options.seed
                )
        except FitError:
            if len(exploration.counts) == 1:
                raise
            tried.append(Tried(count, None, {}, "not identified by these data"))
            continue
        problem = _problem(explored)
        tried.append(
            Tried(count, explored, figures(explored.unrotated) if len(exploration.counts) > 1 else {}, problem)
        )
    return tried


def chosen_solution(tried: list[Tried]) -> Explored:
    """The fewest factors that fit closely, or else the most that give a proper solution."""
    fitted = [each for each in tried if each.explored]
    proper = [each for each in fitted if not each.problem] or fitted[:1]
    close = [each for each in proper if each.figures.get("rmsea") is not None and each.figures["rmsea"] <= CLOSE_RMSEA]
    if not proper or (explored := (close[0] if close else proper[-1]).explored) is None:
        raise FitError(
            "The model is not identified by these data, for any of these numbers of factors.", "Explore fewer."
        )
    return explored


def _loadings(explored: Explored) -> Floats:
    group, items = explored.moments.groups[0], len(explored.model.observed)
    return np.asarray(group.paths[:items, items:] / np.sqrt(group.covariances.diagonal()[:items, None]))


def suggested_spec(job: Job, explored: Explored) -> str:
    """Each item goes on its largest loading and on any other that is salient. A factor needs two such items."""
    sizes, model, exploration = np.abs(_loadings(explored)), explored.model, job.analysis.exploration
    assert exploration is not None
    is_kept = (sizes >= SALIENT) | (sizes == sizes.max(axis=1, keepdims=True))
    is_kept[:, 0] |= (is_bifactor := exploration.rotation == "bifactor")
    sizes[:, is_kept.sum(axis=0) < 2] = is_kept[:, is_kept.sum(axis=0) < 2] = 0
    is_kept[np.arange(len(sizes)), sizes.argmax(axis=1)] = True
    own = {
        factor: np.array(model.observed)[kept].tolist() for factor, kept in zip(model.factors, is_kept.T, strict=True)
    }
    lines = [f"factor {written(factor)}: {written_list(items)}" for factor, items in own.items() if items]
    rest = [line for line in _EXPLORATORY_LINES.sub("", job.text).splitlines() if line.strip()]
    margin = min((len(line) - len(line.lstrip()) for line in rest[1:]), default=0) if job.analysis.data is None else 0
    rest = [line.lstrip() if k == 0 else line[margin:] for k, line in enumerate(rest)]
    return "\n".join([*rest, *lines, *["orthogonal"] * is_bifactor]) + "\n"


def exploration_tables(job: Job, tried: list[Tried], shown: Explored) -> dict[str, Any]:
    exploration, group, model = job.analysis.exploration, shown.estimates.solution.groups[0], shown.model
    assert exploration is not None
    items, loadings = slice(0, len(model.observed)), _loadings(shown)
    communalities = -(group.residual_variances[items] * group.deviations[items] ** -2.0) + 1.0
    errors = communalities.standard_errors(shown.estimates.covariance)
    correlations = group.covariances[items.stop :, items.stop :]
    described = {
        "rotation": exploration.rotation,
        "orthogonal": exploration.is_orthogonal,
        "factors": len(model.factors),
    }
    described |= {"starts": STARTS, "agreeing": shown.agreeing, "spec": suggested_spec(job, shown)}
    described |= {"names": model.factors, "loadings": loadings, "correlations": correlations}
    described["explained"] = (loadings * (loadings @ correlations)).mean(axis=0)
    solutions = [
        {
            "name": each.factors,
            **each.figures,
            "problem": each.problem,
            "loadings": _loadings(each.explored) if each.explored and each.explored.estimates.converged else None,
        }
        for each in tried
    ]
    return {
        "exploration": described,
        "communalities": Rows(
            name=model.observed, group=[None] * len(errors), estimate=communalities.values, se=errors
        ),
        "solutions": solutions if len(tried) > 1 else [],
    }
