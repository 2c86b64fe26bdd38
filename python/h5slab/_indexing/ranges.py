"""Ranges of rows, one after another."""

from typing import Any

import numpy as np

from .._core import Space
from .._typing import Array, Shape
from .selection import Preselected, Selection


def select_ranges(starts: Any, stops: Any, extent: Shape) -> tuple[Selection, Array]:
    """Returns the ranges' rows, and the offsets at which each starts and the last ends."""
    if not extent:
        raise TypeError("a dataset without axes has no rows")
    starts, stops = _bounds(starts, "starts", extent[0]), _bounds(stops, "stops", extent[0])
    if len(starts) != len(stops):
        raise ValueError(f"there are {len(starts)} starts, and {len(stops)} stops")
    space = Space(extent)
    space.select_ranges(starts, stops)
    offsets = np.zeros(len(starts) + 1, np.int64)
    np.cumsum(stops - starts, out=offsets[1:])
    return Preselected(space, (int(offsets[-1]), *extent[1:])), offsets


def _bounds(given: Any, name: str, length: int) -> Array:
    bounds = np.asarray(given)
    if bounds.ndim != 1:
        raise ValueError(f"expected {name} of one dimension, found the shape {bounds.shape}")
    if bounds.size > 0 and bounds.dtype.kind not in "iu":
        raise TypeError(f"expected {name} to be integers, found {bounds.dtype}")
    for bound in (bounds.min(), bounds.max()) if bounds.size > 0 else ():
        if not 0 <= int(bound) <= length:
            raise IndexError(f"expected {name} from 0 to {length}, found {bound}")
    return np.ascontiguousarray(bounds, np.int64)
