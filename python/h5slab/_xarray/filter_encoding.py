"""Translates a dataset's filters to the keys of xarray's `encoding`, and back.

The keys are netCDF4-python's. A filter that has none is listed under "hdf5_filters".
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._objects import storage_keywords
from .._objects.storage_keywords import (
    DEFLATE,
    FLETCHER32,
    SCALE_OFFSET,
    SHUFFLE,
    SZIP,
    Filter,
)
from .._typing import DType

_BZIP2, _BLOSC, _ZSTD = 307, 32001, 32015
_NUMBERS = {"zlib": DEFLATE, "szip": SZIP, "bzip2": _BZIP2, "blosc": _BLOSC, "zstd": _ZSTD}
_BLOSC_CODES = {"blosc_lz": 0, "blosc_lz4": 1, "blosc_lz4hc": 2, "blosc_zlib": 4, "blosc_zstd": 5}
_BLOSC_NAMES = {code: name for name, code in _BLOSC_CODES.items()}
_BLOSC_DEFAULTS = (0, 0, 0, 0, 5, 1, 0)  # The last three are the level, the shuffle and the code.
_SCALE_INTEGERS = 2
_LEVELS = {
    DEFLATE: range(10),
    _BZIP2: range(10),
    _BLOSC: range(10),
    _ZSTD: range(-(1 << 17), 23),
}

FILTER_KEYS = {
    *_NUMBERS,
    "blosc_shuffle",
    "complevel",
    "compression",
    "compression_opts",
    "fletcher32",
    "hdf5_filters",
    "shuffle",
    "szip_coding",
    "szip_pixels_per_block",
}


def encoding_of(filters: Sequence[Filter]) -> dict[str, Any]:
    """Returns the keys from which `filter_keywords` gets these filters again."""
    numbers = [number for number, _ in filters]
    encoding: dict[str, Any] = dict.fromkeys(_NUMBERS, False)
    encoding |= {"shuffle": SHUFFLE in numbers, "complevel": 0, "fletcher32": FLETCHER32 in numbers}
    others = [(it[0], tuple(it[1])) for it in filters if it[0] not in (SHUFFLE, FLETCHER32)]
    if others and (keys := _keys_of_compressor(*others[-1])):
        encoding |= keys
        others.pop()
    if others:
        encoding["hdf5_filters"] = tuple(others)
    return encoding


def filter_keywords(encoding: Mapping[str, Any], dtype: DType) -> dict[str, Any]:
    """Returns the keywords for `create_dataset` that the keys ask for, or none without filters."""
    filters = dict([*(encoding.get("hdf5_filters") or ()), *_compressors_of(encoding, dtype)])
    compression, options = storage_keywords.describe_compression(filters)
    keywords = {
        "compression": compression,
        "compression_opts": options,
        "scaleoffset": _scale_offset_of(filters.get(SCALE_OFFSET), dtype),
        "shuffle": bool(encoding.get("shuffle", DEFLATE in filters)),
        "fletcher32": bool(encoding.get("fletcher32")),
    }
    return keywords if filters or keywords["shuffle"] or keywords["fletcher32"] else {}


def _scale_offset_of(parameters: Sequence[int] | None, dtype: DType) -> int | None:
    if parameters is None:
        return None
    kind, setting = parameters[:2]
    if (kind == _SCALE_INTEGERS) != (dtype.kind in "iu"):  # Bits would be taken for decimals.
        raise ValueError(f"the scale-offset filter in hdf5_filters is not one for {dtype}")
    return setting


def _keys_of_compressor(number: int, parameters: tuple[int, ...]) -> dict[str, Any] | None:
    level = int(np.uint32(parameters[0]).view(np.int32)) if parameters else 0
    if number == DEFLATE:
        return {"zlib": True, "complevel": level}
    # To these two a level of 0 means their default, and to netCDF4-python no compression.
    if number == _ZSTD:
        return {"zstd": True, "complevel": level or 3}
    if number == _BZIP2:
        return {"bzip2": True, "complevel": level or 9}
    # xarray's netcdf4 engine gives the mappings, but writes only by the other keys.
    if number == SZIP and len(parameters) >= 2:
        coding, pixels = storage_keywords.describe_compression({SZIP: parameters})[1]
        szip = {"coding": coding, "pixels_per_block": pixels}
        return {"szip": szip, "szip_coding": coding, "szip_pixels_per_block": pixels}
    if number == _BLOSC:
        level, shuffle, code = (parameters + _BLOSC_DEFAULTS[len(parameters) :])[4:7]
        if name := _BLOSC_NAMES.get(code):
            keys = {"compression": name, "complevel": level, "blosc_shuffle": shuffle}
            return {"blosc": {"compressor": name, "shuffle": shuffle}, **keys}
    return None


def _compressors_of(encoding: Mapping[str, Any], dtype: DType) -> list[Filter]:
    """Returns the one compressor, or none. As in xarray, "compression" goes before the flags."""
    flagged = (name for name in reversed(_NUMBERS) if encoding.get(name))
    name = encoding.get("compression") or next(flagged, None)
    if name is None:
        return []
    if (options := encoding.get("compression_opts")) is not None:  # That is h5netcdf's way.
        return _as_in_h5py("gzip" if name == "zlib" else name, options, dtype)
    if name == "szip":
        stored = _mapping_at(encoding, "szip")
        coding = encoding.get("szip_coding", stored.get("coding", "nn"))
        pixels = encoding.get("szip_pixels_per_block", stored.get("pixels_per_block", 8))
        return _as_in_h5py(name, (coding, pixels), dtype)
    stored = _mapping_at(encoding, "blosc")
    name = {"gzip": "zlib", "blosc": stored.get("compressor", "blosc_lz")}.get(name, name)
    number = _BLOSC if name in _BLOSC_CODES else _NUMBERS.get(name)
    if number is None:
        return _as_in_h5py(name, None, dtype)
    level = encoding.get("complevel", 4)
    if not level:
        return []
    if level not in (levels := _LEVELS[number]):
        raise ValueError(f"expected a complevel of {levels[0]} to {levels[-1]}, found {level!r}")
    if number != _BLOSC:
        return [(number, [int(level) & 0xFFFFFFFF])]
    if (shuffle := encoding.get("blosc_shuffle", stored.get("shuffle", 1))) not in range(3):
        raise ValueError(f"expected a blosc_shuffle of 0, 1 or 2, found {shuffle!r}")
    return [(number, (0, 0, 0, 0, int(level), int(shuffle), _BLOSC_CODES[name]))]


def _mapping_at(encoding: Mapping[str, Any], flag: str) -> Mapping[str, Any]:
    value = encoding.get(flag)
    return value if isinstance(value, Mapping) else {}


def _as_in_h5py(compression: Any, options: Any, dtype: DType) -> list[Filter]:
    return storage_keywords.filters_of(dtype, compression, options, None, None, None)
