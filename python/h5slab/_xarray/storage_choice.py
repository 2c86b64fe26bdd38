"""Chooses a new variable's chunks and filters."""

import math
from collections.abc import Sequence
from typing import Any

from .._dtypes.initial_contents import to_shape
from .._typing import Shape
from .encoded_variables import EncodedVariable
from .filter_encoding import filter_keywords

_MOST_CHUNK_NBYTES = 1 << 20
_LEAST_GROWING_NBYTES = 4 << 10


def storage_for(variable: EncodedVariable, unlimited: Sequence[bool]) -> dict[str, Any]:
    """Returns keywords for `create_dataset`, or none for a contiguous dataset.

    An encoding that the caller gave must fit. One that a file left only guides.
    """
    if not unlimited:
        return {}
    encoding = variable.encoding
    # The netCDF library refuses filters on strings.
    filters = {} if variable.dtype.hasobject else filter_keywords(encoding, variable.dtype)
    chunks = _wanted_chunks(variable, unlimited)
    if not (chunks or filters or any(unlimited)):
        return {}
    if variable.is_encoding_given and encoding.get("contiguous"):
        raise ValueError("a contiguous variable has no chunks, filters or unlimited dimensions")
    return {"chunks": chunks or _default_chunks(variable, unlimited), **filters}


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
