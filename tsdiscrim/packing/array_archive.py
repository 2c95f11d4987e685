"""Reading arrays from an `.npz` file that may be damaged."""

import math
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy

from tsdiscrim.support.checks import check_unpacked_size


class ArrayArchive:
    """Hands out arrays only after checking their type and shape, and before that their size."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        check_unpacked_size(archive)

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._archive.namelist()

    def read(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """Return an array of this type and shape, where None is any size. It holds no NaN."""
        if name not in self:
            raise ValueError(f"the array {name!r} is missing")
        member = self._archive.getinfo(f"{name}.npy")
        with self._archive.open(member) as file:
            if npy.read_magic(file) != (1, 0):
                raise ValueError(f"the array {name!r} has an unknown encoding")
            found, _, found_type = npy.read_array_header_1_0(file)
            fits = len(found) == len(shape) and all(
                wanted in (None, size) for wanted, size in zip(shape, found, strict=True)
            )
            if not fits or found_type != np.dtype(dtype):
                raise ValueError(
                    f"the array {name!r} is {found_type} of shape {found}, but should be "
                    f"{np.dtype(dtype)} of shape {shape}"
                )
            if math.prod(found) * found_type.itemsize != member.file_size - file.tell():
                raise ValueError(f"the array {name!r} does not have the size that it declares")
            file.seek(0)
            array = npy.read_array(file, allow_pickle=False)
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise ValueError(f"the array {name!r} holds NaN")
        return np.array(array, order="C", copy=None)

    def read_finite(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """Like `read`, and refuse infinity too."""
        array = self.read(name, dtype, *shape)
        if not np.isfinite(array).all():
            raise ValueError(f"the array {name!r} holds infinity")
        return array

    def read_optional(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray | None:
        """Like `read_finite`, and None if there is no such array."""
        return self.read_finite(name, dtype, *shape) if name in self else None

    def read_integer(self, name: str) -> int:
        """Return a single integer."""
        return int(self.read(name, np.int64))
