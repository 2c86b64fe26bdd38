"""Translates h5py's keywords for a dataset's storage to the file's own terms, and back."""

import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._base.names import name_as_text
from .._core import UNLIMITED, Space
from .._dtypes.initial_contents import to_shape
from .._typing import DType, Shape

Filter: TypeAlias = tuple[int, Sequence[int]]
External: TypeAlias = tuple[bytes, int, int]  # These are a name, an offset and a size.

DEFLATE, SHUFFLE, FLETCHER32, SZIP, NBIT, SCALE_OFFSET = 1, 2, 3, 4, 5, 6
LZF, BITSHUFFLE = 32000, 32008

COMPRESSORS = {
    "gzip": DEFLATE,
    "lzf": LZF,
    "szip": SZIP,
    "lz4": 32004,
    "bitshuffle": BITSHUFFLE,
    "zstd": 32015,
    "bzip2": 307,
    "blosc": 32001,
    "blosc2": 32026,
}
# From the format 1.8 on, a file leaves these names out.
_BUILT_IN_NAMES = {
    DEFLATE: "deflate",
    SHUFFLE: "shuffle",
    FLETCHER32: "fletcher32",
    SZIP: "szip",
    NBIT: "nbit",
    SCALE_OFFSET: "scaleoffset",
}
_SZIP_CODINGS = {"ec": 4, "nn": 32}
_SCALE_DECIMALS, _SCALE_INTEGERS = 0, 2


class _Compression(str):
    """h5py's word for a dataset's compression, with the filters that the word alone would lose.

    Given back as `compression`, it stands for them.
    """

    filters: list[Filter]
    options: Any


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
    """Returns the checked shape of a chunk, or () if the library is to choose."""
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
    """Returns the filters that h5py's keywords ask for, in the order in which they apply."""
    filters: list[Filter] = []
    if scaleoffset is not None and scaleoffset is not False:
        if fletcher32:
            raise ValueError("scaleoffset is lossy, so it cannot go with fletcher32")
        filters.append(_scale_offset(dtype, scaleoffset))
    if shuffle:
        filters.append((SHUFFLE, ()))
    if isinstance(compression, _Compression):
        filters = _with_filters_of(compression, options, filters)
    elif compression is not None and compression is not False:
        filters.append(_compressor(compression, options))
    elif options is not None:
        raise TypeError("compression_opts needs compression")
    if fletcher32:
        filters.append((FLETCHER32, ()))
    return filters


def externals_of(external: Any) -> list[External]:
    """Takes None, one file's name, or an iterable of a name, an offset and a size."""
    if external is None:
        return []
    if isinstance(external, str | bytes | os.PathLike):
        return [(os.fsencode(external), 0, UNLIMITED)]
    return [_external_of(part) for part in external]


def _external_of(part: Any) -> External:
    if not isinstance(part, tuple):
        raise TypeError(f"expected a tuple of a name, an offset and a size, found {part!r}")
    name, offset, size = part
    offset, size = to_shape((offset, size))
    return os.fsencode(name), offset, size


def filter_name_of(number: int, stored_name: bytes) -> str:
    return name_as_text(stored_name) or _BUILT_IN_NAMES.get(number, "")


def describe_compression(filters: Mapping[int, Sequence[int]]) -> tuple[str | None, Any]:
    """Returns h5py's `compression` and `compression_opts` for the filters."""
    name, options = _named_compression(filters)
    others: list[Filter] = [
        it for it in filters.items() if it[0] not in (SHUFFLE, FLETCHER32, SCALE_OFFSET)
    ]
    if name is None or (name != "unknown" and len(others) == 1):
        return name, options
    compression = _Compression(name)
    compression.filters, compression.options = others, options
    return compression, options


def _named_compression(filters: Mapping[int, Sequence[int]]) -> tuple[str | None, Any]:
    if DEFLATE in filters:
        return "gzip", filters[DEFLATE][0]
    if LZF in filters:
        return "lzf", None
    if SZIP in filters:
        mask, pixels = filters[SZIP][:2]
        return "szip", ("ec" if mask & _SZIP_CODINGS["ec"] else "nn", pixels)
    is_other = any(number not in (SHUFFLE, FLETCHER32, SCALE_OFFSET) for number in filters)
    return ("unknown" if is_other else None), None


def _with_filters_of(compression: _Compression, options: Any, before: list[Filter]) -> list[Filter]:
    """Adds another dataset's filters. The library reduces their parameters to suit any dataset."""
    chosen = dict(compression.filters)
    if len(stored := chosen.get(BITSHUFFLE, ())) == 3:  # It would take these three for a user's.
        chosen[BITSHUFFLE] = [*stored, 0, 0]
    if options != compression.options:
        if compression == "unknown" and len(chosen) > 1:
            raise TypeError(f"compression_opts could be for any of the filters {list(chosen)}")
        number = COMPRESSORS.get(compression, next(iter(chosen)))
        chosen[number] = _compressor(number if number > SZIP else str(compression), options)[1]
    if NBIT in chosen:  # It must see the elements as they are.
        before = [(NBIT, chosen.pop(NBIT)), *before]
    return [*before, *chosen.items()]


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
    elif compression == DEFLATE and isinstance(options, tuple) and len(options) == 1:
        compression, options = "gzip", options[0]  # This is how filters.Gzip gives it.
    elif compression in range(10):
        if options is not None:
            raise TypeError("compression is a gzip level, so compression_opts cannot be another")
        compression, options = "gzip", compression
    number = COMPRESSORS.get(compression, compression)
    if isinstance(number, str):
        raise ValueError(f"expected one of {list(COMPRESSORS)} or a number, found {number!r}")
    if compression == "lzf" and options is not None:
        raise ValueError(f"lzf takes no compression_opts, found {options!r}")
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
