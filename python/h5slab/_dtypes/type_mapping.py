"""Maps HDF5's types to the dtypes that h5py gives them, and back."""

import functools
import math

import numpy as np

from .._base.config import config
from .._base.names import decode_name, encode_name, name_as_text
from .._core import ReferenceKind, Type, TypeClass
from .._typing import DType, Name, Shape
from .references import RegionReference
from .special_dtypes import (
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
    enum_dtype,
    opaque_dtype,
    ref_dtype,
    regionref_dtype,
    string_dtype,
    vlen_dtype,
)

_USUAL_COMPLEX_NAMES = ("r", "i")  # The library stores a complex number under these.
_NUMPY_TAG = b"NUMPY:"
_COMPLEX_PARTS = "fdg"  # NumPy has no complex number of two float16.

_cached_number = functools.cache(Type.number)

# The library converts no number to these.
UNCONVERTED = (TypeClass.BITFIELD, TypeClass.ENUM, TypeClass.OPAQUE)


def dtype_of(type_: Type) -> DType:
    """Returns h5py's dtype for the type. Raises TypeError or ValueError if NumPy has none."""
    match type_.type_class:
        case TypeClass.INTEGER | TypeClass.BITFIELD:
            return _integer_dtype(type_)
        case TypeClass.FLOAT:
            return _float_dtype(type_)
        case TypeClass.COMPLEX:
            return _complex_dtype(_order(type_.base()), type_.base().nbytes)
        case TypeClass.ENUM:
            return _enum_dtype(type_)
        case TypeClass.STRING:
            return string_dtype(_encoding(type_), type_.nbytes)
        case TypeClass.VARIABLE_STRING:
            return string_dtype(_encoding(type_))
        case TypeClass.VARIABLE_LIST:
            return vlen_dtype(dtype_of(type_.base()))
        case TypeClass.OPAQUE:
            return _opaque_dtype(type_)
        case TypeClass.REFERENCE:
            return regionref_dtype if type_.reference_kind == ReferenceKind.REGION else ref_dtype
        case TypeClass.ARRAY:
            return np.dtype((dtype_of(type_.base()), type_.array_shape))
        case TypeClass.COMPOUND:
            return _compound_dtype(type_, config.complex_names, config.bool_names)
    raise TypeError(f"NumPy has no dtype for {type_}")


def type_of(dtype: DType, stored: Type | None = None) -> Type:
    """Returns the type in which to store `dtype`, or given `stored`, the memory type for that."""
    if stored is not None and _is_taken_as_stored(dtype, stored):
        return stored
    if check_opaque_dtype(dtype):
        return Type.opaque(dtype.itemsize, _NUMPY_TAG + dtype.str.encode())
    if dtype.subdtype is not None:
        base, shape = dtype.subdtype
        return Type.array(type_of(base, _base_of(stored, TypeClass.ARRAY)), shape)
    if dtype.names is not None:
        return _compound_type(dtype, stored)
    if text := check_string_dtype(dtype):
        is_utf8 = text.encoding == "utf-8" if stored is None else stored.is_utf8
        if text.length is None:
            return Type.variable_string(is_utf8)
        return Type.string(text.length, is_utf8)
    if (base := check_vlen_dtype(dtype)) is not None:
        return Type.variable_list(type_of(base, _base_of(stored, TypeClass.VARIABLE_LIST)))
    if kind := check_ref_dtype(dtype):
        is_region = kind is RegionReference
        return Type.reference(ReferenceKind.REGION if is_region else ReferenceKind.OBJECT)
    if dtype.kind == "V":
        return Type.opaque(dtype.itemsize, b"")
    if dtype.kind == "b":
        return _enum_type(np.dtype(np.int8), _bool_names())
    if stored is None and (names := check_enum_dtype(dtype)) is not None:
        return _enum_type(dtype, names)
    if dtype.kind == "c" and _is_stored_by_chosen_names(stored):
        return _complex_record_type(dtype, config.complex_names)
    return _number_type(dtype)


def split_array_dtype(dtype: DType) -> tuple[DType, Shape]:
    """Returns the dtype of a NumPy array of such elements, and the axes that each adds to it."""
    shape: Shape = ()
    while dtype.subdtype is not None:
        dtype, shape = dtype.base, shape + dtype.shape
    return dtype, shape


def with_items(dtype: DType, items: DType) -> DType:
    """Returns `items` within arrays that are nested as those of `dtype` are."""
    if dtype.subdtype is None:
        return items
    return np.dtype((with_items(dtype.base, items), dtype.shape))


def _encoding(type_: Type) -> str:
    return "utf-8" if type_.is_utf8 else "ascii"


def _order(type_: Type) -> str:
    return ">" if type_.is_big_endian else "<"


def _integer_dtype(type_: Type) -> DType:
    if type_.nbytes > 8:
        raise TypeError(f"NumPy has no dtype for {type_}; astype() can convert it")
    nbytes = 1 << (type_.nbytes - 1).bit_length()
    return np.dtype(f"{_order(type_)}{'i' if type_.is_signed else 'u'}{nbytes}")


def _float_dtype(type_: Type) -> DType:
    """Returns the smallest dtype that holds every value of the type."""
    fraction_bits = type_.mantissa_bits - (0 if type_.has_implied_one else 1)
    exponent = type_.exponent_bits, type_.exponent_bias
    dtype = _smallest_float(_order(type_), type_.nbytes, fraction_bits, *exponent)
    if dtype is None:
        raise ValueError(f"NumPy has no dtype as precise as {type_}; astype() can convert it")
    return dtype


@functools.lru_cache
def _smallest_float(
    order: str, nbytes: int, fraction_bits: int, exponent_bits: int, exponent_bias: int
) -> DType | None:
    for candidate in (np.float16, np.float32, np.float64, np.longdouble):
        limits = np.finfo(candidate)
        if (
            limits.dtype.itemsize >= nbytes
            and limits.nmant >= fraction_bits
            and limits.maxexp >= 2**exponent_bits - 1 - exponent_bias
            and limits.minexp <= 1 - exponent_bias
        ):
            return np.dtype(f"{order}f{limits.dtype.itemsize}")
    return None


def _complex_dtype(order: str, part_nbytes: int) -> DType:
    return np.dtype(f"{order}c{max(2 << (part_nbytes - 1).bit_length(), 8)}")


def _bool_names() -> dict[Name, int]:
    return {decode_name(name): value for value, name in enumerate(config.bool_names)}


def _enum_dtype(type_: Type) -> DType:
    base = type_.base()
    names = {
        decode_name(name): int.from_bytes(
            value, "big" if base.is_big_endian else "little", signed=base.is_signed
        )
        for name, value in type_.enumerators()
    }
    return np.dtype(bool) if names == _bool_names() else enum_dtype(names, _integer_dtype(base))


def _opaque_dtype(type_: Type) -> DType:
    if type_.tag.startswith(_NUMPY_TAG):
        try:
            tagged = opaque_dtype(type_.tag.removeprefix(_NUMPY_TAG).decode())
        except (TypeError, ValueError, SyntaxError):
            tagged = None  # The tag is the file's own, and may say anything.
        if tagged is not None and tagged.itemsize == type_.nbytes:
            return tagged
    return np.dtype(f"V{type_.nbytes}")


def _growth_in_libhdf5(type_: Type) -> int:
    """Returns how much larger an element is in libhdf5's memory than in the file.

    h5py's dtypes have the offsets that result.
    """
    match type_.type_class:
        case TypeClass.VARIABLE_STRING:
            return 8 - type_.nbytes
        case TypeClass.VARIABLE_LIST:
            return 16 - type_.nbytes
        case TypeClass.REFERENCE:
            return max(8 - type_.nbytes, 0)
        case TypeClass.ARRAY:
            return math.prod(type_.array_shape) * _growth_in_libhdf5(type_.base())
        case TypeClass.COMPOUND:
            return sum(_growth_in_libhdf5(field) for _, _, field in type_.fields())
    return 0


@functools.lru_cache(4)  # One write asks several times, for the very same object.
def _compound_dtype(type_: Type, complex_names: tuple[str, str], _bools: object) -> DType:
    """Takes the settings that the result depends on, since it is cached."""
    fields = type_.fields()
    if type_.has_variable_part:
        fields.sort(key=lambda field: field[1])
    names = [name_as_text(name) for name, _, _ in fields]
    formats = [dtype_of(field) for _, _, field in fields]
    if (
        tuple(names) == complex_names
        and formats[0] == formats[1]
        and formats[0].char in _COMPLEX_PARTS
    ):
        return _complex_dtype(formats[0].str[0], formats[0].itemsize)

    offsets = {}
    growth = 0
    for name, offset, field in sorted(fields, key=lambda field: field[1]):
        offsets[name] = offset + growth
        growth += max(_growth_in_libhdf5(field), dtype_of(field).itemsize - field.nbytes)
    return np.dtype(
        {
            "names": names,
            "formats": formats,
            "offsets": [offsets[name] for name, _, _ in fields],
            "itemsize": type_.nbytes + growth,
        }
    )


def _is_taken_as_stored(dtype: DType, stored: Type) -> bool:
    if stored.type_class == TypeClass.REFERENCE:
        return dtype.kind == "O"
    return (
        stored.type_class in UNCONVERTED
        and dtype.itemsize == stored.nbytes
        and dtype == dtype_of(stored)
    )


def _base_of(stored: Type | None, type_class: TypeClass) -> Type | None:
    return stored.base() if stored is not None and stored.type_class == type_class else None


def _is_stored_by_chosen_names(stored: Type | None) -> bool:
    """Returns whether complex numbers are records with names that the library does not know."""
    if config.complex_names == _USUAL_COMPLEX_NAMES:
        return False
    return stored is None or (
        stored.type_class == TypeClass.COMPOUND
        and {name_as_text(name) for name, _, _ in stored.fields()} == set(config.complex_names)
    )


def _complex_record_type(dtype: DType, names: tuple[str, str]) -> Type:
    return type_of(np.dtype([(name, np.empty(0, dtype).real.dtype) for name in names]))


def _number_type(dtype: DType) -> Type:
    if dtype.char == "G":  # The library has no complex type of long doubles.
        return _complex_record_type(dtype, _USUAL_COMPLEX_NAMES)
    number = _cached_number(dtype.kind, dtype.itemsize, dtype.byteorder == ">")
    if number is None:
        hint = {"U": "; see string_dtype()", "M": "; see opaque_dtype()"}.get(dtype.kind, "")
        raise TypeError(f"HDF5 has no type for {dtype!r}{hint}")
    return number


def _enum_type(base: DType, names: dict[Name, int]) -> Type:
    enumerators = [(encode_name(name), np.array(names[name], base).tobytes()) for name in names]
    return Type.enum(_number_type(base), sorted(enumerators))


def _compound_type(dtype: DType, stored: Type | None) -> Type:
    assert dtype.names is not None
    assert dtype.fields is not None
    is_compound = stored is not None and stored.type_class == TypeClass.COMPOUND
    theirs = {name: field for name, _, field in stored.fields()} if stored and is_compound else {}
    types = {name: type_of(dtype[name], theirs.get(encode_name(name))) for name in dtype.names}

    offsets = {}
    end = growth = 0
    for offset, name in sorted((dtype.fields[name][1], name) for name in dtype.names):
        start = max(offset, end) if dtype.hasobject else offset  # An object may need more room.
        offsets[name] = start - growth
        growth += _growth_in_libhdf5(types[name])
        end = start + types[name].nbytes + _growth_in_libhdf5(types[name])
    fields = [(encode_name(name), offsets[name], types[name]) for name in dtype.names]
    return Type.compound(fields, max(end, dtype.itemsize) - growth)
