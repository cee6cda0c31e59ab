"""The posterior of a judge's utilities, given a ranking.

A ranking says that each utility exceeds the next. Those differences are drawn one after another from their truncated
normal distributions, and weighted by the chances of the truncations (Geweke 1991; Hajivassiliou & McFadden 1998).
Every factor is then normal given them. The draws are fixed, so a score depends on its own row alone.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from ogive.arrays import Floats
from ogive.ir.analysis import Preference
from ogive.numerics.marginal.rules import sampled_grid
from ogive.numerics.marginal.terms import People
from ogive.numerics.solution import GroupSolution
from ogive.threads import run_all, spans

_DRAWS = 1024
_PEOPLE_AT_ONCE = 128


def _orders(preference: Preference, people: People, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each judge's stimuli from the best, and how many of them were ranked."""
    wins, at = np.zeros((people.size, len(preference.stimuli))), {name: k for k, name in enumerate(preference.stimuli)}
    is_ranked = np.zeros(wins.shape, bool)
    for name, first, second in preference.pairs:
        codes = people.codes[names.index(name)]
        for stimulus, code in ((at[first], 1), (at[second], 0)):
            wins[:, stimulus] += codes == code
            is_ranked[:, stimulus] |= codes < 2
    return np.argsort(-(wins + is_ranked), axis=1, kind="stable"), is_ranked.sum(axis=1)


def ranking_posteriors(group: GroupSolution, preference: Preference, people: People) -> tuple[Floats, Floats]:
    """Each factor's mean and standard deviation."""
    model, moments = group.engine.model, group.moments
    factors = [model.positions[name] for name in model.factors]
    covariances = moments.covariances[np.ix_(factors, factors)]
    means = (moments.means[:, None] + moments.effects[:, group.engine.conditioned] @ people.known)[factors].T
    orders, counts = _orders(preference, people, list(model.observed))
    places = np.eye(len(factors))[[model.factors.index(name) for name in preference.stimuli]]
    variances, shares = (
        np.tile(covariances.diagonal(), (people.size, 1)),
        ndtr(sampled_grid(len(places) - 1, _DRAWS).nodes),
    )

    def update(rows: np.ndarray) -> None:
        steps = -np.diff(places[orders[rows, : counts[rows[0]]]], axis=1)
        roots, centres = np.linalg.cholesky(steps @ covariances @ steps.mT), steps @ means[rows, :, None]
        draws, weights = np.zeros((*steps.shape[:2], _DRAWS)), np.ones((len(rows), _DRAWS))
        for k in range(steps.shape[1]):
            chances = ndtr((centres[:, k] + (roots[:, k : k + 1] @ draws)[:, 0]) / roots[:, k, k, None]) + 1e-200
            draws[:, k], weights = -ndtri(chances * shares[:, k]), weights * chances
            weights /= weights.sum(axis=1, keepdims=True)
        slopes = np.linalg.solve(roots, steps @ covariances).mT
        shifts = slopes @ draws
        means[rows] += (shift := (shifts @ weights[:, :, None])[:, :, 0])
        variances[rows] += (shifts**2 @ weights[:, :, None])[:, :, 0] - shift**2 - (slopes**2).sum(axis=2)

    alike = [np.flatnonzero(counts == count) for count in np.unique(counts[counts > 1])]
    run_all(update, [rows[some] for rows in alike for some in spans(len(rows), _PEOPLE_AT_ONCE)], people.size * 5e-4)
    return means.T, np.sqrt(np.maximum(variances.T, 0))
