"""Factor analysis and item response theory for binary and ordinal items."""

from importlib import import_module
from typing import TYPE_CHECKING

from ogive.errors import DataError, FitError, OgiveError, OgiveWarning, SpecError
from ogive.version import __version__

if TYPE_CHECKING:
    from ogive.api import Result, StudyResult, compare, fit, load, polychoric, run, simulate

__all__ = [
    "DataError",
    "FitError",
    "OgiveError",
    "OgiveWarning",
    "Result",
    "SpecError",
    "StudyResult",
    "__version__",
    "compare",
    "fit",
    "load",
    "polychoric",
    "run",
    "simulate",
]


def __getattr__(name: str) -> object:
    # The numerical libraries load on first use, so that `ogive --help` is instant.
    if name in __all__:
        return getattr(import_module("ogive.api"), name)
    raise AttributeError(f"module 'ogive' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
