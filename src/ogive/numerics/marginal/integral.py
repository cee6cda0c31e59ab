"""One group's marginal likelihood: each person's nodes, how many that person needs, and the sums over people."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.numerics.marginal.modes import SECONDS_PER_ENTRY, Modes, find_modes
from ogive.numerics.marginal.posterior import Frames, Posterior, frames_at
from ogive.numerics.marginal.rules import level_count, rule_at
from ogive.numerics.marginal.terms import People, Terms
from ogive.threads import run_all, spans, worker_count

Answer = TypeVar("Answer")

_BLOCK_ENTRIES = 700_000
_LEAST_PEOPLE = 128
_ENTRIES_IN_ALL, _LEAST_ENTRIES_EACH = 36_000_000, 3_000_000
_AFFORDABLE_ANSWERS = 50_000
_NEAR_THE_MODE = 0.02
# Standard errors need fewer digits than the likelihood, so a large job finds them with a coarser rule.
_INFORMATION_FLOPS = 1e9


class _Batch(NamedTuple):
    """People who share a level of the rules. `entries` is what each of them costs."""

    level: int
    members: Ints
    people: People
    frames: Frames
    entries: int


class Integral:
    """`amounts` weigh the people."""

    def __init__(
        self,
        terms: Terms,
        natural: Floats,
        people: People,
        amounts: Floats,
        start: Floats | None = None,
        is_turned: bool = True,
    ) -> None:
        self.terms, self.people, self.amounts = terms, people, amounts
        self.modes: Modes = find_modes(terms, natural, people, _NEAR_THE_MODE, start)
        self._frames = frames_at(terms.factoring, self.modes, is_turned)
        self.finest = level_count(terms.factoring) - 1
        self.levels = np.full(people.size, 1)
        if terms.factoring.rule == "sampled":  # The errors of few people do not cancel, but they can afford more nodes.
            self.levels[:] = np.clip(np.log2(_AFFORDABLE_ANSWERS / people.codes.size), 0, 2)
        self._own: list[_Batch] | None = None

    def _batches(self, levels: Ints, rows: int = 0) -> list[_Batch]:
        """A level of -1 leaves a person out. `rows` is how many more numbers are kept for each node."""
        batches = []
        for level in np.flatnonzero(np.bincount(levels + 1)[1:]).tolist():
            members, rule = np.flatnonzero(levels == level), rule_at(self.terms.factoring, level)
            own = zip(self.terms.blocks, rule.locals, strict=True)
            entries = sum((len(block.channels) + len(block.dimensions)) * len(local.nodes) for block, local in own)
            entries += len(rule.log_weights) * (2 + rows)
            workers = worker_count(entries * len(members) * SECONDS_PER_ENTRY)
            affordable = max(_ENTRIES_IN_ALL // max(workers, 2), _LEAST_ENTRIES_EACH) // entries
            for some in spans(len(members), max(_BLOCK_ENTRIES // entries, min(_LEAST_PEOPLE, affordable), 8), workers):
                chosen = members[some]
                batches.append(_Batch(level, chosen, self.people.take(chosen), self._frames.take(chosen), entries))
        return batches

    def _each(self, natural: Floats, batches: list[_Batch], work: Callable[[Posterior, Ints], Answer]) -> list[Answer]:
        def one(batch: _Batch) -> Answer:
            rule = rule_at(self.terms.factoring, batch.level)
            return work(Posterior(self.terms, natural, rule, batch.people, batch.frames), batch.members)

        return run_all(one, batches, sum(batch.entries * len(batch.members) for batch in batches) * SECONDS_PER_ENTRY)

    def _gathered(
        self, natural: Floats, batches: list[_Batch], rows: int, figures: Callable[[Posterior], Floats]
    ) -> Floats:
        out = np.zeros((self.people.size, rows))

        def keep(posterior: Posterior, members: Ints) -> None:
            out[members] = np.atleast_2d(figures(posterior)).T

        self._each(natural, batches, keep)
        return out.T

    def log_likelihoods(self, natural: Floats, levels: Ints) -> Floats:
        return np.asarray(
            self._gathered(natural, self._batches(levels), 1, lambda posterior: posterior.log_likelihoods)[0]
        )

    def refine(self, natural: Floats, tolerance: float) -> None:
        """Give each person the coarsest rule that keeps the summed gap to the next rules within the tolerance."""
        going, spent, allowed = np.arange(self.people.size), 0.0, 0.0
        values = self.log_likelihoods(natural, self.levels)
        while len(going) and self.levels[going[0]] < self.finest - 1:
            finer = np.full(self.people.size, -1)
            finer[going] = self.levels[going] + 1
            previous, values = values, self.log_likelihoods(natural, finer)
            gaps = (self.amounts * (values - previous))[going]
            order, allowed = np.abs(gaps).argsort(), (allowed + tolerance) / 2
            sums = spent + gaps[order].cumsum()
            settled = int(
                np.append((np.abs(sums) > allowed) | ((gaps[order] ** 2).cumsum() > allowed**2), True).argmax()
            )
            going, spent = np.sort(going[order[settled:]]), sums[settled - 1] if settled else spent
            self.levels[going] += 1
        self._own = None

    def scores(self, natural: Floats, moving: Flags) -> tuple[Floats, Floats]:
        """Each person's log-likelihood, and its derivatives for the moving natural parameters."""
        self._own = self._own or self._batches(self.levels)
        rows = self._gathered(
            natural, self._own, 1 + int(moving.sum()), lambda own: np.vstack([own.log_likelihoods, own.scores(moving)])
        )
        return rows[0], rows[1:]

    def moments(self, natural: Floats, level: int) -> Floats:
        """The posterior means, and then the variances."""
        batches = self._batches(np.full(self.people.size, min(level, self.finest)))
        return self._gathered(natural, batches, 2 * len(self.terms.dimensions), lambda own: np.vstack(own.moments()))

    def information(self, natural: Floats, moving: Flags, is_quick: bool) -> Floats:
        size, most = int(moving.sum()), 1

        def flops(level: int) -> float:
            rule = rule_at(self.terms.factoring, level)
            inner = sum(
                len(local.nodes) * (40 + moving[block.span].sum()) ** 2
                for block, local in zip(self.terms.blocks, rule.locals, strict=True)
            )
            return float(self.people.size * (len(rule.log_weights) * size**2 + inner))

        while most <= self.levels.max() and flops(most + 1) < _INFORMATION_FLOPS * (1 if is_quick else 300):
            most += 1
        total, batches = np.zeros((size, size)), self._batches(np.minimum(self.levels + 1, most), size)
        for some in spans(len(batches), 16):
            total += sum(
                self._each(natural, batches[some], lambda own, members: own.information(moving, self.amounts[members]))
            )
        return total
