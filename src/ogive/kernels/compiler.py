"""How kernels are compiled: on first use, cached on disk, and free of the interpreter lock."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

from ogive.progress import doing

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-add only: the normal functions depend on the order of their sums.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


@cache
def _sources() -> str:
    """A kernel holds routines from other files, which Numba's own check would miss."""
    return sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))).hexdigest()


class _KernelCache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _sources()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, which is a quarter of a small run."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """A loop that Python calls."""
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """A part of a kernel. It is cached inside its callers."""
    return cast(Function, numba.njit(**_INNER)(function))


def formula(function: Function) -> Function:
    """A scalar routine that is always inlined, so that loops over it use vector instructions."""
    return cast(Function, numba.njit(forceinline=True, **_INNER)(function))


class _Announcer(event.Listener):
    """Tells the progress line while one of Ogive's kernels is being compiled."""

    def __init__(self) -> None:
        self._open: dict[int, list[AbstractContextManager[None]]] = {}

    def _blocks(self, happening: Any) -> list[AbstractContextManager[None]] | None:
        ours = str(happening.data["dispatcher"].py_func.__module__).startswith("ogive.")
        return self._open.setdefault(threading.get_ident(), []) if ours else None

    def on_start(self, happening: Any) -> None:
        if (blocks := self._blocks(happening)) is not None:
            blocks.append(doing("compiling for this machine (first use only)"))
            blocks[-1].__enter__()

    def on_end(self, happening: Any) -> None:
        if blocks := self._blocks(happening):
            blocks.pop().__exit__(None, None, None)


event.register("numba:compile", _Announcer())
