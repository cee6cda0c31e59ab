"""One group's means and covariances when every variable is continuous."""

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data.coding import Cases
from ogive.errors import DataError
from ogive.ir.layout import Layout
from ogive.numerics import linear
from ogive.numerics.incomplete import IncompleteCases
from ogive.numerics.influence import ProductInfluence, StoredInfluence
from ogive.stages.sample import GroupSample, Influences


def _too_sparse(where: str) -> DataError:
    cause = f"The means and covariances{where} cannot be estimated: too few cases answer the variables together."
    return DataError(cause, "Leave out the variables with most missing values, or any that others determine exactly.")


def _incomplete(numbers: Floats, cases: Cases, layout: Layout, where: str) -> GroupSample:
    """Maximum likelihood from all the values that there are, which divides by N."""
    incomplete = IncompleteCases(layout, numbers, cases.row_weights)
    if (statistics := incomplete.saturated()) is None:
        raise _too_sparse(where)
    observed: Flags = layout.pack(np.ones(len(numbers)), 1.0 * incomplete.is_seen_together) > 0

    def influences() -> Influences:
        inverse = linear.inverse(incomplete.information(statistics)[np.ix_(observed, observed)])
        if inverse is None:
            raise _too_sparse(where)
        rows = np.zeros((layout.size, numbers.shape[1]))
        rows[observed] = inverse @ incomplete.scores(statistics)[observed]
        return Influences(StoredInfluence(rows))

    return GroupSample(statistics, observed, cases.size, influences, incomplete=incomplete)


def continuous_statistics(cases: Cases, layout: Layout, has_gaps: bool, where: str) -> GroupSample:
    """`has_gaps` is of all the groups, so that they share one likelihood."""
    numbers = np.concatenate([cases.numbers, cases.covariates])
    if has_gaps:
        return _incomplete(numbers, cases, layout, where)
    means = numbers @ cases.row_weights / cases.size
    deviations = numbers - means[:, None]
    products = (deviations if cases.weights is None else deviations * cases.weights) @ deviations.T
    return GroupSample(
        layout.pack(means[: layout.locations.stop], products / (cases.size - 1)),
        np.ones(layout.size, bool),
        cases.size,
        lambda: Influences(ProductInfluence(layout, deviations, products / cases.size, cases.size)),
    )
