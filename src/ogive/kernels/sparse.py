"""Products with a matrix stored by rows. A row may name a column twice, and the entries then add."""

from ogive.arrays import Floats, Ints
from ogive.kernels.compiler import kernel


@kernel
def add_gram(starts: Ints, columns: Ints, values: Floats, weights: Floats, out: Floats) -> None:
    """out += A' diag(weights) A."""
    for row in range(len(weights)):
        for first in range(starts[row], starts[row + 1]):
            weighted = weights[row] * values[first]
            for second in range(starts[row], starts[row + 1]):
                out[columns[first], columns[second]] += weighted * values[second]


@kernel
def add_cross(starts: Ints, columns: Ints, values: Floats, dense: Floats, out: Floats) -> None:
    """out += A' dense."""
    for row in range(len(dense)):
        source = dense[row]
        for entry in range(starts[row], starts[row + 1]):
            value, target = values[entry], out[columns[entry]]
            for k in range(len(source)):
                target[k] += value * source[k]


@kernel
def quadratic_forms(columns: Ints, values: Floats, matrix: Floats, out: Floats) -> None:
    """out[r] = a' matrix a, where a has `values[r]` in `columns[r]`. A zero value never touches the matrix."""
    for row in range(len(out)):
        total = size = 0.0
        for first in range(columns.shape[1]):
            if values[row, first] != 0:
                for second in range(columns.shape[1]):
                    if values[row, second] != 0:
                        entry = matrix[columns[row, first], columns[row, second]]
                        total += values[row, first] * values[row, second] * entry
                        size += abs(values[row, first] * values[row, second] * entry)
        out[row] = 0.0 if total < 1e-13 * size else total  # Slopes may cancel, as in a variance standardised to 1.


@kernel
def gather_rows(places: Ints, rows: Floats, out: Floats) -> None:
    """out[r] is the sum of `rows[places[r]]`."""
    for row in range(len(out)):
        target, source = out[row], rows[places[row, 0]]
        for k in range(len(target)):
            target[k] = source[k]
        for place in range(1, places.shape[1]):
            source = rows[places[row, place]]
            for k in range(len(target)):
                target[k] += source[k]
