"""Finding the paired comparisons in a table, or making them from rankings."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any

import numpy as np

from ogive.arrays import Floats
from ogive.data.table import Table
from ogive.errors import DataError, Notice, Problems, did_you_mean, listing
from ogive.ir.analysis import Pair, Preference
from ogive.ir.graphs import connected_sets
from ogive.ir.names import written

_TOP_K = "Top-k rankings cannot be used, since what is missing then depends on the preferences."


def _with_columns(table: Table, hidden: Sequence[str], added: dict[str, Floats]) -> Table:
    """The stimuli become latent variables, so columns of their names make way."""
    places = {place for name in (*hidden, *added) for place in table.find(name)}
    names, columns = ["" if place in places else name for place, name in enumerate(table.names)], list(added.values())

    def cells(position: int) -> Any:
        return table.cells(position) if position < len(names) else columns[position - len(names)]

    return replace(table, names=[*names, *added], cells=cells)


def find_pairs(table: Table, stimuli: Sequence[str], listed: Sequence[str]) -> tuple[Table, list[Pair]]:
    """A column that has one stimulus and an unknown name is taken for a slip, unless `items` lists the columns."""
    known = {f"{a}_{b}".casefold(): (a, b) for a, b in permutations(stimuli, 2)}
    folded, problems = [name.casefold() for name in stimuli], Problems(DataError)
    for name in (name for name in listed or table.names if name.casefold() not in known):
        lower = name.casefold()
        if listed or any(lower.startswith(f"{each}_") or lower.endswith(f"_{each}") for each in folded):
            remedy = did_you_mean(name, (f"{a}_{b}" for a, b in known.values()))
            remedy += " Add the stimulus to `pairs`, rename the column, or list the comparisons in `items`."
            problems.add(
                f"The column {written(name)} does not compare two of the stimuli {listing(stimuli)}.", remedy.lstrip()
            )
    problems.raise_any()
    pairs = [Pair(name, *known[name.casefold()]) for name in listed or table.names if name.casefold() in known]
    return _with_columns(table, stimuli, {}), pairs


def read_ranks(table: Table, preference: Preference) -> Floats:
    """A row for each stimulus. The ranks that a judge gave must be 1, 2 and so on, once each."""
    columns = [table.column(name) for name in preference.stimuli]
    for name, column in zip(preference.stimuli, columns, strict=True):
        if words := [
            value for value in column.distinct() if isinstance(value, str) and value not in preference.missing
        ]:
            where = table.where(column.rows_with(words[0])[0])
            raise DataError(
                f"{written(name)} is {written(words[0])} on {where}, which is not a rank.", "Correct or empty it."
            )
    ranks = np.array([column.numbers(preference.missing) for column in columns])
    ordered = np.sort(ranks, axis=0)
    is_wrong = ((ordered != np.arange(1, len(ranks) + 1)[:, None]) & ~np.isnan(ordered)).any(axis=0)
    if len(wrong := np.flatnonzero(is_wrong)):
        shown = " ".join("." if np.isnan(rank) else f"{rank:g}" for rank in ranks[:, wrong[0]])
        others = f" Nor are {len(wrong) - 1:,} other rows." * (len(wrong) > 1)
        remedy = f"Give the ranks from 1, for the most preferred, with no ties or gaps. {_TOP_K}"
        raise DataError(f"The ranks on {table.where(wrong[0])} ({shown}) are not a ranking.{others}", remedy)
    return ranks


def as_comparisons(table: Table, preference: Preference, ranks: Floats) -> Table:
    own = dict(zip(preference.stimuli, ranks, strict=True))
    gaps = {pair.name: own[pair.second] - own[pair.first] for pair in preference.pairs}
    return _with_columns(table, preference.stimuli, {name: np.heaviside(gap, 0) for name, gap in gaps.items()})


def ranked_pairs(stimuli: Sequence[str], ranks: Floats) -> tuple[list[Pair], int]:
    """The pairs that anyone ranked, and how many statistics follow from the others.

    No judge goes round in a circle, which ties the six statistics of each triple that is always seen together.
    """
    is_ranked = ~np.isnan(ranks)
    judges = {(i, j): (is_ranked[i] & is_ranked[j]) for i, j in combinations(range(len(stimuli)), 2)}
    kinds = {pair: np.packbits(own).tobytes() for pair, own in judges.items() if own.any()}
    triples = combinations(range(len(stimuli)), 3)
    redundant = sum(kinds.get((i, j), 0) == kinds.get((i, k), 1) == kinds.get((j, k), 2) for i, j, k in triples)
    return [Pair(f"{stimuli[i]}_{stimuli[j]}", stimuli[i], stimuli[j]) for i, j in kinds], redundant


def check_subsets(ranks: Floats) -> list[Notice]:
    """Blanks look the same in both designs, but under top-k the stimuli that are ranked most often also rank best."""
    is_ranked = ~np.isnan(ranks)
    is_partial = is_ranked.any(axis=0) & ~is_ranked.all(axis=0)
    if not is_partial.any():
        return []
    counts = is_ranked[:, is_partial].sum(axis=1)
    places = np.nansum((ranks / (is_ranked.sum(axis=0) + 1))[:, is_partial], axis=1)[counts > 0] / counts[counts > 0]
    unevenness = ((counts - counts.mean()) ** 2 / counts.mean()).sum()
    if unevenness > 4 * len(counts) and np.cov(counts[counts > 0], places)[0, 1] < -0.4 * counts[counts > 0].std(
        ddof=1
    ) * places.std(ddof=1):
        cause = f"These look like top-k rankings: the stimuli that are ranked most often also rank best. {_TOP_K}"
        raise DataError(cause, "If each judge was given the subset, and did not choose it, add: subsets assigned")
    remedy = "If the subsets were assigned, add: subsets assigned"
    return [Notice("partial-rankings", f"{is_partial.sum():,} rows rank only some stimuli. {_TOP_K} {remedy}")]


def check_connected(stimuli: Sequence[str], pairs: Sequence[Pair], origin: str) -> None:
    sets = connected_sets(stimuli, (pair[1:] for pair in pairs))
    joined = next(names for names in sets if stimuli[-1] in names)
    if apart := [name for name in stimuli if name not in joined]:
        raise DataError(
            f"No chain of comparisons in {origin} connects {listing(apart)} with {listing(joined)}.",
            f"Analyse the two sets apart, or add a comparison such as {apart[0]}_{joined[0]}.",
        )
