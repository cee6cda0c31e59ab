"""People's posterior distributions on nodes that are fitted to each of them (Naylor & Smith 1982).

While the nodes stay where they are, the likelihood is that of a finite mixture, so its scores (Fisher's identity) and
its information (Louis 1982) are exact.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.ir.factoring import Factoring
from ogive.kernels.responses import normalise
from ogive.kernels.sparse import add_cross, gather_rows
from ogive.numerics.marginal.modes import Modes, inverses, roots
from ogive.numerics.marginal.rules import Local, Rule, rotations
from ogive.numerics.marginal.terms import People, Terms, TermSet

_NUDGE = 1e-6
_NEGLIGIBLE = 1e-20  # Smaller weights would give subnormal numbers, which are slow.


class Frames(NamedTuple):
    """A node (general axes, specific axis, 1) lies at `node @ axes[dimension]`. `log_volumes` is the Jacobian."""

    axes: Floats
    log_volumes: Floats

    def take(self, chosen: Ints) -> "Frames":
        return Frames(self.axes.take(chosen, axis=2), self.log_volumes[chosen])


def frames_at(factoring: Factoring, modes: Modes, is_turned: bool) -> Frames:
    """With `is_turned`, each person has the draws turned another way, so that their errors cancel in a sum."""
    theta, curvature = modes
    general, (count, people) = len(factoring.general), theta.shape
    axes, own = np.zeros((count, general + 2, people)), np.arange(general)
    covariances, precisions = inverses(curvature)[:general, :general], curvature.diagonal().T
    if factoring.rule == "separate":
        axes[own, own] = (covariances.diagonal().T / precisions) ** 0.25
    else:
        axes[:general, :general] = roots(covariances)
    axes[general:, :general] = -np.einsum("sgn,gan->san", curvature[general:, :general], axes[:general, :general])
    axes[general:, :general] /= precisions[general:, None]
    axes[general:, general], axes[:, -1] = precisions[general:] ** -0.5, theta
    log_volumes = np.log(axes[own, own]).sum(axis=0) + np.log(axes[general:, general]).sum(axis=0)
    if factoring.rule == "sampled" and is_turned:
        turns = rotations(np.random.default_rng(0), people, general)
        axes[:, :general] = (axes[:, :general].transpose(2, 0, 1) @ turns).transpose(1, 2, 0)
    return Frames(axes, log_volumes)


class _Evaluated(NamedTuple):
    """A block at its nodes. `shares` are the specific nodes' posterior, given each run."""

    terms: TermSet
    local: Local
    theta: Floats
    rates: Floats
    shares: Floats | None


def _summed(rows: Floats, places: Ints, count: int) -> Floats:
    """Row m is added to each of the rows `places[m]`."""
    out, starts = np.zeros((count, rows.shape[1])), np.arange(len(places) + 1) * places.shape[1]
    add_cross(starts, places.astype(np.uint32, copy=False).ravel(), np.ones(places.size), rows, out)
    return out


class _Spread(NamedTuple):
    """Some parameters' scores at each run, less their means: `centred[parameter, run, person]`."""

    parameters: slice
    places: Ints
    centred: Floats


def _subtract_covariance(information: Floats, spreads: list[_Spread], joint: Floats) -> None:
    """Of the scores under the weights `joint`. Two blocks with few runs need only the sums over their pairs of runs."""
    narrow = [own for own in spreads if 4 * own.centred.shape[1] ** 2 <= len(joint)]
    wide = [own for own in spreads if 4 * own.centred.shape[1] ** 2 > len(joint)]
    columns = np.concatenate([np.arange(own.parameters.start, own.parameters.stop) for own in wide] or [np.arange(0)])
    rooted, start = np.empty((len(columns), *joint.shape), np.float32), 0
    for _, places, centred in wide:
        centred.astype(np.float32).take(
            places, axis=1, out=rooted[start : (start := start + len(centred))], mode="clip"
        )
    rooted *= (roots := np.sqrt(joint * (joint > _NEGLIGIBLE)).astype(np.float32))
    rows = rooted.reshape(len(columns), joint.size)
    information[np.ix_(columns, columns)] -= rows @ rows.T
    if narrow:
        rooted *= roots
    for number, (own, places, centred) in enumerate(narrow):
        runs, flat = centred.shape[1], centred.reshape(len(centred), -1)
        members = (places == np.arange(runs)[:, None]).astype(np.float32)
        crossed = flat @ (members @ rooted).reshape(len(columns), flat.shape[1]).T
        information[own, columns] -= crossed
        information[columns, own] -= crossed.T
        for other, their_places, theirs in narrow[: number + 1]:
            pairs = _summed(joint, (places * theirs.shape[1] + their_places)[:, None], runs * theirs.shape[1])
            given = np.einsum("abn,pbn->pan", pairs.reshape(runs, *theirs.shape[1:]), theirs)
            information[own, other] -= (crossed := flat @ given.reshape(len(theirs), -1).T)
            if other != own:
                information[other, own] -= crossed.T


class Posterior:
    def __init__(self, terms: Terms, natural: Floats, rule: Rule, people: People, frames: Frames) -> None:
        self.terms, self.natural, self.people, self._blocks = terms, natural, people, []
        self._rule, totals = rule, np.zeros((rule.spans[-1].stop, people.size))
        for block, local, span in zip(terms.blocks, rule.locals, rule.spans, strict=True):
            theta = local.nodes @ frames.axes[block.dimensions]
            if len(local.inner_log_weights) > 1:
                total, rates = block.evaluate(natural, people, theta)
                normalise(shares := total.reshape(local.runs, -1, people.size), local.inner_log_weights, totals[span])
                self._blocks.append(_Evaluated(block, local, theta, rates, shares))
            else:
                rates = block.evaluate(natural, people, theta, totals[span])[1]
                self._blocks.append(_Evaluated(block, local, theta, rates, None))
        gather_rows(rule.places, totals, (joint := np.empty((1, len(rule.places), people.size)))[0])
        logs = np.empty((1, people.size))
        normalise(joint, rule.log_weights, logs)
        self._joint, self.log_likelihoods = joint[0], logs[0] + frames.log_volumes

    @cached_property
    def _weights(self) -> list[Floats]:
        """The posterior at each block's own nodes."""
        rule = self._rule
        runs = self._joint if len(rule.spans) == 1 else _summed(self._joint, rule.places, rule.spans[-1].stop)
        return [
            runs[span] if block.shares is None else (block.shares * runs[span, None]).reshape(-1, self.people.size)
            for block, span in zip(self._blocks, rule.spans, strict=True)
        ]

    def _scores(self, block: _Evaluated, weights: Floats, moving: Flags, runs: int = 1) -> Floats:
        return block.terms.scores(self.natural, self.people, block.theta, block.rates, weights, moving, runs)

    def scores(self, moving: Flags) -> Floats:
        """The derivatives of each person's log-likelihood for the moving natural parameters."""
        return np.concatenate(
            [self._scores(*each, moving)[:, 0] for each in zip(self._blocks, self._weights, strict=True)]
        )

    def moments(self) -> tuple[Floats, Floats]:
        """Each dimension's mean and variance."""
        means, variances = np.empty((2, len(self.terms.dimensions), self.people.size))
        for block, weights in zip(self._blocks, self._weights, strict=True):
            own = block.terms.dimensions
            means[own] = np.einsum("dqn,qn->dn", block.theta, weights)
            variances[own] = np.einsum("dqn,qn->dn", (block.theta - means[own, None]) ** 2, weights)
        return means, variances

    def _complete_information(self, block: _Evaluated, weights: Floats, moving: Flags, pull: Floats) -> Floats:
        """Terms share no parameter, so one difference of the gradient serves one parameter of every term."""
        span = block.terms.span
        places = np.flatnonzero(moving[span]) + span.start
        owners = self.terms.owners[places]
        ranks, information = np.arange(len(places)) - owners.searchsorted(owners), np.zeros((len(places),) * 2)
        units = block.terms.units(len(self.natural), self.people, block.theta)
        for rank in range(ranks.max(initial=-1) + 1):
            natural, columns = self.natural.copy(), np.flatnonzero(ranks == rank)
            steps = _NUDGE * units[places[columns]]
            natural[places[columns]] += steps
            _, rates = block.terms.evaluate(natural, self.people, block.theta)
            change = pull - block.terms.scores(natural, self.people, block.theta, rates, weights, moving).sum(
                axis=(1, 2)
            )
            information[:, columns] = change[:, None] * (owners[:, None] == owners[columns]) / steps
        return (information + information.T) / 2

    def information(self, moving: Flags, amounts: Floats) -> Floats:
        """What complete data would give, less the posterior covariance of their scores. `amounts` weigh the people."""
        size, start = int(moving.sum()), 0
        information, spreads = np.zeros((size, size)), []
        for block, weights in zip(self._blocks, self._weights, strict=True):
            local, weighted = block.local, weights * amounts
            shares = np.ones_like(weights) if block.shares is None else block.shares.reshape(weights.shape)
            given_run = self._scores(block, shares, moving, local.runs)
            run_weights = weights.reshape(local.runs, -1, self.people.size).sum(axis=1)
            means, own = np.einsum("pan,an->pn", given_run, run_weights), slice(start, start := start + len(given_run))
            if not len(means):
                continue
            information[own, own] = self._complete_information(block, weighted, moving, means @ amounts)
            if block.shares is not None:
                inner = self._scores(block, np.sqrt(weighted), moving, len(weights)).reshape(len(means), -1)
                outer = (given_run * np.sqrt(run_weights * amounts)).reshape(len(means), -1)
                information[own, own] -= inner @ inner.T - outer @ outer.T
            given_run -= means[:, None]
            spreads.append(_Spread(own, local.places, given_run))
        if len(self._joint) > 1:
            _subtract_covariance(information, spreads, self._joint * amounts)
        return information
