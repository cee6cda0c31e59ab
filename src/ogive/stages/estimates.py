"""What every fitting engine hands on, and every derived figure is made from."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ogive.arrays import Flags, Floats
from ogive.ir.model import Key, Model
from ogive.numerics.moments import Moments
from ogive.numerics.solution import Solution
from ogive.stages.difference import General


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


class Extension(NamedTuple):
    """The score at the estimates, for the free parameters and then for some entries that are not free.

    Its `variance` is None where the information gives it.
    """

    pull: Floats
    information: Floats
    variance: Floats | None
    held: Flags


class Fit(Protocol):
    """`value` is the minimum, on the scale of a chi-square."""

    @property
    def value(self) -> float: ...

    @property
    def model(self) -> Model: ...

    @property
    def moments(self) -> Moments: ...

    @property
    def estimates(self) -> Estimates: ...

    @property
    def has_inference(self) -> bool: ...

    @property
    def as_general(self) -> General: ...

    def extended(self, keys: Sequence[Key]) -> Extension: ...
