"""Between h5py's keywords for chunks and filters, and the file's own terms."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._contents import to_shape
from ._core import UNLIMITED, Space
from ._typing import DType, Shape

Filter: TypeAlias = tuple[int, Sequence[int]]

DEFLATE, SHUFFLE, FLETCHER32, SZIP, SCALE_OFFSET, LZF = 1, 2, 3, 4, 6, 32000

_COMPRESSORS = {
    "gzip": DEFLATE,
    "lzf": LZF,
    "szip": SZIP,
    "lz4": 32004,
    "bitshuffle": 32008,
    "zstd": 32015,
}
_SZIP_CODINGS = {"ec": 4, "nn": 32}
_SCALE_DECIMALS, _SCALE_INTEGERS = 0, 2


def space_of(shape: Shape | None, maxshape: Any) -> Space:
    if shape is None:
        return Space.null()
    if maxshape is None:
        return Space(shape)
    limits = maxshape if np.iterable(maxshape) else (maxshape,)
    limits = to_shape([UNLIMITED if limit is None else limit for limit in limits])
    if len(limits) != len(shape) or any(map(operator.lt, limits, shape)):
        raise ValueError(f"maxshape {maxshape} does not cover the shape {shape}")
    return Space.growing(shape, limits)


def chunk_shape_of(chunks: Any, space: Space) -> Shape:
    """Empty if the library is to choose."""
    if chunks is None or isinstance(chunks, bool):
        return ()
    shape = to_shape(chunks)
    limits = space.max_shape or ()
    if len(shape) != len(limits) or 0 in shape or any(map(operator.gt, shape, limits)):
        raise ValueError(f"chunks of {shape} do not fit a dataset of the shape {space.shape}")
    return shape


def filters_of(
    dtype: DType, compression: Any, options: Any, shuffle: Any, fletcher32: Any, scaleoffset: Any
) -> list[Filter]:
    filters: list[Filter] = []
    if scaleoffset is not None and scaleoffset is not False:
        if fletcher32:
            raise ValueError("scaleoffset is lossy, so it cannot go with fletcher32")
        filters.append(_scale_offset(dtype, scaleoffset))
    if shuffle:
        filters.append((SHUFFLE, ()))
    if compression is not None and compression is not False:
        filters.append(_compressor(compression, options))
    elif options is not None:
        raise TypeError("compression_opts needs compression")
    if fletcher32:
        filters.append((FLETCHER32, ()))
    return filters


def describe_compression(filters: Mapping[int, Sequence[int]]) -> tuple[str | None, Any]:
    """h5py's `compression` and `compression_opts`."""
    if DEFLATE in filters:
        return "gzip", filters[DEFLATE][0]
    if LZF in filters:
        return "lzf", None
    if SZIP in filters:
        mask, pixels = filters[SZIP][:2]
        return "szip", ("ec" if mask & _SZIP_CODINGS["ec"] else "nn", pixels)
    is_other = any(number not in (SHUFFLE, FLETCHER32, SCALE_OFFSET) for number in filters)
    return ("unknown" if is_other else None), None


def _scale_offset(dtype: DType, setting: Any) -> Filter:
    if dtype.kind not in "iuf":
        raise TypeError(f"scaleoffset is for integers and floats, found {dtype}")
    if setting < 0 or (setting is True and dtype.kind == "f"):
        raise ValueError(f"expected a number of bits or decimals for scaleoffset, found {setting}")
    if dtype.kind == "f":
        return SCALE_OFFSET, (_SCALE_DECIMALS, setting)
    return SCALE_OFFSET, (_SCALE_INTEGERS, 0 if setting is True else setting)


def _compressor(compression: Any, options: Any) -> Filter:
    if isinstance(compression, Mapping):  # Such as hdf5plugin.Zstd().
        return _compressor(compression["compression"], compression.get("compression_opts"))
    if compression is True:
        compression = "gzip"
    elif compression in range(10):
        if options is not None:
            raise TypeError("compression is a gzip level, so compression_opts cannot be another")
        compression, options = "gzip", compression
    number = _COMPRESSORS.get(compression, compression)
    if isinstance(number, str):
        raise ValueError(f"expected one of {list(_COMPRESSORS)} or a number, found {number!r}")
    if number == DEFLATE and options is not None and options not in range(10):
        raise ValueError(f"expected a gzip level from 0 to 9, found {options!r}")
    if number == SZIP:
        coding, pixels = ("nn", 8) if options is None else options
        if coding not in _SZIP_CODINGS:
            raise ValueError(f"expected the szip coding 'ec' or 'nn', found {coding!r}")
        return SZIP, (_SZIP_CODINGS[coding], pixels)
    if options is None:
        return number, ()
    parameters = options if isinstance(options, Sequence) else (options,)
    return number, [operator.index(it) & 0xFFFFFFFF for it in parameters]  # Levels can be negative.
