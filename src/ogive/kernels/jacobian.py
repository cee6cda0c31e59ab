"""The derivatives of one group's implied statistics, as a sparse matrix.

A change in any path, covariance or mean adds something to one variable, its target. That moves observed variable i by
its total effect u_i, so it changes the covariance of i and j by u_i v_j + u_j v_i, and i's mean and slopes by u_i
times further entries of v. The vector v is a row of `basis`. A statistic of an ordinal variable is also multiplied by
its scale d_i, so it changes by itself times d log d_i; a derived scale has d log d_i = -d_i^2 u_i v_i.
"""

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.kernels.compiler import kernel

# The columns of `terms`. A threshold's SOURCE is its statistic; any other term's is its row of the basis.
KIND, TARGET, SOURCE, COLUMN = range(4)
STRUCTURAL, THRESHOLD, SCALE = range(3)


@kernel
def moment_jacobian(
    terms: Ints,
    multipliers: Floats,
    effects: Floats,
    basis: Floats,
    scales: Floats,
    scale_is_derived: Flags,
    owners: Ints,
    partners: Ints,
    signs: Floats,
    statistics: Floats,
    starts: Ints,
) -> tuple[Ints, Floats]:
    """Statistic r is signs[r] times entry partners[r] of its owner's moments, scaled. Fills the rows' `starts`."""
    observed = len(scales)
    reach, bounds, count = np.empty(observed * len(terms), np.int64), np.empty(observed + 1, np.int64), 0
    for i in range(observed):
        bounds[i] = count
        for t in range(len(terms)):
            reach[count] = t
            count += effects[i, terms[t, TARGET]] != 0 if terms[t, KIND] == STRUCTURAL else terms[t, TARGET] == i
    bounds[observed], most = count, 0
    for r in range(len(owners)):
        i, j = owners[r], partners[r]
        most += bounds[i + 1] - bounds[i] + (bounds[j + 1] - bounds[j] if j < observed else 0)
    columns, values, count = np.empty(most, np.uint32), np.empty(most), 0
    for r in range(len(owners)):
        starts[r] = count
        for side in range(2 if partners[r] < observed else 1):
            i, j = (partners[r], owners[r]) if side else (owners[r], partners[r])
            factor = signs[r] * scales[i] * (scales[j] if j < observed else 1.0)
            shrink = statistics[r] * scales[i] * scales[i] if scale_is_derived[i] else 0.0
            for entry in range(bounds[i], bounds[i + 1]):
                t = reach[entry]
                source = terms[t, SOURCE]
                if terms[t, KIND] == STRUCTURAL:
                    value = effects[i, terms[t, TARGET]] * (factor * basis[source, j] - shrink * basis[source, i])
                elif terms[t, KIND] == SCALE:
                    value = statistics[r] / scales[i]
                else:
                    value = scales[i] if source == r else 0.0
                if value != 0:
                    columns[count], values[count] = terms[t, COLUMN], value * multipliers[t]
                    count += 1
    starts[len(owners)] = count
    return columns[:count], values[:count]
