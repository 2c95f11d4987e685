"""Acting as an array, for containers that know more than their values."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

_ELEMENTWISE = {np.copy, np.clip, np.round, np.around, np.nan_to_num, np.where, np.cumsum}


class ArrayLike(NDArrayOperatorsMixin):
    """Arithmetic keeps what the container knows. Whatever changes its shape gives plain arrays."""

    values: Any

    def to_numpy(self) -> Any:
        """Return the plain values, without a copy."""
        return self.values

    def _with_values(self, values: Any) -> Self:
        """Return other values of the same shape, with all that is known of these."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), values=values)
        return other

    def astype(self, dtype: Any, copy: bool = True) -> Self:
        """Return the values in another type."""
        return self._apply(lambda values: values.astype(dtype, copy=copy), [self])

    def copy(self) -> Self:
        """Return a copy of the values."""
        return self._apply(np.array, [self])

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))  # type: ignore[index]

    def __setitem__(self, key: Any, values: Any) -> None:
        self.values[key] = _unwrap(values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)

    def __getattr__(self, name: str) -> Any:
        """Lend an array's other attributes, such as `T`, `dtype` and `mean`."""
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        if name in ("clip", "round"):
            return lambda *arguments, **options: getattr(np, name)(self, *arguments, **options)
        return getattr(np.asarray(self), name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        function = getattr(ufunc, method)
        if method != "__call__" or ufunc.nout > 1 or ufunc.signature:
            return function(*_unwrap(inputs), **{k: _unwrap(v) for k, v in options.items()})
        if (outputs := options.pop("out", None)) is None:
            return self._apply(lambda *values: function(*values, **options), inputs)
        self._apply(lambda out, *values: function(*values, out=out, **options), outputs + inputs)
        return outputs[0]

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        options = {name: _unwrap(value) for name, value in options.items()}
        if function in _ELEMENTWISE:
            return self._apply(lambda *values: function(*values, **options), inputs)
        return function(*_unwrap(inputs), **options)

    def _apply(self, function: Callable[..., Any], inputs: Any) -> Any:
        """Call a function of arrays. Keep the rest, if the inputs agree on it."""
        result = function(*_unwrap(inputs))
        others = [other for other in inputs if isinstance(other, ArrayLike)]
        is_alike = all(other.channels == self.channels for other in others)
        is_numbers = isinstance(result, np.ndarray) and result.dtype != bool
        keeps = is_alike and is_numbers and result.shape == self.shape
        return self._with_values(result) if keeps else result


def _unwrap(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [*map(_unwrap, value)] if isinstance(value, list) else (*map(_unwrap, value),)
    return np.asarray(value) if isinstance(value, ArrayLike) else value
