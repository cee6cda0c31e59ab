"""Two-way tables of ordinal items, their polychoric correlations, and each cell's influence on them.

Item i has `categories[i]` categories, and `levels[i]` codes: one more if some answers are missing. The table of items
i >= j starts at `offsets[i, j]` of one flat array, with a row for each of i's codes. `thresholds` and `shares`, the
categories' proportions, have a row for each item.
"""

import math

import numpy as np

from ogive.arrays import Bytes, Floats, Ints
from ogive.kernels import bivariate as b
from ogive.kernels.compiler import kernel, routine

ESTIMATED, EMPTY_CELL, UNOBSERVED = range(3)


@kernel
def count_tables(
    bundles: Bytes,
    members: Ints,
    digits: Bytes,
    levels: Ints,
    weights: Floats,
    offsets: Ints,
    first: int,
    stride: int,
    tables: Floats,
) -> None:
    """Add up the tables of every `stride`th bundle with those before it.

    A bundle codes the answers to the items from `members[a]` to `members[a + 1]` as one byte, which `digits` decodes.
    One pass over the cases then serves every pair of items from two bundles. `weights` is empty if all are 1.
    """
    width = digits.shape[1]
    joint, partial = np.empty(width * width), np.empty(width * width)
    for a in range(first, len(bundles), stride):
        for c in range(a + 1):
            rows = columns = 1
            for i in range(members[a], members[a + 1]):
                rows *= levels[i]
            for j in range(members[c], members[c + 1]):
                columns *= levels[j]
            for cell in range(rows * columns):
                joint[cell] = 0.0
            left, right, step = bundles[a], bundles[c], np.uintp(columns)
            if len(weights):
                for case in range(len(left)):
                    joint[left[case] * step + right[case]] += weights[case]
            else:
                for case in range(len(left)):
                    joint[left[case] * step + right[case]] += 1.0
            for j in range(members[c], members[c + 1]):
                count = levels[j]
                for cell in range(rows * count):
                    partial[cell] = 0.0
                for column in range(columns):
                    for row in range(rows):
                        partial[np.uintp(row * count + digits[j, column])] += joint[np.uintp(row * columns + column)]
                for i in range(members[a] if a > c else j, members[a + 1]):
                    for row in range(rows):
                        start = offsets[i, j] + digits[i, row] * count
                        for v in range(count):
                            tables[np.uintp(start + v)] += partial[np.uintp(row * count + v)]


@routine
def _load(
    table: Floats,
    stride: int,
    i: int,
    j: int,
    categories: Ints,
    thresholds: Floats,
    shares: Floats,
    points: Floats,
    corners: Ints,
    cells: Floats,
) -> tuple[int, int]:
    """Describe the table's filled cells as rectangles. Returns how many corners and rectangles there are."""
    rows, columns = categories[i] - 1, categories[j] - 1
    count, size = rows * columns, 0
    for u in range(rows + 1):
        for v in range(columns + 1):
            here = u * columns + v
            if u < rows and v < columns:
                points[b.H, here], points[b.K, here] = thresholds[i, u], thresholds[j, v]
            if table[u * stride + v] > 0:
                corners[size, 0] = here if u < rows and v < columns else count
                corners[size, 1] = here - 1 if u < rows and v > 0 else count
                corners[size, 2] = here - columns if u > 0 and v < columns else count
                corners[size, 3] = here - columns - 1 if u > 0 and v > 0 else count
                corners[size, 4], corners[size, 5] = u, v
                cells[b.INDEPENDENT, size] = shares[i, u] * shares[j, v]
                cells[b.WEIGHT, size] = table[u * stride + v]
                size += 1
    return count, size


@routine
def _share_out(table: Floats, stride: int, rows: int, columns: int, addition: float, mended: Floats) -> bool:
    """Spread the addition over the empty cells as independence would. False if one item determines the other."""
    by_row, by_column = np.zeros(rows), np.zeros(columns)
    total = expected = 0.0
    filled = used_rows = used_columns = 0
    for cell in range(rows * columns):
        u, v = cell // columns, cell % columns
        mended[cell] = table[u * stride + v]
        if mended[cell] > 0:
            filled += 1
            used_rows += by_row[u] == 0
            used_columns += by_column[v] == 0
            by_row[u] += mended[cell]
            by_column[v] += mended[cell]
            total += mended[cell]
    for cell in range(rows * columns):
        expected += 0.0 if mended[cell] > 0 else by_row[cell // columns] * by_column[cell % columns] / total
    share = addition / expected if addition < expected else 1.0
    for cell in range(rows * columns):
        if mended[cell] == 0:
            mended[cell] = share * by_row[cell // columns] * by_column[cell % columns] / total
    return filled > used_rows and filled > used_columns


@kernel
def solve_tables(
    tables: Floats,
    offsets: Ints,
    levels: Ints,
    categories: Ints,
    thresholds: Floats,
    shares: Floats,
    addition: float,
    firsts: Ints,
    seconds: Ints,
    z: Floats,
    status: Ints,
) -> None:
    """Estimate z = atanh(rho) for each pair, given the thresholds (Olsson 1979).

    The one empty cell of a 2x2 table gets `addition`, with the margins kept, or its count under independence if
    that is less. A larger table's empty cells share it only if the estimate would otherwise be 1 or -1, and neither
    item determines the other. A pair is unobserved unless both items vary among the cases that answered both.
    """
    most = shares.shape[1] * shares.shape[1]
    points, cells = np.empty((b.POINT_ROWS, most)), np.empty((b.CELL_ROWS, most))
    corners, mended = np.empty((most, 6), np.uint32), np.empty(most)
    for pair in range(len(z)):
        i, j = firsts[pair], seconds[pair]
        table, stride = tables[offsets[i, j] :], levels[j]
        count, size = _load(table, stride, i, j, categories, thresholds, shares, points, corners, cells)
        first_varies = second_varies = False
        for cell in range(1, size):
            first_varies |= corners[cell, 4] != corners[0, 4]
            second_varies |= corners[cell, 5] != corners[0, 5]
        z[pair], status[pair] = 0.0, ESTIMATED
        if not (first_varies and second_varies):
            status[pair] = UNOBSERVED
            continue
        if count == 1 and size == 3:
            status[pair], empty, total = EMPTY_CELL, 0, 0.0
            for cell in range(4):
                mended[cell] = table[cell // 2 * stride + cell % 2]
                total += mended[cell]
                if mended[cell] == 0:
                    empty = cell
            expected = mended[empty ^ 1] * mended[empty ^ 2] / total
            added = addition if addition < expected else expected
            for cell in range(4):
                mended[cell] += added if cell == empty or cell == 3 - empty else -added
            count, size = _load(mended, categories[j], i, j, categories, thresholds, shares, points, corners, cells)
        z[pair] = b.maximise(points, count, corners, cells, size)
        if math.isinf(z[pair]) and count > 1:
            if not _share_out(table, stride, categories[i], categories[j], addition, mended):
                continue
            count, size = _load(mended, categories[j], i, j, categories, thresholds, shares, points, corners, cells)
            z[pair], status[pair] = b.maximise(points, count, corners, cells, size), EMPTY_CELL


@kernel
def table_influences(
    tables: Floats,
    squares: Floats,
    offsets: Ints,
    levels: Ints,
    categories: Ints,
    thresholds: Floats,
    shares: Floats,
    threshold_influences: Floats,
    firsts: Ints,
    seconds: Ints,
    z: Floats,
    influences: Floats,
    variances: Floats,
) -> None:
    """Tabulate a case's influence on each correlation (Muthén 1984, with outer products of scores).

    With s the score for rho and t_k the influence on threshold k, it is (s - sum_k A_k t_k) / sum(s^2), where A_k
    sums s times the pair's score for threshold k. `threshold_influences[i, k, u]` is t_k at code u. The variance
    sums the squared influences with `squares`, the tables of squared weights.
    """
    width = shares.shape[1]
    points, cells = np.empty((b.POINT_ROWS, width * width)), np.empty((b.CELL_ROWS, width * width))
    corners, sums, shifts = np.empty((width * width, 6), np.uint32), np.empty((2, width + 1)), np.empty((2, width + 1))
    for pair in range(len(z)):
        i, j = firsts[pair], seconds[pair]
        start, stride = offsets[i, j], levels[j]
        count, size = _load(tables[start:], stride, i, j, categories, thresholds, shares, points, corners, cells)
        b.differentiate(points, count, corners, cells, size, z[pair])
        for k in range(width + 1):
            sums[0, k] = sums[1, k] = shifts[0, k] = shifts[1, k] = 0.0
        information = 0.0
        for cell in range(size):
            weighted = cells[b.WEIGHT, cell] * cells[b.SCORE, cell]
            information += weighted * cells[b.SCORE, cell]
            influences[start + corners[cell, 4] * stride + corners[cell, 5]] = cells[b.SCORE, cell]
            for side in range(2):
                category = corners[cell, 4 + side]
                sums[side, category + 1] += weighted * cells[b.H_HIGH_EDGE + 2 * side, cell]
                sums[side, category] -= weighted * cells[b.H_LOW_EDGE + 2 * side, cell]
        for side in range(2):
            item = j if side else i
            for k in range(categories[item] - 1):
                cross = sums[side, k + 1] * math.exp(-0.5 * thresholds[item, k] * thresholds[item, k])
                for u in range(categories[item]):
                    shifts[side, u] += cross * threshold_influences[item, k, u] / math.sqrt(2 * math.pi)
        variance = 0.0
        for u in range(levels[i]):
            for v in range(stride):
                at = start + u * stride + v
                influences[at] = (influences[at] - shifts[0, u] - shifts[1, v]) / information
                variance += squares[at] * influences[at] * influences[at]
        variances[pair] = variance


@kernel
def look_up(
    codes: Bytes, tables: Floats, addresses: Ints, factors: Floats, places: Ints, start: int, out: Floats
) -> None:
    """Fill rows `places` of `out` with table entries times `factors`, for the cases from `start` on.

    A row of `addresses` holds two items, the length of their table's rows, its offset and its size.
    """
    scaled = np.empty(1 << 16, out.dtype)
    for row in range(len(places)):
        for cell in range(addresses[row, 4]):
            scaled[cell] = tables[addresses[row, 3] + cell] * factors[row]
        left, right = codes[addresses[row, 0], start:], codes[addresses[row, 1], start:]
        stride, target = np.uintp(addresses[row, 2]), out[places[row]]
        for case in range(len(target)):
            target[case] = scaled[left[case] * stride + right[case]]
