"""What every fitting engine hands on, and every derived figure is made from."""

from typing import NamedTuple

from ogive.arrays import Flags, Floats
from ogive.ir.analysis import Analysis
from ogive.ir.model import Model
from ogive.numerics.solution import Solution


class Estimates(NamedTuple):
    """`held` marks the free parameters that lie on a bound. `runaways` are items whose loadings grow without end."""

    solution: Solution
    free: Floats
    covariance: Floats | None
    held: Flags
    converged: bool
    runaways: list[str]

    @property
    def model(self) -> Model:
        return self.solution.model


def reported_model(analysis: Analysis, invariance: str | None) -> Model | None:
    """After invariance steps, a result reports one of the levels."""
    return next((level.model for level in analysis.levels if level.name == invariance), analysis.model)
