"""A fitted model of any estimator, as response curves with every value fixed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.errors import SpecError, listing
from ogive.ir.analysis import Variable
from ogive.ir.model import Key, Model, Parameter, in_group
from ogive.ir.names import written
from ogive.numerics.marginal.terms import Terms
from ogive.numerics.solution import GroupSolution, Solution


def _pair_factors(values: dict[Key, float], model: Model, group: int) -> Iterator[str]:
    """Put a small factor in the place of each covariance between two items' residuals."""
    items, variances = set(model.observed) - set(model.covariates), dict(values)
    for key in [
        key for key in values if key.kind == "covariance" and not key.is_variance and {key.source, key.target} <= items
    ]:
        if not (covariance := values.pop(key)):
            continue
        name, spreads = key.name, [Key("covariance", item, item, 0, group) for item in (key.source, key.target)]
        values[Key("covariance", name, name, 0, group)] = 1.0
        for own, other, sign in zip(spreads, spreads[::-1], (1.0, covariance), strict=True):
            shared = abs(covariance) * abs(variances[own] / variances[other]) ** 0.5
            values[Key("path", name, own.target, 0, group)] = math.copysign(shared**0.5, sign)
            values[own] -= shared
        yield name


@dataclass(frozen=True, eq=False)
class Measurement:
    """One group's curves, and the scale on which its factors are reported."""

    solution: Solution
    items: Sequence[Variable]
    group: int
    is_standardised: bool = True

    @property
    def own(self) -> GroupSolution:
        return self.solution.groups[self.group]

    @cached_property
    def _fixed(self) -> Model:
        model = self.solution.model
        keys = [model.parameters[row].key for row in self.own.rows.tolist()]
        values = dict(zip(keys, self.own.entries.values.tolist(), strict=False))
        for name, shift in zip(model.observed, self.solution.shifts[self.group].tolist(), strict=True):
            mean = Key("mean", "", name, 0, self.group)
            values[mean] = values.get(mean, 0.0) + shift
        factors = (*model.factors, *_pair_factors(values, model, self.group))
        if wrong := [
            written(key.target)
            for key, value in values.items()
            if key.is_variance and (value < 0 or (value == 0 and key.target in model.observed))
        ]:
            cause = f"The model leaves no variance to {listing(wrong, 4)}{in_group(model.groups[self.group])}"
            remedy = "Unless that is meant, see the model's warnings and its residual covariances."
            raise SpecError(f"{cause}, so it has no response curves to score by.", remedy)
        return replace(
            model, factors=factors, parameters=tuple(Parameter(key, "fixed", value) for key, value in values.items())
        )

    @cached_property
    def terms(self) -> Terms:
        if not all(self.solution.moments.engine.layout.location_counts):
            raise SpecError(
                "Scores need the items' means and thresholds.", "Give `means` and `thresholds` in the spec."
            )
        return Terms(self._fixed, self.group, self.items)

    @cached_property
    def _values(self) -> Floats:
        return np.array([entry.value for entry in self._fixed.parameters])

    @cached_property
    def natural(self) -> Floats:
        if (natural := self.terms.natural(self._values[None])) is None:
            raise SpecError(
                "The solution is improper, so it gives no scores.", "Mend the model first: see its warnings."
            )
        return np.ascontiguousarray(natural[0])

    @cached_property
    def _scale(self) -> tuple[Floats, Floats]:
        model, reference = self.solution.model, self.solution.groups[0]
        places = [model.positions[name] for name in model.factors]
        deviations = np.sqrt(reference.covariances.diagonal()[places])
        return reference.means.values[places], np.where(deviations > 0, deviations, 1.0)

    @cached_property
    def readout(self) -> Floats:
        """Each factor, standardised as in the reference group, as a linear function of (dimensions, known, 1)."""
        terms, factors = self.terms, self.solution.model.factors
        variables = [*terms.dimensions, *terms.known, ""]
        rows = np.zeros((len(factors), len(variables)))
        for row, name in zip(rows, factors, strict=True):
            for variable, entries in [(name, ())] if name in terms.dimensions else terms.factoring.equations[name]:
                row[variables.index(variable)] += self._values[list(entries)].prod()
        if not self.is_standardised:  # Utilities stay on the scale that they share.
            return rows
        rows[:, -1] -= self._scale[0]
        return np.asarray(rows / self._scale[1][:, None])

    @cached_property
    def typical(self) -> Floats:
        """The known variables at the group's means."""
        at = self.solution.model.positions
        means = self.own.means.values.copy()
        means[self.own.engine.conditioned] = self.own.covariate_means
        return np.asarray(means[[at[name] for name in self.terms.known]])
