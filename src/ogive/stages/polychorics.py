"""Thresholds and polychoric correlations of one group's ordinal items, from their two-way tables alone."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ogive.arrays import Bytes, Floats, Ints
from ogive.data.coding import Cases
from ogive.kernels.tables import count_tables, solve_tables, table_influences
from ogive.numerics.normal import normal_density
from ogive.threads import run_all, spans, worker_count

_MOST_JOINT_CODES = 64
_SECONDS_PER_COUNT = 1e-9
_SECONDS_PER_CELL = 8e-8


class Tables(NamedTuple):
    """The arguments that the table kernels share, in their order."""

    offsets: Ints
    levels: Ints
    categories: Ints
    thresholds: Floats
    shares: Floats


class Polychorics(NamedTuple):
    """Pair k is of the items `firsts[k]` > `seconds[k]`. `answered` is each item's weighted number of answers."""

    counts: Floats
    tables: Tables
    answered: Floats
    firsts: Ints
    seconds: Ints
    z: Floats
    status: Ints


def _bundled(codes: Bytes, levels: Ints) -> tuple[Bytes, Ints, Bytes]:
    """Join neighbouring items into one code, while a table of two such codes stays small beside the data."""
    most = min(_MOST_JOINT_CODES, math.sqrt(codes.shape[1] / 3))
    members, strides, joint, widest = [], [], math.inf, 1
    for item, count in enumerate(levels.tolist()):
        if joint * count > most:
            members.append(item)
            joint = 1
        strides.append(int(joint))
        joint *= count
        widest = max(widest, int(joint))
    bundles, bundle = codes[members], -1
    for item, stride in enumerate(strides):
        if stride == 1:
            bundle += 1
        else:
            bundles[bundle] += codes[item] * np.uint8(stride)
    digits = np.arange(widest) // np.array(strides)[:, None] % levels[:, None]
    return bundles, np.array([*members, len(levels)]), digits.astype(np.uint8)


def _count(cases: Cases, weights: Floats | None, offsets: Ints) -> Floats:
    bundles, members, digits = _bundled(cases.codes, cases.levels)
    counts = np.zeros(offsets[-1, -1] + cases.levels[-1] ** 2)
    seconds = bundles.size * len(bundles) / 2 * _SECONDS_PER_COUNT
    workers, amounts = worker_count(seconds), np.empty(0) if weights is None else weights

    def share(first: int) -> None:
        count_tables(bundles, members, digits, cases.levels, amounts, offsets, first, workers, counts)

    run_all(share, range(workers), seconds)
    return counts


def _in_shares(pairs: int, cells: int) -> tuple[list[slice], float]:
    seconds = cells * _SECONDS_PER_CELL
    return spans(pairs, max(pairs, 1), worker_count(seconds)), seconds


def estimate_polychorics(cases: Cases, zerocells: str) -> Polychorics:
    levels, categories = cases.levels, cases.categories
    is_lower = np.tri(len(levels), dtype=bool)
    sizes = np.outer(levels, levels) * is_lower
    offsets = (np.cumsum(sizes) - sizes.ravel()).reshape(sizes.shape)
    counts = _count(cases, cases.weights, offsets)
    codes = np.arange(categories.max())
    is_category = codes < categories[:, None]
    margins = counts[offsets.diagonal()[:, None] + codes * is_category * (levels[:, None] + 1)] * is_category
    answered = margins.sum(axis=1)
    shares = margins / answered[:, None]
    thresholds = ndtri(np.where(codes < categories[:, None] - 1, shares.cumsum(axis=1), 0.5))
    tables = Tables(offsets, levels, categories, thresholds, shares)
    np.fill_diagonal(is_lower, False)
    firsts, seconds = (np.ascontiguousarray(side) for side in is_lower.nonzero())
    z, status = np.empty(len(firsts)), np.empty(len(firsts), np.int64)
    addition = 0.5 if zerocells == "half" else 0.0

    def share(own: slice) -> None:
        solve_tables(counts, *tables, addition, firsts[own], seconds[own], z[own], status[own])

    run_all(share, *_in_shares(len(z), len(counts)))
    return Polychorics(counts, tables, answered, firsts, seconds, z, status)


class Lookups(NamedTuple):
    """Influences as tables, with an address and a variance for each threshold and then for each pair."""

    tables: Floats
    addresses: Ints
    variances: Floats


def polychoric_influences(cases: Cases, found: Polychorics, wanted: np.ndarray) -> Lookups:
    """Pairs that are not `wanted` have no influence. A case's influence on a threshold is (1[u <= k] - P) / (n phi)."""
    offsets, levels, categories, thresholds, shares = found.tables
    width = shares.shape[1]
    codes = np.arange(width + 1)
    densities = normal_density(thresholds) * found.answered[:, None]
    below = (codes <= codes[:width, None]) - shares.cumsum(axis=1)[:, :, None]
    on_thresholds = below / densities[:, :, None] * (codes < categories[:, None, None])
    is_plain = cases.weights is None or cases.weights is cases.frequencies
    squares = found.counts if is_plain else _count(cases, cases.squared_weights, offsets)
    on_pairs, variances = np.zeros(len(found.counts)), np.zeros(int(wanted.sum()))
    firsts, seconds, z = found.firsts[wanted], found.seconds[wanted], found.z[wanted]

    def share(own: slice) -> None:
        pairs = firsts[own], seconds[own], z[own]
        table_influences(found.counts, squares, *found.tables, on_thresholds, *pairs, on_pairs, variances[own])

    run_all(share, *_in_shares(len(z), len(on_pairs)))
    items, ranks = np.nonzero(codes[:width] < categories[:, None] - 1)
    places: np.ndarray = offsets.diagonal()[:, None] + np.minimum(codes, levels[:, None] - 1) * (levels[:, None] + 1)
    threshold_variances = (on_thresholds[items, ranks] ** 2 * squares[places][items]).sum(axis=1)
    starts = len(on_pairs) + (items * width + ranks) * (width + 1)
    i, j = found.firsts, found.seconds
    addresses = np.concatenate(
        [
            np.stack([items, items, 0 * items, starts, levels[items]], axis=1),
            np.stack([i, j, levels[j], offsets[i, j], levels[i] * levels[j]], axis=1),
        ]
    )
    pair_variances = np.zeros(len(i))
    pair_variances[wanted] = variances
    tables = np.concatenate([on_pairs, on_thresholds.ravel()])
    return Lookups(tables, addresses, np.concatenate([threshold_variances, pair_variances]))
