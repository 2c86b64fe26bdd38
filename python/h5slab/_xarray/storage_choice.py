"""Chooses a new variable's chunks and filters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .._dtypes.initial_contents import to_shape
from .._objects.storage_keywords import Filter
from .._typing import Shape
from .encoded_variables import EncodedVariable
from .filter_encoding import filters_of

_MOST_CHUNK_NBYTES = 1 << 20
_LEAST_GROWING_NBYTES = 4 << 10


class Storage(NamedTuple):
    chunks: Shape  # It is () for a contiguous dataset.
    filters: list[Filter]


def storage_for(variable: EncodedVariable, unlimited: Sequence[bool]) -> Storage:
    """Follows the encoding. What the caller gave must fit, and what a file left only guides."""
    if not unlimited:
        return Storage((), [])
    encoding = variable.encoding
    # The netCDF library refuses filters on strings.
    filters = [] if variable.dtype.hasobject else filters_of(encoding, variable.dtype)
    chunks = _wanted_chunks(variable, unlimited)
    if not (chunks or filters or any(unlimited)):
        return Storage((), [])
    if variable.is_encoding_given and encoding.get("contiguous"):
        raise ValueError("a contiguous variable has no chunks, filters or unlimited dimensions")
    return Storage(chunks or _default_chunks(variable, unlimited), filters)


def _wanted_chunks(variable: EncodedVariable, unlimited: Sequence[bool]) -> Shape:
    encoding = variable.encoding
    if encoding.get("chunksizes") is None:
        return ()
    chunks, shape = to_shape(encoding["chunksizes"]), variable.shape
    fits = len(chunks) == len(shape) and all(
        chunk > 0 and (grows or chunk <= length)
        for chunk, length, grows in zip(chunks, shape, unlimited, strict=True)
    )
    if not variable.is_encoding_given:
        return chunks if fits and encoding.get("original_shape", shape) == shape else ()
    if not fits:
        raise ValueError(f"chunksizes of {chunks} do not fit the shape {shape}")
    return chunks


def _default_chunks(variable: EncodedVariable, unlimited: Sequence[bool]) -> Shape:
    """Halves the variable, or a block of its Dask array, until it is small enough.

    Unlimited axes go first, so that appending a record rewrites little.
    """
    chunks = [max(length, 1) for length in getattr(variable.values, "chunksize", variable.shape)]

    def nbytes() -> int:
        return math.prod(chunks) * variable.dtype.itemsize

    while nbytes() > _MOST_CHUNK_NBYTES:
        axes = (axis for axis, length in enumerate(chunks) if length > 1)
        longest = max(axes, key=lambda axis: (unlimited[axis], chunks[axis]))
        chunks[longest] = (chunks[longest] + 1) // 2
    if any(unlimited):
        chunks[unlimited.index(True)] *= max(_LEAST_GROWING_NBYTES // nbytes(), 1)
    return tuple(chunks)
