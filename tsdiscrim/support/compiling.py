"""How every kernel is compiled.

A kernel calls only kernels of its own file, and `lanes`: the cache notices no edits elsewhere.
Hot loops index with unsigned integers or over slices: the test for a negative index would keep
LLVM from vectorising them.
"""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from importlib import resources
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_LANES_DIGEST = hashlib.sha256(
    resources.files("tsdiscrim.support").joinpath("lanes.py").read_bytes()
).hexdigest()


class _Cache(FunctionCache):
    """numba's cache on disk, but one that a change to `lanes` outdates, and that may fail."""

    def _index_key(self, *arguments: Any) -> tuple[Any, ...]:
        return (*super()._index_key(*arguments), _LANES_DIGEST)

    def _guard_against_spurious_io_errors(self) -> AbstractContextManager[None]:
        return suppress(OSError)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a serial function that releases the GIL, cached on disk where that is possible."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError, OSError, ValueError):  # numba found no folder for its cache
        compiled._cache = _Cache(function)
    return compiled


def bare_kernel(function: Function, **options: Any) -> Function:
    """Compile a kernel that allocates nothing, and so is spared counting references to arrays."""
    return kernel(function, _nrt=False, **options)


def inlined_kernel(function: Function) -> Function:
    """Compile a bare kernel into its callers, for steps so short that a call would show."""
    return bare_kernel(function, forceinline=True, no_cpython_wrapper=True)


def summing_kernel(function: Function) -> Function:
    """Compile a bare kernel whose sums may be regrouped into vector lanes, with NaN intact."""
    return bare_kernel(function, fastmath={"reassoc", "contract"})
