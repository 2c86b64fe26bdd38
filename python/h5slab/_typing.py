"""Short names for annotations."""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]

FileId: TypeAlias = tuple[int, int]  # Device and inode.
Identity: TypeAlias = tuple[int, int, int]  # Those, and an object's address.
StampFields: TypeAlias = tuple[int, int, int, int, int, int, int, tuple[int, ...]]  # See Stamp.

# A name is bytes only if it is not UTF-8.
Name: TypeAlias = str | bytes
