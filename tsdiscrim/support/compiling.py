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
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

_LANES_DIGEST = hashlib.sha256(
    resources.files("tsdiscrim.support").joinpath("lanes.py").read_bytes()
).hexdigest()


class _CacheFiles(IndexDataCacheFile):
    """A kernel's index and code on disk. What is damaged or outdated counts as missing.

    numba writes the index first, so after a failed write it may point at older code. The code
    therefore carries what it was compiled from.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file fails in many ways
            stamp, saved_key, data = super().load(key)
            if (stamp, saved_key) == (self._source_stamp, key):
                return data
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return super()._load_index()
        return {}


class _Cache(FunctionCache):
    """numba's cache on disk, but one that a change to `lanes` outdates, and that may fail."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CacheFiles(self.cache_path, self._impl.filename_base, stamp)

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
