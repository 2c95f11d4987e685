"""How every kernel is compiled.

A kernel calls only kernels of its own file, because numba's cache does not notice edits elsewhere.
The exception is `lanes`: after editing it, delete the `__pycache__` folders.
Hot loops index with unsigned integers or over slices: the test for a negative index would keep
LLVM from vectorising them.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile a serial function that releases the GIL, cached on disk where that is possible."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no writable folder for its cache
        return numba.njit(**options)(function)


def bare_kernel(function: Function, **options: Any) -> Function:
    """Compile a kernel that allocates nothing, and so is spared counting references to arrays."""
    return kernel(function, _nrt=False, **options)


def inlined_kernel(function: Function) -> Function:
    """Compile a bare kernel into its callers, for steps so short that a call would show."""
    return bare_kernel(function, forceinline=True)


def summing_kernel(function: Function) -> Function:
    """Compile a bare kernel whose sums may be regrouped into vector lanes, with NaN intact."""
    return bare_kernel(function, fastmath={"reassoc", "contract"})
